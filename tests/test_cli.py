"""The command as a user meets it: its options, outputs, messages and exit statuses."""

import ast
import json
import os
import re
import resource
import shlex
import struct

from harness import CC, EXAMPLES, WEIR, WeirTest

COMMANDS = ("check", "view", "match", "opt", "emit", "run", "verify", "tune")
SHARPEN = EXAMPLES / "sharpen.weir"
SCRIPT = EXAMPLES / "sharpen.script"
MATMUL = EXAMPLES / "matmul.weir"

TWO_KERNELS = """\
kernel first(n: size, x: f64[n]) {
  x = 1
}
kernel scale(n: size, factor: f64, x: f64[n], y: f64[n]) {
  y = factor * x
}
"""

# `back` reads what a later iteration of `forth` writes.
UNFUSABLE = """\
kernel mirror(n: size, x: f64[n], y: f64[n]) {
  forth: map i in 0:n {
    x[i] = x[i] + 1
  }
  back: map i in 0:n {
    y[i] = x[i] * x[n - 1 - i]
  }
}
"""


def npy_bytes(shape, values):
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    data = struct.pack(f"<{len(values)}d", *values)
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data


def npy_contents(path):
    """The shape and the values of a file of doubles."""
    raw = path.read_bytes()
    end = 10 + struct.unpack_from("<H", raw, 8)[0]
    values = [value for (value,) in struct.iter_unpack("<d", raw[end:])]
    return ast.literal_eval(raw[10:end].decode())["shape"], values


class UsageTest(WeirTest):
    def test_version(self):
        self.assertEqual(self.weir("--version"), "weir 0.1.0\n")

    def test_every_command_has_help(self):
        overview = self.weir("--help")
        self.assertEqual(overview, self.weir("help"))
        for command in COMMANDS:
            self.assertIn(f"\n  {command} ", overview)
            text = self.weir(command, "--help")
            self.assertRegex(text, rf"(?s)^usage: weir {command} INPUT.*--kernel NAME")
            self.assertEqual(text, self.weir("help", command))

    def test_every_step_has_help(self):
        steps = re.findall(r"^  (\S+)", self.weir("help", "steps"), re.MULTILINE)
        self.assertLessEqual({"inline", "simplify", "fuse", "tile", "vectorize"}, set(steps))
        self.assertIn("recompute", self.weir("help", "fuse"))

    def test_wrong_usage(self):
        for arguments, reason in [
            ([], "no command"),
            (["emitt", MATMUL], "did you mean 'emit'?"),
            (["help", "verfy"], "did you mean 'verify'?"),
            (["help", "tyle"], "did you mean 'tile'?"),
            (["check"], "needs an input"),
            (["check", MATMUL, SHARPEN], "takes one input"),
            (["check", MATMUL, "--jsno"], "did you mean '--json'?"),
            (["check", MATMUL, "-json"], "did you mean '--json'?"),
            (["check", MATMUL, "--json=1"], "takes no value"),
            (["check", MATMUL, "--kernel"], "needs a value"),
            (["emit", MATMUL, "n=3"], "takes no values"),
            (["check", MATMUL, "-O4"], "takes a number from 0 to 3"),
            (["check", MATMUL, "-Ofast"], "takes a number from 0 to 3"),
            (["emit", MATMUL, "--json"], "'emit' has no option --json"),
            (["emit", MATMUL, "-o", "a.c", "-o", "b.c"], "given twice"),
            (["emit", MATMUL, "-o", "a.h"], "writes a .c file"),
            (["opt", MATMUL, "-o", "a.weir"], "writes a .xml file"),
            (["opt", MATMUL, "-o", "a.xml", "--save-script", "a.xml"], "two outputs"),
            (["opt", MATMUL, "-o", "a.xml", "--save-script", "./a.xml"], "two outputs"),
            (["view", MATMUL, "-o", "a.jpg"], "txt, dot, svg, png or html"),
            (["run", MATMUL, "--repeat", "0"], "takes a number from 1"),
            (["run", MATMUL, "--seed=-1"], "takes a number from 0"),
            (["run", MATMUL, "--save", "c.npy"], "NAME=FILE"),
        ]:
            with self.subTest(arguments):
                done = self.execute(WEIR, *arguments, status=2)
                self.assertIn(reason, done.stderr)
                self.assertEqual((done.stdout, os.listdir(self.folder)), ("", []))

    def test_options_go_anywhere(self):
        self.write("two.weir", TWO_KERNELS)
        self.write("-odd=name.weir", TWO_KERNELS)
        for arguments in [
            ["check", "two.weir", "--kernel", "first", "--json"],
            ["check", "--json", "--kernel=first", "two.weir"],
            ["--kernel", "first", "check", "--json", "--", "-odd=name.weir"],
        ]:
            self.assertEqual(json.loads(self.weir(*arguments))["name"], "first")
        self.assertEqual(json.loads(self.weir("check", "two.weir", "--json"))["name"], "scale")


