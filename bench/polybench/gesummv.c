/* y = alpha A x + beta B x. */
#include "suite.h"

#define N SIZE(30, 90, 250, 1300)

KERNEL void kernel_gesummv(int n, DATA alpha, DATA beta, DATA ARRAY_2D(A, N, N),
                           DATA ARRAY_2D(B, N, N), DATA ARRAY_1D(tmp, N), DATA ARRAY_1D(x, N),
                           DATA ARRAY_1D(y, N))
{
    int i, j;

#pragma scop
    for (i = 0; i < n; i++) {
        tmp[i] = REAL(0.0);
        y[i] = REAL(0.0);
        for (j = 0; j < n; j++) {
            tmp[i] = A[i][j] * x[j] + tmp[i];
            y[i] = B[i][j] * x[j] + y[i];
        }
        y[i] = alpha * tmp[i] + beta * y[i];
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = random_data(N * N);
    void *B = random_data(N * N);
    void *tmp = zeros(N);
    void *x = random_data(N);
    void *y = result(zeros(N));
    TIME(kernel_gesummv(N, REAL(1.5), REAL(1.2), A, B, tmp, x, y));
    return finish(argc, argv);
}
#endif
