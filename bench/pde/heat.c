/* The heat equation in 2-D, u_t = alpha (u_xx + u_yy), second order in space. */
void kernel(int nx, int ny, int steps, float h, float dt, float alpha, float u[2][nx][ny])
{
    for (int t = 0; t < steps; t++)
        for (int x = 1; x < nx - 1; x++)
            for (int y = 1; y < ny - 1; y++)
                u[(t + 1) % 2][x][y] =
                    u[t % 2][x][y] +
                    dt * alpha / (h * h) *
                        (u[t % 2][x - 1][y] + u[t % 2][x + 1][y] + u[t % 2][x][y - 1] +
                         u[t % 2][x][y + 1] - 4 * u[t % 2][x][y]);
}
