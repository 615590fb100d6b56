"""Times examples/matmul.weir beside OpenBLAS: at -O2 and -O3 in both types, or stage by stage.

    product.py WEIR FOLDER [--stages] [--script FILE] [--sizes N,M,K ...] [--rounds R]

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


def build(weir: Path, kernel: Path, stem: Path, steps: list[object], *, fuses: bool) -> Path:
    """With the flags of `weir run`, which fuses multiplies and adds only after `reassociate`."""
    source, library = stem.with_suffix(".c"), stem.with_suffix(".so")
    output(weir, "emit", kernel, *steps, "-o", source)
    contract = "fast" if fuses else "off"
    output(*COMPILE, f"-ffp-contract={contract}", "-shared", "-fPIC", source, "-o", library)
    return library


def stage_versions(weir: Path, kernel: Path, script: Path | None) -> list[object]:
    is_wide = "__AVX512F__" in output(*COMPILE, "-dM", "-E", "-x", "c", os.devnull)
    script = script or EXAMPLES / ("matmul.script" if is_wide else "matmul_avx2.script")
    versions: list[object] = []
    for number, (title, steps) in enumerate(stages(script)):
        part = kernel.with_name(f"stage{number}.script")
        part.write_text(steps)
        fuses = "reassociate" in steps.split()
        versions += [title, build(weir, kernel, part, ["-s", part], fuses=fuses)]
    return versions


def level_versions(weir: Path, kernel: Path) -> list[object]:
    versions: list[object] = []
    for level in ("-O2", "-O3"):
        stem = kernel.with_name(kernel.stem + level)
        versions += [level, build(weir, kernel, stem, [level], fuses=level == "-O3")]
    return versions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weir", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stages", action="store_true")
    parser.add_argument("--script", type=Path)
    parser.add_argument("--sizes", nargs="+")
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    weir, folder = options.weir.resolve(), options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    by_stage = options.stages or options.script
    usual = ["1000,1100,900"] if by_stage else [f"{n},{n},{n}" for n in (1024, 1100, 2000)]

    openblas = shlex.split(output("pkg-config", "--cflags", "--libs", "openblas"))
    for real in ["f64"] if by_stage else ["f64", "f32"]:
        kernel, driver = folder / f"{real}.weir", folder / f"driver_{real}"
        kernel.write_text((EXAMPLES / "matmul.weir").read_text().replace("f64", real))
        macros = ["-DSINGLE"] if real == "f32" else []
        output(*COMPILE, *macros, HERE / "driver.c", *openblas, "-ldl", "-lm", "-o", driver)
        if by_stage:
            versions = stage_versions(weir, kernel, options.script)
        else:
            versions = level_versions(weir, kernel)
        for sizes in options.sizes or usual:
            print(f"{real},", output(driver, *sizes.split(","), options.rounds, *versions))


if __name__ == "__main__":
    main()
