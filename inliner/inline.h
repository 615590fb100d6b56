/* Replacing a nested graph by its body. It is always legal. */
#ifndef INLINER_INLINE_H
#define INLINER_INLINE_H

#include "graph/graph.h"

/* Graphs nested in the callee stay nested. Labels become `<label of nested>.<label>`. */
void inline_nested(Graph *graph, Node *nested);

/* Until no nested graph is left. */
void inline_everything(Graph *graph);

/* Whether the region's transients may be declared in the region around it. One whose shape divides
   by a symbol may not: a jump before it could be what keeps the divisor from being zero. */
bool inline_can_lift_transients(const Region *region);

/* Whether a scope does more than group its blocks. */
bool inline_needs_scope(const Node *scope);

#endif
