/* What language_in_place.weir computes. */

void kernel(int n, double x[n], double y[n], double A[n][n])
{
    double old[n + 1];
    for (int i = 0; i < n; i++)
        old[i] = x[n - 1 - i];
    for (int i = n - 1; i > 0; i--)
        y[i] += y[i - 1];
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) {
            double a = A[i][j];
            A[i][j] = A[j][i];
            A[j][i] = a;
        }
    for (int i = 0; i < n; i++) {
        x[i] = old[i];
        for (int j = 0; j < n; j++)
            x[i] += A[i][j] * old[j];
    }
}
