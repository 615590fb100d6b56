/* Doing something once before the later ranges of a loop or map, and only if they are not empty. */
#ifndef TRANSFORMS_DATA_PROLOGUE_H
#define TRANSFORMS_DATA_PROLOGUE_H

#include "transforms/transform.h"

/* The least depth from which one test can tell whether the remaining ranges have a point.
   `effects` are those of the node. */
int prologue_least_depth(const Node *node, const Effects *effects);

/* That test, in the graph's arena; NULL where it is known to hold. */
const Expr *prologue_guard(Step *step, const Node *node, int depth);

/* The node that runs the ranges from `depth` on: the node itself, or a map that is split from it
   and labelled after its first iterator. */
Node *prologue_split(Step *step, Node *node, int depth);

/* A new tasklet, labelled after `node`, with copies of the assignments. */
Node *prologue_tasklet(Step *step, const Node *node, const char *suffix,
                       AssignmentList assignments);

#endif
