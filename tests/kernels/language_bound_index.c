/* What language_bound_index.weir computes. */

void kernel(int n, int m, double w[m], double x[n], double y[n], double A[n][m])
{
    for (int i = 0; i < n; i++) {
        y[i] = 0;
        for (int p = 0; p < m; p++) {
            if (i + p >= 1 && i + p - 1 < n)
                y[i] += w[p] * x[i + p - 1];
            if (p >= i && p - i < n)
                A[i][p] = x[p - i];
        }
    }
}
