/* A fully connected layer with ReLU: n samples, k inputs, m outputs.
 * sizes: n=512 m=768 k=768 */
void kernel(int n, int m, int k, const float x[n][k], const float weights[m][k],
            const float bias[m], float y[n][m])
{
    for (int sample = 0; sample < n; sample++)
        for (int out = 0; out < m; out++) {
            float sum = bias[out];
            for (int in = 0; in < k; in++)
                sum += x[sample][in] * weights[out][in];
            y[sample][out] = sum > 0 ? sum : 0;
        }
}
