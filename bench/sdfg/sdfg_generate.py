"""sdfg_generate.py GRAPH FILE: takes a saved graph through auto_optimize, and saves its C++."""

import json
import sys
import time
from pathlib import Path

import dace
from dace.libraries.blas.environments import OpenBLAS
from dace.transformation.auto.auto_optimize import auto_optimize

import save


def main(graph: str, file: str) -> None:
    if not OpenBLAS.is_installed():
        sys.exit("DaCe finds no BLAS and LAPACKE, and would be far from its best")
    started = time.process_time()
    sdfg = auto_optimize(dace.SDFG.from_file(graph), dace.DeviceType.CPU)
    code = save.callable_code(sdfg)
    generated = {
        "seconds": time.process_time() - started,
        "name": sdfg.name,
        "code": code,
        "flags": dace.Config.get("compiler", "cpu", "args").split(),
        "arguments": save.parameters(code, f"__program_{sdfg.name}"),
        "symbols": save.parameters(code, f"__dace_init_{sdfg.name}"),
    }
    Path(file).write_text(json.dumps(generated))


if __name__ == "__main__":
    main(*sys.argv[1:])
