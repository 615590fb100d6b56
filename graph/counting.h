/* Turning a while loop that steps an integer scalar toward a bound into a loop over a range. */
#ifndef GRAPH_COUNTING_H
#define GRAPH_COUNTING_H

#include "graph/graph.h"

typedef struct {
    Variable *scalar;
    const Index *end, *step;
    Node *tasklet; /* that steps it, */
    int position;  /* in this assignment */
} Counter;

/* Returns why the loop has no counter, in `scratch`, or NULL. */
const char *counter_find(const Graph *graph, Arena *scratch, const Node *loop, Counter *counter);

/* The body reads the new iterator instead, and the scalar still ends with the value it had. Unless
   its first value is known, a scope `<label>.range` around the loop binds that. */
void counter_make_range(Graph *graph, Arena *scratch, Node *loop, const Counter *counter);

#endif
