/* Inlining: a scalar is passed by value, so the callee's writes to it stay there,
   and it keeps its value when the element that it came from changes. */
static double scale(int len, double *row, double factor)
{
    while (len-- > 0)
        row[len] /= factor;
    factor += len;
    return factor;
}

static void add_twice(double *total, const double *term)
{
    *total += *term;
    *total += *term;
}

void kernel(int n, int m, double A[n][m + 1], double y[n])
{
    int len = m + 1;
    for (int i = 0; i < n; i++) {
        double t = scale(len, A[i], A[i][m]);
        add_twice(&t, &t);
        y[i] = t + len;
    }
}
