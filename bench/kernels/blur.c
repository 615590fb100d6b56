/* A 5-tap binomial blur of an image: along the rows, then along the columns.
 * sizes: n=8000 m=8000 */
#include <stdlib.h>

void kernel(int n, int m, const float image[n + 4][m + 4], float blurred[n][m])
{
    float(*rows)[m] = malloc(sizeof(float) * (n + 4) * m);

    for (int y = 0; y < n + 4; y++)
        for (int x = 0; x < m; x++)
            rows[y][x] = (image[y][x] + 4 * image[y][x + 1] + 6 * image[y][x + 2] +
                          4 * image[y][x + 3] + image[y][x + 4]) /
                         16;
    for (int y = 0; y < n; y++)
        for (int x = 0; x < m; x++)
            blurred[y][x] = (rows[y][x] + 4 * rows[y + 1][x] + 6 * rows[y + 2][x] +
                             4 * rows[y + 3][x] + rows[y + 4][x]) /
                            16;
    free(rows);
}
