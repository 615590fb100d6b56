/* <math.h>: each function keeps its own precision and its own way of rounding. */
#include <math.h>
#include <stdlib.h>

void kernel(int n, double x[n], float f[n], int c[n], double out[n][6])
{
    for (int i = 0; i < n; i++) {
        out[i][0] = sqrt(f[i]) - sqrtf(x[i]) + powf(f[i], 1.5f) + pow(x[i], c[i] % 4);
        out[i][1] = exp(-x[i]) * logf(f[i]) + tanh(x[i]) + atan2(x[i], f[i]);
        out[i][2] = floor(-3 * x[i]) + ceilf(f[i]) + round(c[i] / 2.0) + rint(c[i] / 2.0);
        out[i][3] = fmod(-7 * x[i], 2.0) + copysign(x[i], c[i] - 50) + fma(x[i], x[i], -1.0);
        out[i][4] = abs(c[i] - 50) + fabsf(f[i] - 1) + fmin(x[i], f[i]) + hypot(x[i], 2.0);
        out[i][5] = (isnan(sqrt(x[i] - 1.0)) ? 1 : 0) + (x[i] < INFINITY) + erf(x[i]);
    }
}
