"""C does not hold a caller to a parameter's first extent, and its rows need not lie evenly."""

from c_input import EMITTED_FLAGS, WholeFileTest
from harness import WEIR

SOLVER = """
void kernel(int n, int m, int steps, int count, double u[n][m], double v[n][m], const int *xs,
            const float *at)
{
    /* original */
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++)
            for (int j = 0; j < m; j++)
                v[i][j] = 0.5 * (u[i - 1][j] + u[i + 1][j]);
        for (int p = 0; p < count; p++) {
            POINT
        }
        for (int i = 1; i < n - 1; i++)
            for (int j = 0; j < m; j++)
                u[i][j] = 0.5 * (v[i - 1][j] + v[i + 1][j]);
    }
}
"""

# The last point is in the row that the argument names. There are 40 rows, and 30 are declared.
DRIVER = """
#include <stdio.h>
#include <stdlib.h>
int main(int count, char **arguments)
{
    static double u[40][50], v[40][50];
    int row = atoi(arguments[count - 1]), xs[] = {3, 17, row};
    float at[] = {3.5f, 17.5f, row + 0.5f};
    kernel(30, 50, 20, 3, u, v, xs, at);
    for (int i = 0; i < 40; i++)
        printf("%.9g\\n", u[i][i % 3] + v[i][2]);
}
"""

TILED = ": tiled in time"


class ExtentTest(WholeFileTest):
    def emit(self, point):
        """Returns what weir says about the solver."""
        self.write("user.c", SOLVER.replace("POINT", point))
        options = ["-O3", "--target", "avx2,l1=4K,l2=16K,threads=3", "--explain", "-o", "fast.c"]
        notes = self.execute(WEIR, "emit", "user.c", *options).stderr
        self.instrument("fast.c", "/* original */", '__builtin_puts("original");')
        return notes

    def falls_back(self, row):
        """Compares the two files with a point in that row."""
        printed = []
        for source in ("user.c", "fast.c"):
            self.write("main.c", f'#include "{source}"\n{DRIVER}')
            printed.append(self.build_and_run("main.c", *EMITTED_FLAGS, arguments=[row]))
        self.assertEqual(printed[0], printed[1].removeprefix("original\n"))
        return printed[0] != printed[1]

    def test_the_guard_checks_a_list_of_points(self):
        self.assertIn(TILED, self.emit("v[xs[p]][p] += 1;"))
        self.assertFalse(self.falls_back(29))
        self.assertTrue(self.falls_back(35))

    def test_a_test_keeps_points_inside(self):
        for test in ("x >= 0 && x < n", "!(x < 1 || n - 1 <= x)"):
            self.assertIn(TILED, self.emit(f"int x = at[p]; if ({test}) v[x][p] += 1;"))
        self.assertFalse(self.falls_back(35))

    def test_other_points_are_not_sorted_into_cells(self):
        for test in ("x >= 0", "x >= 0 && x <= n + 5", "x >= 0 || x < n", "1"):
            notes = self.emit(f"int x = at[p]; if ({test}) v[x][p] += 1;")
            self.assertIn("into cells: the memory behind 'v' may go on past its extent", notes)
        self.assertFalse(self.falls_back(35))

    def test_the_guard_covers_rows_that_loops_reach_past_the_extent(self):
        self.write(
            "user.c",
            """void kernel(int n, double x[n], double y[n], const int at[n]) {
                 for (int i = 0; i < n; i++) y[i] = x[i + n] + x[at[i]];
               }""",
        )
        self.assertIn('begin="0" end="max(2 * n, n)" trusted="true"', self.weir("opt", "user.c"))

    def test_a_blas_is_given_no_table_of_rows(self):
        self.write(
            "user.c",
            """void kernel(int n, double **A, double B[n][n], double C[n][n]) {
                 for (int i = 0; i < n; i++)
                   for (int j = 0; j < n; j++)
                     for (int k = 0; k < n; k++) C[i][j] += A[i][k] * B[k][j];
               }""",
        )
        message = self.refusal("opt", "user.c", "-O1", "-e", "reassociate", "-e", "cblas C")
        self.assertIn("the rows of 'A' may lie anywhere", message)

    def test_a_light_scatter_into_memory_of_unknown_length_takes_no_atomics(self):
        self.write(
            "user.c",
            """void kernel(int n, int *restrict bins, const int *restrict at) {
                 for (int i = 0; i < n; i++) bins[at[i]] += i;
               }""",
        )
        for threads, is_shared in ((2, False), (16, True)):
            source = self.weir("emit", "user.c", "-O2", "--target", f"avx2,threads={threads}")
            self.assertEqual("omp parallel" in source, is_shared)
