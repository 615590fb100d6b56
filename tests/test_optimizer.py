"""-O2 and -O3 from the command line: targets, explanations, saved scripts and vector math."""

from harness import ROOT, WEIR, WeirTest

BICG = ROOT / "bench" / "polybench" / "bicg.c"
WAVES = """kernel waves(n: size, x: f32[n], y: f64[n]) {
  x[i] = exp(x[i]) + sqrt(abs(x[i]))
  y[i] = cos(y[i]) + pow(2.0, y[i]) + log(2.0 + sin(y[i]))
}
"""


class OptimizerTest(WeirTest):
    def test_a_saved_script_replays_for_another_target(self):
        for level in ("-O2", "-O3"):
            graph = self.weir("opt", BICG, level, "--target", "avx512", "--save-script", "s.script")
            self.assertEqual(self.weir("opt", BICG, "-s", "s.script", "--target", "sse"), graph)
            self.assertNotEqual(self.weir("opt", BICG, level, "--target", "sse"), graph)

    def test_explaining_names_lines_and_witnesses_and_changes_nothing(self):
        command = ["emit", BICG, "-O2", "--target", "avx2,threads=3"]
        explained = self.execute(WEIR, *command, "--explain")
        self.assertEqual(explained.stdout, self.weir(*command))
        self.assertRegex(explained.stderr, r"^kernel_bicg, for the target .*threads=3\n")
        self.assertRegex(
            explained.stderr,
            r"bicg.c:\d+: the loop over i carries a dependence: "
            r"iteration i=0.* updates s\[0\].*-O3",
        )

    def test_only_O3_takes_half_powers_from_roots(self):
        body = "x[i] = pow(x[i], -1.5) + pow(x[i], 0.5) - pow(x[i], 1.5) * pow(x[i], -0.5)"
        kernel = self.write("roots.weir", f"kernel roots(n: size, x: f64[n]) {{\n{body}\n}}\n")
        self.assertIn("pow(", self.weir("view", kernel, "-O2"))
        self.assertNotIn("pow(", self.weir("view", kernel, "-O3"))
        self.assertIn("results agree", self.weir("verify", kernel, "-O3"))

    def test_only_O3_calls_functions_that_round_otherwise(self):
        kernel = self.write("waves.weir", WAVES)
        self.assertNotIn("notinbranch", self.weir("emit", kernel, "-O2"))
        self.assertIn("notinbranch", self.weir("emit", kernel, "-O3"))
        self.assertIn("bit for bit", self.weir("verify", kernel, "-O2"))
        self.assertIn("results agree", self.weir("verify", kernel, "-O3"))
