/* Elastic waves as velocities and stresses on a staggered grid, fourth order in space:
 *     v_t = b div(tau)
 *     tau_t = lam div(v) I + mu (grad v + grad v^T) + sources
 * Each new value is multiplied by damp. Element [x][y][z] of the normal stresses and of the medium
 * is at (x h, y h, z h); that of vx is half a cell further in x, that of txy in x and y, and so on.
 * Sources and receivers lie off the grid. The receivers record tzz in rec and div(v) in rec_div. */
#include <math.h>

#define R 2
#define INSIDE(x, y, z) (x >= R && x < nx - R && y >= R && y < ny - R && z >= R && z < nz - R)

/* The derivative of f in the direction (i, j, k), half a cell ahead of or behind its element. */
#define AHEAD(f, i, j, k)                                                          \
    ((9.0f / 8 * (f[x + i][y + j][z + k] - f[x][y][z]) -                           \
      1.0f / 24 * (f[x + 2 * i][y + 2 * j][z + 2 * k] - f[x - i][y - j][z - k])) / \
     h)
#define BEHIND(f, i, j, k)                                                         \
    ((9.0f / 8 * (f[x][y][z] - f[x - i][y - j][z - k]) -                           \
      1.0f / 24 * (f[x + i][y + j][z + k] - f[x - 2 * i][y - 2 * j][z - 2 * k])) / \
     h)
#define DIVERGENCE(level) \
    (BEHIND(vx[level], 1, 0, 0) + BEHIND(vy[level], 0, 1, 0) + BEHIND(vz[level], 0, 0, 1))

/* The medium between its elements. */
#define AT_X(f) ((f[x][y][z] + f[x + 1][y][z]) / 2)
#define AT_Y(f) ((f[x][y][z] + f[x][y + 1][z]) / 2)
#define AT_Z(f) ((f[x][y][z] + f[x][y][z + 1]) / 2)
#define AT_XY(f) ((f[x][y][z] + f[x + 1][y][z] + f[x][y + 1][z] + f[x + 1][y + 1][z]) / 4)
#define AT_XZ(f) ((f[x][y][z] + f[x + 1][y][z] + f[x][y][z + 1] + f[x + 1][y][z + 1]) / 4)
#define AT_YZ(f) ((f[x][y][z] + f[x][y + 1][z] + f[x][y][z + 1] + f[x][y + 1][z + 1]) / 4)

