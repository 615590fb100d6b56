/* What language_reshape.weir computes. */

void kernel(int n, int m, double A[n][m], double x[n * m], double y[n])
{
    for (int i = 0; i < n; i++) {
        y[i] += 1;
        for (int j = 0; j < m; j++) {
            int at = i * m + j;
            x[at] *= i + 2 * j;
            A[i][j] = (A[i][j] + at) * (at / n + 2 * (at % n)) + j;
        }
    }
}
