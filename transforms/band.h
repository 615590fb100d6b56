/* Perfect nests of loops and maps, seen as one list of ranges, and what steps do to such nests. */
#ifndef TRANSFORMS_BAND_H
#define TRANSFORMS_BAND_H

#include "transforms/transform.h"

typedef struct {
    Node *node;
    Range *range; /* in that node */
} Dimension;

typedef VECTOR(Dimension) Band;

/* The ranges of a counted loop or a map, then those of the loop or map that is all of its body,
   and so on. It stops at a body that declares transients. */
Band band_from(Arena *arena, Node *outermost);

/* The same, but on through such bodies: see `require_sinkable`. */
Band band_past_transients(Arena *arena, Node *outermost);

/* The first position from `count` on at which another node begins, or the band's length. */
int band_node_end(Band band, int count);

/* The position of the iterator with that name, or -1 after a refusal that lists the names. */
int band_find(Step *step, Band band, const char *name);

/* Refuses a while loop, and a loop that a jump may cut short or leave. */
bool require_counted(Step *step, const Node *node);

/* Refuses unless the first `count` dimensions are counted, and have ranges that mean the same
   whenever they are evaluated. */
bool require_steady(Step *step, Band band, int count);

/* Refuses unless the first `count` dimensions may run in any order, each in its own direction. */
bool require_permutable(Step *step, Band band, int count);

/* Refuses unless the transients declared between the first `count` dimensions, which end a node,
   may be declared inside them all instead. Lists them in `sunk`. */
bool require_sinkable(Step *step, Band band, int count, VariableList *sunk);

/* Moves those transients, and all that lies inside the dimensions, into `body`. Then puts `nest` in
   the place of the band, whose labels become free. */
void band_replace(Graph *graph, Band band, int count, Node *nest, Region *body);

/* For `Conflicts.when`: the two sides agree on the first `count` dimensions (NULL for none); and
   they differ in one dimension. */
const Expr *band_same_prefix(Step *step, Band band, int count);
const Expr *dimension_differs(Step *step, Dimension dimension);

/* Likewise: they differ in one of a node's first `count` ranges; NULL for none. */
const Expr *ranges_differ(Step *step, const Node *node, int count);

/* Likewise: a loop at that position orders the first side before the second. */
const Expr *band_carries(Step *step, Band band, int position);

/* Moves the ranges of a map from `depth` on, and its body, into a new map inside it. */
Node *map_split(Graph *graph, Node *map, int depth, const char *inner_label);

/* The two halves of a schedule: what concerns threads, and what concerns vector lanes. */
Schedule schedule_threads(Schedule schedule, int range_count);
Schedule schedule_lanes(Schedule schedule);

#endif
