/* Heat in two dimensions, by alternating directions: a tridiagonal solve for each line. */
#include "suite.h"

#define TSTEPS SIZE(20, 40, 100, 500)
#define N SIZE(20, 60, 200, 1000)

KERNEL void kernel_adi(int tsteps, int n, DATA ARRAY_2D(u, N, N), DATA ARRAY_2D(v, N, N),
                       DATA ARRAY_2D(p, N, N), DATA ARRAY_2D(q, N, N))
{
    int t, i, j;
    DATA dx, dy, dt, b1, b2, mul1, mul2;
    DATA a, b, c, d, e, f;

#pragma scop
    dx = REAL(1.0) / (DATA)n;
    dy = REAL(1.0) / (DATA)n;
    dt = REAL(1.0) / (DATA)tsteps;
    b1 = REAL(2.0);
    b2 = REAL(1.0);
    mul1 = b1 * dt / (dx * dx);
    mul2 = b2 * dt / (dy * dy);
    a = -mul1 / REAL(2.0);
    b = REAL(1.0) + mul1;
    c = a;
    d = -mul2 / REAL(2.0);
    e = REAL(1.0) + mul2;
    f = d;

    for (t = 1; t <= tsteps; t++) {
        for (i = 1; i < n - 1; i++) {
            v[0][i] = REAL(1.0);
            p[i][0] = REAL(0.0);
            q[i][0] = v[0][i];
            for (j = 1; j < n - 1; j++) {
                p[i][j] = -c / (a * p[i][j - 1] + b);
                q[i][j] = (-d * u[j][i - 1] + (REAL(1.0) + REAL(2.0) * d) * u[j][i] -
                           f * u[j][i + 1] - a * q[i][j - 1]) /
                          (a * p[i][j - 1] + b);
            }
            v[n - 1][i] = REAL(1.0);
            for (j = n - 2; j >= 1; j--)
                v[j][i] = p[i][j] * v[j + 1][i] + q[i][j];
        }
        for (i = 1; i < n - 1; i++) {
            u[i][0] = REAL(1.0);
            p[i][0] = REAL(0.0);
            q[i][0] = u[i][0];
            for (j = 1; j < n - 1; j++) {
                p[i][j] = -f / (d * p[i][j - 1] + e);
                q[i][j] = (-a * v[i - 1][j] + (REAL(1.0) + REAL(2.0) * a) * v[i][j] -
                           c * v[i + 1][j] - d * q[i][j - 1]) /
                          (d * p[i][j - 1] + e);
            }
            u[i][n - 1] = REAL(1.0);
            for (j = n - 2; j >= 1; j--)
                u[i][j] = p[i][j] * u[i][j + 1] + q[i][j];
        }
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *u = result(random_data(N * N));
    void *v = zeros(N * N);
    void *p = zeros(N * N);
    void *q = zeros(N * N);
    TIME(kernel_adi(TSTEPS, N, u, v, p, q));
    return finish(argc, argv);
}
#endif
