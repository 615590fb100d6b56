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

/* Elements of an array; both ends are included. */
typedef struct {
    const Index *low[RANK_LIMIT], *high[RANK_LIMIT];
} Box;

Box box_of_array(Arena *arena, const Variable *array);

/* Finds a box of `array` that the statement writes in full whenever it runs. */
bool box_written(Arena *arena, const Node *statement, const Variable *array, Box *box);

bool box_is_whole(Arena *arena, const Box *box, const Variable *array);
bool box_holds_subscript(Arena *arena, const Box *box, const Access *access, int dimension);
bool box_holds(Arena *arena, const Box *box, const Access *access);

#endif
