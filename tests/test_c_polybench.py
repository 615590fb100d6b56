"""Sends each file of bench/polybench/ through `weir emit`, and demands the original's bits."""

from c_input import EMITTED_FLAGS, STRONGEST_STEPS, WholeFileTest
from harness import ROOT

SUITE = ROOT / "bench" / "polybench"
KERNELS = sorted(SUITE.glob("*.c"))


class PolybenchTest(WholeFileTest):
    def results(self, source, *flags):
        self.build_and_run("-std=c11", "-I", SUITE, *flags, source, arguments=["results"])
        results = (self.folder / "results").read_bytes()
        self.assertTrue(any(results))
        return results

    def check(self, kernel, *flags):
        self.weir("emit", kernel, "-DMINI", *flags, *STRONGEST_STEPS, "-o", "fast.c")
        self.instrument("fast.c", "#pragma scop", "abort();")
        wanted = self.results(kernel, "-DMINI", *flags)
        got = self.results("fast.c", "-DMINI", *flags, *EMITTED_FLAGS)
        self.assertTrue(got == wanted, "the results differ")

    def test_the_suite_is_whole(self):
        self.assertEqual(len(KERNELS), 30)

    def test_float_and_restrict(self):
        self.check(SUITE / "cholesky.c", "-DUSE_FLOAT", "-DUSE_RESTRICT")

    def test_built_with_other_sizes_or_types(self):
        kernel = SUITE / "gemm.c"
        self.weir("emit", kernel, "-DMINI", *STRONGEST_STEPS, "-o", "fast.c")
        for flags in (["-DSMALL"], ["-DMINI", "-DUSE_FLOAT"]):
            got = self.results("fast.c", *flags, *EMITTED_FLAGS)
            self.assertTrue(got == self.results(kernel, *flags), flags)


def add_test(kernel):
    setattr(PolybenchTest, f"test_{kernel.stem}", lambda self: self.check(kernel))


for path in KERNELS:
    add_test(path)
