/* The lower triangle of C = alpha A B' + alpha B A' + beta C. */
#include "suite.h"

#define M SIZE(20, 60, 200, 1000)
#define N SIZE(30, 80, 240, 1200)

KERNEL void kernel_syr2k(int n, int m, DATA alpha, DATA beta, DATA ARRAY_2D(C, N, N),
                         DATA ARRAY_2D(A, N, M), DATA ARRAY_2D(B, N, M))
{
    int i, j, k;

#pragma scop
    for (i = 0; i < n; i++) {
        for (j = 0; j <= i; j++)
            C[i][j] *= beta;
        for (k = 0; k < m; k++)
            for (j = 0; j <= i; j++)
                C[i][j] += A[j][k] * alpha * B[i][k] + B[j][k] * alpha * A[i][k];
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *C = result(random_data(N * N));
    void *A = random_data(N * M);
    void *B = random_data(N * M);
    TIME(kernel_syr2k(N, M, REAL(1.5), REAL(1.2), C, A, B));
    return finish(argc, argv);
}
#endif
