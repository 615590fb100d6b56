/* What `bin` finds out about its points: the axes of their cells, and what the sort evaluates.

   The cells cover every position from which some access stays inside its array. A point that lies
   elsewhere makes no such access in a valid program, so any cell will do for it.

   A rounded value that a position comes from, such as `x[p] / h`, is kept in an array and read
   from there. Otherwise a later step, or the compiler, could round it in two ways, and the weights
   or the guards of a point would belong to another cell than its own. */
#ifndef TRANSFORMS_DATA_BIN_PLAN_H
#define TRANSFORMS_DATA_BIN_PLAN_H

#include "transforms/data/trace.h"

enum { DIMENSIONS }; /* its parameters */
enum { AXIS_LIMIT = 3 };

typedef struct {
    int from_end;          /* the dimension of each array, with 1 for its last */
    const Index *position; /* resolved */
    const Index *early;    /* the same, for the sort */
    Range cells;
} Axis;

typedef struct {
    Trace trace;
    Arena *arena; /* of all that the plan holds */
    Range points; /* 0:1 for a single one */
    VECTOR(Axis) axes;
    int grid_rank;
    ExprList parts, kept, early; /* rounded values; the elements that keep them; their first form */
} Binning;

/* Where an array is only read, or is the root's own, the order of accesses is of no concern. */
bool bin_is_field(const Binning *plan, const Variable *array);

/* The offset of an element from the point along an axis, or NULL if it does not lie along it. */
const Index *bin_offset_along(const Binning *plan, const Axis *axis, const Expr *element);

bool bin_rounds(const Expr *expr);

int bin_part_number(const Binning *plan, const Expr *expr);

const Index *bin_point_number(const Binning *plan);

/* An array with an element for each point, declared nowhere. */
Variable *bin_array_over_points(const Binning *plan, const char *name, Type type);

/* `check` plans in the scratch arena; `apply` plans again, in the graph's. */
bool bin_plan(Step *step, Arena *arena);

#endif
