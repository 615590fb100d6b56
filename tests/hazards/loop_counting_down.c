/* Tests that step the counter: the last value, and a sum from which the least int is taken. */
void kernel(int n, double x[n], int terms[n], long long last[4])
{
    int i, sum = -1000;
    for (i = n; i-- > 0;)
        x[i] += i;
    last[0] = i;
    unsigned u = n;
    while (u--)
        x[u] = 0.5 * x[u] + x[n - 1];
    last[1] = u;
    for (i = n; i-- > 0;)
        if (x[i] < 4)
            break;
    last[2] = i;
    for (i = 0; i < n; i++)
        sum -= i == 0 ? -2147483647 - 1 : terms[i] % 2;
    last[3] = sum;
}
