/* The covariances between m attributes, from n samples. */
#include "suite.h"

#define M SIZE(28, 80, 240, 1200)
#define N SIZE(32, 100, 260, 1400)

KERNEL void kernel_covariance(int m, int n, DATA samples, DATA ARRAY_2D(data, N, M),
                              DATA ARRAY_2D(cov, M, M), DATA ARRAY_1D(mean, M))
{
    int i, j, k;

#pragma scop
    for (j = 0; j < m; j++) {
        mean[j] = REAL(0.0);
        for (i = 0; i < n; i++)
            mean[j] += data[i][j];
        mean[j] /= samples;
    }
    for (i = 0; i < n; i++)
        for (j = 0; j < m; j++)
            data[i][j] -= mean[j];
    for (i = 0; i < m; i++)
        for (j = i; j < m; j++) {
            cov[i][j] = REAL(0.0);
            for (k = 0; k < n; k++)
                cov[i][j] += data[k][i] * data[k][j];
            cov[i][j] /= samples - REAL(1.0);
            cov[j][i] = cov[i][j];
        }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *data = random_data(N * M);
    void *cov = result(zeros(M * M));
    void *mean = zeros(M);
    TIME(kernel_covariance(M, N, (DATA)N, data, cov, mean));
    return finish(argc, argv);
}
#endif
