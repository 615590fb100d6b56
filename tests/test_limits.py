"""The limits of docs/limits.md: input just past one is refused, and large input below them is read.

Every command here has 2 GB of address space.
"""

import gzip
import json
import resource
import struct

from harness import WeirTest

MIB = 1 << 20
SCALE = "kernel k(n: size, x: f64[n]) {\n  x[i] = 2 * x[i]\n}\n"


def confine():
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))


def each(template, count, first=0):
    """`$` stands for the number of the copy, and `@` for the one before."""
    return "".join(
        template.replace("$", str(k)).replace("@", str(k - 1)) for k in range(first, first + count)
    )


def kernel(body, before=""):
    return f"{before}kernel k(n: size, x: f64[n]) {{\n{body}\n}}\n"


def doubling_calls(levels, leaf):
    """The last kernel runs `leaf` 2 ** levels times."""
    head = "kernel k$(n: size, x: f64[n]) { "
    return each(head + leaf + " }\n", 1) + each(head + "k@(n, x); k@(n, x) }\n", levels, 1)


def function(body):
    return f"void k(int n, double x[n])\n{{\n    for (int i = 0; i < n; i++)\n        {body};\n}}\n"


def saved(body):
    return (
        '<weir version="1"><graph name="k"><size name="n"/><array name="x" type="f64" shape="n"/>\n'
        f"{body}\n</graph></weir>\n"
    )


def sdfg(code, shape=("n",)):
    """One tasklet, which writes `out` to x[0]."""
    first = {"type": "Range", "ranges": [{"start": "0", "end": "0"}]}
    nodes = [
        {"type": "Tasklet", "attributes": {"code": {"string_data": code, "language": "Python"}}},
        {"type": "AccessNode", "attributes": {"data": "x"}},
    ]
    memlet = {"data": {"attributes": {"data": "x", "subset": first}}}
    edge = {"src": "0", "dst": "1", "src_connector": "out", "attributes": memlet}
    array = {"type": "Array", "attributes": {"dtype": "float64", "shape": shape}}
    return json.dumps(
        {
            "type": "SDFG",
            "attributes": {"name": "k", "_arrays": {"x": array}, "symbols": {"n": "int64"}},
            "nodes": [{"type": "SDFGState", "label": "s", "nodes": nodes, "edges": [edge]}],
            "edges": [],
        }
    )


def npy(shape, padding=0):
    header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}" + " " * padding
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header.encode() + bytes(8)


class LimitTest(WeirTest):
    def assert_past(self, message, *arguments):
        refusal = self.refusal(*arguments, preexec_fn=confine)
        self.assertIn(message, refusal)
        self.assertLess(len(refusal), 2000)

    def assert_refused(self, name, cases):
        for contents, message in cases:
            with self.subTest(message):
                self.assert_past(message, "check", self.write(name, contents))

    def census(self, *arguments):
        return json.loads(self.weir("check", "--json", *arguments, preexec_fn=confine))


class FileSize(LimitTest):
    def test_every_kind_of_file(self):
        self.write("k.weir", SCALE)
        for mebibytes, arguments in [
            (64, ["check", "big.weir"]),
            (64, ["check", "big.c"]),
            (64, ["check", "big.xml"]),
            (256, ["check", "big.sdfg"]),
            (64, ["check", "k.weir", "-s", "big.script"]),
            (16, ["view", "k.weir", "--format=dot", "--profile", "big.json"]),
        ]:
            with self.subTest(arguments[-1]):
                with open(self.folder / arguments[-1], "wb") as file:
                    file.truncate(mebibytes * MIB + 1)
                self.assert_past(f"larger than the limit of {mebibytes} MiB", *arguments)

    def test_a_file_without_end(self):
        self.assert_past("limit of 64 MiB", "check", self.write("k.weir", SCALE), "-s", "/dev/zero")


