/* What language_sparse.weir computes. */

void kernel(int n, int lengths[n], double values[4 * n], double y[n])
{
    for (int i = 0, start = 0; i < n; start += lengths[i++] % 5) {
        y[i] = 0;
        for (int p = 0; p < lengths[i] % 5; p++)
            y[i] += values[start + p];
        for (int p = 0; p < lengths[i] % 5; p++)
            values[start + p] -= y[i];
    }
}
