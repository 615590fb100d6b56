/* What language_variables.weir computes. */

void kernel(int n, int m, double x[n], double y[m], double A[n][m], double low[n])
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < m; j++)
            A[i][j] = 2.0 * i * ((float)(x[i] * y[j]) + 1.0f);
        if (i < n / 2)
            low[i] = x[i] * 4;
    }
}
