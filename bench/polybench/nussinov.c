/* The most base pairs that a strand of RNA can fold into, by Nussinov's recurrence. */
#define INTEGER_KERNEL
#include "suite.h"

#define N SIZE(60, 180, 500, 2500)

#define PAIRS(a, b) ((a) + (b) == 3 ? 1 : 0)
#define LARGER(a, b) ((a) >= (b) ? (a) : (b))

typedef char Base;

KERNEL void kernel_nussinov(int n, Base ARRAY_1D(strand, N), DATA ARRAY_2D(table, N, N))
{
    int i, j, k;

#pragma scop
    for (i = n - 1; i >= 0; i--)
        for (j = i + 1; j < n; j++) {
            if (j - 1 >= 0)
                table[i][j] = LARGER(table[i][j], table[i][j - 1]);
            if (i + 1 < n)
                table[i][j] = LARGER(table[i][j], table[i + 1][j]);
            if (j - 1 >= 0 && i + 1 < n) {
                /* Neighbours cannot pair. */
                if (i < j - 1)
                    table[i][j] =
                        LARGER(table[i][j], table[i + 1][j - 1] + PAIRS(strand[i], strand[j]));
                else
                    table[i][j] = LARGER(table[i][j], table[i + 1][j - 1]);
            }
            for (k = i + 1; k < j; k++)
                table[i][j] = LARGER(table[i][j], table[i][k] + table[k + 1][j]);
        }
#pragma endscop
}

#ifndef KERNEL_ONLY
int main(int argc, char **argv)
{
    Base *strand = zeroed_bytes(N);
    void *table = result(zeros(N * N));
    for (int i = 0; i < N; i++)
        strand[i] = (Base)(4 * uniform());
    TIME(kernel_nussinov(N, strand, table));
    return finish(argc, argv);
}
#endif
