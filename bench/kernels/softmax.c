/* The softmax of each row.
 * sizes: n=8000 m=4000 */
#include <math.h>

void kernel(int n, int m, const float logits[n][m], float out[n][m])
{
    for (int i = 0; i < n; i++) {
        float largest = -INFINITY;
        for (int j = 0; j < m; j++)
            if (logits[i][j] > largest)
                largest = logits[i][j];
        float sum = 0;
        for (int j = 0; j < m; j++) {
            out[i][j] = expf(logits[i][j] - largest);
            sum += out[i][j];
        }
        for (int j = 0; j < m; j++)
            out[i][j] /= sum;
    }
}
