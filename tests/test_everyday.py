"""The optimizer on C as people write it: flat pointers, edges, windows and sparse rows."""

from c_input import EMITTED_FLAGS, WholeFileTest
from harness import WEIR

# Every kernel is `void kernel(int n, int m, int k, int *a, float *x, float *y)`. Each array has
# `room` elements, and no more, so that AddressSanitizer sees a copy that goes too far.
PROGRAM = """#include <stdio.h>
#include <stdlib.h>
void kernel(int n, int m, int k, int *a, float *x, float *y)
{
%(body)s
}
int main(void)
{
    static const int sizes[][3] = {%(sizes)s};
    for (unsigned s = 0; s < sizeof sizes / sizeof *sizes; s++) {
        int n = sizes[s][0], m = sizes[s][1], k = sizes[s][2], room = %(room)s;
        int *a = malloc(room * sizeof *a);
        float *x = malloc(room * sizeof *x), *y = malloc(room * sizeof *y);
        for (int i = 0; i < room; i++) {
            a[i] = %(fill)s;
            x[i] = (i * 37 %% 101) / 64.0f;
            y[i] = (i * 53 %% 89) / 32.0f;
        }
        kernel(n, m, k, a, x, y);
        double digest = 0;
        for (int i = 0; i < room; i++)
            digest += (i %% 251 + 1) * (a[i] + (double)x[i] + 3.0 * y[i]);
        printf("%%a\\n", digest);
        free(a), free(x), free(y);
    }
}
"""
SIZES = "{0, 0, 0}, {1, 1, 1}, {2, 3, 2}, {5, 0, 1}, {0, 4, 1}, {7, 5, 3}, {37, 70, 4}"
PIXELS = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++)"


