/* Assigns each of n points in m dimensions to the nearest of k centres.
 * sizes: n=100000 m=32 k=100 */
#include <math.h>

void kernel(int n, int m, int k, const double points[n][m], const double centres[k][m],
            int nearest[n])
{
    for (int i = 0; i < n; i++) {
        double best = INFINITY;
        int choice = 0;
        for (int c = 0; c < k; c++) {
            double distance = 0;
            for (int d = 0; d < m; d++) {
                double gap = points[i][d] - centres[c][d];
                distance += gap * gap;
            }
            if (distance < best) {
                best = distance;
                choice = c;
            }
        }
        nearest[i] = choice;
    }
}
