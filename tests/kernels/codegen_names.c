/* What codegen_names.weir computes. */
#include <math.h>

void kernel(int n, double scale, double x[n], double y[n], double z[n])
{
    for (int i = 0; i < n; i++) {
        double distance = fabs(x[i] * scale - 2);
        y[i] = fmax(distance, 0.9) + 3;
        z[i] = fabs(distance - 1);
    }
}
