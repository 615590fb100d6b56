"""Recurrences at -O2: compiled, on threads, at sizes that fill no group or block evenly."""

from harness import WEIR, WeirTest

SWEEPS = """
void kernel(int steps, int n, int m, const double f[n][m], double u[n][m])
{
    for (int t = 0; t < steps; t++)
        for (int i = n - 2; i > 0; i--)
            for (int j = m - 2; j > 0; j--)
                u[i][j] = (u[i - 1][j + 1] + u[i + 1][j - 1] + u[i][j + 1] - f[i][j]) / 3;
}
"""

SUBSEQUENCE = """
void kernel(int n, int m, const char a[n], const char b[m], int L[n + 1][m + 1])
{
    for (int i = 1; i <= n; i++) {
        L[i][0] = 0;
        for (int j = 1; j <= m; j++)
            if (a[i - 1] == b[j - 1])
                L[i][j] = L[i - 1][j - 1] % 64 + 1;
            else
                L[i][j] = L[i - 1][j] > L[i][j - 1] ? L[i - 1][j] : L[i][j - 1];
    }
}
"""

SOLVES = """
void kernel(int steps, int n, int m, float work[n][m], float u[n][m])
{
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++) {
            work[i][0] = u[i][0];
            for (int j = 1; j < m; j++)
                work[i][j] = (u[i][j] + work[i][j - 1]) / 3;
            for (int j = m - 2; j >= 0; j--)
                u[i][j] = work[i][j] - 0.5f * u[i][j + 1];
        }
        for (int j = 0; j < m; j++) {
            float level = 0;
            for (int i = 0; i < n; i++)
                u[i][j] = level = 0.5f * level + u[i][j];
        }
    }
}
"""


class Recurrences(WeirTest):
    def check(self, source, remarks, *words):
        self.write("kernel.c", source)
        done = self.execute(WEIR, "verify", "kernel.c", "-O2", "--explain", *words)
        self.assertIn("bit for bit", done.stdout)
        for remark in remarks:
            self.assertIn(remark, done.stdout + done.stderr)

    def test_sweeps_of_different_steps_overlap(self):
        sizes = ("steps=6", "n=75", "m=131")
        self.check(SWEEPS, ["different sweeps"], "--target", "avx2,threads=2", *sizes)

    def test_a_table_is_tiled_in_fronts(self):
        sizes = ("n=141", "m=1101")
        self.check(SUBSEQUENCE, ["parallel fronts"], "--target", "avx512,threads=2", *sizes)

    def test_lines_are_solved_side_by_side(self):
        remarks = ["transposed strips", "scratch arrays", "values of j run side by side"]
        sizes = ("steps=3", "n=37", "m=77")
        self.check(SOLVES, remarks, "--target", "avx2,threads=3", *sizes)
