/* Choosing what a picture collapses. A fold is a run of parts that is drawn as one box. */
#ifndef VIEWER_FOLDING_H
#define VIEWER_FOLDING_H

#include "viewer/parts.h"

/* About how many statements make a picture that is readable, and that GraphViz lays out at once. */
#define FOLDING_BUDGET 80

typedef struct {
    const Parts *parts;
    int *ends;         /* for each part, the end of the fold that starts there; else 0 */
    VECTOR(Run) folds; /* those inside the focus */
    int drawn;         /* statements and folds */
} Folding;

/* Collapses all but the way to the focus and its neighbours. The focus is drawn `depth` levels
   deep; or with 0, whole if it fits `budget`, and otherwise as an overview of half that size: level
   by level, with long lists cut into runs. */
Folding folding_plan(Arena *arena, const Parts *parts, Run focus, int depth, int budget);

/* How many statements the run holds, at every depth. */
int folding_weight(const Parts *parts, Run run);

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
