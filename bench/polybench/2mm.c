/* D = alpha A B C + beta D. */
#include "suite.h"

#define NI SIZE(16, 40, 180, 800)
#define NJ SIZE(18, 50, 190, 900)
#define NK SIZE(22, 70, 210, 1100)
#define NL SIZE(24, 80, 220, 1200)

KERNEL void kernel_2mm(int ni, int nj, int nk, int nl, DATA alpha, DATA beta,
                       DATA ARRAY_2D(tmp, NI, NJ), DATA ARRAY_2D(A, NI, NK),
                       DATA ARRAY_2D(B, NK, NJ), DATA ARRAY_2D(C, NJ, NL), DATA ARRAY_2D(D, NI, NL))
{
    int i, j, k;

#pragma scop
    for (i = 0; i < ni; i++)
        for (j = 0; j < nj; j++) {
            tmp[i][j] = REAL(0.0);
            for (k = 0; k < nk; ++k)
                tmp[i][j] += alpha * A[i][k] * B[k][j];
        }
    for (i = 0; i < ni; i++)
        for (j = 0; j < nl; j++) {
            D[i][j] *= beta;
            for (k = 0; k < nj; ++k)
                D[i][j] += tmp[i][k] * C[k][j];
        }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *tmp = zeros(NI * NJ);
    void *A = random_data(NI * NK);
    void *B = random_data(NK * NJ);
    void *C = random_data(NJ * NL);
    void *D = result(random_data(NI * NL));
    TIME(kernel_2mm(NI, NJ, NK, NL, REAL(1.5), REAL(1.2), tmp, A, B, C, D));
    return finish(argc, argv);
}
#endif
