/* Expressions: chained and compound assignments take their target's type, and a
   subscript with a side effect is evaluated once. */
void kernel(int n, int index[n], double x[n], float f[n], int c[n], double packed[n + 1])
{
    int count = 0;
    for (int i = 0; i < n; i++) {
        unsigned char low;
        x[i] = c[i] = low = f[i] = 100.0 * x[i];
        c[i] <<= 2;
        c[i] ^= low;
        c[i] %= 37;
        c[index[i] % n] |= 64;
        if (f[i] > 100.0f)
            packed[count++] += x[index[index[i] % n] % n];
    }
    packed[n] = (count += 2, count * 2);
}
