/* How large a graph has become under a run of steps. Counting walks the whole graph, so a count is
   kept, and repeated only when the nodes made since could matter. */
#ifndef TRANSFORMS_GROWTH_H
#define TRANSFORMS_GROWTH_H

#include "graph/graph.h"

/* Start with `{.graph = graph, .created = graph->created}`. */
typedef struct Growth {
    const Graph *graph;
    int64_t created; /* the graph's, at the last count */
    int64_t nodes;   /* then; 0 before the first */
    int64_t asked;   /* for, by the step that is being checked */
    int64_t
        granted; /* to steps since the count: a copy of a call is one node, but counts as many */
    bool is_current; /* no step was applied since */
} Growth;

/* Whether the graph, with so many more nodes, has at most `limit`. */
bool growth_allows(Growth *growth, Arena *scratch, int64_t more, int64_t limit);

/* After each step. Says which limit of every graph this one has passed, or returns NULL. It may
   notice that only some steps later. */
const char *growth_note_step(Growth *growth, Arena *arena);

#endif