void kernel(int nx, int ny, int nz, int steps, int nsrc, int nrec, float h, float dt,
            const float lam[nx][ny][nz], const float mu[nx][ny][nz], const float b[nx][ny][nz],
            const float damp[nx][ny][nz], float vx[2][nx][ny][nz], float vy[2][nx][ny][nz],
            float vz[2][nx][ny][nz], float txx[2][nx][ny][nz], float tyy[2][nx][ny][nz],
            float tzz[2][nx][ny][nz], float txy[2][nx][ny][nz], float txz[2][nx][ny][nz],
            float tyz[2][nx][ny][nz], const float src_at[nsrc][3], const float src[steps][nsrc],
            const float rec_at[nrec][3], float rec[steps][nrec], float rec_div[steps][nrec])
{
    for (int t = 0; t < steps; t++) {
        for (int x = R; x < nx - R; x++)
            for (int y = R; y < ny - R; y++)
                for (int z = R; z < nz - R; z++) {
                    vx[(t + 1) % 2][x][y][z] =
                        AT_X(damp) * (vx[t % 2][x][y][z] + dt * AT_X(b) *
                                                               (AHEAD(txx[t % 2], 1, 0, 0) +
                                                                BEHIND(txy[t % 2], 0, 1, 0) +
                                                                BEHIND(txz[t % 2], 0, 0, 1)));
                    vy[(t + 1) % 2][x][y][z] =
                        AT_Y(damp) * (vy[t % 2][x][y][z] + dt * AT_Y(b) *
                                                               (BEHIND(txy[t % 2], 1, 0, 0) +
                                                                AHEAD(tyy[t % 2], 0, 1, 0) +
                                                                BEHIND(tyz[t % 2], 0, 0, 1)));
                    vz[(t + 1) % 2][x][y][z] =
                        AT_Z(damp) * (vz[t % 2][x][y][z] + dt * AT_Z(b) *
                                                               (BEHIND(txz[t % 2], 1, 0, 0) +
                                                                BEHIND(tyz[t % 2], 0, 1, 0) +
                                                                AHEAD(tzz[t % 2], 0, 0, 1)));
                }

        for (int x = R; x < nx - R; x++)
            for (int y = R; y < ny - R; y++)
                for (int z = R; z < nz - R; z++) {
                    float bulk = lam[x][y][z] * DIVERGENCE((t + 1) % 2);
                    txx[(t + 1) % 2][x][y][z] =
                        damp[x][y][z] *
                        (txx[t % 2][x][y][z] +
                         dt * (bulk + 2 * mu[x][y][z] * BEHIND(vx[(t + 1) % 2], 1, 0, 0)));
                    tyy[(t + 1) % 2][x][y][z] =
                        damp[x][y][z] *
                        (tyy[t % 2][x][y][z] +
                         dt * (bulk + 2 * mu[x][y][z] * BEHIND(vy[(t + 1) % 2], 0, 1, 0)));
                    tzz[(t + 1) % 2][x][y][z] =
                        damp[x][y][z] *
                        (tzz[t % 2][x][y][z] +
                         dt * (bulk + 2 * mu[x][y][z] * BEHIND(vz[(t + 1) % 2], 0, 0, 1)));
                    txy[(t + 1) % 2][x][y][z] =
                        AT_XY(damp) * (txy[t % 2][x][y][z] + dt * AT_XY(mu) *
                                                                 (AHEAD(vx[(t + 1) % 2], 0, 1, 0) +
                                                                  AHEAD(vy[(t + 1) % 2], 1, 0, 0)));
                    txz[(t + 1) % 2][x][y][z] =
                        AT_XZ(damp) * (txz[t % 2][x][y][z] + dt * AT_XZ(mu) *
                                                                 (AHEAD(vx[(t + 1) % 2], 0, 0, 1) +
                                                                  AHEAD(vz[(t + 1) % 2], 1, 0, 0)));
                    tyz[(t + 1) % 2][x][y][z] =
                        AT_YZ(damp) * (tyz[t % 2][x][y][z] + dt * AT_YZ(mu) *
                                                                 (AHEAD(vy[(t + 1) % 2], 0, 0, 1) +
                                                                  AHEAD(vz[(t + 1) % 2], 0, 1, 0)));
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
                            txx[(t + 1) % 2][x][y][z] += weight * src[t][s] * dt;
                            tyy[(t + 1) % 2][x][y][z] += weight * src[t][s] * dt;
                            tzz[(t + 1) % 2][x][y][z] += weight * src[t][s] * dt;
                        }
                    }
        }

        for (int r = 0; r < nrec; r++) {
            float px = rec_at[r][0] / h, py = rec_at[r][1] / h, pz = rec_at[r][2] / h;
            int x0 = (int)floorf(px), y0 = (int)floorf(py), z0 = (int)floorf(pz);
            float fx = px - x0, fy = py - y0, fz = pz - z0;
            float stress = 0, divergence = 0;
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++)
                    for (int k = 0; k < 2; k++) {
                        int x = x0 + i, y = y0 + j, z = z0 + k;
                        float weight = (i ? fx : 1 - fx) * (j ? fy : 1 - fy) * (k ? fz : 1 - fz);
                        if (INSIDE(x, y, z)) {
                            stress += weight * tzz[t % 2][x][y][z];
                            divergence += weight * DIVERGENCE(t % 2);
                        }
                    }
            rec[t][r] = stress;
            rec_div[t][r] = divergence;
        }
    }
}
