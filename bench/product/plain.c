/* C = A B, as three loops. blas.c is the same function as one call. */
void kernel(int n, const DATA A[n][n], const DATA B[n][n], DATA C[n][n])
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            C[i][j] = 0;
            for (int k = 0; k < n; k++)
                C[i][j] += A[i][k] * B[k][j];
        }
}
