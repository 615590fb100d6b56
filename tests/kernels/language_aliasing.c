/* What language_aliasing.weir computes. */

void kernel(int n, double x[n], double y[n])
{
    for (int i = 0; i < n; i++)
        y[i] += x[i];
    for (int i = n - 1; i > 0; i--)
        x[i] += x[i - 1];
    for (int i = 0; 2 * i < n; i++)
        y[i] = y[n - 1 - i] = y[i] + y[n - 1 - i];
}
