"""Products as compiled code, at sizes that cross the edges of real tiles and blocks."""

from test_codegen import COMPILERS, STRICT

from harness import WeirTest

SIGNATURE = "(int n, int m, int l, const T A[SIDE][SIDE], T B[SIDE][SIDE], T C[SIDE][SIDE])"

NESTS = """
    for (int i = 1; i < n; i++)
        for (int j = 2; j < m; j++)
            for (int k = 3; k < l; k++)
                C[i][j] -= 2 * A[k][i] * B[k][j];
    for (int i = 0; i < n; i++)
        for (int k = 0; k < l; k++)
            for (int j = 0; j <= i; j++)
                C[i][j] += A[i][k] * B[j][k];
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            for (int k = 0; k < l; k++)
                if (A[i][k] - 9 * B[k][j] < C[j][i])
                    C[j][i] = A[i][k] - 9 * B[k][j];
    for (int i = 0; i < l; i++)
        for (int j = 0; j < m; j++)
            for (int k = i + 1; k < l; k++)
                B[i][j] += A[k][i] * B[k][j];
"""

ENDS = """
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) {
            T sum = A[0][j];
            for (int k = 5; k < l; k++)
                sum += A[i][k] * B[j][k];
            C[i][j] = sum > 0 ? sum : C[i][j] / 3;
        }
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++)
            B[i][j] *= 0.3f;
        for (int k = 0; k < l; k++)
            for (int j = 0; j <= i; j++)
                B[i][j] += A[i][k] * A[j][k];
    }
"""

# The elements are small integers, so that a BLAS, which sums in any order, agrees too.
CALLER = """#include <stdlib.h>
#include <string.h>
void kernel SIGNATURE;
static void plain SIGNATURE { NESTS }

int main(void)
{
    static T A[SIDE][SIDE], B[2][SIDE][SIDE], C[2][SIDE][SIDE];
    const int sizes[][3] = {{0, 5, 5}, {3, 4, 5}, {75, 53, 270}, {9, 700, 14}};
    for (int s = 0; s < 4; s++) {
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++) {
                A[i][j] = rand() % 7 - 3;
                B[0][i][j] = B[1][i][j] = rand() % 7 + 1;
                C[0][i][j] = C[1][i][j] = rand() % 7 + 1;
            }
        plain(sizes[s][0], sizes[s][1], sizes[s][2], A, B[0], C[0]);
        kernel(sizes[s][0], sizes[s][1], sizes[s][2], A, B[1], C[1]);
        if (memcmp(B[0], B[1], sizeof *B) || memcmp(C[0], C[1], sizeof *C))
            return 1;
    }
    return 0;
}
"""

GEMM = """
#include <stdio.h>
void cblas_dgemm(int order, int turn_a, int turn_b, int n, int m, int l, double alpha,
                 const double *a, int lda, const double *b, int ldb, double beta, double *c,
                 int ldc)
{
    printf("order %d, beta %g\\n", order, beta);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            for (int k = 0; k < l; k++)
                c[i * ldc + j] += alpha * a[turn_a == 112 ? k * lda + i : i * lda + k] *
                                  b[turn_b == 112 ? j * ldb + k : k * ldb + j];
}
"""


class Products(WeirTest):
    def compare(self, compiler, element, nests, steps, library=""):
        """Returns what the program prints."""
        start = f"#define T {element}\n#define SIDE 700\n"
        self.write("k.c", f"{start}{library}void kernel{SIGNATURE} {{{nests}}}\n")
        caller = CALLER.replace("SIGNATURE", SIGNATURE).replace("NESTS", nests)
        self.write("main.c", start + caller)
        self.weir("emit", "k.c", *steps, "-o", "fast.c")
        flags = ["-O1", "-march=native", "-ffp-contract=off", "-fopenmp", "-DWEIR_PARALLEL_WORK=0"]
        self.execute(*compiler, *STRICT, *flags, "fast.c", "main.c", "-o", "main")
        return self.execute("./main", env={"OMP_NUM_THREADS": "3"}).stdout

    def test_levels_keep_the_bits(self):
        for element, target in [("double", "avx512"), ("unsigned", "avx2")]:
            with self.subTest(element):
                self.compare(COMPILERS[0], element, NESTS, ["-O2", "--target", target])
                self.assertEqual(self.read("fast.c").count(".tasks */"), 4)

    def test_what_surrounds_a_sum_moves_into_the_tiles(self):
        self.compare(COMPILERS[0], "float", ENDS, ["-O2", "--target", "avx2"])
        text = self.read("fast.c")
        self.assertEqual(text.count(".prologue.i */"), 2)
        self.assertEqual(text.count(".epilogue.i */"), 1)

    def test_cblas_gets_the_right_arguments(self):
        first = "\n".join(NESTS.splitlines()[:5])
        steps = ["-O1", "-e", "reassociate", "-e", "cblas all"]
        printed = self.compare(COMPILERS[0], "double", first, steps, GEMM)
        self.assertEqual(printed, "order 101, beta 1\n" * 3)
