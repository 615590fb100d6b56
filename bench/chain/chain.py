"""Times `simplify`, `fuse all` and `emit` on chains of element-wise maps, in weir and in DaCe.

    chain.py WEIR FOLDER PAGE    works in FOLDER, and writes the results into PAGE

The exit status is 1 if a chain does not end as one map, or computes something else.
"""

import ctypes
import importlib.metadata
import json
import os
import platform
import shlex
import statistics
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Union

import numpy

from pages import hardware, rewrite_section

SHORT, LONG = 300, 3000
WEIR_RUNS, DACE_RUNS = 21, 3
SPEED_GOAL, GROWTH_GOAL = 100, 15
SCALE = 0.9990234375
STEPS = ("-e", "simplify", "-e", "fuse all")

# How each kind of chain writes every map but its last.
COMPARED = "new temporaries"
CHAINS = {
    COMPARED: "var t{k}[i] = {value}",
    "zero-filled temporaries": "var t{k}: f64[n]\n  t{k}[i] = {value}",
    "in place": "x[i] = {value}",
}

Word = Union[str, Path]


@dataclass
class Cost:
    seconds: float
    mebibytes: float


def offsets(length: int) -> list[float]:
    return [(1 + k % 7) / 8 for k in range(length)]


def kernel_text(kind: str, length: int) -> str:
    lines = ["kernel chain(n: size, x: f64[n], y: f64[n]) {"]
    for k, offset in enumerate(offsets(length), 1):
        source = "x" if k == 1 or kind == "in place" else f"t{k - 1}"
        form = CHAINS[kind] if k < length else "y[i] = {value}"
        lines.append("  " + form.format(k=k, value=f"{SCALE} * {source}[i] + {offset}"))
    return "\n".join([*lines, "}\n"])


def output_of(*command: Word) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def output_and_memory(folder: Path, *command: Word) -> tuple[str, float]:
    """GNU time starts the command, since a child of Python inherits Python's peak."""
    report = folder / "memory.txt"
    output = output_of("time", "-f", "%M", "-o", report, *command)
    return output, int(report.read_text()) / 1024


def check_results(source: Path, length: int) -> None:
    library = source.with_suffix(".so")
    compiler = shlex.split(os.environ.get("CC", "cc"))
    output_of(*compiler, "-ffp-contract=off", "-fopenmp", "-shared", "-fPIC", source, "-o", library)
    x = numpy.random.default_rng(1).random(1001)
    y = numpy.zeros_like(x)
    expected = x.copy()
    for offset in offsets(length):
        expected = SCALE * expected + offset
    status = ctypes.CDLL(str(library)).chain(ctypes.c_int64(x.size), x.ctypes, y.ctypes)
    if status != 0 or not numpy.array_equal(y, expected):
        sys.exit(f"{source} computes the wrong result")


def measure_weir(weir: Path, folder: Path, kind: str, length: int) -> Cost:
    kernel = folder / f"{kind.replace(' ', '-')}-{length}.weir"
    saved, source = kernel.with_suffix(".xml"), kernel.with_suffix(".c")
    kernel.write_text(kernel_text(kind, length))
    output_of(weir, "opt", kernel, "-o", saved)
    maps = json.loads(output_of(weir, "check", saved, *STEPS, "--json"))["maps"]
    if maps != 1:
        sys.exit(f"{saved} ends as {maps} maps")

    command: list[Word] = [weir, "emit", saved, *STEPS, "-o", source]
    memory = [output_and_memory(folder, *command)[1] for _ in range(3)]
    seconds = []
    for _ in range(WEIR_RUNS):
        start = time.perf_counter()
        subprocess.run(command, check=True)
        seconds.append(time.perf_counter() - start)
    check_results(source, length)
    return Cost(statistics.median(seconds), statistics.median(memory))


def measure_dace(folder: Path) -> Cost:
    script: list[Word] = [sys.executable, Path(__file__).with_name("dace_chain.py")]
    saved = folder / "chain.sdfg"
    output_of(*script, "save", saved, str(SCALE), *map(str, offsets(SHORT)))
    runs = [output_and_memory(folder, *script, "run", saved) for _ in range(DACE_RUNS)]
    return Cost(
        statistics.median(float(output) for output, _ in runs),
        statistics.median(memory for _, memory in runs),
    )


def report_text(costs: dict[str, tuple[Cost, Cost]], dace: Cost) -> str:
    lines = [
        f"| tool | chain | {SHORT} maps | {LONG:,} maps | growth in time | growth in memory |",
        "|---|---|---|---|---|---|",
    ]
    growths = []
    for kind, (short, long) in costs.items():
        growths += [long.seconds / short.seconds, long.mebibytes / short.mebibytes]
        cells = [f"{c.seconds * 1000:.1f} ms, {c.mebibytes:.1f} MiB" for c in (short, long)]
        cells += [f"{growth:.1f}×" for growth in growths[-2:]]
        lines.append(f"| weir | {kind} | {' | '.join(cells)} |")
    lines.append(
        f"| DaCe {importlib.metadata.version('dace')} | {COMPARED} "
        f"| {dace.seconds:.1f} s, {dace.mebibytes:.0f} MiB | not run | | |"
    )
    speedup = dace.seconds / costs[COMPARED][0].seconds
    paragraphs = [
        f"At {SHORT} maps weir is {speedup:,.0f}× as fast as DaCe, which "
        f"{'meets' if speedup >= SPEED_GOAL else 'misses'} the goal of {SPEED_GOAL}×. The worst "
        f"growth is {max(growths):.1f}×, which "
        f"{'meets' if max(growths) <= GROWTH_GOAL else 'misses'} the goal of at most "
        f"{GROWTH_GOAL}×.",
        "Each map is `t2[i] = a * t1[i] + b`. weir's time is the median of "
        f"{WEIR_RUNS} whole processes of `weir emit chain.xml -e simplify -e 'fuse all' -o "
        f"chain.c`. DaCe's is the median of {DACE_RUNS} runs from `SDFG.from_file` through "
        "`simplify`, repeated `MapFusion` and `generate_code`; it leaves out starting Python and "
        "importing DaCe, the two passes do not validate, and the maps start in one state. Memory "
        "is the peak resident size of the process. Both tools must end with one map, and weir's C "
        "must give the same bits as NumPy.",
        f"Measured on {hardware()}, with Python {platform.python_version()}.",
    ]
    return "\n\n".join(["\n".join(lines), *(textwrap.fill(text, 100) for text in paragraphs)])


def main(weir: Path, folder: Path, page: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    costs = {
        kind: (measure_weir(weir, folder, kind, SHORT), measure_weir(weir, folder, kind, LONG))
        for kind in CHAINS
    }
    print(f"weir is measured; now {DACE_RUNS} runs of DaCe", flush=True)
    report = report_text(costs, measure_dace(folder))
    print(report)
    rewrite_section(page, "bench-chain", report)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*(Path(word).resolve() for word in sys.argv[1:]))
