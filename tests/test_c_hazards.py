"""Reads each function in tests/hazards/, and demands the bits that the C compiler gives it.
Only -O3 has a tolerance.

Most stand for a kind of wrong result that optimizers have shipped; reads_*.c cover the language.
"""

from c_input import STEP_LISTS
from harness import ROOT
from twins import TwinTest


class HazardTest(TwinTest):
    def check(self, hazard):
        self.weir("opt", hazard, "--kernel", "kernel", "-o", "read.xml")
        variants = self.distinct_variants(STEP_LISTS, "read.xml")
        self.compare(hazard, "kernel", variants, is_from_c=True)
        reordered = self.distinct_variants({"-O3": ["-O3", "--target", "avx2"]}, "read.xml")
        if reordered.keys() - variants.keys():
            self.compare(hazard, "kernel", reordered, is_from_c=True, may_round=True)


def add_test(hazard):
    setattr(HazardTest, f"test_{hazard.stem}", lambda self: self.check(hazard))


for path in (ROOT / "tests" / "hazards").glob("*.c"):
    add_test(path)
