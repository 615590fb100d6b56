/* Three-point averages, from A to B and back. */
#include "suite.h"

#define TSTEPS SIZE(20, 40, 100, 500)
#define N SIZE(30, 120, 400, 2000)

KERNEL void kernel_jacobi_1d(int tsteps, int n, DATA ARRAY_1D(A, N), DATA ARRAY_1D(B, N))
{
    int t, i;

#pragma scop
    for (t = 0; t < tsteps; t++) {
        for (i = 1; i < n - 1; i++)
            B[i] = 0.33333 * (A[i - 1] + A[i] + A[i + 1]);
        for (i = 1; i < n - 1; i++)
            A[i] = 0.33333 * (B[i - 1] + B[i] + B[i + 1]);
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = result(random_data(N));
    void *B = random_data(N);
    TIME(kernel_jacobi_1d(TSTEPS, N, A, B));
    return finish(argc, argv);
}
#endif
