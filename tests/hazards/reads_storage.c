/* Storage: global, constant, local and allocated arrays. */
#include <stdlib.h>

static const double weights[2][3] = {{0.25, 0.5}, {0, 0, 0.125}};
static const int order[] = {2, 0, 1};
double shared_row[8];

void kernel(int n, int m, double x[n], double y[n])
{
    double(*grid)[m + 1] = malloc(sizeof(double[n + 1][m + 1]));
    int *counts = (int *)calloc(n + 1, sizeof(int));
    double local[3] = {0};
    for (int i = 0; i < 8; i++)
        shared_row[i] = i * 0.5;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= m; j++)
            grid[i][j] = x[i] * weights[i % 2][order[j % 3]];
        counts[i / 2]++;
        local[i % 3] += shared_row[i % 8];
    }
    for (int i = 0; i < n; i++)
        y[i] = grid[n - 1 - i][m] + counts[i] + local[i % 3];
    free(counts);
    free(grid);
}
