/* Giving each iteration its own, smaller copy of a transient. */
#ifndef TRANSFORMS_PRIVATE_H
#define TRANSFORMS_PRIVATE_H

#include "transforms/transform.h"
#include "transforms/uses.h"

/* Whether the index reads data, or uses a symbol that is neither bound around `owner` nor the
   iterator of one of its first `depth` ranges. */
bool index_varies_inside(const Step *step, const Index *index, const Node *owner, int depth);

/* Whether the shape and strides of a transient in the body of `owner` can be evaluated before it:
   they use no symbol that it binds, and cannot fault where the body would not have run. */
bool layout_can_leave(const Variable *array, const Node *owner);

/* Declares in `region` a transient with those dimensions of the array that are kept, and teaches
   the rewriter to use it instead. */
Variable *private_declare(Graph *graph, Region *region, Variable *array, const bool *is_kept,
                          Rewriter *rewriter);

/* If no value of the transient passes into, out of or between the iterations of a loop or map, they
   get a private one instead, without the dimensions in which an iteration touches one element. */
bool privatize_if_local(Step *step, Node *node, Variable *array);

/* Its two halves, for a caller who knows that nothing needs what the node writes to the array. */
bool is_scratch_of(Step *step, const Node *node, const Variable *array);
void privatize_scratch(Step *step, Node *node, Variable *array);

/* Removes the declaration of a transient that nothing touches. */
void drop_if_unused(Step *step, Variable *array);

#endif
