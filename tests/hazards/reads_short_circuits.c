/* Lazy operands: a read, a division and a side effect happen only if they are reached. */
void kernel(int n, int k, int c[n], double x[n], int out[3])
{
    int calls = 0, i;
    for (i = 0; i < n; i++) {
        x[i] = i + 1 < n && x[i + 1] > 1.0 ? x[i + 1] : i ? x[i - 1] : 0.0;
        c[i] = k == 0 || c[i] / k > 9 ? c[i] : 100 % k;
        if ((c[i] > 30 && ++calls % 2) || (calls += 10) > 50)
            out[0]++;
    }
    for (i = 0; i < n && c[i] < 95; i++)
        out[1] += !c[i];
    out[2] = calls * 1000 + i;
}
