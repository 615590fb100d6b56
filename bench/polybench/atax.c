/* y = A' (A x). */
#include "suite.h"

#define M SIZE(38, 116, 390, 1900)
#define N SIZE(42, 124, 410, 2100)

KERNEL void kernel_atax(int m, int n, DATA ARRAY_2D(A, M, N), DATA ARRAY_1D(x, N),
                        DATA ARRAY_1D(y, N), DATA ARRAY_1D(tmp, M))
{
    int i, j;

#pragma scop
    for (i = 0; i < n; i++)
        y[i] = 0;
    for (i = 0; i < m; i++) {
        tmp[i] = REAL(0.0);
        for (j = 0; j < n; j++)
            tmp[i] = tmp[i] + A[i][j] * x[j];
        for (j = 0; j < n; j++)
            y[j] = y[j] + A[i][j] * tmp[i];
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = random_data(M * N);
    void *x = random_data(N);
    void *y = result(zeros(N));
    void *tmp = zeros(M);
    TIME(kernel_atax(M, N, A, x, y, tmp));
    return finish(argc, argv);
}
#endif
