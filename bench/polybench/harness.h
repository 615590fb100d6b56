/* Makes a kernel's arrays, times it and saves its results. suite.h includes this. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { HARNESS_MOST_ARRAYS = 16, HARNESS_ALIGNMENT = 4096 };

static struct {
    struct {
        /* Volatile, so that the compiler learns no more of aliasing than it would in a library. */
        void *volatile data;
        size_t bytes;
        bool is_result;
    } arrays[HARNESS_MOST_ARRAYS];
    int array_count;
    uint64_t seed;
    double seconds;
} harness;

/* Zeroed memory whose pages are already mapped. It lives until `finish`. */
static inline void *zeroed_bytes(size_t bytes)
{
    size_t pages = bytes / HARNESS_ALIGNMENT + 1;
    void *data = aligned_alloc(HARNESS_ALIGNMENT, pages * HARNESS_ALIGNMENT);
    if (!data) {
        perror("cannot allocate an array");
        exit(EXIT_FAILURE);
    }
    memset(data, 0, bytes);
    harness.arrays[harness.array_count].data = data;
    harness.arrays[harness.array_count].bytes = bytes;
    return harness.arrays[harness.array_count++].data;
}

static inline void *zeros(int count)
{
    return zeroed_bytes((size_t)count * sizeof(DATA));
}

/* In [0, 1), and the same on every run. */
static inline double uniform(void)
{
    harness.seed = harness.seed * 6364136223846793005u + 1442695040888963407u;
    return (double)(harness.seed >> 11) * 0x1p-53;
}

static inline void *random_between(int count, double low, double high)
{
    DATA *data = zeros(count);
    for (int i = 0; i < count; i++)
        data[i] = (DATA)(low + (high - low) * uniform());
    return data;
}

/* Positive, so that sums do not cancel and no result comes near underflow. */
static inline void *random_data(int count)
{
    return random_between(count, 0.125, 1.0);
}

/* An n by n matrix, symmetric and diagonally dominant: it factors stably without pivots. */
static inline void *dominant_matrix(int n)
{
    DATA *matrix = random_data(n * n);
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < i; j++)
            matrix[j * n + i] = matrix[i * n + j];
        matrix[i * n + i] += (DATA)n;
    }
    return matrix;
}

/* Marks an array as one that `finish` saves. */
static inline void *result(void *data)
{
    for (int i = 0; i < harness.array_count; i++)
        harness.arrays[i].is_result |= harness.arrays[i].data == data;
    return data;
}

static inline double seconds_now(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#define TIME(call)                                 \
    do {                                           \
        double started = seconds_now();            \
        call;                                      \
        harness.seconds = seconds_now() - started; \
    } while (0)

static inline bool save_results(const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    bool is_whole = true;
    for (int i = 0; is_whole && i < harness.array_count; i++)
        if (harness.arrays[i].is_result)
            is_whole = fwrite(harness.arrays[i].data, harness.arrays[i].bytes, 1, file) == 1;
    return fclose(file) == 0 && is_whole;
}

/* Prints the time, saves the results in the order they were made, and returns main's status. */
static inline int finish(int argc, char **argv)
{
    printf("%.9f\n", harness.seconds);
    bool has_failed = argc > 1 && !save_results(argv[1]);
    if (has_failed)
        perror(argv[1]);
    for (int i = 0; i < harness.array_count; i++)
        free(harness.arrays[i].data);
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
