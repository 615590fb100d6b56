"""Times weir beside gcc, Polly, DaCe and OpenBLAS. docs/performance.md says how.

Each kernel's timing is one command, which is run behind the words in $BENCH_PREFIX.
The exit status is 1 if weir fails on a kernel or gives a wrong result. A peer is only marked.
"""

import argparse
import ast
import inspect
import json
import os
import pickle
import shlex
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import report
from builds import WEIR_TOOLS, Builder, thread_count
from cases import HERE, OTHERS, POLYBENCH, PRODUCTS, Case, Failure, all_cases, output_of
from measure import Job, random_data
from results import Outcome, Results

OPTIONAL = "weir-clang"
TOOLS = {
    POLYBENCH: ["weir", "weir-O2", OPTIONAL, "gcc", "polly", "dace"],
    OTHERS: ["weir", "weir-O2", OPTIONAL, "gcc", "polly"],
    PRODUCTS: ["weir", OPTIONAL, "openblas"],
}
SMALL_TOOLS = ["weir", "gcc"]


@dataclass
class Plan:
    """A case that is ready to time, with what building has shown of each tool."""

    job: Job
    outcomes: dict[str, Outcome] = field(default_factory=dict)


def run_job(job: Job, prefix: str = "") -> str:
    with tempfile.NamedTemporaryFile() as file:
        file.write(pickle.dumps(job))
        file.flush()
        return output_of(*shlex.split(prefix), sys.executable, HERE / "measure.py", file.name)


def prepare(builder: Builder, case: Case, tools: list[str], stamp: str) -> Plan:
    job = Job(case, builder.timer(case), builder.data_maker(case), builder.reference(case))
    recipe = ast.dump(ast.parse(inspect.getsource(random_data)))
    content = (job.reference.name, job.data_maker and job.data_maker.name, case.sizes, recipe)
    job.expected = builder.kept(case.name, content, lambda to: run_job(replace(job, expected=to)))
    plan = Plan(job)
    for tool in tools:
        outcome = plan.outcomes[tool] = Outcome(stamp)
        try:
            build = builder.build(case, tool)
            job.libraries[tool] = build.library
            outcome.translation_seconds = build.translation_seconds
        except Failure as failure:
            outcome.error = f"not built: {failure}"
    return plan


def chosen_work(options: argparse.Namespace) -> list[tuple[Case, list[str]]]:
    work = []
    for case in all_cases():
        if options.kernels and not {case.name, case.suite} & set(options.kernels):
            continue
        tools = [
            t
            for t in TOOLS[case.suite]
            if t in options.tools or not (options.tools or t == OPTIONAL)
        ]
        if options.size == "small":
            work.append((case.small(), tools))
            continue
        work.append((case, tools))
        if options.size is None and case.suite != PRODUCTS:
            work.append((case.small(), [tool for tool in tools if tool in SMALL_TOOLS]))
    return [(case, tools) for case, tools in work if tools]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    tools = {tool for tools in TOOLS.values() for tool in tools}
    kernels = {*TOOLS, *(case.name for case in all_cases())}
    add = parser.add_argument
    add("weir", type=Path)
    add("work", type=Path, help="keeps builds, expected values and results")
    add(
        "--kernels",
        nargs="*",
        default=[],
        choices=sorted(kernels),
        metavar="NAME",
        help="kernels or their folders",
    )
    add("--tools", nargs="*", default=[], choices=sorted(tools))
    add("--size", choices=["large", "small"], help="only this size, but with every tool")
    add("--budget", type=float, default=0.3, help="seconds after which a tool is not run again")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="builds at a time")
    add("--build-only", action="store_true", help="time nothing")
    add("--report-only", action="store_true", help="show the kept results")
    add("--write", action="store_true", help="rewrite the page even after a partial run")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    builder = Builder(options.weir.resolve(), options.work.resolve())
    results = Results(options.work / f"results-{thread_count()}-threads.json")
    work = chosen_work(options)
    stamp = f"{time.time():.3f}"
    with ThreadPoolExecutor(options.jobs) as pool:
        todo = [] if options.report_only else work
        plans = list(pool.map(lambda item: prepare(builder, item[0], item[1], stamp), todo))

    has_failed = False
    for plan in plans:
        case = plan.job.case
        if plan.job.libraries and not options.build_only:
            job = replace(plan.job, budget=options.budget)
            for tool, found in json.loads(run_job(job, os.environ.get("BENCH_PREFIX", ""))).items():
                plan.outcomes[tool] = replace(plan.outcomes[tool], **found)
        if not options.build_only:
            results.update(case, plan.outcomes)
            print(report.progress_line(case, plan.outcomes), flush=True)
        for tool, outcome in plan.outcomes.items():
            if outcome.error:
                has_failed |= tool in WEIR_TOOLS
                print(f"{case.title}, {tool}: {outcome.error}", file=sys.stderr, flush=True)
    if options.build_only:
        return has_failed

    if options.size != "small":
        print("\n" + report.text([case for case, _ in work if not case.is_small], results))
    is_full = not (options.kernels or options.tools or options.size or options.report_only)
    if options.write or is_full:
        report.write_page(HERE.parent / "docs" / "performance.md", all_cases(), results)
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
