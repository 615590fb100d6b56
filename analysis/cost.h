/* Estimates for choosing between legal schedules. They may be wrong; nothing is proved by them. */
#ifndef ANALYSIS_COST_H
#define ANALYSIS_COST_H

#include "graph/access.h"

/* How an access moves through memory from one value of an iterator to the next, best first. */
typedef enum {
    STRIDE_NONE,
    STRIDE_UNIT,     /* to a neighbour, forward or backward */
    STRIDE_SHORT,    /* by less than a cache line */
    STRIDE_LONG,     /* to another cache line */
    STRIDE_INDIRECT, /* to wherever data says */
} Stride;

Stride cost_stride(const Access *access, const Range *range);

/* The ranges of the loops, maps and library nodes around `node`, outermost first, from those of
   `outermost` on; NULL takes them all. */
RangeList cost_ranges_around(Arena *arena, const Node *node, const Node *outermost);

/* What a range is taken to run over if its length is a size, and if it depends on data. */
enum { TRIPS_OF_SIZE = 1000, TRIPS_OF_DATA = 32 };

double cost_trips(Arena *arena, const Range *range);

/* In simple operations: of one evaluation (`expr` may be NULL), of one execution of a region, and
   of a node with all its iterations. */
double cost_of_expr(const Expr *expr);
double cost_of_region(Arena *arena, const Region *region);
double cost_of_node(Arena *arena, const Node *node);

/* Whether a loop, map or library node lies inside the region, which may be NULL. */
bool region_has_iteration(const Region *region);

#endif
