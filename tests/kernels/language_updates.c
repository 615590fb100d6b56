/* What language_updates.weir computes. */
#include <math.h>

void kernel(int n, int m, double A[n][m], double a[n], double b[m], double c[n], double d[n],
            unsigned bits[n], unsigned all[1])
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < m; j++) {
            a[i] -= A[i][j];
            b[j] = fmax(b[j], A[i][j]);
            c[i] /= A[i][j];
            d[i] = fmin(d[i], A[i][j]);
        }
        d[i] *= 2;
        all[0] ^= bits[i];
        bits[i] <<= 2;
    }
}
