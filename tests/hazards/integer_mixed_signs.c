/* Integers: a signed operand turns unsigned beside an unsigned one of its rank, but
   not beside a narrower one, and shifts and quotients depend on which it is. */
void kernel(int n, int c[n], unsigned u[n], signed char s[n], long out[n][8])
{
    for (int i = 0; i < n; i++) {
        int v = c[i] - 50;
        s[i] += 100;
        out[i][0] = (v < u[i]) + 2 * ((long)v < u[i]) + 4 * (i - 3 < 2u);
        out[i][1] = v / (u[i] + 1);
        out[i][2] = v / 4 + 100 * (v >> 2);
        out[i][3] = v % 8 + 100 * (v & 7);
        out[i][4] = (unsigned)v >> 3;
        out[i][5] = ~(unsigned short)v + s[i];
        out[i][6] = v < 0 ? v : u[i];
        out[i][7] = (_Bool)(v & 0xf00) + -u[i];
    }
}
