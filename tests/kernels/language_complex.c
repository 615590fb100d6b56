/* What language_complex.weir computes. */
#include <complex.h>

void kernel(int n, double x[n], double y[n], double power[1])
{
    double complex total = 0;
    for (int i = 0; i < n; i++) {
        double complex z = (x[i] + I * y[i]) * cexp(0.5 * I * i);
        x[i] = creal(z * z + 1);
        y[i] = cimag(conj(z) / 2);
        total += z;
    }
    power[0] = cabs(total);
}
