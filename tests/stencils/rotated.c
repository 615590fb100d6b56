/* Three flat buffers that rotate, with sources, receivers and snapshots. */
void kernel(int n, int m, int steps, int points, double *restrict a, double *restrict b,
            double *restrict c, double *restrict shots, const int *restrict xs,
            const int *restrict ys, double *restrict trace)
{
    /* original */
    double *old = a, *now = b, *next = c, *spare;
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < m - 1; j++)
                next[i * m + j] = 1.6 * now[i * m + j] - old[i * m + j] +
                                  0.1 * (now[(i - 1) * m + j] + now[(i + 1) * m + j] +
                                         now[i * m + j - 1] + now[i * m + j + 1]);
        for (int p = 0; p < points; p++)
            next[xs[p] * m + ys[p]] += 0.1 * t;
        for (int p = 0; p < points; p++) {
            int x = xs[p], y = ys[p];
            trace[t * points + p] = next[x * m + y] + next[(x + 1) * m + y + 1];
        }
        if (t % 4 == 0)
            for (int i = 0; i < n; i++)
                for (int j = 0; j < m; j++)
                    shots[(t / 4 * n + i) * m + j] = next[i * m + j];
        spare = old, old = now, now = next, next = spare;
    }
}
