"""Tunes each benchmark kernel, and times the result beside -O3. docs/tuning.md says how.

Each tuning and each timing is one command, which is run behind the words in $BENCH_PREFIX.
The exit status is 1 if weir fails on a kernel or gives a wrong result.
"""

import argparse
import json
import multiprocessing
import os
import re
import shlex
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Optional

import numpy

import jobs
import report
from bench import prepare, run_job
from builds import WEIR_TOOLS, Builder, thread_count, version
from cases import HERE, PRODUCTS, Case, Failure, all_cases, output_of
from measure import Arrays, data_from_main, element_count, random_data
from pages import hardware, rewrite_section
from problems import PROBLEMS, SCALARS, set_at_rest, set_inputs
from results import Outcome
from runners import Library, LibraryRunner

PREFIX = os.environ.get("BENCH_PREFIX", "")
LEVEL, COMPILER = WEIR_TOOLS["weir"]
PDE, PDE_ROUNDS = "pde", 5
SHOWN_CHANGES = 3


@dataclass
class Record:
    """`changes` are the lines of -O3's script that went, after "-", and that came, after "+"."""

    budget: int
    candidates: int
    changes: list[str]
    start: list[float]
    tuned: list[float]

    @property
    def gain(self) -> float:
        return statistics.median(self.start) / statistics.median(self.tuned or self.start)


def cases() -> list[Case]:
    solvers = [
        replace(p.case, source=p.example_file, function=p.example) for p in PROBLEMS.values()
    ]
    return [case for case in all_cases() if case.suite != PRODUCTS] + solvers


def solver_inputs(builder: Builder, case: Case) -> Arrays:
    problem, library = PROBLEMS[case.name], solver_library(builder, case, LEVEL)
    arrays = LibraryRunner(problem, library).allocate()
    set_inputs(problem, arrays)
    set_at_rest(problem, arrays)
    values = {**case.sizes, **SCALARS, **arrays}
    return {name: values[name] for name in library.parameters}


def kernel_inputs(builder: Builder, case: Case) -> Arrays:
    maker = builder.data_maker(case)
    values = (data_from_main(case, maker) if maker else random_data(case)).values
    return {
        p.name: values[p.name].reshape([element_count(case, [extent]) for extent in p.extents])
        for p in case.parameters
    }


def save_inputs(builder: Builder, case: Case, folder: Path) -> list[str]:
    """Writes the benchmark's own data, and returns the words that give it to weir."""
    words = []
    for name, value in (solver_inputs if case.suite == PDE else kernel_inputs)(
        builder, case
    ).items():
        if numpy.ndim(value):
            numpy.save(folder / f"{name}.npy", value)
        words.append(f"{name}={folder / name}.npy" if numpy.ndim(value) else f"{name}={value}")
    return words


def tune(builder: Builder, case: Case, budget: int, script: Path) -> str:
    with tempfile.TemporaryDirectory(dir=builder.store) as folder:
        # In a process of its own, since PolyBench's arrays are never freed.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            inputs = pool.submit(save_inputs, builder, case, Path(folder)).result()
        return output_of(
            *shlex.split(PREFIX),
            *("env", f"CC={COMPILER[0]}", f"WEIR_CACHE={folder}"),
            *(builder.weir, "tune", case.source, "--kernel", case.function, *case.defines),
            *(LEVEL, *inputs, "--budget", budget, "-o", script),
        )


def solver_library(builder: Builder, case: Case, steps: str) -> Library:
    build = builder.with_weir(case, steps, COMPILER)
    return Library.of(build.library, build.code)


def time_solver(builder: Builder, case: Case, steps: dict[str, str]) -> Any:
    """Results are checked against those of -O3, which `make bench-pde` checks against Devito's."""
    problem = PROBLEMS[case.name]
    programs = {name: solver_library(builder, case, option) for name, option in steps.items()}
    with tempfile.TemporaryDirectory(dir=builder.store) as folder:
        expected = Path(folder, "expected")
        jobs.run_job(jobs.save_expected, problem, programs["start"], expected, prefix=PREFIX)
        return jobs.run_job(jobs.time_tools, problem, programs, expected, PDE_ROUNDS, prefix=PREFIX)


def time_kernel(builder: Builder, case: Case, steps: dict[str, str], seconds: float) -> Any:
    libraries = {
        name: builder.with_weir(case, option, COMPILER).library for name, option in steps.items()
    }
    job = replace(prepare(builder, case, [], "").job, libraries=libraries, budget=seconds)
    return json.loads(run_job(job, PREFIX))


