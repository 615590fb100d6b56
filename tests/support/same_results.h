/* Asserting, with the interpreter, that two graphs compute the same. */
#ifndef TESTS_SUPPORT_SAME_RESULTS_H
#define TESTS_SUPPORT_SAME_RESULTS_H

#include "runtime/externals.h"

/* Validates both graphs and interprets them at several small sizes, failing the cmocka test at the
   first difference or fault. Sizes at which the original faults are left out, but a fifth must
   remain. Bits must be equal, unless the original has unordered floating updates or the transformed
   graph may reassociate. Callbacks must agree in order and arguments. */
void assert_same_results(const Graph *original, const Graph *transformed);

/* The same without failing: what went wrong, or NULL. */
const char *results_difference(Arena *arena, const Graph *original, const Graph *transformed);

/* What those two call: a pure function of libc or libm is itself, and any other function returns a
   small number that depends on its name and its arguments. */
Externals *externals_pretend(Arena *arena);

#endif
