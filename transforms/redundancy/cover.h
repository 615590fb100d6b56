/* The places of a store that its copies need: the union of one box, moved by each offset. For a
   star-shaped stencil that leaves out the corners, where an input may not exist. */
#ifndef TRANSFORMS_REDUNDANCY_COVER_H
#define TRANSFORMS_REDUNDANCY_COVER_H

#include "transforms/redundancy/store.h"

typedef struct {
    Arena *arena, *scratch;
    const Group *group;
    const Extent *extent;
    const Index *place[AXIS_LIMIT]; /* somewhere in the box around the union */
    int last;                       /* the group's last axis */
} Cover;

/* Whether the place is needed; NULL if every one is. */
const Expr *cover_test(const Cover *cover);

/* Where the needed places in the row of `place` begin, or end. A row with none is empty. */
const Index *cover_edge(const Cover *cover, BoundSide side);

#endif
