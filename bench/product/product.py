"""Times each stage of a script for examples/matmul.weir beside OpenBLAS.

    product.py WEIR FOLDER [--script FILE] [--sizes N,M,K ...] [--rounds R]

A stage is a paragraph of the script that starts with a comment, which is its title.
"""

import argparse
import os
import shlex
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent.parent / "examples"
COMPILE = [*shlex.split(os.environ.get("CC", "cc")), "-O3", "-march=native", "-fopenmp"]


def output(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def stages(script: Path) -> list[tuple[str, str]]:
    """Each title, with all the steps up to there."""
    found = [("as written", "")]
    for paragraph in script.read_text().split("\n\n"):
        title, *steps = paragraph.strip().splitlines()
        if any(not step.startswith("#") for step in steps):
            found.append((title.lstrip("# "), found[-1][1] + "\n".join(steps) + "\n"))
    return found


def build(weir: Path, stem: Path, steps: str) -> Path:
    """With the flags of `weir run`, which fuses multiplies and adds only after `reassociate`."""
    script, source, library = (stem.with_suffix(suffix) for suffix in (".script", ".c", ".so"))
    script.write_text(steps)
    output(weir, "emit", EXAMPLES / "matmul.weir", "-s", script, "-o", source)
    contract = "fast" if "reassociate" in steps.split() else "off"
    output(*COMPILE, f"-ffp-contract={contract}", "-shared", "-fPIC", source, "-o", library)
    return library


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weir", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--script", type=Path)
    parser.add_argument("--sizes", nargs="+", default=["1000,1100,900"])
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    is_wide = "__AVX512F__" in output(*COMPILE, "-dM", "-E", "-x", "c", os.devnull)
    script = options.script or EXAMPLES / ("matmul.script" if is_wide else "matmul_avx2.script")

    openblas = shlex.split(output("pkg-config", "--cflags", "--libs", "openblas"))
    output(*COMPILE, HERE / "driver.c", *openblas, "-ldl", "-lm", "-o", folder / "driver")
    versions: list[object] = []
    for number, (title, steps) in enumerate(stages(script)):
        versions += [title, build(options.weir.resolve(), folder / f"stage{number}", steps)]
    for sizes in options.sizes:
        print(f"{script.name},", end=" ")
        print(output(folder / "driver", *sizes.split(","), options.rounds, *versions))


if __name__ == "__main__":
    main()
