"""The benchmark's tables, and how they stand against the project's goals."""

import importlib.metadata
import statistics
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

import chart
from builds import CLANG, thread_count, version
from cases import OTHERS, POLYBENCH, PRODUCTS, Case, all_cases
from pages import hardware, rewrite_section
from results import Outcome, Results

TITLES = {
    "weir": "weir -O3",
    "weir-O2": "weir -O2",
    "weir-clang": "weir -O3, clang",
    "gcc": "gcc",
    "polly": "Polly",
    "dace": "DaCe",
    "openblas": "OpenBLAS",
}
SUITES = {POLYBENCH: "PolyBench", OTHERS: "Other kernels", PRODUCTS: "A plain matrix product"}
PEERS = {POLYBENCH: ["gcc", "polly", "dace"], OTHERS: ["gcc", "polly"], PRODUCTS: ["openblas"]}
MEAN, MEDIAN, WORST = "geometric mean", "median", "worst"
SUMMARIES: dict[str, Callable[[Iterable[float]], float]] = {
    MEAN: statistics.geometric_mean,
    MEDIAN: statistics.median,
    WORST: min,
}


@dataclass
class Row:
    case: Case
    large: dict[str, Outcome]
    small: dict[str, Outcome]

    def over_gcc(self, tool: str = "weir") -> Optional[float]:
        return speedup(self.large, tool, ["gcc"])

    def over_best(self, tool: str = "weir") -> Optional[float]:
        return speedup(self.large, tool, PEERS[self.case.suite])

    def small_over_gcc(self) -> Optional[float]:
        return speedup(self.small, "weir", ["gcc"])

    def translation(self, tool: str) -> Optional[float]:
        return self.large[tool].translation_seconds if tool in self.large else None

    def translation_over_dace(self) -> Optional[float]:
        weir, dace = self.translation("weir"), self.translation("dace")
        return dace / weir if weir and dace else None

    @property
    def is_mixed(self) -> bool:
        small = [self.small[tool] for tool in ("weir", "gcc") if tool in self.small]
        groups = (list(self.large.values()), small)
        return any(len({outcome.stamp for outcome in group}) > 1 for group in groups)


def speedup(outcomes: dict[str, Outcome], tool: str, peers: list[str]) -> Optional[float]:
    """Over the fastest of the peers that are right. There is none until all have been tried."""
    if any(name not in outcomes for name in [tool, *peers]) or outcomes[tool].error:
        return None
    times = [outcomes[peer].median for peer in peers if not outcomes[peer].error]
    return min(times) / outcomes[tool].median if times else None


def duration(seconds: float) -> str:
    unit, scale = next(
        (u, s)
        for u, s in (("s", 1), ("ms", 1e3), ("µs", 1e6))
        if seconds * s >= 0.9995 or u == "µs"
    )
    return f"{seconds * scale:.3g} {unit}"


def ratio(value: Optional[float]) -> str:
    return "" if value is None else f"{value:.{2 if value < 10 else 1}f}×"


def cell(outcome: Optional[Outcome]) -> str:
    if not outcome or outcome.error:
        return "**failed**" if outcome else ""
    spread = f" ±{outcome.spread:.0%}" if len(outcome.runs) > 1 else ""
    return f"{duration(outcome.median)}{spread} ({len(outcome.runs)})"


def progress_line(case: Case, outcomes: dict[str, Outcome]) -> str:
    return f"{case.title}: " + ", ".join(f"{tool} {cell(o)}" for tool, o in outcomes.items())


def table(columns: dict[str, list[str]]) -> str:
    """Leaves out the columns that are empty."""
    shown = [[title, "---", *cells] for title, cells in columns.items() if any(cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*shown))


def suite_table(rows: list[Row]) -> str:
    columns = {"kernel": [row.case.name + " †" * row.is_mixed for row in rows]}
    for tool, title in TITLES.items():
        columns[title] = [cell(row.large.get(tool)) for row in rows]
    columns["-O3 over gcc"] = [ratio(row.over_gcc()) for row in rows]
    columns["over the best peer"] = [ratio(row.over_best()) for row in rows]
    columns["small, over gcc"] = [ratio(row.small_over_gcc()) for row in rows]
    for tool, title in (("weir", "weir to C"), ("dace", "DaCe to C++")):
        columns[title] = [duration(time) if (time := r.translation(tool)) else "" for r in rows]
    return table(columns)


