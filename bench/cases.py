"""The benchmark's kernels: their files, sizes and signatures."""

import re
import subprocess
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
POLYBENCH, OTHERS, PRODUCTS = "polybench", "kernels", "product"
PRODUCT_SIZES = (1024, 1100, 2000)
SMALL_SIZES = {"n": 30, "m": 33, "k": 29, "steps": 10}


class Failure(Exception):
    """One tool cannot do one kernel. The rest of the benchmark goes on."""


@dataclass
class Parameter:
    type: str
    name: str
    extents: list[str]

    @property
    def c_type(self) -> str:
        return f"{self.type} *" if self.extents else self.type


@dataclass
class Case:
    """A kernel at one size. PolyBench's sizes come from `defines`, and the others' from `sizes`."""

    name: str
    suite: str
    source: Path
    function: str = "kernel"
    defines: tuple[str, ...] = ()
    sizes: dict[str, int] = field(default_factory=dict)
    is_small: bool = False

    @property
    def title(self) -> str:
        return f"{self.name} (small)" if self.is_small else self.name

    @property
    def text(self) -> str:
        """All that the compiler reads, apart from the system's headers."""
        files = [self.source, *sorted(self.source.parent.glob("*.h"))]
        return "".join(file.read_text() for file in files)

    @property
    def parameters(self) -> list[Parameter]:
        return signature(self.source, self.function, self.defines)

    def small(self) -> "Case":
        defines = (*self.defines, "-DMINI") if self.suite == POLYBENCH else self.defines
        sizes = {name: SMALL_SIZES[name] for name in self.sizes}
        return replace(self, defines=defines, sizes=sizes, is_small=True)


def output_of(*command: object, folder: Path = HERE) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False, cwd=folder)
    if done.returncode != 0:
        raise Failure(complaint(done.stderr, done.returncode))
    return done.stdout


def complaint(errors: str, status: int) -> str:
    lines = errors.strip().splitlines() or [f"exit status {status}"]
    return next((line for line in lines if "error:" in line), lines[-1])


@cache
def signature(source: Path, function: str, defines: tuple[str, ...]) -> list[Parameter]:
    text = output_of("gcc", "-E", "-P", *defines, source)
    aliases = {alias: name for name, alias in re.findall(r"typedef (\w+) (\w+);", text)}
    parameters = []
    for declaration in text.split(f"void {function}(")[1].split(")")[0].split(","):
        *_, kind, name = declaration.split("[")[0].split()
        extents = re.findall(r"\[\s*(.*?)\]", declaration)
        parameters.append(Parameter(aliases.get(kind, kind), name, extents))
    return parameters


def all_cases() -> list[Case]:
    cases = []
    for source in sorted((HERE / POLYBENCH).glob("*.c")):
        function = "kernel_" + source.stem.replace("-", "_")
        cases.append(Case(source.stem, POLYBENCH, source, function, ("-DKERNEL_ONLY",)))
    for source in sorted((HERE / OTHERS).glob("*.c")):
        line = source.read_text().split("sizes:")[1].splitlines()[0]
        sizes = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", line)}
        cases.append(Case(source.stem, OTHERS, source, sizes=sizes))
    plain = HERE / PRODUCTS / "plain.c"
    for name, kind in (("f32", "float"), ("f64", "double")):
        for n in PRODUCT_SIZES:
            cases.append(
                Case(f"{name}-{n}", PRODUCTS, plain, "kernel", (f"-DDATA={kind}",), {"n": n})
            )
    return cases
