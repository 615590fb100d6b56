/* A 5x5 filter over each of k planes of an image.
 * sizes: n=4000 m=6000 k=3 */
void kernel(int n, int m, int k, const float image[k][n + 4][m + 4], const float filter[5][5],
            float out[k][n][m])
{
    for (int plane = 0; plane < k; plane++)
        for (int y = 0; y < n; y++)
            for (int x = 0; x < m; x++) {
                float sum = 0;
                for (int dy = 0; dy < 5; dy++)
                    for (int dx = 0; dx < 5; dx++)
                        sum += filter[dy][dx] * image[plane][y + dy][x + dx];
                out[plane][y][x] = sum;
            }
}
