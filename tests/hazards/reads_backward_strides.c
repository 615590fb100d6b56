/* Helpers take pointers into the middle of arrays, and strides that are negative or zero. */
static void add(int count, double *to, int to_step, const double *from, int from_step)
{
    for (int i = 0; i < count; i++)
        to[i * to_step] += from[i * from_step] - to[-1];
}

void kernel(int n, double x[2 * n + 2], double y[n + 2])
{
    add(n, y + 1, 1, &x[2 * n], -2);
    add(n, y + 1, 0, x, 1);
    add(n, x + n + 1, -1, x + 1, 2);
}
