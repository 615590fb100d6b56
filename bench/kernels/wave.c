/* The acoustic wave equation in 2-D, fourth order in space, by leapfrog; two time levels a step.
 * sizes: n=2000 m=2000 steps=40 */
void kernel(int n, int m, int steps, const float speed[n][m], float u[n][m], float v[n][m])
{
    for (int t = 0; t < steps; t++) {
        for (int i = 2; i < n - 2; i++)
            for (int j = 2; j < m - 2; j++)
                v[i][j] =
                    2 * u[i][j] - v[i][j] +
                    0.01f * speed[i][j] *
                        (16 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) -
                         (u[i - 2][j] + u[i + 2][j] + u[i][j - 2] + u[i][j + 2]) - 60 * u[i][j]);
        for (int i = 2; i < n - 2; i++)
            for (int j = 2; j < m - 2; j++)
                u[i][j] =
                    2 * v[i][j] - u[i][j] +
                    0.01f * speed[i][j] *
                        (16 * (v[i - 1][j] + v[i + 1][j] + v[i][j - 1] + v[i][j + 1]) -
                         (v[i - 2][j] + v[i + 2][j] + v[i][j - 2] + v[i][j + 2]) - 60 * v[i][j]);
    }
}
