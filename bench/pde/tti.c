/* Acoustic waves in a tilted transversely isotropic medium, eighth order in space:
 *     u_tt / vp^2 + damp u_t = (1 + 2 epsilon) across + sqrt(1 + 2 delta) along + sources
 *     v_tt / vp^2 + damp v_t = sqrt(1 + 2 delta) across + along + sources
 * where along = div(n (n . grad v)), across = laplace(u) - div(n (n . grad u)), and n is the axis
 * of symmetry. The nested first derivatives are of fourth order.
 * Sources and receivers lie off the grid, whose element [x][y][z] is at (x h, y h, z h). */
#include <math.h>

#define R 4
#define INSIDE(x, y, z) (x >= R && x < nx - R && y >= R && y < ny - R && z >= R && z < nz - R)

/* The derivative of the array f in the direction (i, j, k), half a cell ahead. */
#define INNER(f, x, y, z, i, j, k)                                                 \
    ((9.0f / 8 * (f[x + i][y + j][z + k] - f[x][y][z]) -                           \
      1.0f / 24 * (f[x + 2 * i][y + 2 * j][z + 2 * k] - f[x - i][y - j][z - k])) / \
     h)
/* The derivative of F(f, x, y, z) in the direction (i, j, k), half a cell behind. */
#define OUTER(F, f, i, j, k)                                                             \
    ((9.0f / 8 * (F(f, x, y, z) - F(f, x - i, y - j, z - k)) -                           \
      1.0f / 24 * (F(f, x + i, y + j, z + k) - F(f, x - 2 * i, y - 2 * j, z - 2 * k))) / \
     h)

#define AXIS_X(x, y, z) (sinf(theta[x][y][z]) * cosf(phi[x][y][z]))
#define AXIS_Y(x, y, z) (sinf(theta[x][y][z]) * sinf(phi[x][y][z]))
#define AXIS_Z(x, y, z) cosf(theta[x][y][z])
#define SLOPE(f, x, y, z)                                                                          \
    (AXIS_X(x, y, z) * INNER(f, x, y, z, 1, 0, 0) + AXIS_Y(x, y, z) * INNER(f, x, y, z, 0, 1, 0) + \
     AXIS_Z(x, y, z) * INNER(f, x, y, z, 0, 0, 1))
#define FLUX_X(f, x, y, z) (AXIS_X(x, y, z) * SLOPE(f, x, y, z))
#define FLUX_Y(f, x, y, z) (AXIS_Y(x, y, z) * SLOPE(f, x, y, z))
#define FLUX_Z(f, x, y, z) (AXIS_Z(x, y, z) * SLOPE(f, x, y, z))
#define ALONG(f) (OUTER(FLUX_X, f, 1, 0, 0) + OUTER(FLUX_Y, f, 0, 1, 0) + OUTER(FLUX_Z, f, 0, 0, 1))

void kernel(int nx, int ny, int nz, int steps, int nsrc, int nrec, float h, float dt,
            const float vp[nx][ny][nz], const float damp[nx][ny][nz],
            const float epsilon[nx][ny][nz], const float delta[nx][ny][nz],
            const float theta[nx][ny][nz], const float phi[nx][ny][nz], float u[3][nx][ny][nz],
            float v[3][nx][ny][nz], const float src_at[nsrc][3], const float src[steps][nsrc],
            const float rec_at[nrec][3], float rec[steps][nrec])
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
                    float across = laplace - ALONG(u[t % 3]), along = ALONG(v[t % 3]);
                    float root = sqrtf(1 + 2 * delta[x][y][z]);
                    u[(t + 1) % 3][x][y][z] =
                        ((1 + 2 * epsilon[x][y][z]) * across + root * along +
                         m * (2 * u[t % 3][x][y][z] - u[(t + 2) % 3][x][y][z]) / (dt * dt) +
                         damp[x][y][z] * u[t % 3][x][y][z] / dt) /
                        (m / (dt * dt) + damp[x][y][z] / dt);
                    v[(t + 1) % 3][x][y][z] =
                        (root * across + along +
                         m * (2 * v[t % 3][x][y][z] - v[(t + 2) % 3][x][y][z]) / (dt * dt) +
                         damp[x][y][z] * v[t % 3][x][y][z] / dt) /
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
                        if (INSIDE(x, y, z)) {
                            float amount = weight * src[t][s] * dt * dt * vp[x][y][z] * vp[x][y][z];
                            u[(t + 1) % 3][x][y][z] += amount;
                            v[(t + 1) % 3][x][y][z] += amount;
                        }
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
                            sum += weight * (u[t % 3][x][y][z] + v[t % 3][x][y][z]);
                    }
            rec[t][r] = sum;
        }
    }
}
