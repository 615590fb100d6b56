/* Changing the shape of a graph.

   These take any node and keep the layers right: a compute node put among blocks joins or gets a
   state, and a block put among compute nodes splits their state. In a machine, a block that has to
   become several is first wrapped in a scope, so transitions stay valid. */
#ifndef GRAPH_EDIT_H
#define GRAPH_EDIT_H

#include "graph/graph.h"

/* `node` is detached first if it is somewhere else. Appending to a machine only adds a block (or
   adds to its last state): that is how one is built. To run something after a region that may be a
   machine, use `region_move_to_end`. */
void region_append(Graph *graph, Region *region, Node *node);
void region_prepend(Graph *graph, Region *region, Node *node);
void state_append(Graph *graph, Node *state, Node *node);
void node_insert_before(Graph *graph, Node *anchor, Node *node);
void node_insert_after(Graph *graph, Node *anchor, Node *node);

/* Takes a node out, to be put back elsewhere. A state left empty in a chain goes too; a block
   of a machine leaves an empty state to carry its transitions. */
void node_detach(Graph *graph, Node *node);

/* Takes a node out for good, and frees the labels in it. */
void node_delete(Graph *graph, Node *node);

/* Puts `replacement` in the place of `node`, which is deleted. */
void node_replace(Graph *graph, Node *node, Node *replacement);

/* Puts `wrapper` in the place of `node`, and `node` at the end of the wrapper's body. */
void node_wrap(Graph *graph, Node *node, Node *wrapper);

/* Move all blocks and transients of `source`, leaving it empty. A machine arrives inside a scope.
   The caller makes sure that the transients' shapes mean the same in their new region. */
void region_move_before(Graph *graph, Region *source, Node *anchor);
void region_move_to_end(Graph *graph, Region *source, Region *destination);

/* Makes a compute node the first of its state; returns that state. */
Node *state_split_before(Graph *graph, Node *node);

/* Merges neighbouring states of a chain, which is always legal. True if there were any. */
bool region_fuse_states(Graph *graph, Region *region);

/* Whether the node is still part of the graph. */
bool node_is_attached(const Graph *graph, const Node *node);

#endif
