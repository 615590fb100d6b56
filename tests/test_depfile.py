"""`weir emit --depfile`, as Make reads it."""

import os

from harness import EXAMPLES, WEIR, WeirTest

KERNEL = "void scale(int n, double *x) { for (int i = 0; i < n; i++) x[i] *= FACTOR; }\n"
NOT_A_SUBMAKE = {"MAKEFLAGS": ""}


class DepfileTest(WeirTest):
    def assert_stale(self, is_stale, target):
        self.execute("make", "-q", target, status=int(is_stale), env=NOT_A_SUBMAKE)

    def date(self, name, seconds):
        os.utime(self.folder / name, (seconds, seconds))

    def test_names_both_outputs_the_input_and_each_script_once(self):
        self.weir("opt", EXAMPLES / "matmul.weir", "-o", "k.xml")
        self.write("a.script", "simplify\n")
        self.weir("emit", "k.xml", "-sa.script", "-sa.script", "-o", "k.c", "--depfile", "k.d")
        self.assertEqual(self.read("k.d"), "k.c k.h: \\\n a.script \\\n k.xml\na.script:\n")

    def test_names_the_headers_of_c_but_not_the_systems(self):
        (self.folder / "include").mkdir()
        self.write("include/outer.h", '#pragma once\n#include <math.h>\n#include "inner.h"\n')
        self.write("include/inner.h", "#define FACTOR 2\n")
        self.write("include/empty.h", "")
        includes = ["<omp.h>", "<outer.h>", '"outer.h"', "<empty.h>"]
        skipped = '#if 0\n#include "absent.h"\n#endif\n'
        self.write("k.c", "".join(f"#include {name}\n" for name in includes) + skipped + KERNEL)
        self.weir("emit", "k.c", "-Iinclude", "-o", "fast.c", "--depfile=k.d")
        headers = ["include/outer.h", "include/inner.h", "include/empty.h"]
        self.assertEqual(
            self.read("k.d").replace("\\\n", "").split(),
            ["fast.c:", "k.c", *headers, *(f"{name}:" for name in headers)],
        )

    def test_make_follows_odd_names_and_survives_a_deleted_header(self):
        names = ["a b.h", "c#d.h", "e$f.h", "g:h.h", "i%j.h", "k\\ l.h", "é(1).h"]
        for name in names:
            self.write(name, "#define FACTOR 2\n")
        self.write("my k.c", "".join(f'#include "{name}"\n' for name in names) + KERNEL)
        self.write(
            "Makefile",
            f"fast\\ k.c:\n\t'{WEIR}' emit 'my k.c' -o '$@' --depfile k.d\n-include k.d\n",
        )
        self.execute("make", env=NOT_A_SUBMAKE)
        for name in [*names, "my k.c"]:
            self.date(name, 1000)
        self.date("fast k.c", 2000)
        for name in [*names, "my k.c"]:
            with self.subTest(name):
                self.assert_stale(False, "fast k.c")
                self.date(name, 3000)
                self.assert_stale(True, "fast k.c")
                self.date(name, 1000)

        self.write("my k.c", "#define FACTOR 3\n" + KERNEL)
        for name in names:
            (self.folder / name).unlink()
        self.execute("make", env=NOT_A_SUBMAKE)
        self.assertEqual(self.read("k.d"), "fast\\ k.c: \\\n my\\ k.c\n")

    def test_refusals_write_nothing(self):
        self.write("factor.h", "#define FACTOR 2\n")
        self.write("k.c", '#include "factor.h"\n' + KERNEL)
        self.write("a;b.script", "simplify\n")
        for options, message in [
            (["--depfile", "k.d"], "--depfile needs -o"),
            (["-o", "fast.c", "--depfile", "factor.h"], "would overwrite the input"),
            (["-o", "fast.c", "--depfile", "fast.c"], "two outputs"),
            (["-o", "fast.c", "--depfile", "k.d", "-s", "a;b.script"], "cannot name 'a;b.script'"),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.refusal("emit", "k.c", *options, status=2))
                self.assertEqual(sorted(os.listdir(self.folder)), ["a;b.script", "factor.h", "k.c"])
