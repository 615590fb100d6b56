"""The PDE benchmark's tables, and how they stand against the project's goals."""

import importlib.metadata
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from builds import thread_count, version
from pages import hardware, rewrite_section
from problems import PROBLEMS, Problem
from report import duration, ratio, speedup, table
from results import Outcome, Results

WEIR = {"weir": "weir", "weir-c": "weir from C"}
DEVITO = {"devito": "Devito", "devito-tuned": "Devito, tuned"}
TITLES = {**WEIR, **DEVITO}
MEMORY_GOAL, TRANSLATION_GOAL = 1.2, 5


@dataclass
class Row:
    problem: Problem
    outcomes: dict[str, Outcome]

    @property
    def is_mixed(self) -> bool:
        return len({outcome.stamp for outcome in self.outcomes.values()}) > 1

    def figure(self, tool: str, name: str) -> Optional[float]:
        """Of a tool that is right. Devito's is the least of its settings."""
        tools = DEVITO if tool in DEVITO else [tool]
        right = [o for t, o in self.outcomes.items() if t in tools and not o.error]
        return min((getattr(outcome, name) for outcome in right), default=None)

    def share_of_devito(self, tool: str, name: str) -> Optional[float]:
        ours, theirs = self.figure(tool, name), self.figure("devito", name)
        return ours / theirs if ours and theirs else None


def speed(problem: Problem, outcome: Outcome) -> str:
    spread = f" ±{outcome.spread:.0%}" if len(outcome.runs) > 1 else ""
    return f"{problem.points / outcome.median / 1e9:#.3g}{spread}"


def mebibytes(count: float) -> str:
    return f"{count / 2**20:,.0f} MiB"


def progress_line(problem: Problem, tool: str, outcome: Outcome) -> str:
    parts = [f"{speed(problem, outcome)} GPoints/s", f"{duration(outcome.median)} a run"]
    if outcome.peak_bytes is not None:
        parts.append(mebibytes(outcome.peak_bytes))
    if outcome.difference is not None:
        parts.append(f"differs from Devito by {outcome.difference:.0e}")
    return f"{problem.name}, {tool}: {', '.join(parts)}"


def judged(value: Optional[float], is_met: Callable[[float], bool]) -> str:
    return "" if value is None else f"{ratio(value)}, {'met' if is_met(value) else 'missed'}"


def speed_cells(row: Row) -> dict[str, str]:
    problem = row.problem
    cells = {"grid, steps": f"{problem.grid[0]}{'²³'[len(problem.grid) - 2]}, {problem.steps}"}
    for tool, title in TITLES.items():
        outcome = row.outcomes.get(tool)
        cells[title] = (
            "" if not outcome else "**failed**" if outcome.error else speed(problem, outcome)
        )
    cells["goal"] = ratio(problem.goal)
    for tool, title in WEIR.items():
        over = speedup(row.outcomes, tool, list(DEVITO))
        cells[f"{title} over Devito"] = judged(over, lambda value: value >= problem.goal)
    differences = [d for tool in WEIR if (d := row.figure(tool, "difference")) is not None]
    cells["difference"] = f"{max(differences):.0e}" if differences else ""
    return cells


def cost_cells(row: Row, name: str, show: Callable[[float], str]) -> dict[str, str]:
    titles = {**WEIR, "devito": DEVITO["devito"]}
    return {title: show(x) if (x := row.figure(t, name)) else "" for t, title in titles.items()}


def memory_cells(row: Row) -> dict[str, str]:
    cells = cost_cells(row, "peak_bytes", mebibytes)
    for tool, title in WEIR.items():
        share = row.share_of_devito(tool, "peak_bytes")
        cells[f"{title} over Devito"] = judged(share, lambda value: value <= MEMORY_GOAL)
    return cells


def translation_cells(row: Row) -> dict[str, str]:
    cells = cost_cells(row, "translation_seconds", duration)
    for tool, title in WEIR.items():
        share = row.share_of_devito(tool, "translation_seconds")
        cells[f"Devito over {title}"] = judged(
            share and 1 / share, lambda value: value >= TRANSLATION_GOAL
        )
    return cells


def text(problems: list[Problem], results: Results) -> str:
    rows = [Row(problem, results.row(problem.case)) for problem in problems]
    parts = []
    for caption, cells_of in (
        ("Speed in GPoints/s. The ratios are to the faster of Devito's columns.", speed_cells),
        (f"Peak memory. The goal is at most {MEMORY_GOAL}× Devito's.", memory_cells),
        (f"Time from source to C. The goal is {TRANSLATION_GOAL}× as fast.", translation_cells),
    ):
        lines = [
            {"problem": row.problem.name + " †" * row.is_mixed, **cells_of(row)} for row in rows
        ]
        parts += [caption, table({title: [line[title] for line in lines] for title in lines[0]})]
    if any(row.is_mixed for row in rows):
        parts.append("† The tools of this row were timed in different runs of the benchmark.")
    failures = [
        f"- {TITLES[tool]} on {row.problem.name}: `{outcome.error}`"
        for row in rows
        for tool, outcome in row.outcomes.items()
        if outcome.error
    ]
    return "\n\n".join(part for part in [*parts, "\n".join(failures)] if part)


def write_page(page: Path, results: Results) -> None:
    setting = (
        f"Measured on {hardware()}, with {thread_count()} threads, {version('gcc')} "
        f"and Devito {importlib.metadata.version('devito')}."
    )
    parts = [text(list(PROBLEMS.values()), results), textwrap.fill(setting, 100)]
    rewrite_section(page, "bench-pde", "\n\n".join(parts))