class MainJobTest(WeirTest):
    def counts(self, *arguments):
        summary = json.loads(self.weir("check", "--json", *arguments))
        self.assertLessEqual({"states", "loops", "tasklets"}, set(summary))
        return summary["nested"], summary["maps"], summary["transients"]

    def test_sharpen(self):
        self.weir("opt", SHARPEN, "-o", "sharpen.xml")
        self.weir("opt", "sharpen.xml", "-s", SCRIPT, "-o", "fast.xml")
        self.assertEqual(self.counts("sharpen.xml")[::2], (1, 3))
        self.assertEqual(self.counts("fast.xml"), (0, 2, 0))
        self.assertIn("mix.tile", self.weir("view", "fast.xml"))
        self.assertRegex(
            self.weir("run", "fast.xml", "n=40", "m=600", "--repeat", "3"),
            r"^sharpen\(n=40, m=600\): [\d.]+ [mu]?s, best of 3 calls",
        )

    def test_verify(self):
        report = self.weir("verify", SHARPEN, "-s", SCRIPT, "-v")
        self.assertRegex(report, r"(?s)n=0, m=0\n.*n=33,.*sharpen: results agree .* bit for bit")

    def test_verify_names_the_element_that_differs(self):
        self.write("k.weir", "kernel k(n: size, x: f64[n]) {\n  x = sin(x)\n}\n")
        miscompiler = shlex.join([*CC, "-Dsin=cos"])
        self.assertIn("x[0]", self.refusal("verify", "k.weir", env={"CC": miscompiler}))

    def test_verify_runs_the_threaded_code(self):
        self.write(
            "k.weir", "extern pure level() -> i32\nkernel k(n: size, x: i32[n]) { x[i] = level() }"
        )
        self.write("level.c", "#include <omp.h>\nint level(void) { return omp_get_level(); }\n")
        self.assertIn("threaded", self.refusal("verify", "k.weir", "--link", "level.c"))

    def test_steps_apply_in_the_order_given(self):
        self.write("fuse.script", "fuse blur.down detail")
        self.assertEqual(self.counts(SHARPEN, "-O1", "-s", "fuse.script"), (0, 3, 2))
        self.assertIn("blur.down", self.refusal("check", SHARPEN, "-s", "fuse.script", "-O1"))

    def test_every_script_is_read_before_any_step_runs(self):
        message = self.refusal("check", SHARPEN, "-e", "inline nowhere", "-e", "fuze all")
        self.assertRegex(message, r"^<step 2>:1:1: error: .*'fuze'")
        self.assertNotIn("nowhere", message)

    def test_saved_script_replays(self):
        graph = self.weir("opt", SHARPEN, "-O1", "-e", "fuse all", "--save-script", "done.script")
        self.assertIn("fuse", self.read("done.script"))
        self.assertEqual(self.weir("opt", SHARPEN, "-s", "done.script"), graph)

    def test_a_saved_graph_opens_though_a_step_isolated_a_precondition(self):
        self.write("k.weir", "kernel k(n: size, m: size, x: f64[n]) { for i in 0:m { x[i] = 1 } }")
        self.weir("opt", "k.weir", "-e", "split x at=n", "-o", "k.xml")
        self.assertIn("2 loops", self.weir("check", "k.xml"))
        self.write("k.weir", "kernel k(n: size, x: f64[n]) { if n < 0 { last: x[n] = 1 } }")
        self.weir("opt", "k.weir", "-e", "outline last", "-o", "k.xml")
        self.assertIn("1 nested graph", self.weir("check", "k.xml"))

    def test_try_reports_and_goes_on(self):
        done = self.execute(WEIR, "check", SHARPEN, "-e", "try inline nowhere")
        self.assertIn("nowhere", done.stderr)
        self.assertIn("valid", done.stdout)

    def test_pictures(self):
        for name, mark in [
            ("g.dot", b"digraph"),
            ("g.svg", b"<svg"),
            ("g.png", b"\x89PNG"),
            ("g.html", b"<html"),
        ]:
            self.weir("view", MATMUL, "-o", name)
            self.assertIn(mark, (self.folder / name).read_bytes())
        self.assertEqual(self.weir("view", MATMUL, "--format", "dot"), self.read("g.dot"))

    def test_emitted_code_and_header_serve_a_caller(self):
        self.write("two.weir", TWO_KERNELS)
        self.weir("emit", "two.weir", "-o", "scale.c")
        self.assertEqual(self.weir("emit", "two.weir"), self.read("scale.c"))
        self.write(
            "main.c",
            '#include "scale.h"\n'
            "int main(void) { double x[] = {1, 2}, y[2];\n"
            "  return scale(2, 3, x, y) || y[1] != 6 || !scale(-1, 3, x, y); }\n",
        )
        self.execute(*CC, "-Wall", "-Werror", "main.c", "scale.c", "-lm", "-o", "program")
        self.execute("./program")

    def test_files_as_people_save_them(self):
        def untidy(path):
            text = path.read_text().rstrip().replace("\n  ", "\n\t").replace("\n", "\r\n")
            return self.write(path.name, "\ufeff" + text)

        self.assertEqual(
            self.weir("emit", untidy(SHARPEN), "-s", untidy(SCRIPT)),
            self.weir("emit", SHARPEN, "-s", SCRIPT),
        )


