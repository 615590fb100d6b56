/* Scales each row to mean 0 and variance 1, then applies a learned gain and bias.
 * sizes: n=40000 m=1024 */
#include <math.h>

void kernel(int n, int m, const float x[n][m], const float gain[m], const float bias[m],
            float y[n][m])
{
    for (int i = 0; i < n; i++) {
        float mean = 0;
        for (int j = 0; j < m; j++)
            mean += x[i][j];
        mean /= m;
        float variance = 0;
        for (int j = 0; j < m; j++)
            variance += (x[i][j] - mean) * (x[i][j] - mean);
        float scale = 1 / sqrtf(variance / m + 1e-5f);
        for (int j = 0; j < m; j++)
            y[i][j] = (x[i][j] - mean) * scale * gain[j] + bias[j];
    }
}
