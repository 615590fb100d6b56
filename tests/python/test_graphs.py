"""Sources, options, steps, files and pictures."""

import gzip
import os
import sys
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import numpy as np
from numpy.testing import assert_array_equal

import weir

from harness import EXAMPLES, ROOT
from package import PackageTest

MATMUL = EXAMPLES / "matmul.weir"
TILE = "tile product sizes=4,4"


class Sources(PackageTest):
    def test_a_path_and_its_text_give_one_graph(self):
        weir.load(MATMUL).save("saved.xml")
        packed = ROOT / "tests" / "sdfg" / "saved" / "gemm_node.1.sdfg"
        saved = self.write("plain.sdfg", gzip.decompress(packed.read_bytes()))
        for path in (MATMUL, EXAMPLES / "matmul.c", Path("saved.xml"), saved):
            text = path.read_text(encoding="utf-8")
            for source in (str(path), text, "\ufeff" + text.replace("\n", "\r\n")):
                with self.subTest(path.name):
                    self.assertEqual(str(weir.load(source)), str(weir.load(path)))

    def test_a_mistyped_path_is_no_syntax_error(self):
        for path in ("matmul.wier", "no/such.weir", "matmul", "", Path("{a}.c")):
            with self.assertRaises(FileNotFoundError):
                weir.compile(path)
        with self.assertRaises(FileNotFoundError):
            weir.compile(MATMUL, steps="best.script")

    def test_the_rules_can_be_overridden(self):
        self.assertIn("matmul", repr(weir.load(self.write("{é}.weir", MATMUL.read_text()))))
        text = "/*\nkernel f(x) doubles\n*/ void f(double *x) { *x *= 2; }"
        with self.raises("<string>.weir:1:", error=weir.RefusedError):
            weir.load(text)
        self.assertIn("f(x: f64", repr(weir.load(text, language="c")))
        with self.raises("read as C", error=weir.RefusedError):
            weir.load("kernal f(x: f64[1]) { x = 1 }")

    def test_errors_show_their_place(self):
        with self.raises("<string>.weir:2:", "x[0] = y +", "^", error=weir.RefusedError):
            weir.load("kernel f(x: f64[1]) {\n  x[0] = y + }")
        with self.raises("<string>.c:2:", "*x = y;", error=ValueError):
            weir.load("void f(double *x) {\n  *x = y;\n}")

    def test_options_for_c(self):
        Path("my headers").mkdir()
        self.write("my headers/offset.h", "#define OFFSET 10\n")
        f = weir.compile(
            """#include "offset.h"
            int first(void) { return 0; }
            int second(int x) { return SCALE * x + OFFSET + ONE + YES; }""",
            kernel="second",
            defines={"SCALE": 3, "ONE": None, "YES": True},
            includes="my headers",
        )
        self.assertEqual(f(2), 18)

    def test_wrong_options(self):
        for options, phrase in (
            ({"opt": 4}, "-O4"),
            ({"opt": 2**32 + 1}, "out of its range"),
            ({"opt": "3"}, "'opt' is a level"),
            ({"target": "avx9"}, "avx9"),
            ({"language": "fortran"}, "'fortran'"),
            ({"language": "c"}, "language is for text"),
            ({"defines": ["N=3"]}, "dictionary"),
            ({"kernel": "matmul\0"}, "NUL"),
            ({"steps": 3}, "int was given"),
        ):
            with self.subTest(options), self.raises(phrase):
                weir.compile(MATMUL, **options)
        with self.raises("Graph was given"):
            weir.compile(weir.load(MATMUL))

    def test_a_missing_compiler(self):
        with mock.patch.dict(os.environ, CC="no-such-cc"), self.assertRaises(weir.Error) as caught:
            weir.compile(MATMUL, 0)
        self.assertIn("no-such-cc", str(caught.exception))
        self.assertIs(type(caught.exception), weir.Error)

    def test_text_is_utf8_in_an_ascii_locale(self):
        program = r"""if True:
            import weir
            try:
                weir.load('kernel f(x: f64[1]) { x = y + } # \u00e9')
            except weir.RefusedError as error:
                print(ascii(str(error)))"""
        ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        self.assertIn(r"# \xe9", self.execute(sys.executable, "-c", program, env=ascii_only).stdout)


class Steps(PackageTest):
    def test_steps_return_a_new_graph(self):
        graph = weir.load(MATMUL)
        before = str(graph)
        tiled = graph.apply(TILE)
        self.assertNotEqual(str(tiled), before)
        with self.raises("<step 2>:1:", "nowhere", error=weir.RefusedError):
            graph.apply(TILE, "tile nowhere")
        self.assertEqual(str(graph), before)
        tiled.save("best.script")
        for steps in (TILE, [TILE], "best.script", Path("best.script")):
            self.assertEqual(str(weir.compile(MATMUL, 0, steps=steps).graph), str(tiled))

    def test_a_refusal_has_its_reason(self):
        graph = weir.load("kernel f(n: size, x: f64[n]) { scan: for i in 1:n { x[i] += x[i-1] } }")
        with self.raises("parallelize scan", "x[", error=weir.RefusedError):
            graph.apply("parallelize scan")

    def test_warnings_point_at_the_caller(self):
        with self.assertWarns(weir.WeirWarning) as caught:
            weir.compile(MATMUL, 0, steps="try tile nowhere sizes=4")
        self.assertIn("nowhere", str(caught.warning))
        self.assertEqual(caught.filename, __file__)

    def test_the_target_shapes_the_code(self):
        codes = {weir.load(MATMUL, target=name).optimize().emit() for name in ("sse", "avx512")}
        self.assertEqual(len(codes), 2)
        self.assertTrue(all("int matmul(" in code for code in codes))

    def test_verify(self):
        tiled = weir.load(MATMUL).apply(TILE)
        self.assertGreater(tiled.verify(), tiled.verify({"n": 5, "m": np.int64(6), "k": 2}))
        miscompiling = mock.patch.dict(os.environ, CC="cc -Dsin=cos")
        with miscompiling, self.raises("x[0]", error=weir.RefusedError):
            weir.load("kernel f(x: f64[1]) { x = sin(x) }").verify()


class Files(PackageTest):
    def test_a_saved_graph_runs(self):
        weir.load(MATMUL).apply(TILE).save(Path("tiled.xml"))
        A, C = np.arange(25.0).reshape(5, 5), np.empty((5, 5))
        weir.compile("tiled.xml", opt=0)(A, A, C)
        assert_array_equal(C, A @ A)

    def test_each_view(self):
        graph = weir.load(MATMUL).apply(TILE)
        for name, mark in (
            ("g.txt", str(graph).encode()),
            ("g.dot", b"digraph"),
            ("g.SVG", b"<svg"),
            ("g.png", b"IEND"),
            ("g.html", b"tile product"),
        ):
            graph.save(name)
            self.assertIn(mark, Path(name).read_bytes())
        with self.raises("must end in one of .xml"):
            graph.save("g.weir")
        with self.raises("no/g.xml", error=weir.Error):
            graph.save("no/g.xml")

    def test_a_notebook_gets_a_picture_or_else_text(self):
        f = weir.compile(MATMUL, 0)
        for shown in (f, f.graph):
            picture = ElementTree.fromstring(shown._repr_svg_())
            self.assertIn("product", "".join(picture.itertext()))
        with mock.patch.dict(os.environ, PATH=str(self.folder)):
            self.assertIsNone(f._repr_svg_())
        printer = mock.Mock()
        f.graph._repr_pretty_(printer, False)
        printer.text.assert_called_once_with(str(f.graph))
