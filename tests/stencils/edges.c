/* A toggled level, and loops that each set two opposite edges. */
void kernel(int n, int m, int steps, int points, double u[2][n][m], const double *wall,
            double *unused, double *spare, const int *xs, const int *ys, double *last)
{
    /* original */
    int now = 0;
    for (int t = 0; t < steps; t++) {
        now ^= 1;
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < m - 1; j++)
                u[now][i][j] = 0.25 * (u[1 - now][i - 1][j] + u[1 - now][i + 1][j] +
                                       u[1 - now][i][j - 1] + u[1 - now][i][j + 1]);
        for (int j = 0; j < m; j++) {
            u[now][0][j] = wall[t];
            u[now][n - 1][j] = u[now][n - 2][j];
        }
        for (int i = 0; i < n; i++) {
            u[now][i][0] = u[now][i][1];
            u[now][i][m - 1] = u[now][i][m - 2];
        }
    }
    *last = now;
}
