/* What language_functions.weir computes. */
#include <math.h>

void kernel(int n, double x[n], double y[n])
{
    double j0(double);
    for (int i = 0; i < n; i++)
        y[i] = j0(x[i]) + ldexp(y[i], i % 3) + hypot(x[i], 2) + pow(x[i], 1.5) +
               fmin(fmin(x[i], y[i]), 1) + fma(x[i], 2, floor(3 * y[i])) + fmod(x[i], 0.25);
}
