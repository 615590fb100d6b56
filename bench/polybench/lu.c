/* Factors A into L U in place, row by row, without pivots. */
#include "suite.h"

#define N SIZE(40, 120, 400, 2000)

KERNEL void kernel_lu(int n, DATA ARRAY_2D(A, N, N))
{
    int i, j, k;

#pragma scop
    for (i = 0; i < n; i++) {
        for (j = 0; j < i; j++) {
            for (k = 0; k < j; k++)
                A[i][j] -= A[i][k] * A[k][j];
            A[i][j] /= A[j][j];
        }
        for (j = i; j < n; j++)
            for (k = 0; k < i; k++)
                A[i][j] -= A[i][k] * A[k][j];
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = result(dominant_matrix(N));
    TIME(kernel_lu(N, A));
    return finish(argc, argv);
}
#endif
