/* The body of a nested graph, spelt in its caller's names. */
#ifndef GRAPH_INSTANCE_H
#define GRAPH_INSTANCE_H

#include "graph/rewrite.h"

/* A detached scope that does what the nested node does. Arrays are resolved through their windows,
   data that the arguments read is bound once on entry, scalars passed by value are transients, and
   returns are breaks out of the scope. Labels get `prefix`. The callee's constants and functions
   stay its own unless `rewriter` replaces them. The scope has no label yet. */
Node *nested_instantiate(Graph *graph, Rewriter *rewriter, const Node *nested, const char *prefix);

/* The same for looking only: built in `arena`, with no change to any graph. The parent of the
   scope is `nested`, so a walk upward from inside it continues in the caller. */
Node *nested_preview(Arena *arena, const Node *nested);

#endif
