/* Existing OpenMP pragmas: the loops mean what they mean without them. */
void kernel(int n, int m, double A[n][m], int c[n], long total[1])
{
    int i, j;
    long sum = 0;
#pragma omp parallel for private(j) schedule(static)
    for (i = 0; i < n; i++) {
#pragma omp simd
        for (j = 0; j < m; j++)
            A[i][j] *= c[i];
    }
#pragma omp parallel
    {
#pragma omp for reduction(+ : sum)
        for (i = 0; i < n; i++)
            sum += c[i];
    }
    total[0] = sum;
}
