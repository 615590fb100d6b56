/* What language_defs.weir computes. */

void kernel(int n, int m, double A[n][m], double x[m], double y[n], double i0[n])
{
    for (int i = 0; i < n; i++) {
        y[i] = 4 * i;
        for (int j = 0; j < m; j++)
            y[i] += A[i][j] * (x[j] + 0.5);
    }
    for (int i = 0; i < n - 1; i++)
        i0[i] = y[i + 1] - y[i];
}
