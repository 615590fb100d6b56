/* What codegen_memory.weir computes. */
void kernel(int n, int m, int keys[n], double A[n][m], double y[n])
{
    for (int i = 0; i < n; i++) {
        double pair = 0, prefix = 0, some = 0;
        for (int j = 0; j < m; j++) {
            pair += j % 2 == 1 ? A[i][j] : 0;
            prefix += j % (i + 1) == i ? A[i][j] : 0;
            some += j % (keys[i] + 1) == 0 ? A[i][j] : 0;
        }
        y[i] = pair + prefix + some;
    }
    for (int i = n - 1; i >= 0; i--)
        y[i] += y[i - i % 8];
}
