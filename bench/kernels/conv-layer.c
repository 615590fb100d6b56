/* A 3x3 convolution layer on an n x n image, from k channels to m.
 * sizes: n=112 m=64 k=64 */
void kernel(int n, int m, int k, const float x[k][n + 2][n + 2], const float weights[m][k][3][3],
            const float bias[m], float y[m][n][n])
{
    for (int out = 0; out < m; out++)
        for (int row = 0; row < n; row++)
            for (int column = 0; column < n; column++) {
                float sum = bias[out];
                for (int in = 0; in < k; in++)
                    for (int r = 0; r < 3; r++)
                        for (int c = 0; c < 3; c++)
                            sum += weights[out][in][r][c] * x[in][row + r][column + c];
                y[out][row][column] = sum;
            }
}
