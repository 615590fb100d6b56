/* Cheap proofs from the bounds of iterators. False only means "not shown". */
#ifndef ANALYSIS_INTERVAL_H
#define ANALYSIS_INTERVAL_H

#include "graph/access.h"

/* Whether `low <= high` inside `node` (may be NULL), of whose ranges `bound_ranges` are bound. */
bool interval_ordered(Arena *arena, const Node *node, int bound_ranges, const Index *low,
                      const Index *high);

/* The index with the min or max of one of its terms replaced by one operand of that. */
const Index *interval_choose(Arena *arena, const Index *index, const Term *term, int operand);

/* Whether the term is the least of its choices, so that a lower bound must hold for them all. */
bool interval_needs_all(const Term *term);

/* A box of elements: an interval for each dimension, with both ends included. */
typedef struct {
    const Index *low[RANK_LIMIT], *high[RANK_LIMIT];
} Intervals;

Intervals intervals_of_array(Arena *arena, const Variable *array);

/* Finds a box of `array` that the statement writes in full whenever it runs. */
bool intervals_written(Arena *arena, const Node *statement, const Variable *array, Intervals *box);

bool intervals_are_whole(Arena *arena, const Intervals *box, const Variable *array);
bool intervals_hold_subscript(Arena *arena, const Intervals *box, const Access *access,
                              int dimension);
bool intervals_hold(Arena *arena, const Intervals *box, const Access *access);

#endif
