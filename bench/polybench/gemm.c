/* C = alpha A B + beta C. */
#include "suite.h"

#define NI SIZE(20, 60, 200, 1000)
#define NJ SIZE(25, 70, 220, 1100)
#define NK SIZE(30, 80, 240, 1200)

KERNEL void kernel_gemm(int ni, int nj, int nk, DATA alpha, DATA beta, DATA ARRAY_2D(C, NI, NJ),
                        DATA ARRAY_2D(A, NI, NK), DATA ARRAY_2D(B, NK, NJ))
{
    int i, j, k;

#pragma scop
    for (i = 0; i < ni; i++) {
        for (j = 0; j < nj; j++)
            C[i][j] *= beta;
        for (k = 0; k < nk; k++)
            for (j = 0; j < nj; j++)
                C[i][j] += alpha * A[i][k] * B[k][j];
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *C = result(random_data(NI * NJ));
    void *A = random_data(NI * NK);
    void *B = random_data(NK * NJ);
    TIME(kernel_gemm(NI, NJ, NK, REAL(1.5), REAL(1.2), C, A, B));
    return finish(argc, argv);
}
#endif
