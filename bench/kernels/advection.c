/* Implicit vertical advection: the Thomas algorithm in each column of k levels of an n x m grid.
 * sizes: n=400 m=400 k=80
 * least: 1 */
void kernel(int n, int m, int k, double dt, const double wind[k + 1][n][m], double field[k][n][m])
{
    double upper[k], right[k];

    for (int y = 0; y < n; y++)
        for (int x = 0; x < m; x++) {
            upper[0] = 0.25 * dt * wind[1][y][x];
            right[0] = field[0][y][x];
            for (int z = 1; z < k; z++) {
                double below = -0.25 * dt * wind[z][y][x];
                double above = 0.25 * dt * wind[z + 1][y][x];
                double pivot = 1 / (1 - below - above - below * upper[z - 1]);
                upper[z] = above * pivot;
                right[z] = (field[z][y][x] - below * right[z - 1]) * pivot;
            }
            field[k - 1][y][x] = right[k - 1];
            for (int z = k - 2; z >= 0; z--)
                field[z][y][x] = right[z] - upper[z] * field[z + 1][y][x];
        }
}
