"""The tools around steps: match, saved scripts, verify --each, and the reference."""

import json

from harness import EXAMPLES, ROOT, WeirTest

SHARPEN = EXAMPLES / "sharpen.weir"
MATMUL = EXAMPLES / "matmul.weir"


class Match(WeirTest):
    def assert_lines_apply(self, *arguments):
        self.weir("opt", *arguments, "-o", "graph.xml")
        found = json.loads(self.weir("match", "graph.xml", "--json"))
        self.assertTrue(found["matches"])
        for match in found["matches"]:
            self.weir("check", "graph.xml", "-e", match["line"])
        for miss in found["misses"]:
            message = self.refusal("check", "graph.xml", "-e", miss["line"])
            self.assertIn(miss["reason"].splitlines()[0], message)

    def test_lines_apply_and_misses_do_not(self):
        self.assert_lines_apply(SHARPEN, "-O1")
        self.assert_lines_apply(MATMUL)

    def test_the_listing_is_a_script(self):
        listing = self.weir("match", SHARPEN, "-O1")
        self.assertIn("\nfuse detail mix\n", listing)
        self.assertIn("\ntile mix sizes=32,32\n", listing)
        self.assertRegex(listing, r"# cannot fuse blur.across blur.down\n#   iteration .* writes ")
        lines = [line if line[:1] in "#" else f"try {line}" for line in listing.splitlines()]
        self.write("all.script", "\n".join(lines))
        self.weir("check", SHARPEN, "-O1", "-s", "all.script")

    def test_samples_fit_the_nest(self):
        self.write("k.weir", "kernel k(n: size, x: f64[n]) { flat: x = 2 * x }")
        self.assertIn("\ntile flat sizes=256\n", self.weir("match", "k.weir"))

    def test_filters_show_every_refusal(self):
        self.write("k.weir", "kernel k(x: f64[1]) { grow: while x[0] < 9 { x[0] = x[0] + 1 } }")
        self.assertNotIn("tile grow", self.weir("match", "k.weir"))
        self.assertIn("# cannot tile grow", self.weir("match", "k.weir", "--at", "grow"))
        self.assertIn("# cannot tile grow", self.weir("match", "k.weir", "--step", "tile"))

    def test_filters_narrow(self):
        found = self.weir("match", SHARPEN, "-O1", "--step", "fuse", "--at", "m*", "--json")
        match = {"step": "fuse", "targets": ["detail", "mix"], "line": "fuse detail mix"}
        self.assertEqual(json.loads(found), {"matches": [match], "misses": []})

    def test_a_step_on_the_graph_has_no_target(self):
        found = json.loads(self.weir("match", SHARPEN, "--step", "structure", "--json"))
        self.assertEqual(found["misses"][-1]["targets"], [])

    def test_misspelt_filters(self):
        self.assertIn("'tile'?", self.refusal("match", SHARPEN, "--step", "tyle", status=2))
        self.assertIn("'detail'?", self.refusal("match", SHARPEN, "--at", "detial"))

    def test_json_escapes_file_names(self):
        self.write('a"\\.weir', SHARPEN.read_text())
        found = json.loads(self.weir("match", 'a"\\.weir', "-O1", "--step", "fuse", "--json"))
        self.assertIn('a"\\.weir:', found["misses"][0]["reason"])


class SavedScripts(WeirTest):
    def assert_replays(self, kernel, *steps):
        graph = self.weir("opt", kernel, *steps, "--save-script", "done.script")
        self.assertEqual(self.weir("opt", kernel, "-s", "done.script"), graph, steps)
        self.assertNotRegex(self.read("done.script"), r"\*|\btry\b|\ball\b")

    def test_levels_globs_and_try(self):
        steps = ["try fuse blur.across blur.down", "tile blur.* sizes = 8, 4", "vectorize all"]
        self.assert_replays(SHARPEN, "-O1", "-e", "\n".join(steps))
        self.assertEqual(self.read("done.script").count("tile "), 2)

    def test_every_step_everywhere(self):
        for kernel in (SHARPEN, MATMUL):
            found = json.loads(self.weir("match", kernel, "-O1", "--json"))["matches"]
            for step, match in {match["step"]: match for match in found}.items():
                options = [word for word in match["line"].split() if "=" in word]
                self.assert_replays(kernel, "-O1", "-e", " ".join([step, "all", *options]))


class VerifyEach(WeirTest):
    def test_counts_the_steps(self):
        steps = ["-e", "tile product sizes=2,2", "-e", "simplify"]
        verdict = self.weir("verify", MATMUL, *steps, "--each", "n=3", "m=4", "k=5")
        self.assertIn("after each of the 2 steps", verdict)

    def test_a_refused_step_is_not_a_difference(self):
        message = self.refusal("verify", MATMUL, "-e", "inline nothing", "--each", "n=3")
        self.assertIn("there is no label 'nothing'", message)
        self.assertNotIn("changes a result", message)


class Reference(WeirTest):
    def test_page_is_current(self):
        self.assert_golden(ROOT / "docs" / "steps.md", self.weir("help", "reference"))

    def test_help_has_ranges_and_an_example(self):
        text = self.weir("help", "tile")
        self.assertIn("tile NEST sizes=N,... [along=NAME,...]", text)
        self.assertIn("sizes: integers from 1 to 1073741824; required", text)
        before, after = text.split("after `tile flip sizes=32,32`")
        self.assertNotIn("flip.tile:", before)
        self.assertIn("flip.tile:", after)
