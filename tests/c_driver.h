/* Calls the functions that c_generator.py writes. For each it prints a line: the seed, how many
   calls did not run the original body, and a digest of all that each call did. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>

/* Every pointer argument points at the middle of an array of this length. */
enum { LENGTH = 2048, MIDDLE = LENGTH / 2, GLOBAL_LENGTH = 32 };

int original_runs;
double global[GLOBAL_LENGTH];

static struct {
    int n, m, k;
    double x[LENGTH], y[LENGTH], matrix[LENGTH], *second;
    float flat[LENGTH];
    int small[LENGTH];
    unsigned u[LENGTH];
    signed char bytes[LENGTH];
    long wide[LENGTH];
} data;
static uint64_t state, digest;

#define ARGUMENTS                                                                                  \
    data.n, data.m, data.k, 0.75, data.x + MIDDLE, data.second, data.flat + MIDDLE,                \
        (void *)(data.matrix + MIDDLE), data.small + MIDDLE, data.u + MIDDLE, data.bytes + MIDDLE, \
        data.wide + MIDDLE

void record(long value)
{
    digest = (digest ^ (uint64_t)value) * 0x9e3779b97f4a7c15U;
    digest ^= digest >> 29;
}

/* C does not say which NaN an operation gives. */
static void record_real(double value)
{
    union {
        double real;
        long bits;
    } both = {.real = value};
    record(isnan(value) ? -1 : both.bits);
}

static uint64_t random_bits(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

static double random_real(void)
{
    return (double)(random_bits() >> 11) * 0x1p-51 - 1.5;
}

static void fill_arrays(void)
{
    for (int i = 0; i < LENGTH; i++) {
        data.x[i] = random_real();
        data.y[i] = random_real();
        data.matrix[i] = random_real();
        data.flat[i] = (float)random_real();
        data.small[i] = (int)(random_bits() % 41) - 20;
        data.u[i] = (unsigned)random_bits() >> i % 32;
        data.bytes[i] = (signed char)random_bits();
        data.wide[i] = (long)random_bits() >> i * 7 % 64;
    }
    for (int i = 0; i < GLOBAL_LENGTH; i++)
        global[i] = random_real();
}

static void record_arrays(void)
{
    for (int i = 0; i < LENGTH; i++) {
        record_real(data.x[i]);
        record_real(data.y[i]);
        record_real(data.matrix[i]);
        record_real(data.flat[i]);
        record(data.small[i]);
        record(data.u[i]);
        record(data.bytes[i]);
    }
    for (int i = 0; i < GLOBAL_LENGTH; i++)
        record_real(global[i]);
}

static void try_function(int seed, void (*call)(void))
{
    static const int sizes[][3] = {{0, 0, 0}, {1, 1, 1},  {8, 8, 4}, {7, 3, -4}, {2, 8, -1},
                                   {5, 0, 2}, {0, 6, -2}, {6, 5, 3}, {8, 7, 1},  {4, 6, 0}};
    enum { TRIALS = sizeof sizes / sizeof *sizes, FIRST_OVERLAPPING = TRIALS - 2 };
    uint64_t digests[TRIALS];
    original_runs = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        state = 0x9e3779b97f4a7c15U * (uint64_t)(trial + 1);
        digest = 0;
        data.n = sizes[trial][0];
        data.m = sizes[trial][1];
        data.k = sizes[trial][2];
        data.second = MIDDLE + (trial < FIRST_OVERLAPPING ? data.y : data.x + trial % 2);
        fill_arrays();
        call();
        record_arrays();
        digests[trial] = digest;
    }
    printf("%d %d", seed, TRIALS - original_runs);
    for (int trial = 0; trial < TRIALS; trial++)
        printf(" %016llx", (unsigned long long)digests[trial]);
    printf("\n");
    fflush(stdout);
}
