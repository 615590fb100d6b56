"""sdfg_check.py WEIR FOLDER [NAME...]: checks that weir gives DaCe's values for each saved graph.

It needs neither DaCe nor NumPy. docs/testing.md describes the files.
"""

import argparse
import gzip
import json
import os
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LEVELS = ("-O0", "-O3")
# The `struct` code of each NumPy type, or of each part of a complex one.
CODES = {
    **{"b1": "B", "i1": "b", "i2": "h", "i4": "i", "i8": "q", "u1": "B", "u2": "H", "u4": "I"},
    **{"u8": "Q", "f4": "f", "f8": "d", "c8": "f", "c16": "d"},
}
TOLERANCES = {"f": 2e-5, "d": 1e-11}


def layout(array):
    return f"<{len(array['before'])}{CODES[array['type'][1:]]}"


def write_npy(file, array):
    header = {"descr": array["type"], "fortran_order": False, "shape": tuple(array["shape"])}
    text = repr(header).encode().ljust(245) + b"\n"
    data = struct.pack(layout(array), *array["before"])
    file.write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text + data)


def difference(name, array, file):
    """An error is measured against the element, plus the mean size of the array's."""
    data = file.read_bytes()
    start = 10 + struct.unpack_from("<H", data, 8)[0]
    if len(data) - start != struct.calcsize(layout(array)):
        return f"{name} has the wrong size or type: {data[10:start].decode().strip()}"
    wanted = array["after"] or array["before"]
    tolerance = TOLERANCES.get(layout(array)[-1], 0) if array["after"] else 0
    mean = sum(map(abs, wanted)) / len(wanted)
    for place, (left, right) in enumerate(zip(struct.unpack(layout(array), data[start:]), wanted)):
        if not abs(left - right) <= tolerance * (abs(right) + mean):
            return f"number {place} of {name} is {left!r}, but DaCe gives {right!r}"
    return None


def fault(weir, graph, level, environment=None):
    """What is wrong when weir runs the graph, or None."""
    file = graph.with_name(graph.name.split(".")[0] + ".values")
    values = json.loads(gzip.decompress(file.read_bytes()))
    command = [weir, "run", graph, level, "--repeat", "1"]
    command += [f"{name}={number!r}" for name, number in values["numbers"].items()]
    with tempfile.TemporaryDirectory() as folder:
        for name, array in values["arrays"].items():
            write_npy(Path(folder, f"{name}.npy"), array)
            command += [f"{name}={folder}/{name}.npy", "--save", f"{name}={folder}/{name}.out.npy"]
        done = subprocess.run(
            command, capture_output=True, text=True, env=environment, timeout=120, check=False
        )
        if done.returncode != 0:
            return f"status {done.returncode}: {done.stderr.strip()}"
        for name, array in values["arrays"].items():
            if found := difference(name, array, Path(folder, f"{name}.out.npy")):
                return found
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weir", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    graphs = sorted(options.folder.glob("*.sdfg"))
    graphs = [g for g in graphs if not options.names or g.name.split(".")[0] in options.names]
    runs = [(graph, level) for graph in graphs for level in LEVELS]
    failures = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        faults = pool.map(lambda run: fault(options.weir.resolve(), *run), runs)
        for (graph, level), found in zip(runs, faults):
            if found:
                failures += 1
                print(f"FAILED {graph.name} {level}: {found}", flush=True)
    print(f"{len(runs) - failures} passed, {failures} failed")
    return 1 if failures or not runs else 0


if __name__ == "__main__":
    sys.exit(main())
