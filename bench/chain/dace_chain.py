"""DaCe's side of the chain benchmark.

dace_chain.py save FILE.sdfg SCALE OFFSET...    write a chain with one map for each offset
dace_chain.py run FILE.sdfg                     optimize it, and print the seconds that took
"""

import os
import sys
import time

import dace
import dace.codegen.targets  # Loaded here, so that the clock does not count it.
from dace.transformation.dataflow import MapFusion


def save(path: str, scale: str, offsets: list[str]) -> None:
    """The maps are in one state already, which spares DaCe the fusing of states."""
    sdfg = dace.SDFG("chain")
    size = dace.symbol("n", dace.int64)
    sdfg.add_array("x", [size], dace.float64)
    state = sdfg.add_state()
    source = state.add_access("x")
    for position, offset in enumerate(offsets, 1):
        is_last = position == len(offsets)
        name = "y" if is_last else f"t{position}"
        sdfg.add_array(name, [size], dace.float64, transient=not is_last)
        result = state.add_access(name)
        state.add_mapped_tasklet(
            f"map{position}",
            {"i": "0:n"},
            {"a": dace.Memlet(f"{source.data}[i]")},
            f"b = {scale} * a + {offset}",
            {"b": dace.Memlet(f"{name}[i]")},
            input_nodes={source.data: source},
            output_nodes={name: result},
            external_edges=True,
        )
        source = result
    sdfg.save(path)


def run(path: str) -> None:
    # DaCe writes source maps under its build folder, by default in the working directory.
    dace.Config.set("default_build_folder", value=os.path.join(os.path.dirname(path), "dace"))
    start = time.perf_counter()
    sdfg = dace.SDFG.from_file(path)
    sdfg.simplify(validate=False)
    sdfg.apply_transformations_repeated(MapFusion, validate=False, print_report=False)
    code = sdfg.generate_code()
    seconds = time.perf_counter() - start
    maps = sum(isinstance(node, dace.nodes.MapEntry) for node, _ in sdfg.all_nodes_recursive())
    if maps != 1 or not code:
        sys.exit(f"DaCe left {maps} maps")
    print(seconds)


if __name__ == "__main__":
    dace.Config.set("store_history", value=False)
    dace.Config.set("progress", value=False)
    if sys.argv[1] == "save":
        save(sys.argv[2], sys.argv[3], sys.argv[4:])
    else:
        run(sys.argv[2])
