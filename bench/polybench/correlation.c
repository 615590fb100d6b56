/* The correlations between m attributes, from n samples. */
#include "suite.h"

#define M SIZE(28, 80, 240, 1200)
#define N SIZE(32, 100, 260, 1400)

KERNEL void kernel_correlation(int m, int n, DATA samples, DATA ARRAY_2D(data, N, M),
                               DATA ARRAY_2D(corr, M, M), DATA ARRAY_1D(mean, M),
                               DATA ARRAY_1D(stddev, M))
{
    int i, j, k;
    DATA eps = REAL(0.1);

#pragma scop
    for (j = 0; j < m; j++) {
        mean[j] = REAL(0.0);
        for (i = 0; i < n; i++)
            mean[j] += data[i][j];
        mean[j] /= samples;
    }
    for (j = 0; j < m; j++) {
        stddev[j] = REAL(0.0);
        for (i = 0; i < n; i++)
            stddev[j] += (data[i][j] - mean[j]) * (data[i][j] - mean[j]);
        stddev[j] /= samples;
        stddev[j] = SQRT(stddev[j]);
        stddev[j] = stddev[j] <= eps ? REAL(1.0) : stddev[j];
    }
    for (i = 0; i < n; i++)
        for (j = 0; j < m; j++) {
            data[i][j] -= mean[j];
            data[i][j] /= SQRT(samples) * stddev[j];
        }
    for (i = 0; i < m - 1; i++) {
        corr[i][i] = REAL(1.0);
        for (j = i + 1; j < m; j++) {
            corr[i][j] = REAL(0.0);
            for (k = 0; k < n; k++)
                corr[i][j] += data[k][i] * data[k][j];
            corr[j][i] = corr[i][j];
        }
    }
    corr[m - 1][m - 1] = REAL(1.0);
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *data = random_data(N * M);
    void *corr = result(zeros(M * M));
    void *mean = zeros(M);
    void *stddev = zeros(M);
    TIME(kernel_correlation(M, N, (DATA)N, data, corr, mean, stddev));
    return finish(argc, argv);
}
#endif
