/* Loops in every direction and step, with counters that are used again or read afterwards. */
void kernel(int n, int m, int k, double x[n + 1], int ends[8])
{
    int i, j = -9;
    for (i = 0; i < n; i += k + 1)
        x[i] += 1.0;
    ends[0] = i;
    for (; i > 0; i = i - 3)
        x[i % (n + 1)] *= 1.5;
    ends[1] = i;
    for (i = n; i--;)
        for (j = m; 2 <= j; --j)
            x[i] += j;
    ends[2] = i;
    ends[3] = j;
    for (i = 1; i <= n; i *= 2)
        x[i] -= 0.25;
    ends[4] = i;
    for (i = 0, j = n; i < j; i++, j--)
        x[i] += x[j];
    ends[5] = i - j;
    for (i = n; i != 0; i--)
        x[i] += x[i - 1];
    for (i = 0; i < m - 4; i++)
        ;
    ends[6] = i;
    for (i = 0; i < 0.5 * n; i++)
        ends[7] += i;
}
