/* What language_origin.weir computes. */

void kernel(int n, double x[n], double y[n], double z[n])
{
    double curve[n + 1];
    for (int i = 1; i < n - 1; i++)
        curve[i] = x[i - 1] - 2 * x[i] + x[i + 1];
    for (int i = 2; i < n - 2; i++)
        y[i] = curve[i + 1] - curve[i - 1];
    for (int i = 1; i < n - 1; i++)
        z[i] = curve[i] + curve[n - 1 - i];
}