def measure(builder: Builder, case: Case, options: argparse.Namespace, script: Path) -> Record:
    summary = tune(builder, case, options.budget, script)
    changes = re.findall(r"^  ([-+] .*)", summary, re.MULTILINE)
    steps = {"start": LEVEL}
    if changes:
        text = script.read_text()
        steps["tuned"] = (
            f"--script={builder.kept(script.name, text, lambda to: to.write_text(text))}"
        )
    if case.suite == PDE:
        found = time_solver(builder, case, steps)
    else:
        found = time_kernel(builder, case, steps, options.seconds)
    for name, outcome in found.items():
        if outcome["error"]:
            raise Failure(f"{name}: {outcome['error']}")
    candidates = int(re.findall(r"^timed (\d+)", summary, re.MULTILINE)[0])
    tuned = found["tuned"]["runs"] if changes else []
    return Record(options.budget, candidates, changes, found["start"]["runs"], tuned)


def brief_changes(changes: list[str]) -> str:
    """Says `jam factor=4→8` for all the lines that changed so, and `+step` or `-step`."""
    sides: dict[str, dict[str, dict[str, str]]] = {"-": {}, "+": {}}
    for line in changes:
        sign, *words = line.split()
        head = " ".join(word for word in words if "=" not in word)
        sides[sign][head] = dict(word.split("=", 1) for word in words if "=" in word)
    notes = []
    for head in {**sides["-"], **sides["+"]}:
        step, old, new = head.split()[0], sides["-"].get(head), sides["+"].get(head)
        if old is None or new is None:
            settings = (f" {key}={value}" for key, value in (new or {}).items())
            notes.append(f"{'-' if new is None else '+'}{step}{''.join(settings)}")
        else:
            keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
            notes.append(step + "".join(f" {k}={old.get(k, '')}→{new.get(k, '')}" for k in keys))
    shown = [f"`{note}`" for note in dict.fromkeys(notes)]
    more = [f"{len(shown) - SHOWN_CHANGES} more"] if len(shown) > SHOWN_CHANGES else []
    return ", ".join(shown[:SHOWN_CHANGES] + more)


def cell(runs: list[float]) -> str:
    return report.cell(Outcome("", runs)) if runs else "the same"


def text(records: dict[str, Record]) -> str:
    rows = records.values()
    gains = [row.gain for row in rows]
    budgets = " or ".join(map(str, sorted({row.budget for row in rows})))
    columns = {
        "kernel": list(records),
        "`-O3`": [cell(row.start) for row in rows],
        "tuned": [cell(row.tuned) for row in rows],
        "gain": [f"{gain:.2f}" for gain in gains],
        "timed": [str(row.candidates) for row in rows],
        "changes": [brief_changes(row.changes) for row in rows],
    }
    return (
        f"{hardware()}; {thread_count()} threads; {version(COMPILER[0])}.\n\n"
        f"With {budgets} s a kernel, tuning changed {sum(bool(row.changes) for row in rows)} of "
        f"{len(rows)} kernels. The gain is {statistics.geometric_mean(gains):.2f} in the geometric "
        f"mean,\n{min(gains):.2f} at least and {max(gains):.2f} at most.\n\n{report.table(columns)}"
    )


def load(file: Path) -> Optional[Record]:
    return Record(**json.loads(file.read_text())) if file.exists() else None


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    kernels = sorted({name for case in cases() for name in (case.name, case.suite)})
    add = parser.add_argument
    add("weir", type=Path)
    add("work", type=Path, help="keeps builds, expected values, scripts and results")
    add("--kernels", nargs="*", default=[], choices=kernels, metavar="NAME", help="or folders")
    add("--budget", type=int, default=60, help="seconds of tuning for each kernel")
    add("--seconds", type=float, default=1.5, help="of timing for each of the two scripts")
    add("--missing", action="store_true", help="pass over kernels that have a result")
    add("--report-only", action="store_true", help="show the kept results")
    add("--write", action="store_true", help="rewrite the page even after a partial run")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    builder = Builder(options.weir.resolve(), options.work.resolve())
    folder = options.work.resolve() / f"tuned-{thread_count()}-threads"
    folder.mkdir(exist_ok=True)
    has_failed = False
    for case in [] if options.report_only else cases():
        file = folder / f"{case.name}.json"
        is_chosen = not options.kernels or {case.name, case.suite} & set(options.kernels)
        if not is_chosen or (options.missing and file.exists()):
            continue
        try:
            record = measure(builder, case, options, folder / f"{case.name}.script")
        except Failure as failure:
            has_failed = True
            file.unlink(missing_ok=True)
            print(f"{case.name}: {failure}", file=sys.stderr, flush=True)
            continue
        file.write_text(json.dumps(asdict(record)))
        line = f"{case.name}: {cell(record.start)}, tuned {cell(record.tuned)}, {record.gain:.2f}x"
        print(line, *record.changes, sep="\n  ", flush=True)

    records = {case.name: kept for case in cases() if (kept := load(folder / f"{case.name}.json"))}
    if records:
        print("\n" + text(records))
    if records and (options.write or not (options.kernels or options.report_only)):
        rewrite_section(HERE.parent / "docs" / "tuning.md", "bench-tune", text(records))
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
