/* Solves the Yule-Walker equations, a symmetric Toeplitz system, by Durbin's recursion. */
#include "suite.h"

#define N SIZE(40, 120, 400, 2000)

KERNEL void kernel_durbin(int n, DATA ARRAY_1D(r, N), DATA ARRAY_1D(y, N))
{
    DATA z[N];
    DATA alpha, beta, sum;
    int i, k;

#pragma scop
    y[0] = -r[0];
    beta = REAL(1.0);
    alpha = -r[0];
    for (k = 1; k < n; k++) {
        beta = (1 - alpha * alpha) * beta;
        sum = REAL(0.0);
        for (i = 0; i < k; i++)
            sum += r[k - i - 1] * y[i];
        alpha = -(r[k] + sum) / beta;
        for (i = 0; i < k; i++)
            z[i] = y[i] + alpha * y[k - i - 1];
        for (i = 0; i < k; i++)
            y[i] = z[i];
        y[k] = alpha;
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    DATA *r = zeros(N);
    DATA *y = result(zeros(N));
    /* A convex, falling sequence makes the system positive definite. */
    for (int i = 0; i < N; i++)
        r[i] = REAL(1.0) / (DATA)(i + 2);
    TIME(kernel_durbin(N, r, y));
    return finish(argc, argv);
}
#endif
