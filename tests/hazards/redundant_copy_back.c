/* Redundant array removal: the result is copied back over its own input, so it
   cannot be computed in place, and a second copy narrows what it holds. */
void kernel(int n, double x[n + 2], double y[n])
{
    double next[n + 2];
    float rounded[n + 1];
    for (int i = 1; i <= n; i++)
        next[i] = x[i - 1] + x[i + 1];
    for (int i = 1; i <= n; i++)
        x[i] = next[i];
    for (int i = 0; i < n; i++)
        rounded[i] = x[i];
    for (int i = 0; i < n; i++)
        y[i] = rounded[i];
}
