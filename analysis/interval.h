/* Cheap proofs from the bounds of iterators. False only means "not shown". */
#ifndef ANALYSIS_INTERVAL_H
#define ANALYSIS_INTERVAL_H

#include "graph/graph.h"

/* Data may change between two reads of it, so no proof rests on an index that reads any. */
bool interval_can_use(const Index *index);

/* Whether `low <= high` inside `node` (may be NULL), of whose ranges `bound_ranges` are bound. */
bool interval_ordered(Arena *arena, const Node *node, int bound_ranges, const Index *low,
                      const Index *high);

/* Whether the term is the least of its choices, so that a lower bound must hold for them all. */
bool interval_needs_all(const Term *term);

#endif
