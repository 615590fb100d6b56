/* Which forms of a grid are worth their memory. */
#ifndef TRANSFORMS_REDUNDANCY_CHOICE_H
#define TRANSFORMS_REDUNDANCY_CHOICE_H

#include "transforms/redundancy/grid.h"

/* A stored form, with the copies of it that the bodies still use, in the order of their shifts. */
typedef struct {
    Form *form;
    CopyList copies;
} Chosen;

typedef struct {
    VECTOR(Chosen) forms;
    int64_t before, after; /* operations for each point */
} Choice;

typedef enum {
    STORE_INVARIANTS, /* once, before the loop */
    STORE_SHIFTS,     /* once for each point, whenever the map runs */
} Purpose;

/* Seeks the fewest operations for each point, where a stored form counts as `gain` operations, and
   all of them take at most `bytes`. Sets `is_chosen`. */
Choice choice_make(Grid *grid, Purpose purpose, int64_t gain, int64_t bytes);

#endif
