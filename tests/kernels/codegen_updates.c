/* What codegen_updates.weir computes. */
#include <math.h>
#include <stdint.h>

void kernel(int n, int m, int keys[n], double A[n][m], double columns[m], double bins[m + 1],
            double stats[4], double mixed[9], uint8_t counts[4])
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < m; j++) {
            columns[j] += A[i][j];
            stats[0] += A[i][j];
            stats[1] = fmax(stats[1], A[i][j]);
            stats[2] = fmin(stats[2], A[i][j] * stats[3]);
            bins[keys[i] % (m + 1)] += A[i][j];
        }
        counts[keys[i] % 4] += keys[i];
        mixed[keys[i] % 4] += mixed[8];
        mixed[4 + keys[i] % 4] = fmax(mixed[4 + keys[i] % 4], keys[i]);
    }
}
