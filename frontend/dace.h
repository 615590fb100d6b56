/* Reading the graphs that DaCe saves (docs/dace.md). */
#ifndef FRONTEND_DACE_H
#define FRONTEND_DACE_H

#include "graph/graph.h"

/* The most bytes of JSON, whether they are stored or compressed. */
#define DACE_SIZE_LIMIT ((size_t)256 << 20)

/* `contents` is the file as it is stored, compressed or not. Reports everything that weir cannot
   represent, and then returns NULL. The graph is not yet validated. */
Graph *dace_read(Arena *arena, const char *file, const Text *contents, Diagnostics *diagnostics);

/* DaCe does not check its maps, and on one thread runs them in order. This turns each map of a
   valid graph that provably races into loops, with a warning. */
void dace_order_racing_maps(Graph *graph, Diagnostics *diagnostics);

#endif
