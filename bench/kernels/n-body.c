/* Softened gravity between all pairs of n bodies, by the symplectic Euler method.
 * sizes: n=4000 steps=3 */
#include <math.h>

void kernel(int n, int steps, const double mass[n], double position[n][3], double velocity[n][3])
{
    const double dt = 1e-3, softening = 1e-2;

    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++) {
            double ax = 0, ay = 0, az = 0;
            for (int j = 0; j < n; j++) {
                double dx = position[j][0] - position[i][0];
                double dy = position[j][1] - position[i][1];
                double dz = position[j][2] - position[i][2];
                double squared = dx * dx + dy * dy + dz * dz + softening;
                double pull = mass[j] / (squared * sqrt(squared));
                ax += pull * dx;
                ay += pull * dy;
                az += pull * dz;
            }
            velocity[i][0] += dt * ax;
            velocity[i][1] += dt * ay;
            velocity[i][2] += dt * az;
        }
        for (int i = 0; i < n; i++)
            for (int d = 0; d < 3; d++)
                position[i][d] += dt * velocity[i][d];
    }
}
