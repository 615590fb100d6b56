/* What language_softmax.weir computes. */
#include <math.h>

void kernel(int n, int m, float A[n][m], double x[n])
{
    float first = 0;
    double total = 0;
    for (int i = 0; i < n; i++) {
        float top = -INFINITY, row = 0;
        for (int j = 0; j < m; j++)
            top = fmaxf(top, A[i][j]);
        for (int j = 0; j < m; j++)
            row += A[i][j] = expf(A[i][j] - top);
        for (int j = 0; j < m; j++) {
            A[i][j] /= row;
            first += i == 0 ? A[i][j] : 0;
        }
        total += x[i];
    }
    for (int i = 0; i < n; i++) {
        x[i] /= total;
        for (int j = 0; j < m; j++)
            A[i][j] += first;
    }
}
