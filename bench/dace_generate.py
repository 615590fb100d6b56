"""dace_generate.py FUNCTION FILE: optimizes one of dace_programs.py, and saves its C++ as JSON."""

import json
import sys
import time
from pathlib import Path

import dace
from dace.libraries.blas.environments import OpenBLAS
from dace.transformation.auto.auto_optimize import auto_optimize

import dace_programs


def main(function: str, file: str) -> None:
    if not OpenBLAS.is_installed():
        sys.exit("DaCe finds no BLAS and LAPACKE, and would be far from its best")
    started = time.process_time()
    sdfg = dace.program(getattr(dace_programs, function)).to_sdfg(simplify=True)
    sdfg = auto_optimize(sdfg, dace.DeviceType.CPU)
    frame = sdfg.generate_code()[0]
    generated = {
        "seconds": time.process_time() - started,
        "name": sdfg.name,
        "code": frame.clean_code,
        "flags": dace.Config.get("compiler", "cpu", "args").split(),
    }
    Path(file).write_text(json.dumps(generated))


if __name__ == "__main__":
    main(*sys.argv[1:])
