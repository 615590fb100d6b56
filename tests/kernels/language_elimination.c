/* What language_elimination.weir computes. */

void kernel(int n, double A[n][n])
{
    for (int i = 0; i < n; i++)
        A[i][i] += n;
    for (int p = 0; p < n; p++)
        for (int i = p + 1; i < n; i++) {
            A[i][p] /= A[p][p];
            for (int j = p + 1; j < n; j++)
                A[i][j] -= A[i][p] * A[p][j];
        }
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++)
            A[i][j] += A[j][i];
}
