/* C = alpha A B + beta C, where A is symmetric and only its lower triangle is read. */
#include "suite.h"

#define M SIZE(20, 60, 200, 1000)
#define N SIZE(30, 80, 240, 1200)

KERNEL void kernel_symm(int m, int n, DATA alpha, DATA beta, DATA ARRAY_2D(C, M, N),
                        DATA ARRAY_2D(A, M, M), DATA ARRAY_2D(B, M, N))
{
    int i, j, k;
    DATA sum;

#pragma scop
    for (i = 0; i < m; i++)
        for (j = 0; j < n; j++) {
            sum = 0;
            for (k = 0; k < i; k++) {
                C[k][j] += alpha * B[i][j] * A[i][k];
                sum += B[k][j] * A[i][k];
            }
            C[i][j] = beta * C[i][j] + alpha * B[i][j] * A[i][i] + alpha * sum;
        }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *C = result(random_data(M * N));
    void *A = random_data(M * M);
    void *B = random_data(M * N);
    TIME(kernel_symm(M, N, REAL(1.5), REAL(1.2), C, A, B));
    return finish(argc, argv);
}
#endif
