/* Which reductions need a perfect nest of their own in the normal form. */
#ifndef TRANSFORMS_AUTO_REDUCTIONS_H
#define TRANSFORMS_AUTO_REDUCTIONS_H

#include "transforms/auto/planner.h"

/* Whether the update is that of a product, runs across rows or over a window, or gathers rows. */
bool reduction_needs_nest(Arena *arena, const Access *target);

/* Whether the node holds such an update, or a map that writes down a column. */
bool reductions_need_nest_in(Planner *planner, const Node *node);

/* Whether the last two of the `ranges` around the update span a window that slides on a plane. */
bool reduction_is_over_window(Arena *arena, const Access *target, RangeList *ranges);

#endif
