/* What language_convolution.weir computes. */

void kernel(int n, int k, double w[k + 1], double x[n + k], double y[n], double z[n + k])
{
    for (int i = 0; i < n; i++) {
        y[i] = z[i + k] = 0;
        for (int p = 0; p <= k; p++) {
            y[i] += w[p] * x[i + p];
            z[i + k] += w[p] * x[i + k - p];
        }
    }
}
