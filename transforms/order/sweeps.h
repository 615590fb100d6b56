/* A time loop seen as sweeps over a grid, and how fast its dependences travel across that grid. */
#ifndef TRANSFORMS_ORDER_SWEEPS_H
#define TRANSFORMS_ORDER_SWEEPS_H

#include "transforms/transform.h"

/* How many leading axes of the grid can be cut. */
#define AXIS_LIMIT 2

/* Where a sweep lies along one axis. Its points depend on no earlier point that is more than the
   difference of their `behind` lower, or the difference of their `ahead` higher. */
typedef struct {
    int range;             /* of the sweep's map that runs along the axis, or -1 */
    const Index *position; /* that range's iterator, or the one place where the sweep is */
    int64_t behind, ahead;
} Placing;

typedef struct {
    Node *node; /* a map or a tasklet */
    Effects effects;
    Placing axes[AXIS_LIMIT];
} Sweep;

typedef struct {
    Node *loop;
    VECTOR(Sweep) sweeps;
    const Node *widest; /* the first map with the most ranges; they are the grid's axes */
    int axis_count;     /* that are placed */
    int64_t behind[AXIS_LIMIT], ahead[AXIS_LIMIT]; /* added to those of a sweep with each step */
} Sweeps;

/* Guesses all that from the subscripts, for up to `axis_count` axes, and proves nothing. Returns
   NULL, or why the loop is not of this form. */
const char *sweeps_describe(Arena *arena, Node *loop, int axis_count, Sweeps *sweeps);

/* Whether a range of a statement has the step 1, and ends that can be worked out before the loop.
 */
bool sweeps_range_is_fixed(Arena *arena, const Sweeps *sweeps, const Node *node,
                           const Range *range);

/* How far a sweep has fallen back along an axis, `elapsed` steps on. */
const Index *sweeps_behind(Arena *arena, const Sweeps *sweeps, const Sweep *sweep, int axis,
                           const Index *elapsed);
const Index *sweeps_ahead(Arena *arena, const Sweeps *sweeps, const Sweep *sweep, int axis,
                          const Index *elapsed);

/* Refuses unless every dependence keeps to the guess: on both sides along the first axis, and
   ahead along the second. The transients of the loop's body count as shared by its iterations. */
bool require_bounded_reach(Step *step, const Sweeps *sweeps);

#endif
