"""Checks every kernel in examples/ and tests/kernels/ against the plain C file beside it.

NAME.c is the twin (see twins.py) of the kernel NAME in NAME.weir. If NAME.script exists, it is one
more list of steps. The PDE solvers are checked by test_pde.py.
"""

from harness import EXAMPLES, ROOT, SOLVERS
from twins import TwinTest

STEP_LISTS = {
    "as written": [],
    "-O1": ["-O1"],
    "-O2": ["-O2", "--target", "avx2"],
    "-O3": ["-O3", "--target", "avx512"],
    "fused": ["-e", "inline all", "-e", "simplify", "-e", "fuse all"],
}


class KernelTest(TwinTest):
    def check(self, kernel):
        step_lists = dict(STEP_LISTS)
        if kernel.with_suffix(".script").exists():
            step_lists["its script"] = ["-s", kernel.with_suffix(".script")]
        variants = self.distinct_variants(step_lists, kernel, "--kernel", kernel.stem)
        self.compare(kernel.with_suffix(".c"), kernel.stem, variants)


def add_test(kernel):
    setattr(KernelTest, f"test_{kernel.parent.name}_{kernel.stem}", lambda self: self.check(kernel))


for path in [*EXAMPLES.glob("*.weir"), *(ROOT / "tests" / "kernels").glob("*.weir")]:
    if path.parent != EXAMPLES or path.stem not in SOLVERS:
        add_test(path)
