"""The solvers in tests/stencils/, written as C programmers do, are tiled in time and stay right."""

import shutil

from c_input import EMITTED_FLAGS, WholeFileTest
from harness import ROOT, WEIR

STENCILS = ROOT / "tests" / "stencils"
SMALL_CACHES = "avx2,l1=4K,l2=16K,threads=3"
RAN_ORIGINAL = "original"


class StencilTest(WholeFileTest):
    def emit(self, name):
        shutil.copy(STENCILS / f"{name}.c", self.folder / "user.c")
        options = ["-O3", "--target", SMALL_CACHES, "--explain", "-o", "fast.c"]
        notes = self.execute(WEIR, "emit", "user.c", *options).stderr
        self.assertIn(": tiled in time", notes)
        self.instrument("fast.c", "/* original */", f'__builtin_puts("{RAN_ORIGINAL}");')

    def output(self, source, *arguments):
        self.write("main.c", f'#include "{source}"\n#include "driver.h"\n')
        flags = ["-O0", "-Wno-unused-parameter", *EMITTED_FLAGS, f"-I{STENCILS}"]
        return self.build_and_run("main.c", *flags, arguments=arguments).split()

    def fallbacks(self, *arguments):
        """Compares the two files, and counts the calls that ran the original body."""
        printed = self.output("fast.c", *arguments)
        sums = [float(word) for word in printed if word != RAN_ORIGINAL]
        for found, expected in zip(sums, self.output("user.c", *arguments), strict=True):
            self.assertAlmostEqual(found / float(expected), 1, places=11)
        return printed.count(RAN_ORIGINAL)

    def test_rotated_buffers_with_points(self):
        self.emit("rotated")
        self.assertEqual(self.fallbacks(), 0)
        self.assertEqual(self.fallbacks("astray"), 1)

    def test_flat_ring_with_points(self):
        self.emit("ring")
        self.assertEqual(self.fallbacks(), 0)
        self.assertEqual(self.fallbacks("astray"), 1)

    def test_pairs_of_buffers(self):
        self.emit("pairs")
        self.assertEqual(self.fallbacks(), 0)

    def test_opposite_edges_in_one_loop(self):
        self.emit("edges")
        self.assertEqual(self.fallbacks(), 0)
