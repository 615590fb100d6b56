/* A rank-2 update of A, then a product with its transpose and one with A. */
#include "suite.h"

#define N SIZE(40, 120, 400, 2000)

KERNEL void kernel_gemver(int n, DATA alpha, DATA beta, DATA ARRAY_2D(A, N, N),
                          DATA ARRAY_1D(u1, N), DATA ARRAY_1D(v1, N), DATA ARRAY_1D(u2, N),
                          DATA ARRAY_1D(v2, N), DATA ARRAY_1D(w, N), DATA ARRAY_1D(x, N),
                          DATA ARRAY_1D(y, N), DATA ARRAY_1D(z, N))
{
    int i, j;

#pragma scop
    for (i = 0; i < n; i++)
        for (j = 0; j < n; j++)
            A[i][j] = A[i][j] + u1[i] * v1[j] + u2[i] * v2[j];
    for (i = 0; i < n; i++)
        for (j = 0; j < n; j++)
            x[i] = x[i] + beta * A[j][i] * y[j];
    for (i = 0; i < n; i++)
        x[i] = x[i] + z[i];
    for (i = 0; i < n; i++)
        for (j = 0; j < n; j++)
            w[i] = w[i] + alpha * A[i][j] * x[j];
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = random_data(N * N);
    void *u1 = random_data(N);
    void *v1 = random_data(N);
    void *u2 = random_data(N);
    void *v2 = random_data(N);
    void *w = result(zeros(N));
    void *x = zeros(N);
    void *y = random_data(N);
    void *z = random_data(N);
    TIME(kernel_gemver(N, REAL(1.5), REAL(1.2), A, u1, v1, u2, v2, w, x, y, z));
    return finish(argc, argv);
}
#endif
