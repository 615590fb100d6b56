/* What language_branches.weir computes. */

void kernel(int n, double x[n], int kind[n])
{
    for (int i = 0; i < n; i++) {
        if (x[i] < 0.6)
            continue;
        if (x[i] < 0.8) {
            kind[i] = 0;
        } else if (x[i] < 1.2 && kind[i] % 2 == 0) {
            kind[i] = 1;
            x[i] = 0;
        } else {
            kind[i] = x[i] > 1.4 ? 2 : 3;
        }
    }
}
