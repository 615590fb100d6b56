"""The latest outcome of each tool on each case, kept in a JSON file between runs."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Optional

from cases import Case


@dataclass
class Outcome:
    """Outcomes with the same `stamp` were timed in turns."""

    stamp: str
    runs: list[float] = field(default_factory=list)
    error: Optional[str] = None
    translation_seconds: Optional[float] = None
    peak_bytes: Optional[int] = None
    difference: Optional[float] = None

    @property
    def median(self) -> float:
        return statistics.median(self.runs)

    @property
    def spread(self) -> float:
        """Half the distance between the quartiles, over the median."""
        low, _, high = statistics.quantiles(self.runs, method="inclusive")
        return (high - low) / 2 / self.median


class Results:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.rows = self.load()

    def load(self) -> dict[str, dict[str, Outcome]]:
        rows = json.loads(self.file.read_text()) if self.file.exists() else {}
        return {key: {tool: Outcome(**row[tool]) for tool in row} for key, row in rows.items()}

    @staticmethod
    def key(case: Case) -> str:
        return " ".join([case.title, *(f"{name}={size}" for name, size in case.sizes.items())])

    def row(self, case: Case) -> dict[str, Outcome]:
        return self.rows.get(self.key(case), {})

    def update(self, case: Case, outcomes: dict[str, Outcome]) -> None:
        self.rows = self.load()
        self.rows.setdefault(self.key(case), {}).update(outcomes)
        draft = self.file.with_suffix(".new")
        draft.write_text(json.dumps(self.rows, default=asdict))
        draft.replace(self.file)
