"""The mathematical functions that -O3 puts in vector lanes, against the C library."""

from test_codegen import COMPILERS

from harness import WeirTest

KERNEL = """#include <math.h>
void kernel(int n, const REAL *x, REAL *e, REAL *t, REAL *r, REAL *top)
{
    for (int i = 0; i < n; i++)
        e[i] = F(exp)(x[i]);
    for (int i = 0; i < n; i++)
        t[i] = F(tanh)(x[i]);
    for (int i = 0; i < n; i++) {
        r[i] = F(sqrt)(x[i]);
        top[i] = F(fmax)(x[i], x[n - 1 - i]);
    }
}
"""
DRIVER = """#include <math.h>
#include <stdio.h>
enum { N = 40000 };
void kernel(int, const REAL *, REAL *, REAL *, REAL *, REAL *);
static REAL x[N] = {NAN, INFINITY, -INFINITY, 0, -0.0, 1e30, -1e30, 1e-30};
static REAL e[N], t[N], r[N], top[N];

static int differs(const char *name, int i, REAL got, REAL wanted, int places)
{
    for (int k = 0; k < places && isfinite(got) && isfinite(wanted); k++)
        got = F(nextafter)(got, wanted);
    if (got == wanted || (isnan(got) && isnan(wanted)))
        return 0;
    return printf("%s(%a) is %a, not %a\\n", name, x[i], got, wanted);
}

int main(void)
{
    for (int i = 8; i < N; i++)
        x[i] = (i - N / 2) * (i % 2 ? 2.2 * LIMIT / N : 1e-4);
    kernel(N, x, e, t, r, top);
    for (int i = 0; i < N; i++)
        if (differs("exp", i, e[i], F(exp)(x[i]), 2) ||
            differs("tanh", i, t[i], F(tanh)(x[i]), 4) ||
            differs("sqrt", i, r[i], F(sqrt)(x[i]), 0) ||
            differs("fmax", i, top[i], F(fmax)(x[i], x[N - 1 - i]), 0))
            return 1;
}
"""
TYPES = [
    ["-DREAL=float", "-DF(name)=name##f", "-DLIMIT=104"],
    ["-DREAL=double", "-DF(name)=name", "-DLIMIT=746"],
]


class LaneMathTest(WeirTest):
    def test_results_agree_from_underflow_to_overflow(self):
        self.write("driver.c", DRIVER)
        for macros in TYPES:
            self.weir("emit", self.write("k.c", KERNEL), "-O3", *macros, "-o", "fast.c")
            self.assertIn("weir_exp_f", self.read("fast.c"))
            for compiler in COMPILERS:
                for machine in ([], ["-march=native"]):
                    flags = ["-O2", "-fopenmp", "-Wall", "-Werror", *machine, *macros]
                    self.execute(*compiler, *flags, "fast.c", "driver.c", "-lm", "-o", "check")
                    self.execute("./check")
