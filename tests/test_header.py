"""weir.h as other people's compilers see it."""

import re

from harness import CC, ROOT, WeirTest

HEADER = ROOT / "api" / "weir.h"


class Header(WeirTest):
    def test_is_strict_c99_and_cpp(self):
        flags = ["-pedantic-errors", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
        self.execute(*CC, "-xc", "-std=c99", "-Wstrict-prototypes", *flags, HEADER)
        self.execute("g++", "-xc++", "-std=c++11", *flags, HEADER)

    def test_declares_only_its_own_names(self):
        code = re.sub(r"/\*.*?\*/", "", HEADER.read_text(), flags=re.DOTALL)
        names = re.findall(r"#define (\w+)|(\w+)\((?!\*)|^(?:\}|typedef .*) (\w+);", code, re.M)
        foreign = [name for name in map("".join, names) if not name.lower().startswith("weir")]
        self.assertGreater(len(names), 50)
        self.assertEqual(foreign, [])
