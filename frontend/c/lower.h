/* From a function of a C file to a graph that computes exactly what C says it does. */
#ifndef FRONTEND_C_LOWER_H
#define FRONTEND_C_LOWER_H

#include "frontend/c/tree.h"
#include "graph/graph.h"

/* Why a function has no graph. */
typedef struct {
    Location location;
    const char *construct; /* a noun phrase: "a recursive call of 'f'" */
    const char *way_round; /* an imperative: "write it as a loop"; or NULL */
} CRefusal;

/* A valid graph with its linkage and recovered shapes, or NULL and a refusal. Either is allocated
   in `arena`, and its locations name the file with the tree's own strings. */
Graph *c_lower(Arena *arena, CFile *file, CFunction *function, CRefusal *refusal);

#endif
