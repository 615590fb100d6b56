/* The fixed part of the programs that twins.py builds. It follows a kernel's C twin in one
   file, so every name here has a prefix.

       program TITLE VARIANT [n m k steps]...                                                     */
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Bytes on both sides of an array, which a stray write would change. */
enum { DRIVER_MARGIN = 256, DRIVER_PATTERN = 0xff };

double driver_least_work;
static char driver_context[200];
static uint64_t driver_state;

static void driver_trial(int driver_variant, const int *driver_sizes);

static double driver_random(void)
{
    driver_state ^= driver_state << 13;
    driver_state ^= driver_state >> 7;
    driver_state ^= driver_state << 17;
    return (double)(driver_state >> 11) * 0x1p-53;
}

/* The margins read as NaN, and the data is not aligned for vectors. */
static void *driver_allocate(size_t count, size_t size)
{
    size_t length = (count + 1) * size + 2 * DRIVER_MARGIN;
    char *block = memset(malloc(length), DRIVER_PATTERN, length);
    return block + DRIVER_MARGIN + size;
}

static void driver_release(const char *name, void *data, size_t count, size_t size)
{
    unsigned char *start = data, *end = start + count * size;
    for (int i = 0; i < DRIVER_MARGIN; i++) {
        if (start[-1 - i] != DRIVER_PATTERN || end[i] != DRIVER_PATTERN) {
            printf("%s: something was written outside %s\n", driver_context, name);
            exit(1);
        }
    }
    free(start - size - DRIVER_MARGIN);
}

static double driver_magnitude(double _Complex value)
{
    return hypot(__real__ value, __imag__ value);
}

static void driver_check_inexact(const char *name, size_t position, double _Complex wanted,
                                 double _Complex got, double tolerance)
{
    double scale = 1 + driver_magnitude(wanted);
    if (tolerance > 0 && isfinite(scale) && driver_magnitude(wanted - got) <= tolerance * scale)
        return;
    if (isnan(scale) && isnan(driver_magnitude(got)))
        return;
    printf("%s: element %zu of %s is %.17g, not %.17g\n", driver_context, position, name,
           __real__ got, __real__ wanted);
    exit(1);
}

static void driver_check_status(int status)
{
    if (status != 0) {
        printf("%s: the kernel returned %d\n", driver_context, status);
        exit(1);
    }
}

#define DRIVER_ARRAY(Type, name, count, value)                         \
    size_t name##_count = count;                                       \
    Type *name##_wanted = driver_allocate(name##_count, sizeof(Type)); \
    Type *name##_got = driver_allocate(name##_count, sizeof(Type));    \
    for (size_t driver_i = 0; driver_i < name##_count; driver_i++)     \
        name##_wanted[driver_i] = name##_got[driver_i] = value;

#define DRIVER_CHECK(name, tolerance)                                                            \
    for (size_t driver_i = 0; driver_i < name##_count; driver_i++)                               \
        if (memcmp(&name##_wanted[driver_i], &name##_got[driver_i], sizeof *name##_got) != 0)    \
            driver_check_inexact(#name, driver_i, name##_wanted[driver_i], name##_got[driver_i], \
                                 tolerance);                                                     \
    driver_release(#name " by the C twin", name##_wanted, name##_count, sizeof *name##_got);     \
    driver_release(#name, name##_got, name##_count, sizeof *name##_got);

int main(int count, char **words)
{
    int trials = 0;
    for (int first = 3; first + 4 <= count; first += 4) {
        int sizes[4];
        for (int i = 0; i < 4; i++)
            sizes[i] = atoi(words[first + i]);
        /* With 0 threads, every map takes its serial form. */
        for (int threads = 0; threads <= 3; threads = 2 * threads + 1, trials++) {
            snprintf(driver_context, sizeof driver_context,
                     "%s, n=%d m=%d k=%d steps=%d, %d threads", words[1], sizes[0], sizes[1],
                     sizes[2], sizes[3], threads);
            driver_state = 0x9e3779b97f4a7c15U * (uint64_t)(trials + 1);
            driver_least_work = threads > 0 ? 0 : INFINITY;
            omp_set_num_threads(threads > 0 ? threads : 1);
            driver_trial(atoi(words[2]), sizes);
        }
    }
    printf("%d trials\n", trials);
    return 0;
}