def goal_line(
    title: str, kind: str, goal: float, rows: list[Row], measure: Callable[[Row], Optional[float]]
) -> list[str]:
    """A goal stays open until every kernel has a figure."""
    known = {row.case.name: value for row in rows if (value := measure(row))}
    if not known:
        return []
    value = SUMMARIES[kind](known.values())
    verdict = "open" if len(known) < len(rows) else "met" if value >= goal else "missed"
    return [
        f"{title}: {kind}",
        ratio(value) + f" ({min(known, key=known.__getitem__)})" * (kind == WORST),
        f"{len(known)} of {len(rows)}",
        f"{ratio(goal)}, {verdict}" if goal else "",
    ]


def goal_table(rows: list[Row]) -> str:
    thirty, others, products = ([r for r in rows if r.case.suite == suite] for suite in SUITES)
    lu = [row for row in thirty if row.case.name == "lu"]
    lines = [
        goal_line("PolyBench, -O3 over the best peer", MEAN, 2, thirty, Row.over_best),
        goal_line("PolyBench, -O3 over the best peer", WORST, 0.85, thirty, Row.over_best),
        goal_line("PolyBench, -O3 over gcc", MEAN, 0, thirty, Row.over_gcc),
        goal_line("The same, with clang", MEAN, 0, thirty, lambda r: r.over_gcc("weir-clang")),
        goal_line("PolyBench, -O2 over gcc", MEAN, 6, thirty, lambda r: r.over_gcc("weir-O2")),
        goal_line("LU, -O3 over gcc", MEDIAN, 25, lu, Row.over_gcc),
        goal_line("Other kernels, -O3 over the best peer", MEAN, 4, others, Row.over_best),
        goal_line("Other kernels, -O3 over the best peer", WORST, 0, others, Row.over_best),
        goal_line("Products, -O3 over OpenBLAS", WORST, 0.9, products, Row.over_best),
        goal_line("Small sizes, -O3 over gcc", WORST, 1 / 1.5, thirty + others, Row.small_over_gcc),
        goal_line("Source to C, -O3 over DaCe", MEDIAN, 5, thirty, Row.translation_over_dace),
    ]
    columns = map(list, zip(*filter(None, lines)))
    return table(dict(zip(("speed of weir", "ratio", "kernels", "goal"), columns)))


def rows_of(cases: list[Case], results: Results) -> list[Row]:
    return [
        Row(case, results.row(case), results.row(case.small()) if case.suite != PRODUCTS else {})
        for case in cases
    ]


def text(cases: list[Case], results: Results) -> str:
    rows = rows_of(cases, results)
    left_out = [Row(case, {}, {}) for case in all_cases() if case not in cases]
    parts = [goal_table(rows + left_out)]
    for suite, title in SUITES.items():
        if chosen := [row for row in rows if row.case.suite == suite]:
            parts += [f"### {title}", suite_table(chosen)]
    if any(row.is_mixed for row in rows):
        parts.append("† The tools of this row were timed in different runs of the benchmark.")
    failures = [
        f"- {TITLES[tool]} on {case.title}: `{outcome.error}`"
        for row in rows
        for case, outcomes in ((row.case, row.large), (row.case.small(), row.small))
        for tool, outcome in outcomes.items()
        if outcome.error
    ]
    return "\n\n".join(part for part in [*parts, "\n".join(failures)] if part)


def write_page(page: Path, cases: list[Case], results: Results) -> None:
    groups: dict[str, chart.Group] = {}
    for row in rows_of(cases, results):
        speeds = {TITLES[t]: speed for t in TITLES if t != "gcc" and (speed := row.over_gcc(t))}
        if speeds:
            groups.setdefault(SUITES[row.case.suite], {})[row.case.name] = speeds
    picture = page.with_suffix(".svg")
    picture.write_text(chart.svg(groups, "speed over gcc -O3 -march=native"), encoding="utf-8")
    setting = (
        f"Measured on {hardware()}, with {thread_count()} threads, {version('gcc')}, "
        f"{version(CLANG)} and DaCe {importlib.metadata.version('dace')}."
    )
    parts = [
        f"![Each tool's speed over gcc on each kernel]({picture.name})",
        text(cases, results),
        textwrap.fill(setting, 100),
    ]
    rewrite_section(page, "bench", "\n\n".join(parts))
