"""Turns a case into a shared library for each tool. Whatever is built is kept by its content."""

import ast
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Optional

from cases import HERE, POLYBENCH, PRODUCTS, Case, Failure, complaint, output_of
from pages import hardware

DACE_HEADERS = Path(sysconfig.get_path("purelib"), "dace", "runtime", "include").resolve()
CLANG = "clang-19"
FAST = ("-O3", "-march=native")
EXACT = "-ffp-contract=off"
POLLY = ("-mllvm", "-polly", "-mllvm", "-polly-parallel", "-mllvm", "-polly-ignore-aliasing")
STRIP_MINING = ("-mllvm", "-polly-vectorizer=stripmine")

# For each of weir's columns: its level, and how its output is compiled.
WEIR_TOOLS = {
    "weir": ("-O3", ("gcc",)),
    "weir-O2": ("-O2", ("gcc", EXACT)),
    "weir-clang": ("-O3", (CLANG,)),
}

TIMER = """#include <time.h>
double timed(void (*kernel)({types}), void **arguments, int calls)
{{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int call = 0; call < calls; call++, arguments += {count})
        kernel({arguments});
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (end.tv_sec - start.tv_sec) + 1e-9 * (end.tv_nsec - start.tv_nsec);
}}
"""

# `prepare` allocates DaCe's temporaries, and is not timed.
DACE_ENTRY = """
static {name}_state_t *state;
extern "C" void prepare({parameters}) {{ state = __dace_init_{name}({sizes}); }}
extern "C" void {function}({parameters}) {{ __program_{name}({arguments}); }}
"""


@dataclass
class Build:
    library: Path
    translation_seconds: Optional[float] = None
    code: str = ""


@cache
def version(compiler: str) -> str:
    return output_of(compiler, "--version").splitlines()[0]


@cache
def openblas() -> list[str]:
    """Debian's OpenMP build, whichever build is the system's default."""
    folder = Path("/usr/lib", output_of("gcc", "-print-multiarch").strip(), "openblas-openmp")
    flags = output_of("pkg-config", "--cflags", "--libs", folder / "pkgconfig" / "openblas.pc")
    return [*shlex.split(flags), f"-Wl,-rpath,{folder}"]


def dace_entry(case: Case, name: str, code: str) -> str:
    """Gives DaCe's program the signature of the C kernel."""
    names = {parameter.name for parameter in case.parameters}

    def arguments(function: str) -> str:
        words = [
            text.split()[-1] for text in code.split(f"{function}(")[1].split(")")[0].split(",")
        ]
        meant = [word if word in names else word.lower().rstrip("_") for word in words]
        return ", ".join(meant).replace("*__state", "state")

    return DACE_ENTRY.format(
        name=name,
        function=case.function,
        parameters=", ".join(f"{p.c_type} {p.name}" for p in case.parameters),
        sizes=arguments(f"__dace_init_{name}"),
        arguments=arguments(f"__program_{name}"),
    )


