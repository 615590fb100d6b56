/* What language_coefficients.weir computes. */

void kernel(int n, int m, double x[n], double a[m], double b[m], double c[m], double d[m])
{
    for (int i = 0; i < m; i++) {
        if (2 * i + 1 < n)
            a[i] = x[2 * i + 1];
        if (n - 3 - i >= 0)
            b[i] = x[n - 3 - i];
        if (i >= 3 && i / 3 - 1 < n)
            c[i] = x[i / 3 - 1];
    }
    for (int i = 1; i <= 3; i++)
        if (3 * i - 2 < m && 7 - 2 * i < n)
            d[3 * i - 2] = x[7 - 2 * i];
}
