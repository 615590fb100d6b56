/* Replacing a nested graph by its body. It is always legal. */
#ifndef INLINER_INLINE_H
#define INLINER_INLINE_H

#include "graph/graph.h"

/* Graphs nested in the callee stay nested. Labels become `<label of nested>.<label>`. */
void inline_nested(Graph *graph, Node *nested);

/* Until no nested graph is left. */
void inline_everything(Graph *graph);

#endif
