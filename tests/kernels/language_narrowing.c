/* What language_narrowing.weir computes. */

void kernel(int n, int wide[n], unsigned char each[n], unsigned char least[1], double x[n],
            float y[n], double exact[n])
{
    for (int i = 0; i < n; i++) {
        each[i] = 5 * wide[i] < each[i] ? 5 * wide[i] : each[i];
        least[0] = 200 + wide[i] < least[0] ? 200 + wide[i] : least[0];
        exact[i] = y[i] += x[i];
    }
}