class Builder:
    def __init__(self, weir: Path, work: Path) -> None:
        self.weir = weir
        self.store = work / "store"
        self.store.mkdir(parents=True, exist_ok=True)

    def kept(self, name: str, content: object, make: Callable[[Path], object]) -> Path:
        """The file that `make` writes. It is called only if `content` is new."""
        digest = hashlib.sha256(repr((content, hardware())).encode()).hexdigest()[:16]
        file = self.store / f"{digest}-{name}"
        if not file.exists():
            with tempfile.TemporaryDirectory(dir=self.store) as folder:
                make(Path(folder, name))
                Path(folder, name).rename(file)
        return file

    def compile(self, case: Case, text: str, compiler: str, *flags: str) -> Path:
        def make(library: Path) -> None:
            source = library.with_suffix(".c")
            source.write_text(text)
            output_of(
                compiler,
                "-shared",
                "-fPIC",
                f"-I{case.source.parent}",
                source,
                *flags,
                "-lm",
                "-o",
                library,
            )

        return self.kept(f"{case.name}.so", (text, case.text, version(compiler), flags), make)

    def plain(self, case: Case, compiler: str, *flags: str) -> Path:
        return self.compile(case, case.source.read_text(), compiler, *FAST, *case.defines, *flags)

    def timer(self, case: Case) -> Path:
        arguments = [
            f"arguments[{place}]" if p.extents else f"*({p.type} *)arguments[{place}]"
            for place, p in enumerate(case.parameters)
        ]
        types = ", ".join(p.c_type for p in case.parameters)
        text = TIMER.format(types=types, count=len(arguments), arguments=", ".join(arguments))
        return self.compile(case, text, "gcc", "-O2")

    def data_maker(self, case: Case) -> Optional[Path]:
        """A PolyBench program whose main hands its arguments to `receive` instead of the kernel."""
        if case.suite != POLYBENCH:
            return None
        types = ", ".join("void *" if p.extents else p.type for p in case.parameters)
        text = case.source.read_text().replace(f"TIME({case.function}(", "TIME(receive(")
        text = text.replace("return finish(argc, argv);", "return 0;")
        text = f"void (*receive)({types});\n{text}" + (
            "int is_result(void *data) {\n"
            "    for (int i = 0; i < harness.array_count; i++)\n"
            "        if (harness.arrays[i].data == data) return harness.arrays[i].is_result;\n"
            "    return 0;\n}\n"
        )
        return self.compile(case, text, "gcc", "-O2", *case.defines, "-UKERNEL_ONLY")

    def reference(self, case: Case) -> Path:
        if case.suite == PRODUCTS:
            return self.build(case, "openblas").library
        return self.plain(case, "gcc", EXACT)

    def build(self, case: Case, tool: str) -> Build:
        if tool in WEIR_TOOLS:
            return self.with_weir(case, *WEIR_TOOLS[tool])
        if tool == "dace":
            return self.with_dace(case)
        if tool == "polly":
            return self.with_polly(case)
        if tool == "openblas":
            text = case.source.with_name("blas.c").read_text()
            return Build(self.compile(case, text, "gcc", *FAST, *case.defines, *openblas()))
        return Build(self.plain(case, "gcc"))

    def with_polly(self, case: Case) -> Build:
        flags = ("-DUSE_RESTRICT", *POLLY)
        try:
            return Build(self.plain(case, CLANG, *flags, *STRIP_MINING, "-lgomp"))
        except Failure:
            # Strip-mining crashes clang 19 on some nests.
            return Build(self.plain(case, CLANG, *flags, "-lgomp"))

    def with_weir(self, case: Case, level: str, compiler: tuple[str, ...]) -> Build:
        def make(file: Path) -> None:
            source = file.with_suffix(".c")
            command = [self.weir, "emit", case.source, "--kernel", case.function, *case.defines]
            seconds = processor_seconds(*command, level, "-o", source)
            file.write_text(json.dumps({"seconds": seconds, "code": source.read_text()}))

        content = (file_digest(self.weir), case.text, case.defines, level, thread_count())
        made = json.loads(self.kept(f"{case.name}.json", content, make).read_text())
        library = self.compile(case, made["code"], *compiler, *FAST, "-fopenmp", *case.defines)
        return Build(library, made["seconds"], made["code"])

    def with_dace(self, case: Case) -> Build:
        generator = HERE / "dace_generate.py"
        programs = ast.parse((HERE / "dace_programs.py").read_text()).body
        program = next(node for node in programs if getattr(node, "name", "") == case.function)
        content = [
            ast.dump(program),
            ast.dump(ast.parse(generator.read_text())),
            (HERE / "requirements.txt").read_text(),
        ]

        def make(file: Path) -> None:
            output_of(sys.executable, generator, case.function, file, folder=file.parent)

        made = json.loads(self.kept(f"{case.name}.json", content, make).read_text())
        # The header holds only a checksum, which the program does not use.
        code = re.sub(r'#include ".*/hash\.h"', "", made["code"])
        code = code.replace('"../include/', '"../../libraries/blas/include/')
        code += dace_entry(case, made["name"], code)
        flags = [*made["flags"], "-w", "-fopenmp", f"-I{DACE_HEADERS}"]
        library = self.compile(case, code, "g++", *flags, *self.dace_header(flags), *openblas())
        return Build(library, made["seconds"])

    def dace_header(self, flags: list[str]) -> list[str]:
        """Reading DaCe's headers is most of the compiler's work, so it is done once."""

        def make(file: Path) -> None:
            output_of("g++", *flags, "-x", "c++-header", DACE_HEADERS / "dace/dace.h", "-o", file)

        content = (flags, version("g++"), (HERE / "requirements.txt").read_text())
        return ["-include", str(self.kept("dace.h.gch", content, make).with_suffix(""))]


def thread_count() -> str:
    return os.environ.get("OMP_NUM_THREADS", str(len(os.sched_getaffinity(0))))


@cache
def file_digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def processor_seconds(*command: object) -> float:
    """Unlike the time on the clock, this changes little when other builds run beside it."""
    with subprocess.Popen(
        [str(word) for word in command], stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise Failure(complaint(errors, process.returncode))
    return usage.ru_utime + usage.ru_stime
