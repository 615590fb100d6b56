/* What language_callbacks.weir computes. */

void kernel(int n, int m, double A[n][m], double x[n], double y[n])
{
    void srand48(long);
    double drand48(void);
    srand48(7);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) {
            A[i][j] = drand48();
            A[i][j] -= 2 * drand48();
        }
    for (int i = 0; i < n; i++) {
        if (x[i] <= 1)
            drand48();
        x[i] = drand48();
    }
    double last = drand48();
    for (int i = 0; i < n; i++)
        y[i] = last;
}
