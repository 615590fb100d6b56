/* Reduction: of equal extremes the first or the last wins as written, a float sum
   rounds in its order, and an integer total truncates at each step. */
void kernel(int n, int c[n], float f[n], int where[3], float sum[1])
{
    int least = 100, most = -1, first = -1, last = -1, whole = 0;
    for (int i = 0; i < n; i++) {
        if (c[i] / 20 < least) {
            least = c[i] / 20;
            first = i;
        }
        if (c[i] / 20 >= most) {
            most = c[i] / 20;
            last = i;
        }
    }
    for (int i = n - 1; i >= 0; i--)
        sum[0] += f[i];
    for (int i = 0; i < n; i++)
        whole += f[i] - 1.0f + i % 3 - 1;
    where[0] = first;
    where[1] = last;
    where[2] = whole;
}
