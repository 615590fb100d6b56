/* What language_steps.weir computes. */

void kernel(int n, int k, double x[n], double y[n], double z[n])
{
    for (int i = 0; i < n; i += 2)
        y[i] = x[n - 1 - i];
    for (int i = n - 1; i > 0; i -= 3)
        x[i - 1] += x[i];
    for (int i = 0; i < n; i += k + 1)
        z[i] = x[i];
    for (int i = k < 2 ? n - 1 : 0; k != 2 && i >= 0 && i < n; i += k - 2)
        z[i] += i;
}
