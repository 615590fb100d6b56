/* What language_gather.weir computes. */
#include <math.h>

void kernel(int n, int m, int keys[n], double x[100], double y[n], double flat[n * m],
            double A[n][m], double pool[n])
{
    for (int i = 0; i < n; i++) {
        y[i] = x[keys[i]];
        for (int j = 0; j < m; j++)
            A[i][j] = flat[i * m + j];
    }
    for (int i = 0; i < n; i++) {
        if (2 * i + 1 < n)
            pool[i] = fmax(y[2 * i], y[2 * i + 1]);
        x[keys[i]] += y[i];
    }
}
