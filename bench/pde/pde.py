"""Times weir's PDE solvers beside Devito's. docs/performance.md says how.

Each problem's timing is one command, which is run behind the words in $BENCH_PREFIX, and so is
Devito's tuning. The exit status is 1 if a tool fails or gives a wrong result.
"""

import argparse
import ast
import json
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import jobs
import pde_report
from builds import FAST, WEIR_TOOLS, Builder, thread_count, version
from cases import HERE, Failure
from problems import PROBLEMS, Problem
from results import Outcome, Results
from runners import Library, PickledOperator, Program

PREFIX = os.environ.get("BENCH_PREFIX", "")


def meaning(module: str) -> str:
    """Changes with a module's code, but not with its layout."""
    return ast.dump(ast.parse((HERE / "pde" / module).read_text()))


class ProblemBuilder:
    """Makes what one problem needs, and keeps it by its content."""

    def __init__(self, builder: Builder, problem: Problem) -> None:
        self.builder, self.problem, self.kept = builder, problem, builder.kept

    def operator_folder(self) -> Path:
        pins = (HERE / "pde" / "requirements.txt").read_text()
        content = (meaning("devito_programs.py"), meaning("problems.py"), pins, version("gcc"))
        return self.kept(
            f"{self.problem.name}-devito",
            content,
            lambda to: jobs.run_job(jobs.build_operator, self.problem, to),
        )

    def operator(self) -> PickledOperator:
        return PickledOperator(self.operator_folder() / "operator.pickle")

    def expected(self) -> Path:
        operator = self.operator()
        return self.kept(
            f"{self.problem.name}-expected",
            operator.file.parent.name,
            lambda to: jobs.run_job(jobs.save_expected, self.problem, operator, to),
        )

    def tuned_operator(self) -> PickledOperator:
        operator = self.operator()

        def tune(file: Path) -> None:
            blocks = jobs.run_job(jobs.tune, self.problem, operator, prefix=PREFIX)
            file.write_text(json.dumps(blocks))

        content = (operator.file.parent.name, thread_count())
        file = self.kept(f"{self.problem.name}-blocks.json", content, tune)
        return replace(operator, blocks=json.loads(file.read_text()))

    def checked(self, file: Path, code: str) -> Library:
        """Fails unless the library agrees with the plain loops on a small grid."""
        case, library = self.problem.case, Library.of(file, code)
        plain = Library.of(self.builder.plain(case, "gcc"), case.source.read_text())

        def check(mark: Path) -> None:
            try:
                jobs.run_job(jobs.check_on_noise, self.problem.ragged(), library, plain)
            except Failure as failure:
                raise Failure(f"on a small grid of noise: {failure}") from failure
            mark.touch()

        self.kept("checked", (file.name, plain.file.name, meaning("problems.py")), check)
        return library

    def from_file(self, file: Path) -> Library:
        code = file.read_text()
        return self.checked(
            self.builder.compile(self.problem.case, code, "gcc", *FAST, "-fopenmp"), code
        )

    def build(self, tool: str, may_tune: bool) -> tuple[Program, float]:
        """The program, and the seconds that it took to generate its C."""
        if tool in pde_report.DEVITO:
            seconds = json.loads((self.operator_folder() / "seconds.json").read_text())
            is_tuned = tool == "devito-tuned" and may_tune
            return self.tuned_operator() if is_tuned else self.operator(), seconds
        case = self.problem.case
        if tool == "weir":
            case = replace(case, source=self.problem.example_file, function=self.problem.example)
        build = self.builder.with_weir(case, *WEIR_TOOLS["weir"])
        return self.checked(build.library, build.code), build.translation_seconds or 0


def measure(maker: ProblemBuilder, options: argparse.Namespace) -> dict[str, Outcome]:
    stamp = f"{time.time():.3f}"
    programs: dict[str, Program] = {}
    outcomes = {}
    for tool in options.tools or ([] if options.files else pde_report.TITLES):
        outcome = outcomes[tool] = Outcome(stamp)
        try:
            programs[tool], outcome.translation_seconds = maker.build(tool, not options.build_only)
        except Failure as failure:
            outcome.error = str(failure)
    for file in options.files:
        outcome = outcomes[str(file)] = Outcome(stamp)
        try:
            programs[str(file)] = maker.from_file(file)
        except (Failure, OSError) as failure:
            outcome.error = str(failure)

    arguments = (maker.problem, programs, maker.expected(), options.rounds)
    if programs and not options.build_only:
        for tool, found in jobs.run_job(jobs.time_tools, *arguments, prefix=PREFIX).items():
            outcomes[tool] = replace(outcomes[tool], **found)
    return outcomes


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("weir", type=Path)
    add("work", type=Path, help="keeps builds, Devito's fields and results")
    add("--problems", nargs="*", default=[], choices=list(PROBLEMS))
    add("--tools", nargs="*", default=[], choices=list(pde_report.TITLES))
    add(
        "--files",
        nargs="*",
        default=[],
        type=Path,
        metavar="FILE.c",
        help="time this C on the one problem, beside only the tools named, and keep no result",
    )
    add("--rounds", type=int, default=5, help="runs of each tool")
    add("--build-only", action="store_true", help="time nothing")
    add("--report-only", action="store_true", help="show the kept results")
    add("--write", action="store_true", help="rewrite the page even after a partial run")
    options = parser.parse_args()
    if options.files and len(options.problems) != 1:
        parser.error("--files needs exactly one problem")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def main() -> int:
    options = parse_options()
    builder = Builder(options.weir.resolve(), options.work.resolve())
    results = Results(options.work / f"pde-results-{thread_count()}-threads.json")
    problems = [PROBLEMS[name] for name in options.problems or PROBLEMS]
    is_kept = not (options.build_only or options.files)

    has_failed = False
    for problem in [] if options.report_only else problems:
        outcomes = measure(ProblemBuilder(builder, problem), options)
        if is_kept:
            results.update(problem.case, outcomes)
        for tool, outcome in outcomes.items():
            if outcome.runs:
                print(pde_report.progress_line(problem, tool, outcome), flush=True)
            if outcome.error:
                has_failed = True
                print(f"{problem.name}, {tool}: {outcome.error}", file=sys.stderr, flush=True)

    if is_kept:
        print("\n" + pde_report.text(problems, results))
        if options.write or not (options.problems or options.tools or options.report_only):
            pde_report.write_page(HERE.parent / "docs" / "performance.md", results)
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
