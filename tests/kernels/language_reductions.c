/* What language_reductions.weir computes. */
#include <math.h>

void kernel(int n, int m, double A[n][m], double x[n], double out[6], int count[1])
{
    out[0] = out[1] = out[2] = out[3] = out[5] = count[0] = 0;
    out[4] = 9;
    for (int i = 0; i < n; i++) {
        double product = 1, row = 0;
        for (int j = 0; j < m; j++) {
            out[0] += A[i][j] * x[i];
            out[1] += A[i][j] * A[i][j];
            product *= j < 3 ? A[i][j] : 1;
            row += A[i][j];
        }
        out[2] += product;
        out[3] = fmax(out[3], row);
        out[4] = fmin(out[4], x[i]);
        for (int j = 0; j < i; j++)
            out[5] += x[i] * x[j];
        count[0] += x[i] > 1;
    }
}
