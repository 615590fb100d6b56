/* The one routine that wires a state: from its compute nodes, in order, to a dataflow multigraph.
 */
#ifndef GRAPH_WIRE_H
#define GRAPH_WIRE_H

#include "graph/access.h"

/* Elements `low` to `high` of a dimension, both included. */
typedef struct {
    const Index *low, *high;
} Span;

/* What a node moves of one array, seen from outside it. */
typedef struct {
    Variable *array;
    Span *subset;    /* a box around the elements, one span for each dimension */
    Operator update; /* of a write that only updates; else OP_NONE */
    bool is_dynamic; /* conditional or indirect: it may touch less than the box */
} Memlet;

typedef struct {
    VECTOR(Memlet) reads, writes;
} Footprint;

/* Derived from the node's body; leaves out what is declared inside. An update is only a write. */
Footprint node_footprint(Arena *arena, const Node *node);

/* A compute node, or an access node: one version of an array. */
typedef struct {
    const Node *node;
    Variable *array;
} Vertex;

/* An edge with no memlet only orders its ends: an anti or output dependence, or two callbacks. */
typedef struct {
    int from, to; /* positions among the vertices */
    const Memlet *memlet;
} Edge;

typedef struct {
    VECTOR(Vertex) vertices;
    VECTOR(Edge) edges;
} Dataflow;

/* Every topological order of the result computes what the state does. */
Dataflow state_wire(Arena *arena, const Node *state);

#endif
