"""Replays docs/tutorial.md."""

import re

from test_codegen import COMPILERS, SANITIZED, STRICT, THREADED

from harness import CC, EXAMPLES, ROOT, WeirTest

KERNEL = EXAMPLES / "matmul.weir"

# Compares with the plain loops, at sizes on both sides of every tile's edge.
CALLER = """#include "k.h"
#include <stdlib.h>
#include <string.h>
#define kernel plain
#include "matmul.c"

static double *matrix(int size)
{
    double *elements = malloc(size * sizeof *elements);
    for (int i = 0; i < size; i++)
        elements[i] = rand() / 7.0;
    return elements;
}

int main(void)
{
    const int sizes[][3] = {{1, 1, 1}, {24, 96, 384}, {29, 203, 401}, {7, 23, 770}, {50, 97, 3}};
    for (int s = 0; s < 5; s++) {
        int n = sizes[s][0], m = sizes[s][1], k = sizes[s][2];
        double *A = matrix(n * k), *B = matrix(k * m), *C = matrix(n * m), *D = matrix(n * m);
        plain(n, m, k, (void *)A, (void *)B, (void *)D);
        if (matmul(n, m, k, A, B, C) != 0 || memcmp(C, D, n * m * sizeof *C) != 0)
            exit(1);
        free(A), free(B), free(C), free(D);
    }
}
"""


def steps_in(text):
    return [line for line in text.splitlines() if line and not line.startswith("#")]


class TutorialTest(WeirTest):
    def stages(self):
        page = (ROOT / "docs" / "tutorial.md").read_text()
        return [steps_in(block) for block in re.findall(r"```script\n(.*?)```", page, re.DOTALL)]

    def script(self, stages):
        return self.write("k.script", "\n".join(step for stage in stages for step in stage))

    def test_the_page_and_the_script_agree(self):
        steps = [step for stage in self.stages() for step in stage]
        self.assertEqual(steps, steps_in((EXAMPLES / "matmul.script").read_text()))

    def test_the_page_shows_the_graph_that_results(self):
        page = (ROOT / "docs" / "tutorial.md").read_text()
        outline = self.weir("view", KERNEL, "-s", self.script(self.stages()))
        shown = re.search(r"```outline\n(.*?)```", page, re.DOTALL).group(1)
        for line in shown.splitlines():
            self.assertIn("\n" + line.split("...")[0].rstrip(), outline)

    def check_against_plain_loops(self, script, last_register):
        self.weir("emit", KERNEL, "-s", script, "-o", "k.c")
        self.assertIn(f"{last_register} +=", (self.folder / "k.c").read_text())
        for compiler in COMPILERS:
            self.execute(*compiler, *STRICT, "-fopenmp", "-fsyntax-only", "k.c")
        flags = ["-O1", "-fopenmp", "-ffp-contract=off", "-DWEIR_PARALLEL_WORK=0"]
        caller = self.write("caller.c", CALLER)
        self.execute(*CC, *flags, *SANITIZED, f"-I{EXAMPLES}", caller, "k.c", "-o", "caller")
        self.execute(self.folder / "caller", env=THREADED)

    def test_the_register_tile_before_packing(self):
        self.check_against_plain_loops(self.script(self.stages()[:3]), "C_local_7_2")

    def test_the_script_for_avx512(self):
        self.check_against_plain_loops(EXAMPLES / "matmul.script", "C_local_7_2")

    def test_the_script_for_avx2(self):
        self.check_against_plain_loops(EXAMPLES / "matmul_avx2.script", "C_local_5_1")
