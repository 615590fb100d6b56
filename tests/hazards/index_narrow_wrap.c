/* Index width: subscripts and a counter wrap in narrow unsigned types, so they are
   not the affine expressions that they look like. */
void kernel(int n, double x[256], double y[256], double z[n + 1])
{
    for (int i = 0; i < 3 * n; i++)
        y[(unsigned char)(i + 200)] += x[(unsigned char)(7 * i)] + i;
    for (unsigned char c = 250; c != 5; c++)
        x[c] = c;
    for (unsigned u = n; u <= (unsigned)n; u--)
        z[u] = u - 1u;
}
