/* Multiplies each row of a tensor by a matrix, in place. */
#include "suite.h"

#define NQ SIZE(8, 20, 40, 140)
#define NR SIZE(10, 25, 50, 150)
#define NP SIZE(12, 30, 60, 160)

KERNEL void kernel_doitgen(int nr, int nq, int np, DATA ARRAY_3D(A, NR, NQ, NP),
                           DATA ARRAY_2D(C4, NP, NP), DATA ARRAY_1D(sum, NP))
{
    int r, q, p, s;

#pragma scop
    for (r = 0; r < nr; r++)
        for (q = 0; q < nq; q++) {
            for (p = 0; p < np; p++) {
                sum[p] = REAL(0.0);
                for (s = 0; s < np; s++)
                    sum[p] += A[r][q][s] * C4[s][p];
            }
            for (p = 0; p < np; p++)
                A[r][q][p] = sum[p];
        }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = result(random_data(NR * NQ * NP));
    void *C4 = random_data(NP * NP);
    void *sum = zeros(NP);
    TIME(kernel_doitgen(NR, NQ, NP, A, C4, sum));
    return finish(argc, argv);
}
#endif
