"""Graphs that DaCe saved give the values that DaCe gave. `make test-dace` tests many more."""

import gzip
import unittest

import sdfg_check
from harness import ENVIRONMENT, ROOT, WEIR, WeirTest

GRAPHS = sorted((ROOT / "tests" / "sdfg" / "saved").glob("*.sdfg"))


class SavedGraphs(WeirTest):
    def test_no_graph_names_a_folder(self):
        self.assertTrue(GRAPHS)
        for graph in GRAPHS:
            self.assertNotRegex(gzip.decompress(graph.read_bytes()).decode(), r'"/\w+/', graph.name)

    def test_the_optimizer_sees_through_temporaries(self):
        for name, step in (("conv2d_bias.1", "microkernel"), ("cholesky.1", "block")):
            graph = GRAPHS[0].with_name(f"{name}.sdfg")
            self.weir("opt", graph, "-O3", "--target", "avx2", "--save-script", "s.script")
            self.assertRegex(self.read("s.script"), f"(?m)^{step} ", name)


def values_test(graph):
    def test(self):
        for level in sdfg_check.LEVELS:
            self.assertIsNone(sdfg_check.fault(WEIR, graph, level, ENVIRONMENT), level)

    return test


for each in GRAPHS:
    setattr(SavedGraphs, f"test_{each.stem.replace('.', '_')}", values_test(each))

if __name__ == "__main__":
    unittest.main()
