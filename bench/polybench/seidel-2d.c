/* Nine-point averages in place, so that each uses the new values before it. */
#include "suite.h"

#define TSTEPS SIZE(20, 40, 100, 500)
#define N SIZE(40, 120, 400, 2000)

KERNEL void kernel_seidel_2d(int tsteps, int n, DATA ARRAY_2D(A, N, N))
{
    int t, i, j;

#pragma scop
    for (t = 0; t <= tsteps - 1; t++)
        for (i = 1; i <= n - 2; i++)
            for (j = 1; j <= n - 2; j++)
                A[i][j] = (A[i - 1][j - 1] + A[i - 1][j] + A[i - 1][j + 1] + A[i][j - 1] + A[i][j] +
                           A[i][j + 1] + A[i + 1][j - 1] + A[i + 1][j] + A[i + 1][j + 1]) /
                          REAL(9.0);
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = result(random_data(N * N));
    TIME(kernel_seidel_2d(TSTEPS, N, A));
    return finish(argc, argv);
}
#endif
