/* Storage: each iteration takes 10 MB of zeros from the heap. A copy for each thread
   does not fit a stack, and one that is used again must be cleared again. */
#include <stdlib.h>

void kernel(int n, double x[n], double y[n])
{
    for (int i = 0; i < n && i < 2; i++) {
        double *table = calloc(1250000, sizeof *table);
        if (table == NULL)
            return;
        table[1249999 - i] += x[i];
        y[i] = table[1249999] + table[1249998];
        free(table);
    }
}
