/* The rules that every graph obeys. Races and bounds are checked in analysis/. */
#ifndef GRAPH_VALIDATE_H
#define GRAPH_VALIDATE_H

#include "graph/graph.h"

/* Checks structure, labels, scopes, types and limits, in nested graphs too. Errors name the node
   and carry its location. */
bool graph_validate(const Graph *graph, Diagnostics *diagnostics);

/* The same, for a caller that must tell a graph that is only too large from a broken one. */
typedef enum { GRAPH_VALID, GRAPH_PAST_LIMIT, GRAPH_BROKEN } Validity;
Validity graph_judge(const Graph *graph, Diagnostics *diagnostics);

/* Why these operands do not suit an operator, or NULL if they do. */
const char *operation_fault(Arena *arena, Operator op, const Expr *const *operands);

#endif
