/* Moving statements into a nested graph: the inverse of inlining. */
#ifndef INLINER_OUTLINE_H
#define INLINER_OUTLINE_H

#include "graph/graph.h"

/* Replaces the statements from `first` to `last` by a call, which takes the label of `first` and is
   returned. They follow each other in a chain or a state, and no jump leaves them. */
Node *outline_statements(Graph *graph, Node *first, Node *last);

#endif
