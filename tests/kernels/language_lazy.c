/* What language_lazy.weir computes. */

void kernel(int n, double x[n], double y[n])
{
    for (int i = 0; i < n; i++) {
        y[i] = i + 3 <= n ? x[i] + x[i + 1] + x[i + 2] : -1;
        if (i < 2 || x[i - 2] + x[i - 1] > 2)
            y[i] += 1;
    }
}
