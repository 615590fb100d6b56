/* Time tiling: two halves swap roles by their pointers, and the boundary wraps
   round, so the first element depends on the last. */
void kernel(int n, int steps, double u[2 * n], double last[n])
{
    double *now = u, *next = u + n;
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++)
            next[i] = 0.5 * (now[(i + n - 1) % n] + now[(i + 1) % n]);
        double *old = now;
        now = next;
        next = old;
    }
    for (int i = 0; i < n; i++)
        last[i] = now[i];
}
