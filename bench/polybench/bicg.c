/* The two products of a biconjugate gradient step: s = A' r and q = A p. */
#include "suite.h"

#define M SIZE(38, 116, 390, 1900)
#define N SIZE(42, 124, 410, 2100)

KERNEL void kernel_bicg(int m, int n, DATA ARRAY_2D(A, N, M), DATA ARRAY_1D(s, M),
                        DATA ARRAY_1D(q, N), DATA ARRAY_1D(p, M), DATA ARRAY_1D(r, N))
{
    int i, j;

#pragma scop
    for (i = 0; i < m; i++)
        s[i] = 0;
    for (i = 0; i < n; i++) {
        q[i] = REAL(0.0);
        for (j = 0; j < m; j++) {
            s[j] = s[j] + r[i] * A[i][j];
            q[i] = q[i] + A[i][j] * p[j];
        }
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = random_data(N * M);
    void *s = result(zeros(M));
    void *q = result(zeros(N));
    void *p = random_data(M);
    void *r = random_data(N);
    TIME(kernel_bicg(M, N, A, s, q, p, r));
    return finish(argc, argv);
}
#endif
