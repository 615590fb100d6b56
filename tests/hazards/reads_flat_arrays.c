/* Flat arrays: one is a matrix, one has rows that overlap when k is less than m, and
   one is walked by a moving pointer. */
void kernel(int n, int m, int k, double A[n * m], double B[n * k + m], double C[n * m])
{
    for (int i = 0; i < n; i++) {
        double *row = A + i * m;
        for (int j = 0; j < m; j++)
            row[j] += C[j * n + i];
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            B[i * k + j] = 0.5 * B[i * k + j] + A[i * m + j];
    const double *from = A;
    for (double *to = C; to < C + n * m; to++)
        *to = *from++;
}
