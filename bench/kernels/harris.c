/* Harris's corner response: Sobel gradients, their products, and sums over a 3x3 window.
 * sizes: n=4000 m=6000 */
#include <stdlib.h>

void kernel(int n, int m, const float image[n + 4][m + 4], float response[n][m])
{
    float(*gx)[m + 2] = malloc(sizeof(float) * (n + 2) * (m + 2));
    float(*gy)[m + 2] = malloc(sizeof(float) * (n + 2) * (m + 2));

    for (int y = 0; y < n + 2; y++)
        for (int x = 0; x < m + 2; x++) {
            gx[y][x] =
                (image[y][x + 2] - image[y][x] + 2 * (image[y + 1][x + 2] - image[y + 1][x]) +
                 image[y + 2][x + 2] - image[y + 2][x]) /
                8;
            gy[y][x] =
                (image[y + 2][x] - image[y][x] + 2 * (image[y + 2][x + 1] - image[y][x + 1]) +
                 image[y + 2][x + 2] - image[y][x + 2]) /
                8;
        }
    for (int y = 0; y < n; y++)
        for (int x = 0; x < m; x++) {
            float xx = 0, xy = 0, yy = 0;
            for (int dy = 0; dy < 3; dy++)
                for (int dx = 0; dx < 3; dx++) {
                    xx += gx[y + dy][x + dx] * gx[y + dy][x + dx];
                    xy += gx[y + dy][x + dx] * gy[y + dy][x + dx];
                    yy += gy[y + dy][x + dx] * gy[y + dy][x + dx];
                }
            float trace = xx + yy;
            response[y][x] = xx * yy - xy * xy - 0.04f * trace * trace;
        }
    free(gx);
    free(gy);
}
