/* What language_permutation.weir computes. */

void kernel(int n, long p[n], int q[n + 5])
{
    for (int i = 0; i < n; i++)
        p[(i + 3) % n] = i;
    int at = q[0] %= 4, first = q[at + 1] + q[0], second = q[at + 1] + q[1];
    q[at] = first;
    q[at + 1] = second;
}
