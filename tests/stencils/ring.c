/* An adjoint in a flat ring, with a gradient from a saved history. */
#define AT(level, x, y) (((long)(level) * n + (x)) * m + (y))

void kernel(int n, int m, int steps, int points, double *restrict v, const double *restrict u,
            double *restrict gradient, const double *restrict data, const int *restrict xs,
            const int *restrict ys, double *restrict trace)
{
    /* original */
    for (int t = steps - 1; t >= 1; t--) {
        int next = (t - 1) % 3, now = t % 3, old = (t + 1) % 3;
        for (int x = 1; x < n - 1; x++)
            for (int y = 1; y < m - 1; y++)
                v[AT(next, x, y)] = 1.6 * v[AT(now, x, y)] - v[AT(old, x, y)] +
                                    0.1 * (v[AT(now, x - 1, y)] + v[AT(now, x + 1, y)] +
                                           v[AT(now, x, y - 1)] + v[AT(now, x, y + 1)]);
        for (int p = 0; p < points; p++)
            v[AT(next, xs[p], ys[p])] += data[t * points + p];
        for (int p = 0; p < points; p++)
            trace[t * points + p] = v[AT(now, xs[p], ys[p])];
        for (int x = 0; x < n; x++)
            for (int y = 0; y < m; y++)
                gradient[AT(0, x, y)] -= u[AT(t / 2, x, y)] * v[AT(next, x, y)];
    }
}
