/* Graph algorithms, run by igraph on a view that is built in bulk. Vertices are 0 .. count - 1;
   parallel arcs and self-loops are allowed. Each result has one entry for each vertex. */
#ifndef GRAPH_DIGRAPH_H
#define GRAPH_DIGRAPH_H

#include "graph/graph.h"

typedef struct {
    int from, to;
} Arc;

typedef struct {
    int vertex_count;
    VECTOR(Arc) arcs;
} Digraph;

/* The vertices in an order that every arc follows, or NULL if there is a cycle. */
int *digraph_topological_order(Arena *arena, const Digraph *digraph);

/* Whether each vertex can be reached from `start`, which can. */
bool *digraph_reachable(Arena *arena, const Digraph *digraph, int start);

/* The number of each vertex's strongly connected component. No arc leads to a lower number, and
   ties go to the component with the lowest vertex. */
int *digraph_components(Arena *arena, const Digraph *digraph, int *component_count);

/* Each vertex's immediate dominator; -1 for `start` and for what it does not reach. */
int *digraph_dominators(Arena *arena, const Digraph *digraph, int start);

/* The transitions of a machine. Vertex k is `blocks->items[k]`; it starts at vertex 0. */
Digraph machine_digraph(Arena *arena, const Region *machine, NodeList *blocks);

#endif
