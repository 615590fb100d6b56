/* One head of scaled dot-product attention: n queries, m keys, k features.
 * sizes: n=2048 m=2048 k=64
 * least: 1 */
#include <math.h>

void kernel(int n, int m, int k, const float query[n][k], const float key[m][k],
            const float value[m][k], float out[n][k])
{
    float score[m];
    float scale = 1 / sqrtf(k);

    for (int i = 0; i < n; i++) {
        float largest = -INFINITY;
        for (int j = 0; j < m; j++) {
            float dot = 0;
            for (int f = 0; f < k; f++)
                dot += query[i][f] * key[j][f];
            score[j] = dot * scale;
            largest = fmaxf(largest, score[j]);
        }
        float sum = 0;
        for (int j = 0; j < m; j++) {
            score[j] = expf(score[j] - largest);
            sum += score[j];
        }
        for (int f = 0; f < k; f++)
            out[i][f] = 0;
        for (int j = 0; j < m; j++)
            for (int f = 0; f < k; f++)
                out[i][f] += score[j] / sum * value[j][f];
    }
}
