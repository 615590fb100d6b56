/* Solves A x = b by an LU factorization and two substitutions. */
#include "suite.h"

#define N SIZE(40, 120, 400, 2000)

KERNEL void kernel_ludcmp(int n, DATA ARRAY_2D(A, N, N), DATA ARRAY_1D(b, N), DATA ARRAY_1D(x, N),
                          DATA ARRAY_1D(y, N))
{
    int i, j, k;
    DATA w;

#pragma scop
    for (i = 0; i < n; i++) {
        for (j = 0; j < i; j++) {
            w = A[i][j];
            for (k = 0; k < j; k++)
                w -= A[i][k] * A[k][j];
            A[i][j] = w / A[j][j];
        }
        for (j = i; j < n; j++) {
            w = A[i][j];
            for (k = 0; k < i; k++)
                w -= A[i][k] * A[k][j];
            A[i][j] = w;
        }
    }
    for (i = 0; i < n; i++) {
        w = b[i];
        for (j = 0; j < i; j++)
            w -= A[i][j] * y[j];
        y[i] = w;
    }
    for (i = n - 1; i >= 0; i--) {
        w = y[i];
        for (j = i + 1; j < n; j++)
            w -= A[i][j] * x[j];
        x[i] = w / A[i][i];
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *A = dominant_matrix(N);
    void *b = random_data(N);
    void *x = result(zeros(N));
    void *y = zeros(N);
    TIME(kernel_ludcmp(N, A, b, x, y));
    return finish(argc, argv);
}
#endif
