/* Keeping `Node.is_disjoint` true while steps rebuild maps. Clearing it is always safe. */
#ifndef TRANSFORMS_DISJOINT_H
#define TRANSFORMS_DISJOINT_H

#include "transforms/band.h"

/* Whether the node is a map whose updates never meet: it says so, or it has none to share. */
bool disjoint_map(const Step *step, const Node *node);

/* Whether all maps among the first `count` dimensions are such. */
bool disjoint_band(const Step *step, Band band, int count);

/* Whether what was proved about the node under `step_update_rule` holds for its updates too. */
bool disjoint_rule_is_strict(const Step *step, const Node *node);

/* Whether a question that was proved under that rule holds if no updates commute. */
bool disjoint_also_holds(const Step *step, Conflicts question);

/* Clears the mark in the step's targets, at any depth, or in the whole graph if it has none. */
void disjoint_forget(const Step *step);

#endif
