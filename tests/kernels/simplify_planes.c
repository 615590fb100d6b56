void kernel(int n, int steps, double u[3][n + 2], double last[n])
{
    for (int t = 0; t < steps; t++)
        for (int i = 1; i < n + 1; i++)
            u[(t + 1) % 3][i] = 0.5 * u[t % 3][i - 1] + 0.25 * u[t % 3][i + 1];
    for (int i = 0; i < n; i++)
        last[i] = i % 2 ? u[steps % 3][i + 1] : 4.0;
}
