"""Pictures of large graphs, and the page of `weir view`, driven in headless Chromium."""

import json
import os
import re
import shutil

from browser import PROGRAM, Browser
from harness import EXAMPLES, WEIR, WeirTest

SHARPEN = EXAMPLES / "sharpen.weir"


def pipeline(stages):
    """A kernel with a map and a tasklet for each stage."""
    lines = ["kernel pipeline(n: size, t0: f32[n], gain: f32[n], out: f32[n]) {"]
    lines += [f"  stage{k}: var t{k}[i] = t{k - 1}[i] * gain[i]" for k in range(1, stages)]
    return "\n".join([*lines, f"  store: out[i] = t{stages - 1}[i]", "}", ""])


def profile(name, rows, sizes="n=100, m=100"):
    """What `run --profile --json` prints, for rows of a label, seconds, flops and bytes."""

    def counts(flops, moved):
        sums = {"flops": flops, "integer_operations": 0, "loaded_bytes": moved, "stored_bytes": 0}
        return {**sums, "distinct_bytes": moved, "inexact": {}}

    place = {"file": None, "line": 0, "column": 0, "depth": 0, "calls": 1}
    machine = {"threads": 2, "peak": 1e11, "flops_f32": 1e11, "flops_f64": 5e10, "bandwidth": 1e10}
    return json.dumps(
        {
            "name": name,
            "sizes": sizes,
            "seconds": sum(row[1] for row in rows),
            **counts(sum(row[2] for row in rows), sum(row[3] for row in rows)),
            "machine": machine,
            "rows": [{"label": r[0], "seconds": r[1], **place, **counts(*r[2:])} for r in rows],
        }
    )


class Pictures(WeirTest):
    def dot(self, *arguments):
        return self.weir("view", *arguments, "--format", "dot")

    def test_depth_limits_the_levels(self):
        top, second, whole = (self.dot(SHARPEN, "--depth", depth) for depth in (1, 2, 3))
        self.assertIn("call blur", top)
        self.assertNotIn("across", top)
        self.assertIn("across: map", second)
        self.assertNotIn("across.body", second)
        self.assertIn("across.body", whole)
        self.assertEqual(whole, self.dot(SHARPEN))

    def test_a_large_graph_is_collapsed_but_for_its_focus(self):
        self.write("big.weir", pipeline(250))
        for level in ("-O0", "-O1"):
            with self.subTest(level):
                overview = self.dot("big.weir", level)
                sizes = [int(size) for size in re.findall(r"\\n(\d+) nodes", overview)]
                census = json.loads(self.weir("check", "big.weir", level, "--json"))
                self.assertEqual(sum(sizes), census["maps"] + census["tasklets"])
                self.assertLessEqual(len(sizes), 24)
                focused = self.dot("big.weir", level, "--focus", "stage100")
                self.assertEqual(re.findall(r"(\w+)\.body", focused), ["stage100"])
                for box in ("stage1 ... stage98", "stage99: map", "stage102 ... "):
                    self.assertIn(box, focused)

    def test_a_large_machine_is_collapsed(self):
        states = "".join(
            f"<state label='s{k}'><tasklet><do>x[0] += 1.0</do></tasklet></state>"
            for k in range(100)
        )
        transitions = "".join(f"<transition from='s{k}' to='s{k + 1}'/>" for k in range(99))
        self.write(
            "machine.xml",
            "<weir version='1'><graph name='g' machine='true'>"
            "<array name='x' type='f64' shape='1'/>"
            f"{states}{transitions}</graph></weir>",
        )
        picture = self.dot("machine.xml")
        self.assertEqual(picture.count("10 nodes"), 10)
        self.assertEqual(len(re.findall(r"->.*penwidth=1.6", picture)), 10)

    def test_edges_are_as_wide_as_their_data(self):
        self.write(
            "k.weir",
            "kernel k(n: size, m: size, a: f64[n], b: f64[m], x: f64[n], y: f64[m]) {\n"
            "  x[i] = a[i]\n  y[i] = b[i]\n}\n",
        )
        for sizes, expected in [(("n=400", "m=100"), (4.0, 2.4)), (("n=0",), (0.8, 4.0))]:
            widths = dict(
                re.findall(r'" (\w)\[0:. ?\] ".*penwidth=([\d.]+)', self.dot("k.weir", *sizes))
            )
            self.assertEqual((float(widths["a"]), float(widths["b"])), expected)

    def test_a_measured_profile_colours_its_rows(self):
        saved = self.weir("run", SHARPEN, "n=40", "m=30", "--repeat=1", "--profile", "--json")
        self.write("p.json", saved)
        picture = self.dot(SHARPEN, "--profile", "p.json")
        self.assertIn("n=40, m=30", picture)
        for label in ("across", "down", "detail", "mix"):
            self.assertRegex(picture, rf'"{label}: map.*% of the time.*fillcolor="#D55E00')
        other_steps = self.execute(WEIR, "view", SHARPEN, "-O2", "--profile=p.json", "--format=dot")
        self.assertIn("which this graph does not have", other_steps.stderr)

    def test_bad_options_are_refused(self):
        self.write("other.json", profile("other", []))
        self.write("broken.json", "{")
        for options, status, message in [
            (["--focus", "mixx"], 1, "did you mean 'mix'"),
            (["--depth", "0"], 2, "from 1 to"),
            (["q=3"], 2, "no size 'q'"),
            (["n=-3"], 2, "whole number"),
            (["n=3x"], 2, "whole number"),
            (["--profile", "other.json"], 1, "of 'other', not of 'sharpen'"),
            (["--profile", "broken.json"], 1, "broken.json"),
        ]:
            with self.subTest(options):
                refusal = self.refusal("view", SHARPEN, "-o", "g.html", *options, status=status)
                self.assertIn(message, refusal)
                self.assertFalse((self.folder / "g.html").exists())
        self.assertIn("are for pictures", self.refusal("view", SHARPEN, "--depth=1", status=2))


