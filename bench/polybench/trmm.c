/* B = alpha A' B in place, where A is unit lower triangular. */
#include "suite.h"

#define M SIZE(20, 60, 200, 1000)
#define N SIZE(30, 80, 240, 1200)

KERNEL void kernel_trmm(int m, int n, DATA alpha, DATA ARRAY_2D(A, M, M), DATA ARRAY_2D(B, M, N))
{
    int i, j, k;

#pragma scop
    for (i = 0; i < m; i++)
        for (j = 0; j < n; j++) {
            for (k = i + 1; k < m; k++)
                B[i][j] += A[k][i] * B[k][j];
            B[i][j] = alpha * B[i][j];
        }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = random_data(M * M);
    void *B = result(random_data(M * N));
    TIME(kernel_trmm(M, N, REAL(1.5), A, B));
    return finish(argc, argv);
}
#endif
