/* Finding sizes at which a graph's index arithmetic would leave 64 bits. */
#ifndef RUNTIME_OVERFLOW_H
#define RUNTIME_OVERFLOW_H

#include "runtime/arguments.h"

/* Looks at the ranges, shapes and subscripts that a call with these arguments is sure to work out:
   those under no condition, whose values follow from the sizes. */
bool overflow_check(Arena *arena, const Graph *graph, const Arguments *arguments,
                    Diagnostics *diagnostics);

#endif
