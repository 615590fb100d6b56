/* What language_stepped_in_place.weir computes. */
#include <stdint.h>
#include <string.h>

void kernel(int n, int k, double x[n], double y[n], double z[n], int64_t P[3][5])
{
    double old[n + 1];
    memcpy(old, x, n * sizeof *x);
    for (int i = 0; i < n; i += 2)
        x[i] = old[n - 1 - i] + 1;
    memcpy(old, y, n * sizeof *y);
    for (int i = 0; i < n; i++)
        y[i] = old[n - 1 - i] * 2;
    memcpy(old, z, n * sizeof *z);
    for (int i = 1; i < n; i += k + 1)
        z[i] = old[n - 1 - i] - 1;
    int64_t before[3][5];
    P[0][0] = 2;
    memcpy(before, P, sizeof before);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 5; j += 2)
            P[i][j] = 1 + (before[2 - i][4 - j] & 1) * 2;
}
