"""Times weir beside DaCe's auto_optimize, from the same saved graphs. docs/performance.md says how.

Each kernel's timing is one command, which is run behind the words in $BENCH_PREFIX.
The exit status is 1 if either tool fails on a kernel, or if their results differ.
"""

import argparse
import json
import os
import shlex
import sys
import tempfile
import textwrap
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import dace
import numpy

import samples
import save
from builds import (
    DACE_HEADERS,
    FAST,
    Builder,
    file_digest,
    openblas,
    processor_seconds,
    thread_count,
    version,
)
from cases import Case, Failure, output_of
from pages import hardware, rewrite_section
from report import MEAN, MEDIAN, WORST, Row, cell, duration, goal_line, ratio, speedup, table
from results import Outcome, Results
from workloads import WORKLOADS

HERE = Path(__file__).resolve().parent
Call = dict[str, Any]


def case_of(name: str) -> Case:
    sizes: dict[str, Any] = WORKLOADS[name]
    return Case(name, "sdfg", HERE / "workloads.py", sizes=sizes)


def data_of(builder: Builder, case: Case, graph: Path) -> Path:
    def make(file: Path) -> None:
        sdfg = dace.SDFG.from_file(str(graph))
        values = samples.all_samples()[case.name].arguments(sdfg, case.sizes)
        for name, number in case.sizes.items():
            values[name] = numpy.array(number, values[name].dtype if name in values else "int64")
        numpy.savez(file, **values)

    return builder.kept(f"{case.name}.npz", (file_digest(graph), case.sizes), make)


def compiled(builder: Builder, code: str, compiler: str, *flags: str) -> str:
    def make(library: Path) -> None:
        source = library.with_suffix(".c")
        source.write_text(code)
        output_of(compiler, "-shared", "-fPIC", "-fopenmp", source, *flags, "-lm", "-o", library)

    return str(builder.kept("kernel.so", (code, version(compiler), flags), make))


def with_dace(builder: Builder, graph: Path) -> Call:
    def make(file: Path) -> None:
        output_of(sys.executable, HERE / "sdfg_generate.py", graph, file, folder=file.parent)

    made = json.loads(builder.kept("dace.json", file_digest(graph), make).read_text())
    flags = [*made["flags"], "-w", "-fopenmp", f"-I{DACE_HEADERS}"]
    flags += [*builder.dace_header(flags), *openblas()]
    # The old kind of search path also leads LAPACKE to the OpenMP build, not the system's default.
    flags += ["-llapacke", "-Wl,--disable-new-dtags"]
    return {
        **made,
        "library": compiled(builder, made["code"], "g++", *flags),
        "function": f"__program_{made['name']}",
        "start": f"__dace_init_{made['name']}",
    }


def with_weir(builder: Builder, graph: Path, data: Path) -> Call:
    def make(file: Path) -> None:
        source = file.with_suffix(".c")
        seconds = processor_seconds(builder.weir, "emit", graph, "-O3", "-o", source)
        file.write_text(json.dumps({"seconds": seconds, "code": source.read_text()}))

    content = (file_digest(builder.weir), file_digest(graph), thread_count())
    made = json.loads(builder.kept("weir.json", content, make).read_text())
    sdfg = dace.SDFG.from_file(str(graph))
    others = sorted(set(numpy.load(data)) - set(sdfg.arg_names))
    return {
        "seconds": made["seconds"],
        "library": compiled(builder, made["code"], "gcc", *FAST),
        "function": sdfg.name,
        "arguments": [*sdfg.arg_names, *sorted(others, key=lambda name: name not in sdfg.arrays)],
    }


def measure(builder: Builder, case: Case, options: argparse.Namespace) -> dict[str, Outcome]:
    graph = save.saved_graph(builder.store, case.name)
    data = data_of(builder, case, graph)
    calls = {"dace": with_dace(builder, graph), "weir": with_weir(builder, graph, data)}
    if options.build_only:
        return {}
    with tempfile.NamedTemporaryFile("w") as job:
        json.dump({"data": str(data), "calls": calls, "budget": options.budget}, job)
        job.flush()
        prefix = shlex.split(os.environ.get("BENCH_PREFIX", ""))
        found = json.loads(output_of(*prefix, sys.executable, HERE / "sdfg_measure.py", job.name))
    outcome = Outcome(f"{time.time():.3f}")
    return {
        tool: replace(outcome, translation_seconds=call["seconds"], **found[tool])
        for tool, call in calls.items()
    }


def over_dace(row: Row) -> Any:
    return speedup(row.large, "weir", ["dace"])


def text(results: Results) -> str:
    rows = [Row(case, results.row(case), {}) for case in map(case_of, WORKLOADS)]
    lines = [
        goal_line("-O3 over auto_optimize", MEAN, 1.5, rows, over_dace),
        goal_line("-O3 over auto_optimize", MEDIAN, 0, rows, over_dace),
        goal_line("-O3 over auto_optimize", WORST, 0.8, rows, over_dace),
        goal_line("File to C, over DaCe", MEAN, 20, rows, Row.translation_over_dace),
        goal_line("File to C, over DaCe", MEDIAN, 0, rows, Row.translation_over_dace),
        goal_line("File to C, over DaCe", WORST, 0, rows, Row.translation_over_dace),
    ]
    titles = ("speed of weir", "ratio", "kernels", "goal")
    goals = table(dict(zip(titles, map(list, zip(*filter(None, lines))))))
    rows = [row for row in rows if row.large]
    columns = {
        "kernel": [row.case.name for row in rows],
        "weir -O3": [cell(row.large["weir"]) for row in rows],
        "DaCe": [cell(row.large["dace"]) for row in rows],
        "over DaCe": [ratio(over_dace(row)) for row in rows],
        "weir to C": [duration(row.translation("weir") or 0) for row in rows],
        "DaCe to C++": [duration(row.translation("dace") or 0) for row in rows],
    }
    setting = (
        f"Measured on {hardware()}, with {thread_count()} threads, {version('gcc')} "
        f"and DaCe {dace.__version__}."
    )
    return "\n\n".join([goals, table(columns), textwrap.fill(setting, 100)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("weir", type=Path)
    add("work", type=Path, help="keeps graphs, builds, data and results")
    add("--kernels", nargs="*", default=[], choices=list(WORKLOADS), metavar="NAME")
    add("--budget", type=float, default=0.5, help="seconds after which a tool is not run again")
    add("--build-only", action="store_true", help="time nothing")
    add("--write", action="store_true", help="rewrite the page even after a partial run")
    options = parser.parse_args()
    builder = Builder(options.weir.resolve(), options.work.resolve())
    results = Results(options.work / f"sdfg-results-{thread_count()}-threads.json")
    has_failed = False
    for case in map(case_of, options.kernels or WORKLOADS):
        try:
            outcomes = measure(builder, case, options)
        except Failure as failure:
            outcomes = dict.fromkeys(("dace", "weir"), Outcome("", error=f"not built: {failure}"))
        if outcomes:
            results.update(case, outcomes)
        cells = [f"{tool} {outcome.error or cell(outcome)}" for tool, outcome in outcomes.items()]
        print(f"{case.name}: {', '.join(cells) or 'built'}", flush=True)
        has_failed |= any(outcome.error for outcome in outcomes.values())
    if not options.build_only:
        print(f"\n{text(results)}")
        if options.write or not options.kernels:
            rewrite_section(
                HERE.parents[1] / "docs" / "performance.md", "bench-dace", text(results)
            )
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
