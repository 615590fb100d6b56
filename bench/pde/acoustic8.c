/* The damped acoustic wave equation in 3-D, eighth order in space:
 *     u_tt / vp^2 + damp u_t = laplace(u) + sources
 * Sources and receivers lie off the grid, whose element [x][y][z] is at (x h, y h, z h). */
#include <math.h>

#define R 4
#define INSIDE(x, y, z) (x >= R && x < nx - R && y >= R && y < ny - R && z >= R && z < nz - R)

void kernel(int nx, int ny, int nz, int steps, int nsrc, int nrec, float h, float dt,
            const float vp[nx][ny][nz], const float damp[nx][ny][nz], float u[3][nx][ny][nz],
            const float src_at[nsrc][3], const float src[steps][nsrc], const float rec_at[nrec][3],
            float rec[steps][nrec])
{
    for (int t = 0; t < steps; t++) {
        for (int x = R; x < nx - R; x++)
            for (int y = R; y < ny - R; y++)
                for (int z = R; z < nz - R; z++) {
                    float m = 1 / (vp[x][y][z] * vp[x][y][z]);
                    float laplace = (3 * (-205.0f / 72) * u[t % 3][x][y][z] +
                                     8.0f / 5 *
                                         (u[t % 3][x - 1][y][z] + u[t % 3][x + 1][y][z] +
                                          u[t % 3][x][y - 1][z] + u[t % 3][x][y + 1][z] +
                                          u[t % 3][x][y][z - 1] + u[t % 3][x][y][z + 1]) -
                                     1.0f / 5 *
                                         (u[t % 3][x - 2][y][z] + u[t % 3][x + 2][y][z] +
                                          u[t % 3][x][y - 2][z] + u[t % 3][x][y + 2][z] +
                                          u[t % 3][x][y][z - 2] + u[t % 3][x][y][z + 2]) +
                                     8.0f / 315 *
                                         (u[t % 3][x - 3][y][z] + u[t % 3][x + 3][y][z] +
                                          u[t % 3][x][y - 3][z] + u[t % 3][x][y + 3][z] +
                                          u[t % 3][x][y][z - 3] + u[t % 3][x][y][z + 3]) -
                                     1.0f / 560 *
                                         (u[t % 3][x - 4][y][z] + u[t % 3][x + 4][y][z] +
                                          u[t % 3][x][y - 4][z] + u[t % 3][x][y + 4][z] +
                                          u[t % 3][x][y][z - 4] + u[t % 3][x][y][z + 4])) /
                                    (h * h);
                    u[(t + 1) % 3][x][y][z] =
                        (laplace +
                         m * (2 * u[t % 3][x][y][z] - u[(t + 2) % 3][x][y][z]) / (dt * dt) +
                         damp[x][y][z] * u[t % 3][x][y][z] / dt) /
                        (m / (dt * dt) + damp[x][y][z] / dt);
                }

        for (int s = 0; s < nsrc; s++) {
            float px = src_at[s][0] / h, py = src_at[s][1] / h, pz = src_at[s][2] / h;
            int x0 = (int)floorf(px), y0 = (int)floorf(py), z0 = (int)floorf(pz);
            float fx = px - x0, fy = py - y0, fz = pz - z0;
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++)
                    for (int k = 0; k < 2; k++) {
                        int x = x0 + i, y = y0 + j, z = z0 + k;
                        float weight = (i ? fx : 1 - fx) * (j ? fy : 1 - fy) * (k ? fz : 1 - fz);
                        if (INSIDE(x, y, z))
                            u[(t + 1) % 3][x][y][z] +=
                                weight * src[t][s] * dt * dt * vp[x][y][z] * vp[x][y][z];
                    }
        }

        for (int r = 0; r < nrec; r++) {
            float px = rec_at[r][0] / h, py = rec_at[r][1] / h, pz = rec_at[r][2] / h;
            int x0 = (int)floorf(px), y0 = (int)floorf(py), z0 = (int)floorf(pz);
            float fx = px - x0, fy = py - y0, fz = pz - z0;
            float sum = 0;
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++)
                    for (int k = 0; k < 2; k++) {
                        int x = x0 + i, y = y0 + j, z = z0 + k;
                        float weight = (i ? fx : 1 - fx) * (j ? fy : 1 - fy) * (k ? fz : 1 - fz);
                        if (INSIDE(x, y, z))
                            sum += weight * u[t % 3][x][y][z];
                    }
            rec[t][r] = sum;
        }
    }
}
