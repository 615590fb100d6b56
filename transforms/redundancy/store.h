/* Keeping the chosen forms of a grid in arrays: the maps that fill them, and bodies that read them.

   A copy's *offset* is its shift less the least of its form, along each axis. Place `p` of a store
   holds what the copy with offset `d` is at the point `p - d`. */
#ifndef TRANSFORMS_REDUNDANCY_STORE_H
#define TRANSFORMS_REDUNDANCY_STORE_H

#include "transforms/redundancy/choice.h"

typedef VECTOR(Shift) ShiftList;

/* Forms that are used at the same offsets, and so are computed together. */
typedef struct {
    unsigned axes;
    ShiftList offsets; /* sorted */
    Shift span;        /* the greatest along each axis */
    VECTOR(const Chosen *) members;
} Group;

typedef VECTOR(Group) GroupList;

GroupList store_groups(Arena *arena, Choice choice);

/* The points that the stores serve. */
typedef struct {
    const Index *begin[AXIS_LIMIT], *end[AXIS_LIMIT];
    bool is_ring; /* only as many places of the first axis are kept as are in use at once */
    int lanes;    /* rows are aligned to so many elements, and filled in whole vectors */
} Extent;

/* Declares an array in `region` for each member. */
void store_declare(Step *step, const Grid *grid, const Group *group, const Extent *extent,
                   Region *region, const char *name);

/* A statement that fills them, for an extent that is not empty; or just the row with those
   places along all axes but the last.
   It evaluates a form only where some point of the extent has a copy of it. */
Node *store_fill(Step *step, Grid *grid, const Group *group, const Extent *extent,
                 const Index *const *row, const char *label);

/* Gives the map a body that reads the stores, and computes each remaining value once. */
void store_rewrite(Step *step, Grid *grid, const Body *body);

#endif
