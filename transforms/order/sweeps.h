/* A time loop seen as sweeps over a grid, and how fast its dependences travel across that grid. */
#ifndef TRANSFORMS_ORDER_SWEEPS_H
#define TRANSFORMS_ORDER_SWEEPS_H

#include "transforms/transform.h"

/* How many leading axes of the grid can be cut. */
#define AXIS_LIMIT 2
#define SWEEP_LIMIT 64

/* The most by which a subscript counts as near a position. */
#define REACH_LIMIT 64

/* Both ends are included. */
typedef struct {
    int64_t least, most;
} Offsets;

static inline Offsets offsets_hull(Offsets one, Offsets other)
{
    return (Offsets){one.least < other.least ? one.least : other.least,
                     one.most > other.most ? one.most : other.most};
}

/* A half-open part of an axis. */
typedef struct {
    const Index *begin, *end;
} Stretch;

/* Where a sweep lies along one axis. Its points depend on no earlier point that is more than the
   difference of their `behind` lower, or the difference of their `ahead` higher. */
typedef struct {
    int range; /* of the sweep's map that runs along the axis, or -1 */
    /* That range's iterator plus something steady; without one, the place where the sweep is, or
       NULL for a scatter. */
    const Index *position;
    Offsets spread; /* of a scatter's writes around `position` */
    int64_t behind, ahead;
} Placing;

typedef struct {
    Node *node;
    AccessList accesses; /* to the fields, with the loop's own bindings spelt out */
    /* It only writes fields, as a source does. Then each write is a point of its own, which lies
       where it writes; so a source with many corners does not make the dependences any faster. */
    bool is_scatter;
    Placing axes[AXIS_LIMIT];
} Sweep;

/* An array that the loop writes, and that sweeps or steps may share. */
typedef struct {
    bool is_on_grid;
    int dimensions[AXIS_LIMIT]; /* that run along the axes */
} Field;

typedef struct {
    Node *loop;
    /* In order. Around and between them there may be scopes, branches and scalar tasklets that
       read no field; every tile repeats those. */
    VECTOR(Sweep) sweeps;
    Table fields;        /* array -> Field */
    const Node *widest;  /* the map with the most long ranges; its ranges are the grid's axes */
    int axis_count;      /* that are placed */
    VariableList moving; /* bound in the loop, around a sweep or its accesses */
    int64_t behind[AXIS_LIMIT], ahead[AXIS_LIMIT]; /* added to those of a sweep with each step */
    /* They hold every element that a sweep touches near its position, with room to spare, and are
       never empty. A scatter's write that falls outside counts as lying at the nearer end. */
    Stretch margins[AXIS_LIMIT];
} Sweeps;

/* ---- Finding and placing them (sweeps.c) */

/* Places the sweeps along up to `axis_count` axes, and finds their lags. Returns NULL, or why the
   loop is not of this form. */
const char *sweeps_describe(Arena *arena, Node *loop, int axis_count, Sweeps *sweeps);

/* Whether the index has one value throughout a step. */
bool sweeps_index_is_uniform(const Sweeps *sweeps, const Index *index);

/* Whether the index can be worked out before the loop. */
bool sweeps_index_is_steady(const Sweeps *sweeps, const Index *index);

/* Bounds on the subscript minus `position`, if they are constants within the reach limit. */
bool sweeps_offsets(Arena *arena, const Sweeps *sweeps, const Access *access, int axis,
                    const Index *position, Offsets *offsets);

/* What a sweep with a position covers. */
Stretch sweeps_stretch(Arena *arena, const Sweep *sweep, int axis);

Stretch stretch_copy(Arena *arena, Stretch stretch);

/* `one` may be zero. */
Stretch stretch_hull(Arena *arena, Stretch one, Stretch other);

/* ---- Running a part of a sweep (clip.c) */

/* The sweeps' nodes in the loop or in a fresh copy of it. */
NodeList sweeps_in_copy(Arena *arena, const Sweeps *sweeps, const Node *loop);

/* Makes `node`, a sweep or its copy, run just the points that lie in a stretch of each axis. */
void sweeps_clip(Step *step, const Sweeps *sweeps, const Sweep *sweep, Node *node,
                 const Stretch *window);

/* ---- Lags (lags.c) */

/* The least lags that follow every dependence whose distance the subscripts show. */
void lags_find(Arena *arena, Sweeps *sweeps);

/* How far a sweep has fallen back along an axis, `elapsed` steps on. */
const Index *lags_behind(Arena *arena, const Sweeps *sweeps, const Sweep *sweep, int axis,
                         const Index *elapsed);
const Index *lags_ahead(Arena *arena, const Sweeps *sweeps, const Sweep *sweep, int axis,
                        const Index *elapsed);

/* Refuses unless all other dependences keep to the lags too: on both sides along the first axis,
   and ahead along the second. The arrays of the loop's body count as shared by its iterations. */
bool require_lags_kept(Step *step, const Sweeps *sweeps);

#endif
