/* Comparing the results of two runs.

   A NaN always equals a NaN. */
#ifndef RUNTIME_COMPARE_H
#define RUNTIME_COMPARE_H

#include "runtime/arguments.h"
#include "runtime/externals.h"

/* The error allowed in a floating value; zeros ask for equal bits. */
typedef struct {
    double relative; /* to the largest magnitude in its array */
    double absolute;
} Tolerance;

/* What it may cost that two runs flush other denormals, as when one rounds a value to just below
   the least normal number of that precision and the other to just above. */
double compare_flush_tolerance(Type precision);

/* What reordering arithmetic in f32 or f64 may cost; 0 for TYPE_VOID. */
double compare_tolerance(Type precision);

/* Each describes the first difference, on one line, or returns NULL. */
const char *compare_arguments(Arena *arena, const Arguments *expected, const Arguments *actual,
                              Tolerance tolerance);
const char *compare_calls(Arena *arena, CallList expected, CallList actual, Tolerance tolerance);

#endif
