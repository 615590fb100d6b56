/* Factors A into Q R by modified Gram-Schmidt.
 *
 * The published suite has M and N the other way round. Its columns then cannot be independent, and
 * the last of Q's are rounding noise that no two orders of arithmetic agree on.
 */
#include "suite.h"

#define M SIZE(30, 80, 240, 1200)
#define N SIZE(20, 60, 200, 1000)

KERNEL void kernel_gramschmidt(int m, int n, DATA ARRAY_2D(A, M, N), DATA ARRAY_2D(R, N, N),
                               DATA ARRAY_2D(Q, M, N))
{
    int i, j, k;
    DATA norm;

#pragma scop
    for (k = 0; k < n; k++) {
        norm = REAL(0.0);
        for (i = 0; i < m; i++)
            norm += A[i][k] * A[i][k];
        R[k][k] = SQRT(norm);
        for (i = 0; i < m; i++)
            Q[i][k] = A[i][k] / R[k][k];
        for (j = k + 1; j < n; j++) {
            R[k][j] = REAL(0.0);
            for (i = 0; i < m; i++)
                R[k][j] += Q[i][k] * A[i][j];
            for (i = 0; i < m; i++)
                A[i][j] = A[i][j] - Q[i][k] * R[k][j];
        }
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = random_between(M * N, -1.0, 1.0);
    void *R = result(zeros(N * N));
    void *Q = result(zeros(M * N));
    TIME(kernel_gramschmidt(M, N, A, R, Q));
    return finish(argc, argv);
}
#endif
