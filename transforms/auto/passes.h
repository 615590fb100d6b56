/* The passes of -O2 and -O3, in the order in which they run. Each lives in the file of its name.

   The first leaves a normal form for the others: everything is inlined; scalars are private to the
   innermost loop that can own them; `x = x + y` is an update; every loop that can be a map is one,
   and perfectly nested maps are one map. A product, and a reduction across rows or over a window,
   has its accumulator in an array and a perfect nest of its own, as far as dependences and memory
   allow. Other nests stay whole, unless parting them turns a loop into a map. The last pass
   finishes whatever no other has settled. */
#ifndef TRANSFORMS_AUTO_PASSES_H
#define TRANSFORMS_AUTO_PASSES_H

#include "transforms/auto/planner.h"

enum {
    UNROLL_TRIPS = 9,        /* the longest range that is unrolled */
    UNROLLED_COST = 700,     /* the most operations in a body that is unrolled or copied */
    TRIAL_NODE_LIMIT = 1500, /* the largest graph on which a choice may copy or walk it all */
};

/* normalize.c */
void normalize(Planner *planner);

/* distribution.c: nests are parted as the normal form says. `normalize` calls it. */
void distribute_nests(Planner *planner);

/* Whether each private array of a map, with a copy for every iteration, would still be no larger
   than some array that the map uses, unless its size is a constant. */
bool private_arrays_can_grow(Arena *arena, const Node *map);

/* temporaries.c: library nodes become maps, and a temporary of which each element is written once
   and read once becomes part of its reader's expression. `normalize` calls it. */
void merge_temporaries(Planner *planner);

/* obstacles.c: only remarks, on the dependence that each loop carries. */
void explain_loops(Planner *planner);

/* denormals.c: at -O3, a kernel whose values may decay runs with denormals flushed. */
void plan_denormals(Planner *planner);

/* redundancy.c: what a stencil repeats between steps or points is computed once. `normalize`
   calls the first, before it would give each loop over taps a nest of its own. */
void unroll_taps(Planner *planner);
void plan_redundancy(Planner *planner);

/* histories.c: a temporary that keeps every step of a grid gets a ring, if few are read later. */
void plan_histories(Planner *planner);

/* stencils.c: stencils in a time loop are tiled in time. */
void plan_stencils(Planner *planner);

/* contractions.c: products get register tiles and packed operands. */
void plan_contractions(Planner *planner);

/* dependent.c: factorizations, solves and dynamic programs are blocked. */
void plan_dependent(Planner *planner);

/* recurrences.c: independent chains share vector lanes or are interleaved. */
void plan_recurrences(Planner *planner);

/* pipelines.c: producers are fused into consumers, and passes over one array into one. */
void plan_pipelines(Planner *planner);

/* nests.c: the order of loops, which is chosen before fusion; then vectors and threads. */
void order_nests(Planner *planner);
void finish_nests(Planner *planner);

#endif
