void kernel(int n, int m, double A[n + 1][m], double x[2 * n + 2])
{
    for (int j = 0; j < m; j++) {
        double weight = A[n][j];
        for (int i = 0; i < n; i++, weight *= 0.5)
            A[i + 1][j] = weight * x[2 * i] + 0.5 * x[2 * i + 2];
    }
    double weight = x[1];
    for (int i = 0; i < n; i++, weight *= 0.5)
        x[i + 1] = weight * x[i] + 0.5 * x[i + 1];
}
