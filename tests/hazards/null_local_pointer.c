/* A pointer that starts as null, and is set before every use or used only once it is set. */
#include <stddef.h>

void kernel(int n, double a[n], double out[n])
{
    double *always = NULL, *sometimes = NULL;
    always = a;
    if (n > 3)
        sometimes = a + 1;
    for (int i = 0; i + 1 < n; i++)
        out[i] = n > 3 ? sometimes[i] : always[i];
}
