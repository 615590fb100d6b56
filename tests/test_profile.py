"""`weir check` with sizes, and `weir run --profile`. No test asserts a time."""

import json
import struct

from test_workspace import workspace

from harness import EXAMPLES, ROOT, WeirTest

SOLVER = """kernel solve(n: size, steps: size, u: f64[n], v: f64[n], total: f64[1]) {
  time: for t in 0:steps {
    forth: map i in 1:n - 1 { v[i] = 0.5 * (u[i - 1] + u[i + 1]) }
    back: map i in 1:n - 1 { u[i] = sin(v[i]) }
  }
  if n > 2 { sum: map i in 0:n { total[0] max= u[i] } } else { tiny: map i in 0:n { u[i] = 0.0 } }
}
"""
SPARSE = """kernel rows(n: size, starts: i64[n + 1], x: f64[9], y: f64[n]) {
  product: map i in 0:n { for j in starts[i]:starts[i + 1] { y[i] += 2.0 * x[j] } }
}
"""


def npy(numbers):
    head = f"{{'descr': '<i8', 'fortran_order': False, 'shape': ({len(numbers)},), }}\n"
    start = b"\x93NUMPY\1\0" + struct.pack("<H", len(head)) + head.encode()
    return start + struct.pack(f"<{len(numbers)}q", *numbers)


class Check(WeirTest):
    def counts(self, *arguments):
        return json.loads(self.weir("check", *arguments, "--json"))

    def test_counts_a_product_that_would_not_fit_in_memory(self):
        n = 200000
        counts = self.counts(EXAMPLES / "matmul.weir", f"n={n}", f"m={n}", "k=3000")
        self.assertEqual(counts["flops"], 2 * n * n * 3000)
        self.assertEqual(counts["distinct_bytes"], 8 * (n * n + 2 * n * 3000))
        self.assertEqual(counts["inexact"], {})

    def test_prints_figures_only_with_sizes(self):
        self.write("solve.weir", SOLVER)
        self.assertNotIn("flops", self.weir("check", "solve.weir"))
        text = self.weir("check", "solve.weir", "n=1002", "steps=10")
        self.assertRegex(text, r"flops +31\.0 k\n +loaded +256 kB\n +stored +168 kB\n")
        self.assertIn("steps", self.refusal("check", "solve.weir", "n=5", status=2))

    def test_says_where_data_decides_unless_it_is_given(self):
        self.write("rows.weir", SPARSE)
        self.assertRegex(self.weir("check", "rows.weir", "n=3"), r"flops +unknown\n")
        self.assertEqual(self.counts("rows.weir", "n=3")["inexact"]["flops"], "at least")
        self.write("starts.npy", npy([0, 4, 4, 9]))
        counts = self.counts("rows.weir", "starts=starts.npy")
        self.assertEqual(counts["flops"], 18)
        self.assertNotIn("flops", counts["inexact"])

    def test_temporary_memory_is_what_the_code_allocates(self):
        for name, level, sizes in (
            ("sharpen", "-O0", {"n": 301, "m": 77}),
            ("sharpen", "-O3", {"n": 3001, "m": 2077}),
            ("matmul", "-O3", {"n": 900, "m": 700, "k": 500}),
            ("matmul", "-O3", {"n": 3, "m": 2, "k": 5}),
            ("heat", "-O2", {"n": 900, "m": 700, "steps": 50}),
        ):
            steps = (EXAMPLES / f"{name}.weir", level, "--target", "avx2,threads=6")
            counts = self.counts(*steps, *(f"{key}={size}" for key, size in sizes.items()))
            expected = workspace(self.weir("emit", *steps), sizes, 6)
            self.assertEqual(counts["temporary_bytes"], expected, (name, level))


class Profile(WeirTest):
    def profile(self, *arguments):
        profile = json.loads(self.weir("run", *arguments, "--profile", "--json", "--repeat", 2))
        top = sum(row["seconds"] for row in profile["rows"] if row["depth"] == 0)
        self.assertLessEqual(top, profile["seconds"] * 1.000001)
        return profile

    def test_rows_follow_the_loops_that_ran(self):
        self.write('a "<b>.weir', SOLVER)
        sizes = ('a "<b>.weir', "n=200002", "steps=3")
        profile = self.profile(*sizes, "--save", "u=timed.npy")
        rows = [(r["label"], r["line"], r["depth"], r["calls"]) for r in profile["rows"]]
        self.assertEqual(
            rows, [("time", 2, 0, 1), ("forth", 3, 1, 3), ("back", 4, 1, 3), ("sum", 6, 0, 1)]
        )
        time, forth, back, _ = profile["rows"]
        self.assertEqual(time["file"], 'a "<b>.weir')
        self.assertEqual((forth["flops"], forth["distinct_bytes"]), (1200000, 3 * 8 * 400002))
        self.assertLessEqual(forth["seconds"] + back["seconds"], time["seconds"] * 1.000001)
        self.assertGreater(min(profile["machine"].values()), 0)

        self.weir("run", *sizes, "--repeat", 1, "--save", "u=plain.npy")
        timed, plain = (self.folder / f"{name}.npy" for name in ("timed", "plain"))
        self.assertEqual(timed.read_bytes(), plain.read_bytes())

        table = self.weir("run", *sizes, "--profile", "--repeat", 1)
        self.assertRegex(table, r"label +source +calls +time +share +GFLOP/s +GB/s +flop/B")
        self.assertRegex(table, r'\n  forth +a "<b>\.weir:3 +3 .*% .* 0\.125 ')

    def test_short_inner_loops_get_no_timers(self):
        self.write("solve.weir", SOLVER)
        rows = self.profile("solve.weir", "n=8", "steps=1000")["rows"]
        self.assertEqual([row["label"] for row in rows], ["time", "sum"])

    def test_a_run_tells_how_often_a_while_loop_turned(self):
        self.write(
            "k.weir",
            """kernel k(n: size, x: f64[n]) {
              var left = 5
              turns: while left > 0 { left -= 1
                bend: map i in 0:n { x[i] = sin(x[i]) } }
            }""",
        )
        turns, bend = self.profile("k.weir", "n=100000")["rows"]
        self.assertEqual((bend["calls"], bend["flops"], bend["inexact"]), (5, 500000, {}))
        self.assertEqual((turns["flops"], turns["inexact"]["flops"]), (500000, "at least"))

    def test_optimized_c(self):
        kernel = ROOT / "bench" / "polybench" / "atax.c"
        profile = self.profile(kernel, "-O2", "m=300", "n=400")
        top = [row for row in profile["rows"] if row["depth"] == 0]
        self.assertEqual(sum(row["flops"] for row in top), 4 * 300 * 400)
        self.assertTrue(all(row["line"] > 0 for row in top))

    def test_other_code_has_no_timers(self):
        self.assertNotIn("weir_mark", self.weir("emit", EXAMPLES / "heat.weir"))
        message = self.refusal("run", EXAMPLES / "heat.weir", "--json", status=2)
        self.assertIn("--json needs --profile", message)
