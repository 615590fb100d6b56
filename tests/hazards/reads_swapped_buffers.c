/* Pointers that swap under tests, in two places, and one that is not set at first. */
void kernel(int n, int steps, double a[n], double b[n], double c[n], double d[n], double out[n])
{
    double *u = a, *v = b, *p = c, *q = d, *earlier, *spare;
    if (n % 2) {
        spare = u;
        u = v;
        v = spare;
    }
    for (int t = 0; t < steps; t++, spare = p, p = q, q = spare) {
        if (t > 0)
            earlier = v;
        for (int i = 0; i < n; i++)
            v[i] = 0.5 * u[i] + p[i];
        for (int i = 0; i < n; i++)
            if (t > 0)
                q[i] = earlier[i] - 0.25 * p[i];
        if (t % 3 == 1)
            continue;
        double *held = u;
        u = v;
        v = held;
    }
    for (int i = 0; i < n; i++)
        out[i] = u[i] - 3 * q[i];
}