class RunTest(WeirTest):
    def test_sizes_follow_from_arrays(self):
        self.write("a.npy", npy_bytes((2, 3), [1, 2, 3, 4, 5, 6]))
        self.write("b.npy", npy_bytes((3, 1), [1, 10, 100]))
        report = self.weir("run", MATMUL, "A=a.npy", "B=b.npy", "--save", "C=c.npy", "--repeat=2")
        self.assertIn("n=2, m=1, k=3", report)
        self.assertEqual(npy_contents(self.folder / "c.npy"), ((2, 1), [321, 654]))

    def test_seed_decides_the_inputs(self):
        self.write("two.weir", TWO_KERNELS)

        def saved(seed):
            saves = ["--save", "x=x.npy", "--save=y=y.npy"]
            self.weir("run", "two.weir", "n=4", "factor=2", "--repeat=1", "--seed", seed, *saves)
            x, y = (npy_contents(self.folder / name)[1] for name in ("x.npy", "y.npy"))
            self.assertEqual(y, [2 * value for value in x])
            return x

        self.assertEqual(saved(7), saved(7))
        self.assertNotEqual(saved(7), saved(8))

    def test_link_finds_external_functions(self):
        self.write("cube.c", "double cube(double x) { return x * x * x; }\n")
        self.write(
            "k.weir",
            "extern pure cube(x: f64) -> f64\n"
            "kernel k(n: size, y: f64[n]) {\n  y[i] = cube(f64(i))\n}\n",
        )
        self.weir("run", "k.weir", "n=4", "--link", "cube.c", "--repeat=1", "--save", "y=y.npy")
        self.assertEqual(npy_contents(self.folder / "y.npy")[1], [0, 1, 8, 27])
        self.assertIn("results agree", self.weir("verify", "k.weir", "--link", "cube.c"))

    def test_wrong_values(self):
        self.write("a.npy", npy_bytes((2, 3), [1, 2, 3, 4, 5, 6]))
        self.write("short.npy", npy_bytes((2, 3), [1, 2]))
        for arguments, status, reason in [
            (["n=2", "m=2"], 2, "add k=..."),
            (["n=2", "m=2", "k=2", "depth=2"], 2, "'depth'"),
            (["n=2", "m=2", "k=2", "--save", "D=d.npy"], 2, "'D'"),
            (["n=5", "m=2", "A=a.npy"], 1, "'A'"),
            (["m=2", "A=short.npy"], 1, "short.npy"),
            (["m=2", "A=absent.npy"], 1, "absent.npy"),
        ]:
            with self.subTest(arguments):
                self.assertIn(reason, self.refusal("run", MATMUL, *arguments, status=status))


