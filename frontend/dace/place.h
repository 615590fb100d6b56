/* Places: what a DaCe array, view, subset or nested graph's argument means in terms of the one weir
   array that owns its memory. DaCe gives them a pointer and strides. Here they keep the owner's
   dimensions, and their subscripts stay affine unless they really run across the end of a row. */
#ifndef FRONTEND_DACE_PLACE_H
#define FRONTEND_DACE_PLACE_H

#include "graph/graph.h"

typedef struct {
    const Index *extent;
    const Index *stride; /* in DaCe's memory */
    const Index **steps; /* how far it moves each of the root's subscripts */
} Axis;

/* How DaCe lays out the root. */
typedef struct {
    const Index *strides[RANK_LIMIT];
    int order[RANK_LIMIT]; /* its dimensions, slowest first */
    bool is_dense;
} Layout;

typedef struct {
    Variable *root; /* an array, a scalar, or a symbol that stands for an unchanging argument */
    const Layout *layout;
    const Index **origin; /* the root's subscripts where every axis is 0 */
    unsigned carries;     /* a bit for each subscript that may overflow into the next slower one */
    int rank;
    Axis axes[RANK_LIMIT];
} Place;

/* All of `root`, whose dimensions are these, or else those of them with an extent other than 1.
   NULL strides are row-major. */
Place place_of_root(Arena *arena, Variable *root, int rank, const Index *const *shape,
                    const Index *const *strides);
Place place_whole(Arena *arena, Variable *root);

/* Restricts one axis to `count` values from `start`. */
void place_narrow(Arena *arena, Place *place, int axis, const Index *start, const Index *count,
                  const Index *step);

/* The memory from the start of `subset`, seen with another shape and strides. False if that runs
   across the rows of an array with gaps. */
bool place_view(Arena *arena, const Place *subset, int rank, const Index *const *shape,
                const Index *const *strides, Place *view);

/* Without axes of extent 1, as long as more than `rank` are left. */
Place place_squeeze(const Place *place, int rank);
void place_add_unit_axis(Arena *arena, Place *place);
Place place_transpose(const Place *place);
bool place_is_single(const Place *place);
const Index *place_size(Arena *arena, const Place *place);
bool axis_is_unit(const Axis *axis);

/* NULL subscripts are all 0. */
const Expr *place_element(Arena *arena, const Place *place, const Index *const *subscripts);

/* The subscripts at an offset in memory. False unless the place is a line, and the offset a
   multiple of its stride. */
bool place_take_offset(Arena *arena, const Place *place, const Index *offset,
                       const Index **subscripts);

/* Keeps the one slice of the slowest axis that starts at an offset in memory, if there is one. */
bool place_shift(Arena *arena, Place *place, const Index *offset);

/* Whether element k of one can be no other element than k of the other. */
bool place_meets_only_in_step(const Place *left, const Place *right);

#endif
