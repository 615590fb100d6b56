/* Choosing the sizes at which a transformed graph is most likely to go wrong. */
#ifndef RUNTIME_SIZES_H
#define RUNTIME_SIZES_H

#include "graph/graph.h"

typedef struct {
    const int64_t *values; /* one for each symbol */
    bool is_small;
} SizeChoice;

typedef VECTOR(SizeChoice) SizeChoices;

/* Distinct choices for `symbols`, small ones first: an ordinary one, 0, 1, mixed, and then around
   each tile size in the graph, for one symbol at a time and for all at once. `with_large` adds a
   few that are large enough for threads and vectors to start. */
SizeChoices sizes_choose(Arena *arena, const Graph *graph, VariableList symbols, uint64_t seed,
                         bool with_large);

#endif
