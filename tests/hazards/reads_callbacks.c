/* Callbacks: calls to other files keep their order and number, even if unused. */
#include <stdlib.h>

void kernel(int n, int m, int a[n], int b[n])
{
    srand(m);
    for (int i = 0; i < n; i++)
        a[i] = rand() % 100;
    for (int i = 0; i < n; i++) {
        rand();
        b[i] = a[i] > 50 && rand() % 2 ? rand() % 7 : -1;
    }
}