class RefusalTest(WeirTest):
    def assert_refused(self, arguments, place, reason, has_caret=True):
        """Both `opt` and `emit` fail with a located message and leave older outputs whole."""
        outputs = [self.write(name, "older") for name in ("out.xml", "out.c", "out.h")]
        before = sorted(os.listdir(self.folder))
        for command, output in [("opt", "out.xml"), ("emit", "out.c")]:
            done = self.execute(WEIR, command, *arguments, "-o", output, status=1)
            self.assertRegex(done.stderr, rf"^{place}: error: ")
            self.assertIn(reason, done.stderr)
            self.assertEqual(done.stdout, "")
            if has_caret:
                self.assertRegex(done.stderr, r"\n\s+\^\n")
        self.assertEqual([path.read_text() for path in outputs], ["older"] * 3)
        self.assertEqual(sorted(os.listdir(self.folder)), before)

    def kernel(self, body):
        self.write("k.weir", f"kernel k(n: size, x: f64[n]) {{\n  {body}\n}}\n")
        return ["k.weir"]

    def test_syntax_error(self):
        self.assert_refused(self.kernel("x[i] = 1 + * 2"), "k.weir:2:14", "expected an expression")

    def test_type_error(self):
        self.assert_refused(self.kernel("x[i] = x[i] << 1"), r"k.weir:2:\d+", "f64")

    def test_race(self):
        body = "map i in 1:n { x[i] = x[i - 1] }"
        self.assert_refused(self.kernel(body), r"k.weir:2:\d+", "iteration")

    def test_out_of_bounds(self):
        body = "map i in 0:n { x[i + 1] = 0 }"
        self.assert_refused(self.kernel(body), r"k.weir:2:\d+", "x[")

    def test_broken_xml(self):
        saved = self.weir("opt", MATMUL)
        self.write("g.xml", saved[: len(saved) // 2])
        self.assert_refused(["g.xml"], r"g.xml:\d+:\d+", "XML", has_caret=False)

    def test_xml_that_is_not_in_its_encoding(self):
        self.write("bad.xml", b'<?xml version="1.0" encoding="Shift_JIS"?>\n<weir a="\xff\xff"/>')
        self.assertRegex(self.refusal("check", "bad.xml"), r"\Abad\.xml:1:\d+: error: .*encoding")

    def test_xml_against_the_schema(self):
        saved = self.weir("opt", MATMUL)
        line = saved[: saved.index("<map ")].count("\n") + 1
        self.write("g.xml", saved.replace("<map ", '<map colour="red" ', 1))
        self.assert_refused(["g.xml"], rf"g.xml:{line}:\d+", "colour")

    def test_xml_with_an_unknown_name(self):
        saved = self.weir("opt", MATMUL)
        line = saved[: saved.index("A[i, p]")].count("\n") + 1
        self.write("g.xml", saved.replace("A[i, p]", "Z[i, p]", 1))
        self.assert_refused(["g.xml"], rf"g.xml:{line}:\d+", "'Z'")

    def test_unknown_step(self):
        self.write("s.script", "inline all\nfuze all\n")
        self.assert_refused([SHARPEN, "-s", "s.script"], "s.script:2:1", "did you mean 'fuse'?")

    def test_missing_label(self):
        self.write("s.script", "inline all\ntile mixx sizes=4\n")
        self.assert_refused([SHARPEN, "-s", "s.script"], r"s.script:2:\d+", "did you mean 'mix'?")

    def test_illegal_fusion(self):
        self.write("k.weir", UNFUSABLE)
        self.assert_refused(["k.weir", "-e", "fuse forth back"], r"<step 1>:1:\d+", "cannot fuse")

    def test_inputs_that_cannot_be_read(self):
        (self.folder / "folder.weir").mkdir()
        self.write("empty.weir", "")
        for arguments, reason in [
            (["absent.weir"], "No such file"),
            (["folder.weir"], "Is a directory"),
            (["empty.weir"], "kernel"),
            ([MATMUL, "-s", "absent.script"], "absent.script"),
            ([MATMUL, "--kernel", "matmull"], "matmull"),
            ([SCRIPT], "give a .c, .weir, .sdfg or .xml file"),
        ]:
            with self.subTest(arguments):
                self.assertIn(reason, self.refusal("check", *arguments))

    def test_inputs_are_not_overwritten(self):
        self.write("two.weir", TWO_KERNELS)
        self.write("s.script", "simplify # mine\n")
        (self.folder / "alias.xml").symlink_to("two.weir")
        for arguments in [["-o", "alias.xml"], ["-s", "s.script", "--save-script", "./s.script"]]:
            self.assertIn("overwrite", self.refusal("opt", "two.weir", *arguments, status=2))
        self.assertEqual(self.read("two.weir"), TWO_KERNELS)
        self.assertEqual(self.read("s.script"), "simplify # mine\n")

    def test_a_link_is_written_through_and_never_replaced(self):
        (self.folder / "dangling.xml").symlink_to("made.xml")
        self.weir("opt", EXAMPLES / "matmul.weir", "-o", "dangling.xml")
        self.assertTrue((self.folder / "dangling.xml").is_symlink())
        self.assertIn("<weir", self.read("made.xml"))

        (self.folder / "output.xml").symlink_to("/proc/self/fd/1")
        with self.write("log", "earlier\n").open("a") as log:
            self.execute(WEIR, "opt", EXAMPLES / "matmul.weir", "-o", "output.xml", stdout=log)
        self.assertTrue(self.read("log").startswith("earlier\n<?xml"))

    def test_a_saved_graph_may_be_replaced(self):
        self.weir("opt", SHARPEN, "-o", "g.xml")
        self.weir("opt", "g.xml", "-O1", "-o", "g.xml")
        self.assertEqual(json.loads(self.weir("check", "g.xml", "--json"))["nested"], 0)

    def test_source_is_kept_when_its_header_cannot_be_written(self):
        self.write("k.c", "older")
        (self.folder / "k.h").mkdir()
        self.assertIn("k.h", self.refusal("emit", MATMUL, "-o", "k.c"))
        self.assertEqual(self.read("k.c"), "older")


class MachineTest(WeirTest):
    def test_full_standard_output(self):
        with open("/dev/full", "w") as full:
            for arguments in (["--version"], ["check", MATMUL], ["emit", SHARPEN]):
                self.assertIn("standard output", self.refusal(*arguments, stdout=full, status=3))

    def test_no_room_for_a_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.write("g.xml", "older")
        message = self.refusal("opt", SHARPEN, "-o", "g.xml", preexec_fn=limit, status=3)
        self.assertIn("g.xml", message)
        self.assertEqual((self.read("g.xml"), os.listdir(self.folder)), ("older", ["g.xml"]))

    def test_no_compiler(self):
        env = {"CC": str(self.folder / "absent-cc")}
        message = self.refusal("run", MATMUL, "n=1", "m=1", "k=1", env=env, status=3)
        self.assertIn("absent-cc", message)

    def test_no_graphviz(self):
        env = {"PATH": str(self.folder)}
        self.assertIn("dot", self.refusal("view", MATMUL, "-o", "g.svg", env=env, status=3))
        self.assertEqual(os.listdir(self.folder), [])