class Kernels(LimitTest):
    def test_length(self):
        parameters = each("a$: f64, ", 10_001)
        cases = [
            (kernel("", "const c: f64[1] = [" + "1," * 2_500_000), "more than 5000000 tokens"),
            (kernel("x[0] = 1\n" * 300_000), "more than 300000 statements"),
            (kernel("var " + "v" * 1001 + " = 1"), "at most 1000 characters"),
            (f"kernel k({parameters}) {{}}", "at most 10000 parameters"),
            (kernel("var v: f64[" + "1, " * 17 + "]"), "1 to 16 extents"),
        ]
        self.assert_refused("k.weir", cases)

    def test_nesting(self):
        cases = [
            (kernel("if n > 0 {" * 101 + "}" * 101), "nested more than 100 deep"),
            (kernel("x[0] = " + "-(" * 2001 + "x[1]" + ")" * 2001), "more than 2000"),
            (kernel("x[0] = " + "(" * 100_000), "more than 2000"),
        ]
        self.assert_refused("k.weir", cases)

    def test_expansion(self):
        rules = "def f0(a) = a * a\n" + each("def f$(a) = f@(a) + f@(a)\n", 40, 1)
        wide = "x[0] = " + " + ".join(["x[1]"] * 1000)
        cases = [
            (kernel("x[0] = f40(x[1])", rules), "grows too large"),
            (doubling_calls(19, "x[0] = 1"), "more than 1000000 nodes"),
            (doubling_calls(90, "x[0] = 1"), "with its nested graphs expanded"),
            (doubling_calls(13, wide), "more than 10000000 operators"),
        ]
        self.assert_refused("k.weir", cases)

    def test_large_programs_are_read(self):
        self.write("k.weir", kernel("x[i] = 2 * x[i]\n" * 10_000))
        self.assertEqual(self.census("k.weir")["maps"], 10_000)
        table = "const c: f64[100000] = [" + "0.5, " * 100_000 + "]\n"
        self.write("k.weir", kernel("x[i] = c[i]", table))
        self.weir("opt", "k.weir", "-o", "k.xml", preexec_fn=confine)
        self.assertEqual(self.census("k.xml")["maps"], 1)
        self.write("k.weir", doubling_calls(10, "x[0] += 1"))
        self.assertEqual(self.census("k.weir", "-e", "inline all")["tasklets"], 1 << 10)

    def test_a_long_chain_is_fused_whole(self):
        chain = "var t0[i] = x[i] + 1\n" + each("var t$[i] = t@[i] / 2 + $\n", 400, 1)
        self.write("k.weir", kernel(chain + "x[i] = t400[i]"))
        self.assertEqual(self.census("k.weir", "-O2")["maps"], 1)
        self.assertIn("bit for bit", self.weir("verify", "k.weir", "-O2", "n=5"))

    def test_a_long_body_keeps_its_results(self):
        body = each("y[i, $] = x[i] / 2 + y[i, @]\n", 40, 1)
        head = "kernel k(n: size, x: f64[n], y: f64[n, 41])"
        self.write("k.weir", f"{head} {{ for i in 0:n {{ {body} }} }}")
        self.assertIn("bit for bit", self.weir("verify", "k.weir", "-O2", "n=5"))


class Scripts(LimitTest):
    def test_length(self):
        self.write("k.weir", SCALE)
        for script, message in [
            ("tile " + "x" * 99_996, "at most 100000 bytes"),
            ("simplify\n" * 200_001, "at most 200000 steps"),
            ("tile x sizes=" + "{2,4}" * 17, "16 choices"),
        ]:
            with self.subTest(message):
                self.assert_past(message, "check", "k.weir", "-s", self.write("k.script", script))

    def test_unrolling(self):
        self.write("k.weir", kernel("a: for i in 0:1025 { x[0] += i }"))
        self.assert_past("more than 1024 values", "check", "k.weir", "-e", "unroll a")
        self.write("k.weir", kernel("a: for i in 0:1000 { b: for j in 0:1000 { x[j] += i } }"))
        self.assertEqual(self.census("k.weir", "-e", "unroll b")["tasklets"], 1000)
        self.assert_past(
            "add more than 50000", "check", "k.weir", "-e", "unroll b", "-e", "unroll a"
        )

    def test_copies_add_up(self):
        body = "x[i] += 1\n" * 50
        self.write("k.weir", kernel(each(f"a$: for i in 0:480 {{ {body} }}\n", 11)))
        script = self.write("k.script", each("unroll a$\n", 11))
        self.assert_past("would have more than 250000 nodes", "check", "k.weir", "-s", script)

    def test_steps_that_nest(self):
        self.write("k.weir", SCALE)
        script = self.write("k.script", "tile x sizes=2\n" * 150)
        self.assert_past("more than 100 deep", "check", "k.weir", "-s", script)