class Page(WeirTest):
    def setUp(self):
        if not shutil.which(PROGRAM) and not os.environ.get("CI"):
            self.skipTest("there is no Chromium; `make deps-test` installs it")
        super().setUp()
        self.browser = Browser()
        self.addCleanup(self.browser.close)
        self.opened = []

    def tearDown(self):
        self.assertEqual(self.browser.complaints, [])
        self.assertEqual(self.browser.requests, self.opened)

    def open(self, *arguments, scheme="light"):
        path = self.folder / f'page <{len(self.opened)}> "&".html'
        self.weir("view", *arguments, "-o", path)
        self.browser.open(path, scheme)
        self.opened.append(self.browser.evaluate("location.href"))
        return self.browser

    def title(self):
        return self.browser.evaluate("document.querySelector('h3').firstChild.textContent")

    def test_a_small_graph(self):
        page = self.open(SHARPEN, "-s", EXAMPLES / "sharpen.script", "n=100", "m=50")
        self.check_steps(page)
        self.check_details(page)
        self.check_moving(page)
        self.check_roofline()
        self.check_hostile_text()

    def check_steps(self, page):
        self.assertEqual(page.texts("#steps b")[:4], ["as written", "inline", "simplify", "fuse"])
        self.assertEqual(page.texts("#steps [aria-current] b"), ["vectorize"])
        self.assertEqual(page.texts("#outline .changed b"), ["mix"])
        page.press("[")
        self.assertEqual(page.texts("#outline .new b"), ["mix.tile"])
        self.assertEqual(page.texts("#canvas .node.new")[-1].strip(), "mix.tile")
        self.assertIn("- mix: map i in 0:n, j in 0:m", page.texts("#changes .removed"))
        page.click("#steps button", "0")
        page.click("#outline button", "blur.down")
        self.assertIn("'inline blur' first", page.texts("#details")[0])
        self.assertIn("dst[0:rows, 0:cols]writes20 kB", page.texts("#memlets tr"))
        page.click("#next")
        page.press("]")
        self.assertEqual(page.texts("#steps [aria-current] b"), ["simplify"])
        self.assertEqual(self.title(), "blur.down")

    def check_details(self, page):
        page.press("0")
        page.click("#canvas .node text", "blur.across: map")
        self.assertEqual(self.title(), "blur.across")
        self.assertEqual(
            page.texts("#memlets tr")[1:],
            ["image[0:n + 2, 0:m + 2]reads61.2 kB", "wide[0:n + 2, 0:m]writes20.4 kB"],
        )
        self.assertEqual(page.texts("#source .marked"), [SHARPEN.read_text().splitlines()[8]])
        code = "\n".join(page.texts("#code div"))
        self.assertIn("/* blur.across */", code)
        self.assertRegex(code, r"wide\[.*\] = ")
        self.assertNotIn("out[", code)
        self.assertRegex("".join(page.texts("#near")), "fuse blur.across blur.down.*writes wide")
        self.weir("check", SHARPEN, "-O1", "-e", page.texts("#yes code")[0])
        page.click("#canvas .array text", "wide")
        self.assertEqual(page.texts("#memlets .link"), ["blur.across.body", "blur.down.body"])

        page.press("/", *"AMOUNT")
        self.assertEqual(page.texts("#outline b"), ["out"])
        page.press("Enter")
        self.assertEqual(self.title(), "out")
        page.press("/", "Escape", "k")
        self.assertEqual(self.title(), "mix")

    def check_moving(self, page):
        before = page.box("#canvas svg")
        start = page.middle("#canvas")
        end = {"x": start["x"] + 30, "y": start["y"] + 20}
        page.mouse("mousePressed", button="left", clickCount=1, **start)
        page.mouse("mouseMoved", button="left", buttons=1, **end)
        page.mouse("mouseReleased", button="left", clickCount=1, **end)
        self.assertAlmostEqual(page.box("#canvas svg")["x"], before["x"] + 30, delta=1)
        self.assertEqual(self.title(), "mix")
        page.click("#larger")
        self.assertAlmostEqual(page.box("#canvas svg")["width"], before["width"] * 1.25, delta=1)
        paper = "getComputedStyle(document.querySelector('main')).backgroundColor"
        self.assertEqual(page.evaluate(paper), "rgb(255, 255, 255)")
        page.press("t")
        self.assertEqual(page.evaluate(paper), "rgb(21, 24, 29)")

    def check_roofline(self):
        rows = [("detail", 0.001, 1e6, 1e7), ("mix", 0.003, 6e7, 6e6), ("blur.down", 0, 0, 0)]
        self.write("p.json", profile("sharpen", rows))
        page = self.open(SHARPEN, "--profile", "p.json", scheme="dark")
        self.assertTrue(page.evaluate("document.documentElement.matches('.dark')"))
        cells = page.texts("#times td")
        self.assertEqual(cells[:6], ["mix", "3 ms", "75.0%", "20", "2", "10"])
        self.assertEqual(page.texts("#roofline circle"), ["mix", "detail"])
        mix, detail = (page.middle("#roofline circle", name) for name in ("mix", "detail"))
        self.assertTrue(mix["x"] > detail["x"] and mix["y"] < detail["y"])
        page.click("#roofline circle", "detail")
        self.assertEqual(self.title(), "detail")

    def check_hostile_text(self):
        name = "a<b> \"&amp;\" '<img src=x>' @SCRIPT@.weir"
        comment = '# </script><script>document.title = "x"</script> <!-- &lt; \\ "\t\u2028é'
        lines = [
            "kernel k(n: size, x: f64[n]) {",
            f"  low: x[i] = 0.0 if x[i] < 1.0 else 2.0 {comment}",
        ]
        self.write(name, b"\xef\xbb\xbf" + "\r\n".join([*lines, "} # "]).encode() + b"\xe9")
        page = self.open(name, "-O1")
        self.assertEqual(page.evaluate("document.title"), "k – weir")
        self.assertIn(name, page.texts("#about")[0])
        page.press("/", *"</script><script>doc", "Enter")
        self.assertEqual(self.title(), "low")
        self.assertEqual(page.texts("#source div"), [*lines, "} # \ufffd"])
        self.assertRegex("".join(page.texts("#canvas text")), r"x\[i\] < 1.0")
        self.assertEqual(page.evaluate("document.querySelectorAll('script, img').length"), 2)

    def test_a_graph_of_500_nodes(self):
        self.write("big.weir", pipeline(250))
        self.write("many.script", "".join(f"fuse stage{k} stage{k + 1}\n" for k in range(1, 4)))
        page = self.open("big.weir", "-s", "many.script", "--focus", "stage200")
        self.assertEqual(self.title(), "stage200")
        self.assertTrue(page.texts("#yes code"))
        page.press("u", "u", "Escape", "0")
        self.assertLessEqual(len(page.texts("#canvas .node")), 30)
        page.click("#canvas .fold text", "stage4 ...")
        self.assertIn("stage5", page.texts("#members .link"))
        page.click("#canvas .fold text", "stage4 ...", times=2)
        self.assertIn("stage5.body", page.texts("#canvas text"))

        page.press("/", *"stage137.body", "Enter")
        self.assertIn("t137[i] = t136[i]", page.texts("#canvas .selected")[0])
        box, port = page.box("#canvas .selected"), page.box("#canvas")
        self.assertTrue(port["top"] <= box["top"] and box["bottom"] <= port["bottom"])
        page.press("[")
        self.assertIn("stage3: map", page.texts("#canvas .node.changed")[0])
        self.assertIn("Only what this step changed", page.texts("#notice")[0])
        self.assertIn("'weir match --at stage137.body' lists them", page.texts("#details")[0])
