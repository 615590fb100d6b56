"""Running out of memory. Apart from test_cli.py, since ASan cannot start under such a limit."""

import os
import resource

from harness import WeirTest


class MemoryTest(WeirTest):
    def test_exhaustion_is_reported_and_damages_nothing(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_DATA, (16 << 20, 16 << 20))

        table = ", ".join(["0.5"] * 500_000)
        kernel = "kernel k(x: f64[1]) {\n  x[0] = table[7]\n}\n"
        self.write("k.weir", f"const table: f64[500000] = [{table}]\n{kernel}")
        self.write("g.xml", "older")
        message = self.refusal("opt", "k.weir", "-o", "g.xml", preexec_fn=limit, status=3)
        self.assertEqual(message, "weir: error: out of memory\n")
        self.assertEqual(self.read("g.xml"), "older")
        self.assertEqual(sorted(os.listdir(self.folder)), ["g.xml", "k.weir"])
