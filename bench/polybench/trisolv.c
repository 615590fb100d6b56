/* Solves L x = b by forward substitution. */
#include "suite.h"

#define N SIZE(40, 120, 400, 2000)

KERNEL void kernel_trisolv(int n, DATA ARRAY_2D(L, N, N), DATA ARRAY_1D(x, N), DATA ARRAY_1D(b, N))
{
    int i, j;

#pragma scop
    for (i = 0; i < n; i++) {
        x[i] = b[i];
        for (j = 0; j < i; j++)
            x[i] -= L[i][j] * x[j];
        x[i] = x[i] / L[i][i];
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *L = dominant_matrix(N);
    void *x = result(zeros(N));
    void *b = random_data(N);
    TIME(kernel_trisolv(N, L, x, b));
    return finish(argc, argv);
}
#endif
