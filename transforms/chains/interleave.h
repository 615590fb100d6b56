/* What `interleave` hands to the code that rebuilds its nest. */
#ifndef TRANSFORMS_CHAINS_INTERLEAVE_H
#define TRANSFORMS_CHAINS_INTERLEAVE_H

#include "transforms/chains/strips.h"

typedef struct {
    Step *step;
    Node *nest;
    Range chains;
    Effects effects;
    Table passages; /* each loop or map that the lanes move into -> Passage */
    Passage *sweep; /* the one of a nest of loops */
    Group group;
    int64_t parts; /* the number of groups is a multiple of this; 0 for any */
    bool lanes_are_disjoint;
} Plan;

/* The plan's group has its sizes, and gets its place here. */
void interleave_rebuild(Plan *plan);

#endif
