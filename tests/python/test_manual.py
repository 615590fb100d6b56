"""Runs the blocks of the README and of docs/python.md that name this file."""

import doctest
import re

from harness import EXAMPLES, ROOT
from package import PackageTest

BLOCK = re.compile(
    r"^<!-- tested by tests/python/test_manual.py -->\n```(\w+)\n(.*?)^```$",
    re.MULTILINE | re.DOTALL,
)


class Manual(PackageTest):
    def run_page(self, page):
        """A page's blocks share their names. Returns how many there were."""
        (self.folder / "examples").symlink_to(EXAMPLES)
        names = {}
        blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
        for language, text in blocks:
            if language == "python":
                exec(text, names)
                continue
            self.assertEqual(language, "pycon")
            session = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
            report = []
            runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
            outcome = runner.run(session, out=report.append, clear_globs=False)
            self.assertEqual(outcome.failed, 0, "".join(report))
            names = session.globs
        return len(blocks)

    def test_the_page(self):
        self.assertGreater(self.run_page(ROOT / "docs" / "python.md"), 0)

    def test_the_readme(self):
        readme = ROOT / "README.md"
        self.assertEqual(self.run_page(readme), readme.read_text("utf-8").count("```py"))