class C(LimitTest):
    def test_what_clang_cannot_read(self):
        chain = "too long for clang to read"
        cases = [
            ("int t[] = {" + "1," * 2_500_000 + "};", "more than 5000000 tokens"),
            (function("x[i] = 1" + " + 1" * 16_001), chain),
            (function("n++, " * 16_001 + "n"), chain),
            (function("x[i] = " + "(int)" * 1001 + "1"), chain),
            (function("while (n) " * 1001), chain),
            (function(each("l$: ", 1001)), chain),
            (function("if (n) {} else " * 4002), chain),
            (function("{" * 257 + "}" * 257), "nesting level exceeded"),
        ]
        self.assert_refused("k.c", cases)

    def test_long_lists_are_not_chains(self):
        table = "int t[] = {" + "-1, " * 20_000 + "};\n"
        cases = (
            "int f(int v) { switch (v) { " + each("case $: return $; ", 2000) + "} return 0; }\n"
        )
        macros = each("#define M$(a, b) if (a) b\n", 2000)
        self.write("k.c", table + cases + macros + function("x[i] = 1"))
        self.assertEqual(self.census("k.c")["loops"], 1)


class SavedGraphs(LimitTest):
    def test_limits(self):
        loops = each('<loop over="i$ in 0:n">', 101) + "</loop>" * 101
        table = '<constant name="c" type="i8" shape="1">' + "1," * 4_000_001 + "</constant>"
        cases = [
            (saved("<tasklet/>" * 2_000_000), "more than 2000000 elements"),
            (saved("<tasklet" + each(' a$=""', 1001) + "/>"), "more than 1000 attributes"),
            (saved(table), "more than 8000000 tokens"),
            (saved(loops), "more than 100 deep"),
            ('<!DOCTYPE weir [<!ENTITY a "b">]>' + saved(""), "cannot have a DOCTYPE"),
        ]
        self.assert_refused("k.xml", cases)


class DaceGraphs(LimitTest):
    def test_limits(self):
        # Every line differs, so that it shrinks less than 500 times.
        piece = gzip.compress(each("$" + " " * 256, 4096).encode())
        cases = [
            (gzip.compress(b" " * 8 * MIB), "expands more than 500 times"),
            (piece * 256, "expands to more than 256 MiB"),
            ("[" + "0," * 5_000_000 + "0]", "more than 5000000 values"),
            ("[" * 2049, "maximum parsing depth"),
            (sdfg("out = " + "-" * 501 + "1"), "nested too deeply"),
            (sdfg("out = 1", ["1"] * 17), "more than 16 dimensions"),
        ]
        self.assert_refused("k.sdfg", cases)

    def test_a_graph_that_shrinks_a_hundred_times(self):
        text = sdfg("out = 1")[:-1] + each(', "note$": "' + "-" * 500 + '"', 10_000) + "}"
        packed = gzip.compress(text.encode())
        self.assertGreater(len(text), 100 * len(packed))
        self.assertEqual(self.census(self.write("k.sdfgz", packed))["tasklets"], 1)


class Arrays(LimitTest):
    def test_limits(self):
        self.write("k.weir", SCALE)
        for contents, message in [
            (npy((1,), padding=65_536), "header is too long"),
            (npy((1,) * 17), "more than 16 dimensions"),
            (npy((1 << 40,)), "but it has 8"),
        ]:
            with self.subTest(message):
                self.write("x.npy", contents)
                self.assert_past(message, "run", "k.weir", "x=x.npy")
