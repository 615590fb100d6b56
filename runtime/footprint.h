/* Whether a call of compiled code fits in memory, beside the arguments that it already has. */
#ifndef RUNTIME_FOOTPRINT_H
#define RUNTIME_FOOTPRINT_H

#include "base/target.h"
#include "runtime/arguments.h"

/* Both count the graph's temporary arrays, as far as the sizes decide them, and so many more
   `copies` of the arguments. The second reports SEVERITY_MACHINE. */
bool footprint_fits(Arena *arena, const Graph *graph, Target target, const Arguments *arguments,
                    int copies);
bool footprint_check(const Graph *graph, Target target, const Arguments *arguments, int copies,
                     Diagnostics *diagnostics);

#endif
