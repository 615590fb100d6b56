/* Integers: unsigned and byte arithmetic wraps, so factors do not cancel and a
   byte intermediate is not the int expression that produced it. */
void kernel(int n, unsigned u[n], unsigned char b[n], unsigned h[n], int wide[n],
            unsigned char sum[1])
{
    for (int i = 0; i < n; i++) {
        h[i] = u[i] * 268435456u / 268435456u + (u[i] - 50u) / 3u;
        unsigned char t = b[i] * 5 + 77;
        wide[i] = t / 2 + (b[i] + 200) / 2;
        sum[0] += t;
    }
}
