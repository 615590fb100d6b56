/* x1 += A y1 and x2 += A' y2. */
#include "suite.h"

#define N SIZE(40, 120, 400, 2000)

KERNEL void kernel_mvt(int n, DATA ARRAY_1D(x1, N), DATA ARRAY_1D(x2, N), DATA ARRAY_1D(y_1, N),
                       DATA ARRAY_1D(y_2, N), DATA ARRAY_2D(A, N, N))
{
    int i, j;

#pragma scop
    for (i = 0; i < n; i++)
        for (j = 0; j < n; j++)
            x1[i] = x1[i] + A[i][j] * y_1[j];
    for (i = 0; i < n; i++)
        for (j = 0; j < n; j++)
            x2[i] = x2[i] + A[j][i] * y_2[j];
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *x1 = result(random_data(N));
    void *x2 = result(random_data(N));
    void *y_1 = random_data(N);
    void *y_2 = random_data(N);
    void *A = random_data(N * N);
    TIME(kernel_mvt(N, x1, x2, y_1, y_2, A));
    return finish(argc, argv);
}
#endif
