/* Dead code: the second loop would overwrite all of y, but it may stop early, and
   the overwrite of t stands in a loop that may not run. */
void kernel(int n, int m, double x[n], double y[n], double out[1])
{
    double t = 3.0;
    for (int i = 0; i < n; i++)
        y[i] = x[i] + 1.0;
    for (int i = 0; i < n; i++) {
        if (x[i] > 1.4)
            break;
        y[i] = 0.0;
    }
    for (int j = 0; j < m; j++)
        t = j;
    out[0] = t;
}
