/* The dataflow between the pieces of a picture. */
#ifndef VIEWER_FOLDED_FLOW_H
#define VIEWER_FOLDED_FLOW_H

#include "viewer/folding.h"

/* The most bytes that a memlet of a drawn compute node moves. */
double folding_largest_volume(const Folding *folding);

/* A state's dataflow as it is drawn. */
typedef struct {
    int from, to;
    const Memlet *memlet; /* NULL if it only orders its ends */
    int others;           /* further memlets between the same folds */
    double bytes;
} Link;

typedef struct {
    VECTOR(Vertex) vertices; /* a fold's is its first node */
    VECTOR(Link) links;
    int first_copy; /* the vertices from here on repeat an input, each beside one reader */
} FoldedFlow;

/* Arrays that touch only folds of several nodes are left out, but for a few arguments. An input
   with many readers is repeated, which spares a bundle of long edges. */
FoldedFlow folding_dataflow(Arena *arena, const Folding *folding, int state);

#endif
