/* Interchange: nothing flows between iterations, but several write each element of
   the diagonal, and the order decides which is last and how each sum rounds. */
void kernel(int n, int m, double A[n][m], double last[n + m], double sum[n + m])
{
    for (int j = 0; j < m; j++)
        for (int i = 0; i < n; i++) {
            last[i + j] = A[i][j];
            sum[i + j] += A[i][j];
        }
}
