/* Fourth-order horizontal diffusion with a flux limiter, on k levels of an n x m grid.
 * sizes: n=400 m=400 k=80 */
#include <stdlib.h>

void kernel(int n, int m, int k, const double in[k][n + 4][m + 4],
            const double coefficient[k][n][m], double out[k][n][m])
{
    double(*laplacian)[n + 2][m + 2] = malloc(sizeof(double) * k * (n + 2) * (m + 2));
    double(*flux_x)[n][m + 1] = malloc(sizeof(double) * k * n * (m + 1));
    double(*flux_y)[n + 1][m] = malloc(sizeof(double) * k * (n + 1) * m);

    for (int z = 0; z < k; z++)
        for (int y = 0; y < n + 2; y++)
            for (int x = 0; x < m + 2; x++)
                laplacian[z][y][x] =
                    4 * in[z][y + 1][x + 1] -
                    (in[z][y + 1][x] + in[z][y + 1][x + 2] + in[z][y][x + 1] + in[z][y + 2][x + 1]);
    for (int z = 0; z < k; z++)
        for (int y = 0; y < n; y++)
            for (int x = 0; x < m + 1; x++) {
                double flux = laplacian[z][y + 1][x + 1] - laplacian[z][y + 1][x];
                double slope = in[z][y + 2][x + 2] - in[z][y + 2][x + 1];
                flux_x[z][y][x] = flux * slope > 0 ? 0 : flux;
            }
    for (int z = 0; z < k; z++)
        for (int y = 0; y < n + 1; y++)
            for (int x = 0; x < m; x++) {
                double flux = laplacian[z][y + 1][x + 1] - laplacian[z][y][x + 1];
                double slope = in[z][y + 2][x + 2] - in[z][y + 1][x + 2];
                flux_y[z][y][x] = flux * slope > 0 ? 0 : flux;
            }
    for (int z = 0; z < k; z++)
        for (int y = 0; y < n; y++)
            for (int x = 0; x < m; x++)
                out[z][y][x] = in[z][y + 2][x + 2] -
                               coefficient[z][y][x] * (flux_x[z][y][x + 1] - flux_x[z][y][x] +
                                                       flux_y[z][y + 1][x] - flux_y[z][y][x]);
    free(laplacian);
    free(flux_x);
    free(flux_y);
}