class EverydayTest(WholeFileTest):
    def optimized(self, body, room="n * m", sizes=SIZES, fill="i * 7919u % 97"):
        """Checks that -O2 keeps the bits, and returns what it explains."""
        self.write("k.c", PROGRAM % {"body": body, "room": room, "sizes": sizes, "fill": fill})
        options = ["--kernel", "kernel", "-O2", "--target", "avx2,threads=4", "--explain"]
        explained = self.execute(WEIR, "emit", "k.c", *options, "-o", "fast.c").stderr
        self.assertEqual(
            self.build_and_run("fast.c", "-fsanitize=address", *EMITTED_FLAGS),
            self.build_and_run("k.c"),
        )
        return explained

    def test_a_pointer_of_unknown_length_gets_no_private_copy(self):
        self.optimized(
            """for (int i = 0; i < n; i++) {
                for (int j = 0; j < m; j++) a[j] = 64 * x[i * m + j];
                for (int j = 0; j < m; j++) x[i * m + j] += a[m - 1 - j];
            }
            int far = 0;
            for (int j = 0; j < m; j++) if (a[j] > a[far]) far = j;
            a[far] = 0;""",
            sizes="{3, 1500, 0}",
        )

    def test_pivot_rows_of_unknown_number_are_not_copied(self):
        paths = """for (int p = 0; p < m; p++)
            for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
            if (p < n && a[i * n + p] > 3 && a[i * n + p] + a[p * n + j] < a[i * n + j])
                a[i * n + j] = a[i * n + p] + a[p * n + j];"""
        self.optimized(paths, room="n * n")

    def test_periodic_edges_are_split_off(self):
        explained = self.optimized(
            PIXELS
            + """{
                int left = j == 0 ? m - 1 : j - 1, right = j + 1, up = (i + n - 1) % n;
                if (right == m) right = 0;
                y[i * m + j] = x[i * m + left] - x[i * m + right] + 2 * x[up * m + (j + 2) % m];
            }"""
        )
        self.assertIn("split j where its tests change", explained)
        self.assertIn("runs j in 8 vector lanes", explained)

    def test_offsets_from_a_table_become_periodic_edges(self):
        explained = self.optimized(
            "static const int shift[3] = {0, 1, -1};"
            + PIXELS
            + "for (int q = 0; q < 3; q++) y[i * m + j] += x[i * m + (j + shift[q] + m) % m];"
        )
        self.assertIn("split j where its tests change", explained)

    def test_a_clamped_window_runs_along_the_image(self):
        explained = self.optimized(
            PIXELS
            + """{
                float low = 9;
                for (int p = -k; p <= k; p++) for (int q = -k; q <= k; q++) {
                    int row = i + p < 0 ? 0 : i + p, column = j + q;
                    if (row >= n) row = n - 1;
                    if (column < 0) column = 0;
                    if (column >= m) column = m - 1;
                    if (x[row * m + column] < low) low = x[row * m + column];
                }
                y[i * m + j] = low;
            }"""
        )
        self.assertIn("moved j innermost", explained)

    def test_a_window_that_skips_the_outside_runs_along_the_image(self):
        explained = self.optimized(
            PIXELS
            + """{
                float sum = 0;
                for (int p = -k; p <= k; p++) for (int q = -k; q <= k; q++) {
                    if (i + p < 0 || i + p >= n || j + q < 0 || j + q >= m) continue;
                    sum += x[(i + p) * m + j + q];
                }
                y[i * m + j] = sum;
            }"""
        )
        self.assertIn("moved j innermost", explained)

    def test_a_length_may_be_a_quotient(self):
        explained = self.optimized(
            """int width = (m - k) / 2 + 1;
            for (int i = 0; i < n; i++) for (int j = 0; j < width; j++)
                y[i * width + j] = x[i * m + j] + (k - 3) / 2 + -k / 2;""",
            room="n * (m + 1)",
        )
        self.assertIn("the values of i may run in any order", explained)

    def test_rows_may_keep_a_margin_for_a_window(self):
        explained = self.optimized(
            """for (int i = 0; i < n; i++) for (int j = k; j < m - k; j++)
                y[i * m + j] = x[i * m + j - k] + x[i * m + j + k];"""
        )
        self.assertIn("the values of i may run in any order", explained)

    def test_a_few_threads_do_not_share_a_scatter_by_atomics(self):
        body = "void kernel(int n, const int *a, int *count) {\n"
        self.write("k.c", body + "for (int i = 0; i < n; i++) count[a[i]]++; }")
        self.assertNotIn("omp atomic", self.weir("emit", "k.c", "-O2", "--target", "threads=2"))

    def test_a_loop_that_reads_ahead_is_no_recurrence(self):
        explained = self.optimized(
            """for (int i = 0; i < n; i++) for (int j = 0; j < m - 1; j++)
                x[i * m + j] = x[i * m + j] - x[i * m + j + 1];"""
        )
        self.assertNotIn("recurrences", explained)

    def test_sparse_rows_gather_dense_rows(self):
        explained = self.optimized(
            PIXELS
            + """{
                float sum = 0;
                for (int p = a[i]; p < a[i + 1]; p++) sum += x[a[p] * m + j];
                y[i * m + j] = sum;
            }""",
            room="m ? (n + 1) * m : 0",
            fill="i <= n ? i / 2 * 2 : 0",
        )
        self.assertIn("moved j innermost", explained)

    def test_an_index_array_is_measured_though_a_time_loop_may_stop(self):
        self.optimized(
            """for (int t = 0; t < k; t++) {
                for (int i = 0; i < n; i++) y[i] += x[a[i]];
                if (n && y[0] > 3) break;
            }""",
            room="n",
            fill="i / 2",
        )

    def test_an_index_array_is_not_measured_beyond_a_break(self):
        body = "for (int i = 0; i < n; i++) { y[i] += x[a[i]]; if (y[i] > 3) break; }"
        self.write("k.c", PROGRAM % {"body": body, "room": "n", "sizes": SIZES, "fill": "0"})
        refusal = self.execute(WEIR, "emit", "k.c", "--kernel", "kernel", status=1).stderr
        self.assertIn("how far it reaches into 'x' is not known", refusal)

    def test_tests_of_parity_keep_their_meaning(self):
        self.optimized(
            f"""for (int c = -1; c < 4; c++) {PIXELS} if ((i + j) % 3 == c) a[i * m + j] += c + 2;
            for (int c = 0; c < 2; c++) {PIXELS} {{
                if (((i + j) & 1) != c) continue;
                a[i * m + j] += i + c;
            }}
            {PIXELS} if ((j - i) % 2 == 1) a[i * m + j] ^= 5;
            {PIXELS} if (j % 2) a[i * m + j] *= 3;"""
        )
