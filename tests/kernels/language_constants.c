/* What language_constants.weir computes. */

void kernel(int n, int m, float A[n + 2][m + 2], float B[n][m])
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            B[i][j] = (13.0f / 3 * A[i + 1][j + 1] - A[i][j + 1] - A[i + 2][j + 1] - A[i + 1][j] -
                       A[i + 1][j + 2]) /
                          3 +
                      8 * A[i + 2][j];
}
