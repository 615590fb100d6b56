/* G = (A B) (C D). */
#include "suite.h"

#define NI SIZE(16, 40, 180, 800)
#define NJ SIZE(18, 50, 190, 900)
#define NK SIZE(20, 60, 200, 1000)
#define NL SIZE(22, 70, 210, 1100)
#define NM SIZE(24, 80, 220, 1200)

KERNEL void kernel_3mm(int ni, int nj, int nk, int nl, int nm, DATA ARRAY_2D(E, NI, NJ),
                       DATA ARRAY_2D(A, NI, NK), DATA ARRAY_2D(B, NK, NJ), DATA ARRAY_2D(F, NJ, NL),
                       DATA ARRAY_2D(C, NJ, NM), DATA ARRAY_2D(D, NM, NL), DATA ARRAY_2D(G, NI, NL))
{
    int i, j, k;

#pragma scop
    for (i = 0; i < ni; i++)
        for (j = 0; j < nj; j++) {
            E[i][j] = REAL(0.0);
            for (k = 0; k < nk; ++k)
                E[i][j] += A[i][k] * B[k][j];
        }
    for (i = 0; i < nj; i++)
        for (j = 0; j < nl; j++) {
            F[i][j] = REAL(0.0);
            for (k = 0; k < nm; ++k)
                F[i][j] += C[i][k] * D[k][j];
        }
    for (i = 0; i < ni; i++)
        for (j = 0; j < nl; j++) {
            G[i][j] = REAL(0.0);
            for (k = 0; k < nj; ++k)
                G[i][j] += E[i][k] * F[k][j];
        }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *E = zeros(NI * NJ);
    void *A = random_data(NI * NK);
    void *B = random_data(NK * NJ);
    void *F = zeros(NJ * NL);
    void *C = random_data(NJ * NM);
    void *D = random_data(NM * NL);
    void *G = result(zeros(NI * NL));
    TIME(kernel_3mm(NI, NJ, NK, NL, NM, E, A, B, F, C, D, G));
    return finish(argc, argv);
}
#endif
