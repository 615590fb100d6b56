/* Real files: headers, macros, typedefs, enums, static functions, and I/O and
   structures beside the kernel. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define SQUARE(v) ((v) * (v))
#define EACH(i, end) for (size_t i = 0; i < (size_t)(end); ++i)

typedef float Real;
typedef Real Pair[2];
typedef enum { BELOW = -1, LEVEL, ABOVE = 'a' } Side;
struct Report {
    const char *title;
    double value;
};

void print_report(const struct Report *report)
{
    printf("%s: %g\n", report->title, report->value);
}

static inline Side side_of(Real value)
{
    return value < 0.9f ? BELOW : value > 1.1f ? ABOVE : LEVEL;
}

void kernel(int n, float x[n], int c[n])
{
#pragma scop
    EACH(i, n)
    {
        Pair pair = {x[i], SQUARE(x[i])};
        c[i] = side_of(pair[1]) + (uint8_t)(c[i] * 9) + (int)(sizeof pair / sizeof pair[0]);
    }
#pragma endscop
}
