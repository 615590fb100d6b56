/* Maxwell's equations on a staggered grid in two dimensions, driven along one edge. */
#include "suite.h"

#define TMAX SIZE(20, 40, 100, 500)
#define NX SIZE(20, 60, 200, 1000)
#define NY SIZE(30, 80, 240, 1200)

KERNEL void kernel_fdtd_2d(int tmax, int nx, int ny, DATA ARRAY_2D(ex, NX, NY),
                           DATA ARRAY_2D(ey, NX, NY), DATA ARRAY_2D(hz, NX, NY),
                           DATA ARRAY_1D(source, TMAX))
{
    int t, i, j;

#pragma scop
    for (t = 0; t < tmax; t++) {
        for (j = 0; j < ny; j++)
            ey[0][j] = source[t];
        for (i = 1; i < nx; i++)
            for (j = 0; j < ny; j++)
                ey[i][j] = ey[i][j] - REAL(0.5) * (hz[i][j] - hz[i - 1][j]);
        for (i = 0; i < nx; i++)
            for (j = 1; j < ny; j++)
                ex[i][j] = ex[i][j] - REAL(0.5) * (hz[i][j] - hz[i][j - 1]);
        for (i = 0; i < nx - 1; i++)
            for (j = 0; j < ny - 1; j++)
                hz[i][j] =
                    hz[i][j] - REAL(0.7) * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
    }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *ex = result(random_data(NX * NY));
    void *ey = result(random_data(NX * NY));
    void *hz = result(random_data(NX * NY));
    void *source = random_data(TMAX);
    TIME(kernel_fdtd_2d(TMAX, NX, NY, ex, ey, hz, source));
    return finish(argc, argv);
}
#endif
