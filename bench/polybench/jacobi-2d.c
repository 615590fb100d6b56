/* Five-point averages, from A to B and back. */
#include "suite.h"

#define TSTEPS SIZE(20, 40, 100, 500)
#define N SIZE(30, 90, 250, 1300)

KERNEL void kernel_jacobi_2d(int tsteps, int n, DATA ARRAY_2D(A, N, N), DATA ARRAY_2D(B, N, N))
{
    int t, i, j;

#pragma scop
    for (t = 0; t < tsteps; t++) {
        for (i = 1; i < n - 1; i++)
            for (j = 1; j < n - 1; j++)
                B[i][j] =
                    REAL(0.2) * (A[i][j] + A[i][j - 1] + A[i][1 + j] + A[1 + i][j] + A[i - 1][j]);
        for (i = 1; i < n - 1; i++)
            for (j = 1; j < n - 1; j++)
                A[i][j] =
                    REAL(0.2) * (B[i][j] + B[i][j - 1] + B[i][1 + j] + B[1 + i][j] + B[i - 1][j]);
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = result(random_data(N * N));
    void *B = random_data(N * N);
    TIME(kernel_jacobi_2d(TSTEPS, N, A, B));
    return finish(argc, argv);
}
#endif
