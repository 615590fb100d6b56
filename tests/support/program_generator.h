/* Random programs for property tests. */
#ifndef TESTS_SUPPORT_PROGRAM_GENERATOR_H
#define TESTS_SUPPORT_PROGRAM_GENERATOR_H

#include "graph/graph.h"

/* A valid graph that depends on the seed alone. At all sizes it ends, stays in bounds, has no races
   and no undefined arithmetic, and gives the same bits in whatever order its maps run. */
Graph *program_generate(Arena *arena, uint64_t seed);

/* C source that defines the callbacks of such graphs, for linking with their compiled code. */
const char *program_callbacks_source(void);

#endif
