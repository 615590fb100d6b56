"""Runs the commands and snippets that the README and docs/ show, and follows their links.

docs/testing.md says what happens to each kind of block.
"""

import os
import re
from dataclasses import dataclass

from harness import ROOT, WEIR, WeirTest

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GENERATED = {"steps.md"}  # test_steps.py runs its examples

PIECE = re.compile(
    r"^<!-- given (?P<given>[^\n]*) -->$"
    r"|^(?:<!-- (?P<mark>save as|from|tested by) (?P<path>\S+) -->\n)?"
    r"```(?P<language>\w*)\n(?P<text>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)

# A page's own `make` would build or time for minutes, so only its targets are looked up.
PRELUDE = """set -eo pipefail
make() { printf '%s\\n' "$@" >> make.words; }
sudo() { "$@"; }
xdot() { dot -Tplain > /dev/null; }
"""


@dataclass
class Block:
    line: int
    language: str
    text: str
    mark: str = ""
    path: str = ""


def blocks_of(text):
    for piece in PIECE.finditer(text):
        line = text.count("\n", 0, piece.start()) + 1
        if piece["given"]:
            yield Block(line, "sh", piece["given"])
        else:
            yield Block(line, *(piece[part] or "" for part in ("language", "text", "mark", "path")))


def pattern_of(shown):
    """Matches those lines, whatever their indentation. `...` stands for any text."""
    lines = [line.strip() for line in shown.splitlines() if line.strip()]
    gap = r"(?s:.*?)"
    return r"\s*".join(gap.join(map(re.escape, line.split("..."))) for line in lines)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", PIECE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Pages(WeirTest):
    """The folder of each test stands for the root of a clone in which weir is built."""

    def setUp(self):
        super().setUp()
        for entry in ROOT.iterdir():
            if entry.is_dir() and entry.name != "build":
                (self.folder / entry.name).symlink_to(entry)
        (self.folder / "build").mkdir()
        (self.folder / "build" / "weir").symlink_to(WEIR)

    def shell(self, commands):
        commands = re.sub(r"--budget \d+", "--budget 1", commands)
        path = f"{self.folder / 'build'}:{os.environ['PATH']}"
        return self.execute("bash", "-c", PRELUDE + commands, env={"PATH": path}).stdout

    def check_console(self, text):
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", text, re.MULTILINE):
            printed = self.shell(f"{'! ' if ': error: ' in shown else ''}{command} 2>&1")
            self.assertRegex(printed, rf"\A\s*{pattern_of(shown)}\s*\Z")

    def check_script(self, text):
        lines = [line.removeprefix("try ") for line in text.splitlines() if line[:1] not in "#"]
        self.write("shown.script", "".join(f"try {line}\n" for line in lines))
        self.weir("check", "examples/matmul.weir", "-s", "shown.script")

    def check_block(self, block):
        if block.mark == "save as":
            self.write(block.path, block.text)
        elif block.mark == "from":
            self.assertRegex(self.read(block.path), pattern_of(block.text))
        elif block.mark == "tested by":
            self.assertTrue((ROOT / block.path).exists(), block.path)
        elif block.language == "sh":
            self.shell(block.text)
        elif block.language == "console":
            self.check_console(block.text)
        elif block.language in ("weir", "xml"):
            self.weir("check", self.write(f"shown.{block.language}", block.text))
        elif block.language == "script":
            self.check_script(block.text)
        else:
            self.assertEqual(block.language, "text", "a block that nothing tests")

    def check_make_targets(self):
        if not (self.folder / "make.words").exists():
            return
        makefiles = [ROOT / "Makefile", *ROOT.glob("*/*.mk")]
        rules = "".join(path.read_text() for path in makefiles).replace("$(BUILD)", "build")
        targets = " ".join(re.findall(r"^(\w[^:=\n]*):(?!=)", rules, re.MULTILINE)).split()
        for word in self.read("make.words").splitlines():
            if re.fullmatch(r"\w[\w/-]*", word):
                self.assertIn(word, targets)

    def check_page(self, page):
        text = page.read_text()
        self.assertNotRegex(PIECE.sub("", text), r"\n\n    ", "an indented block is not tested")
        for block in blocks_of(text):
            with self.subTest(line=block.line):
                self.check_block(block)
        self.check_make_targets()

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for link in re.findall(r"\]\(([^)\s]+)\)", PIECE.sub("", page.read_text())):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                with self.subTest(page=page.name, link=link):
                    self.assertTrue("://" in link or target.exists())
                    self.assertTrue(not anchor or anchor in anchors_of(target))

    def test_the_readme_lists_every_page(self):
        for page in PAGES[1:]:
            self.assertIn(f"](docs/{page.name})", PAGES[0].read_text())


for shown in PAGES:
    if shown.name not in GENERATED:
        name = "test_" + shown.stem.lower().replace("-", "_")
        setattr(Pages, name, lambda self, page=shown: self.check_page(page))
