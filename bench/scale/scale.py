"""Measures each command's CPU time and peak memory on a usual graph and on one ten times as large.

docs/limits.md has the method. A run of every shape and command rewrites the tables there.
"""

import argparse
import os
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

from pages import hardware, rewrite_section
from shapes import SHAPES

PAGE = Path(__file__).resolve().parents[2] / "docs" / "limits.md"
USUAL, FACTOR = 100, 10
RUNS, ENOUGH_SECONDS = 3, 1.0

COMMANDS = {
    "check": "check",
    "view": "view",
    "view dot": "view --format dot",
    "view html": "view --format html",
    "match": "match",
    "opt -O1": "opt -O1",
    "emit -O0": "emit -O0",
    "emit -O1": "emit -O1",
    "emit -O2": "emit -O2",
    "emit -O3": "emit -O3",
    "run": "run n=100 --repeat 1",
    "verify -O1": "verify -O1 n=100",
}
COMPILING = ("run", "verify -O1")


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


Results = dict[tuple[str, str], tuple[Cost, Cost]]


def cost_of(command: list[str], folder: Path) -> Cost:
    """GNU time starts the command, since a child of Python inherits Python's peak."""
    report = folder / "memory.txt"
    # The compiler's work is left out, so it need not optimize; nor may idle threads spin.
    settings = {"WEIR_CACHE": str(folder / "cache"), "OMP_NUM_THREADS": "1"}
    process = subprocess.Popen(
        ["time", "-f", "%M", "-o", str(report), *command],
        stdout=subprocess.DEVNULL,
        env={**os.environ, **settings},
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(usage.ru_utime + usage.ru_stime, int(report.read_text()) / 1024)


def measure(weir: Path, source: Path, name: str) -> Cost:
    verb, *options = COMMANDS[name].split()
    command = [str(weir), verb, str(source), *options]
    if name in COMPILING:
        cost_of(command, source.parent)  # fills the cache
    costs: list[Cost] = []
    while len(costs) < RUNS and sum(cost.seconds for cost in costs) < ENOUGH_SECONDS:
        costs.append(cost_of(command, source.parent))
    return min(costs)


def write_source(weir: Path, folder: Path, name: str, count: int) -> Path:
    shape = SHAPES[name]
    source = folder / f"{name}-{count}{shape.extension}"
    written = source.with_suffix(".weir") if shape.extension == ".xml" else source
    written.write_text(shape.text(count))
    if written != source:
        subprocess.run([weir, "opt", written, "-o", source], check=True)
    return source


def cell(usual: float, large: float) -> str:
    return f"{large:,.0f} ({large / usual:.0f}×)"


def report_text(results: Results) -> str:
    def table(title: str, field: int, unit: float) -> str:
        lines = [f"| {title} | {' | '.join(SHAPES)} |", "|---" * (len(SHAPES) + 1) + "|"]
        for command in COMMANDS:
            cells = [
                cell(*(unit * cost[field] for cost in results[shape, command])) for shape in SHAPES
            ]
            lines.append(f"| `{command}` | {' | '.join(cells)} |")
        return "\n".join(lines)

    machine = textwrap.fill(f"Measured on {hardware()}.", 100)
    return "\n\n".join([table("CPU time, ms", 0, 1000), table("peak memory, MiB", 1, 1), machine])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weir", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--usual", type=int, default=USUAL, help="parts of the smaller graph")
    options = parser.parse_args()
    weir, folder = options.weir.resolve(), options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    results: Results = {}
    for shape in options.shapes:
        counts = (options.usual, FACTOR * options.usual)
        sources = [write_source(weir, folder, shape, count) for count in counts]
        for command in options.commands:
            usual, large = (measure(weir, source, command) for source in sources)
            results[shape, command] = usual, large
            print(
                f"{shape:<12}{command:<12}"
                f"{usual.seconds * 1000:8.0f} ms{large.seconds * 1000:8.0f} ms"
                f"{large.seconds / usual.seconds:6.0f}×{usual.mebibytes:8.0f} MiB"
                f"{large.mebibytes:6.0f} MiB",
                flush=True,
            )
    if len(results) == len(SHAPES) * len(COMMANDS) and options.usual == USUAL:
        rewrite_section(PAGE, "bench-scale", report_text(results))


if __name__ == "__main__":
    main()
