/* Rows as long as half a spectrum. C's quotient rounds toward zero, so the second array has rows of
   one element, and not of none, when n is 0. */
void kernel(int n, double A[n + 1][n / 2 + 1], double B[n + 1][(n - 1) / 2 + 1])
{
    for (int i = 0; i <= n; i++) {
        for (int j = 0; j < n / 2 + 1; j++)
            A[i][j] = 2 * A[i][j] + j;
        for (int j = 0; j <= (n - 1) / 2; j++)
            B[i][j] += A[i][j];
    }
}
