/* Lifting a reducible state machine into loops, branches, scopes and jumps. */
#ifndef GRAPH_LIFT_H
#define GRAPH_LIFT_H

#include "graph/graph.h"

/* The most blocks and transitions that a machine may have, together. */
#define LIFT_SIZE_LIMIT 5000

/* Makes the region a chain and returns NULL; or changes nothing and returns why not, in `scratch`.
   The new loops, all while loops, are added to `loops`, inner ones first. */
const char *lift_machine(Graph *graph, Arena *scratch, Region *machine, NodeList *loops);

#endif
