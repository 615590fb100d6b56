/* What the steps that reshape or move a transient have in common. */
#ifndef TRANSFORMS_DATA_STORAGE_H
#define TRANSFORMS_DATA_STORAGE_H

#include "transforms/transform.h"

/* Refuses unless `step->transient` is an array whose place in memory nothing relies on. */
bool require_reshapable(Step *step);

/* Refuses unless it has that dimension. */
bool require_dimension(Step *step, int64_t dimension);

/* Every use of `step->transient` becomes that element of the window, which may be on itself. */
void storage_redirect(Step *step, Window window);

/* A window on all of an array, in which a dimension wraps around after `size` slices. */
Window storage_ring_window(Arena *arena, Variable *array, int dimension, int64_t size);

/* The node with that label, or NULL after a refusal. */
Node *storage_find_node(Step *step, const char *label);

/* Refuses unless `step->transient` would do the same if `region` declared it. */
bool require_declarable(Step *step, const Region *region);

#endif
