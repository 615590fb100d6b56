/* Types: a compound assignment computes in the wider type and narrows once, a float
   intermediate rounds, and adding zero is not nothing for a negative zero. */
void kernel(int n, float f[n], double x[n], int c[n], long big[n], double zero[n])
{
    for (int i = 0; i < n; i++) {
        float narrow = x[i];
        f[i] += x[i] / 3;
        c[i] *= 0.7;
        c[i] += -0.5;
        x[i] -= narrow;
        big[i] = (long)((big[i] + 16777216) * 1.0f);
        zero[i] = -(0.0 * f[i]) + 0.0;
    }
}
