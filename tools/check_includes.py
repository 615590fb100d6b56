"""Checks that each folder includes only what the table in docs/architecture.md allows."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Libraries that one place wraps for all the others.
WRAPPERS = {"igraph": "graph/digraph.c", "isl/": "analysis/", "clang-c/": "frontend/c/clang"}
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^">]+)[">]')


def read_rows(page: Path) -> dict[str, int]:
    """The row of each folder, counted from the top."""
    section = page.read_text(encoding="utf-8").split("## Folders")[1].split("\n## ")[0]
    cells = re.findall(r"^\|([^|]*)\|", section, re.MULTILINE)
    return {name: row for row, cell in enumerate(cells) for name in re.findall(r"`(\w+)/`", cell)}


def objection(path: str, header: str, rows: dict[str, int]) -> str | None:
    folder, other = path.split("/")[0], header.split("/")[0]
    for library, wrapper in WRAPPERS.items():
        if header.startswith(library) and not path.startswith(wrapper):
            return f"only {wrapper} may use that library"
    if other in (".", ".."):
        return "includes are written from the root"
    if other == "tests":
        return "only tests may"
    if other == folder or other not in rows:
        return None
    if folder == "cli" and header != "api/weir.h":
        return "cli/ uses api/weir.h alone"
    return f"{other}/ is not on a row above {folder}/" if rows[other] >= rows[folder] else None


def problems(root: Path) -> Iterator[str]:
    rows = read_rows(root / "docs" / "architecture.md")
    if "cli" not in rows:
        yield "docs/architecture.md: the table of folders is missing"
    for file in sorted(file for folder in rows for file in (root / folder).rglob("*.[ch]")):
        path = file.relative_to(root).as_posix()
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
            found = INCLUDE.match(line)
            if found and (reason := objection(path, found[1], rows)):
                yield f"{path}:{number}: error: cannot include {found[1]}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(__file__).resolve().parent.parent)) or 0)
