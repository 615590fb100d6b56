/* What language_integers.weir computes. */
#include <math.h>

void kernel(int n, unsigned char a[n], int b[n], unsigned h[n], unsigned char mean[n], int c[n],
            double ratio[n])
{
    for (int i = 0; i < n; i++) {
        int d = b[i] - 50;
        mean[i] = (3 * a[i] + a[i] * a[i]) / 50;
        c[i] =
            (int)floor(d / 7.0) + (d + 7 * (int)floor(d / -7.0)) + (d < 0 ? -d : d) + b[i] * b[i];
        h[i] = (h[i] * 2654435761u >> 3) ^ ~h[i];
        ratio[i] = b[i] / 8.0 + (1 << i % 4) + 7;
    }
}
