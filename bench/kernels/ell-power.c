/* Repeated products of a banded sparse matrix, in ELL format, with a vector. Each of the n rows
 * has k entries, which lie up to 99 columns to the right of the diagonal.
 * sizes: n=400000 k=24 steps=20 */
void kernel(int n, int k, int steps, const int offset[n][k], const double entry[n][k],
            double x[n + 99], double y[n])
{
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++) {
            double sum = 0;
            for (int j = 0; j < k; j++)
                sum += entry[i][j] * x[i + offset[i][j]];
            y[i] = sum;
        }
        for (int i = 0; i < n; i++)
            x[i] = y[i] / (k + 1);
    }
}
