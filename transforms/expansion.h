/* Giving a private transient one element, or one slice, for each iteration of its loop or map. */
#ifndef TRANSFORMS_EXPANSION_H
#define TRANSFORMS_EXPANSION_H

#include "transforms/transform.h"

typedef struct Expansion Expansion;

/* For a transient that the body of a counted loop or a map declares. It gets a leading dimension
   for each of that node's ranges. Reads only; NULL after a refusal. */
const Expansion *expansion_plan(Step *step, Variable *transient);

/* Returns the array that takes its place, declared in the region around that node. */
Variable *expansion_apply(Step *step, const Expansion *expansion);

/* The part of the plan that looks at how `node` uses the transient. */
bool expansion_require_plain_uses(Step *step, const Node *node, const Variable *transient);

#endif
