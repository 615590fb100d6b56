/* Factors A into L L', row by row, and leaves L in its lower triangle. */
#include "suite.h"

#define N SIZE(40, 120, 400, 2000)

KERNEL void kernel_cholesky(int n, DATA ARRAY_2D(A, N, N))
{
    int i, j, k;

#pragma scop
    for (i = 0; i < n; i++) {
        for (j = 0; j < i; j++) {
            for (k = 0; k < j; k++)
                A[i][j] -= A[i][k] * A[j][k];
            A[i][j] /= A[j][j];
        }
        for (k = 0; k < i; k++)
            A[i][i] -= A[i][k] * A[i][k];
        A[i][i] = SQRT(A[i][i]);
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = result(dominant_matrix(N));
    TIME(kernel_cholesky(N, A));
    return finish(argc, argv);
}
#endif
