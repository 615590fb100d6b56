/* Two pairs of buffers that are swapped through one pointer, a source in the middle, and a result
   that is taken from whichever buffer came last. */
void kernel(int n, int m, int steps, int points, double *u, double *new_u, double *v, double *new_v,
            const int *xs, const int *ys, double *result)
{
    /* original */
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < m - 1; j++) {
                int at = i * m + j;
                new_u[at] = 0.6 * u[at] + 0.3 * u[at - m] - 0.1 * v[at - 1];
                new_v[at] = 0.5 * v[at + m] + 0.1 * u[at + 1];
            }
        new_u[n / 2 * m + m / 2] += 0.01 * t;
        double *spare = u;
        u = new_u;
        new_u = spare;
        spare = v;
        v = new_v;
        new_v = spare;
    }
    for (int i = 0; i < n * m; i++)
        result[i] = u[i] - 2 * v[i];
}
