/* Comparing the results of two runs.

   A tolerance of 0 asks for equal bits. Any other is the error allowed in a floating value,
   relative to the largest magnitude in its array. A NaN always equals a NaN. */
#ifndef RUNTIME_COMPARE_H
#define RUNTIME_COMPARE_H

#include "runtime/arguments.h"
#include "runtime/externals.h"

/* What reordering arithmetic in f32 or f64 may cost; 0 for TYPE_VOID. */
double compare_tolerance(Type precision);

/* Each describes the first difference, on one line, or returns NULL. */
const char *compare_arguments(Arena *arena, const Arguments *expected, const Arguments *actual,
                              double tolerance);
const char *compare_calls(Arena *arena, CallList expected, CallList actual, double tolerance);

#endif
