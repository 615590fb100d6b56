/* The ranges of a nest whose iterators run in another order. */
#ifndef ANALYSIS_BOUNDS_H
#define ANALYSIS_BOUNDS_H

#include "analysis/analysis.h"

typedef struct {
    const Node *where;   /* what holds when this starts simplifies the bounds */
    const Range *ranges; /* outermost first; any data that they read stays as it is */
    const int *order;    /* position k gets `ranges[order[k]]` */
    int count;
    /* If given, it may be set to a test, in the result's arena, without which the new ranges would
       read or divide where the old ones did not. The nest has no point where it fails. */
    const Expr **guard;
} Permutation;

/* Fills `result` with ranges, in `arena`, that visit exactly the same points. Each keeps its
   iterator and its step. Returns NULL, or why there are none. */
const char *bounds_permute(Analysis *analysis, Arena *arena, Arena *scratch,
                           const Permutation *permutation, Range *result);

#endif
