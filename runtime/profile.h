/* Timing the loops and maps of a graph as compiled code (docs/profiling.md). */
#ifndef RUNTIME_PROFILE_H
#define RUNTIME_PROFILE_H

#include "analysis/profile.h"
#include "runtime/run.h"

/* The values that `arguments` give to the symbols of a graph with such parameters. */
SymbolValueList profile_sizes(Arena *arena, const Graph *graph, const Arguments *arguments);

/* An accountant that knows those, and may read what else `arguments` hold. */
Accountant *profile_accountant(Arena *arena, const Graph *graph, const Arguments *arguments);

typedef struct {
    Target target;
    StringList link_inputs;
    int repetitions; /* as for `program_time` */
} ProfileOptions;

/* Does what `program_build` and `program_time` do, and describes the fastest call. */
Profile *profile_measure(Arena *arena, const Graph *graph, Arguments *arguments,
                         const ProfileOptions *options, Timing *timing, Diagnostics *diagnostics);

#endif
