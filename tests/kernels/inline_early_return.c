static void damp(int len, double *row)
{
    if (len < 2)
        return;
    for (int j = 0; j < len; j++) {
        if (row[j] > 1.4)
            return;
        row[j] = 0.5 * row[j];
    }
    row[0] += 3.0;
}

void kernel(int n, int m, double A[n][m], double y[n])
{
    for (int i = 0; i < n; i++) {
        damp(m, A[i]);
        y[i] += 1.0;
    }
}
