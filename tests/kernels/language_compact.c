/* What language_compact.weir computes. */

void kernel(int n, double x[n], double y[n + 1])
{
    int count = 0;
    for (int i = 0; i < n; i++)
        if (x[i] > 1)
            y[count++] = x[i];
    for (int i = count; i > 0; i--)
        y[i] = y[i - 1];
    for (int i = 0; i < count; i++)
        x[i] = y[count];
}
