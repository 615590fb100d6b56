/* Heat in three dimensions, by explicit steps from A to B and back. */
#include "suite.h"

#define TSTEPS SIZE(20, 40, 100, 500)
#define N SIZE(10, 20, 40, 120)

KERNEL void kernel_heat_3d(int tsteps, int n, DATA ARRAY_3D(A, N, N, N), DATA ARRAY_3D(B, N, N, N))
{
    int t, i, j, k;

#pragma scop
    for (t = 1; t <= tsteps; t++) {
        for (i = 1; i < n - 1; i++)
            for (j = 1; j < n - 1; j++)
                for (k = 1; k < n - 1; k++)
                    B[i][j][k] =
                        REAL(0.125) * (A[i + 1][j][k] - REAL(2.0) * A[i][j][k] + A[i - 1][j][k]) +
                        REAL(0.125) * (A[i][j + 1][k] - REAL(2.0) * A[i][j][k] + A[i][j - 1][k]) +
                        REAL(0.125) * (A[i][j][k + 1] - REAL(2.0) * A[i][j][k] + A[i][j][k - 1]) +
                        A[i][j][k];
        for (i = 1; i < n - 1; i++)
            for (j = 1; j < n - 1; j++)
                for (k = 1; k < n - 1; k++)
                    A[i][j][k] =
                        REAL(0.125) * (B[i + 1][j][k] - REAL(2.0) * B[i][j][k] + B[i - 1][j][k]) +
                        REAL(0.125) * (B[i][j + 1][k] - REAL(2.0) * B[i][j][k] + B[i][j - 1][k]) +
                        REAL(0.125) * (B[i][j][k + 1] - REAL(2.0) * B[i][j][k] + B[i][j][k - 1]) +
                        B[i][j][k];
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = result(random_data(N * N * N));
    void *B = random_data(N * N * N);
    TIME(kernel_heat_3d(TSTEPS, N, A, B));
    return finish(argc, argv);
}
#endif
