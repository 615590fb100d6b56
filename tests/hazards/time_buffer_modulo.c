/* Time tiling: three planes rotate by modulo, so a step overwrites what an earlier
   one reads; each plane has its own boundary, and steps picks the final plane. */
void kernel(int n, int steps, double u[3][n + 4], double last[n])
{
    for (int t = 0; t < steps; t++) {
        int before = t % 3, now = (t % 3 + 1) % 3, next = (t % 3 + 2) % 3;
        for (int i = 2; i < n + 2; i++)
            u[next][i] = 0.25 * u[before][i + 1] + 0.25 * u[now][i - 2] + 0.375 * u[now][i] +
                         0.125 * u[now][i + 2];
    }
    for (int i = 0; i < n; i++)
        last[i] = u[(steps % 3 + 1) % 3][i + 2];
}
