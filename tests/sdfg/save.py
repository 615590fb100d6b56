"""save.py FOLDER [NAME...]: saves the corpus's graphs, as the installed DaCe writes them.

With --values it also runs each one as DaCe compiles it, and saves its arguments and results.
Whatever is up to date is kept. docs/testing.md describes the files.
"""

import argparse
import ctypes
import gzip
import hashlib
import json
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import dace
import numpy as np

import samples

HERE = Path(__file__).resolve().parent
PACKAGE = Path(dace.__file__).resolve().parent
VERSION = dace.__version__.split(".")[0]
COMPILER = ["g++", "-std=c++17", "-O0", "-w", "-fPIC", "-fopenmp", f"-I{PACKAGE}/runtime/include"]
# Without this overload, DaCe 1.0 cannot compile an extent that is a power of a loop's counter.
INTEGER_POWER = "namespace dace::math { inline int pow(int a, long b) { return pow(a, int(b)); } }"


def write_gzipped(file, text):
    draft = file.with_suffix(".new")
    draft.write_bytes(gzip.compress(text.encode(), mtime=0))
    draft.replace(file)


def is_fresh(file, digest):
    stamp = file.with_name(f".{file.name}.digest")
    return file.exists() and stamp.exists() and stamp.read_text() == digest


def mark_fresh(file, digest):
    file.with_name(f".{file.name}.digest").write_text(digest)


def saved_graph(folder, name):
    """The file is what `SDFG.save` writes, less the folders in its paths."""
    sample, file = samples.all_samples()[name], folder / f"{name}.{VERSION}.sdfg"
    if not is_fresh(file, sample.digest()):
        with tempfile.NamedTemporaryFile("r") as plain:
            sample.graph().save(plain.name)
            text = plain.read().replace(f"{HERE}/", "").replace(f"{PACKAGE.parent}/", "")
        write_gzipped(file, text)
        mark_fresh(file, sample.digest())
    return file


def callable_code(sdfg):
    """DaCe's C++, to be compiled without CMake, whose start costs more than most programs."""
    code = re.sub(r'#include ".*/hash\.h"', INTEGER_POWER, sdfg.generate_code()[0].clean_code)
    return code.replace('"../include/', '"../../libraries/blas/include/')


def parameters(code, function):
    """The names in an exported signature. `SDFG.arglist` of a loaded graph can lack some."""
    declarations = code.split(f"{function}(")[1].split(")")[0].split(",")
    return [text.split()[-1] for text in declarations if text and "__state" not in text]


def compiled(code, folder):
    header = folder / f"dace-{dace.__version__}.h"
    if not header.exists():
        source = PACKAGE / "runtime/include/dace/dace.h"
        subprocess.run([*COMPILER, "-x", "c++-header", source, "-o", f"{header}.gch"], check=True)
        header.touch()
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        source, library = Path(scratch, "program.cpp"), Path(scratch, "program.so")
        source.write_text(code)
        flags = ["-include", header, "-shared", "-o", library, "-lopenblas", "-llapacke"]
        subprocess.run([*COMPILER, source, *flags], check=True)
        return ctypes.CDLL(str(library))


def run_with_dace(sdfg, values, sizes, folder):
    for node, _ in sdfg.all_nodes_recursive():
        if type(node).__name__ in ("Cholesky", "Solve"):
            node.implementation = "OpenBLAS"
    code = callable_code(sdfg)
    library = compiled(code, folder)
    passed = {name: ctypes.c_int64(size) for name, size in sizes.items()}
    for name, value in values.items():
        kind = ctypes.c_void_p if value.ndim else sdfg.arrays[name].dtype.as_ctypes()
        passed[name] = kind(value.ctypes.data if value.ndim else value.item())
    start, program = f"__dace_init_{sdfg.name}", f"__program_{sdfg.name}"
    getattr(library, start).restype = ctypes.c_void_p
    state = getattr(library, start)(*map(passed.get, parameters(code, start)))
    getattr(library, program)(ctypes.c_void_p(state), *map(passed.get, parameters(code, program)))


def listed(value):
    """A complex element is two numbers."""
    if not np.isfinite(value).all():
        raise ValueError("DaCe's values are not finite")
    return value.view(value.real.dtype).ravel().tolist()


def save_values(folder, name):
    sample, file = samples.all_samples()[name], folder / f"{name}.values"
    recipe = (sample.digest(), sample.sizes)
    digest = hashlib.sha256(repr(recipe).encode()).hexdigest()
    if is_fresh(file, digest):
        return
    sdfg = dace.SDFG.from_file(str(saved_graph(folder, name)))
    before = sample.arguments(sdfg, sample.sizes)
    after = {name: value.copy() for name, value in before.items()}
    run_with_dace(sdfg, after, sample.sizes, folder)
    numbers = {**sample.sizes, **{name: v.item() for name, v in before.items() if not v.ndim}}
    arrays = {
        name: {
            "type": value.dtype.str,
            "shape": value.shape,
            "before": listed(value),
            "after": None if np.array_equal(value, after[name]) else listed(after[name]),
        }
        for name, value in before.items()
        if value.ndim
    }
    if not any(array["after"] for array in arrays.values()):
        raise ValueError("the program changes nothing")
    write_gzipped(file, json.dumps({"numbers": numbers, "arrays": arrays}))
    mark_fresh(file, digest)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--values", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    dace.Config.set("progress", value=False)
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.names or samples.all_samples():
        print(f"DaCe {dace.__version__}: {name}", file=sys.stderr, flush=True)
        (save_values if options.values else saved_graph)(options.folder.resolve(), name)


if __name__ == "__main__":
    main()
