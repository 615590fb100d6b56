/* The shortest paths between all pairs of n points. */
#define INTEGER_KERNEL
#include "suite.h"

#define N SIZE(60, 180, 500, 2800)

KERNEL void kernel_floyd_warshall(int n, DATA ARRAY_2D(path, N, N))
{
    int i, j, k;

#pragma scop
    for (k = 0; k < n; k++)
        for (i = 0; i < n; i++)
            for (j = 0; j < n; j++)
                path[i][j] =
                    path[i][j] < path[i][k] + path[k][j] ? path[i][j] : path[i][k] + path[k][j];
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    void *path = result(random_between(N * N, 1, 1000));
    TIME(kernel_floyd_warshall(N, path));
    return finish(argc, argv);
}
#endif
