/* Rectangular parts of arrays, and cheap proofs about them. False only means "not shown". */
#ifndef ANALYSIS_BOX_H
#define ANALYSIS_BOX_H

#include "graph/access.h"

/* The elements from `begin` up to, but not including, `end` in every dimension. It may be empty. */
typedef struct {
    Variable *array;
    const Index *begin[RANK_LIMIT], *end[RANK_LIMIT];
    const Variable *iterators[RANK_LIMIT]; /* one that runs along each dimension, or NULL */
} Box;

Box box_whole(Arena *arena, const Variable *array);

/* For a new iterator along that dimension. */
const char *box_axis_name(const Box *box, int dimension);

/* Finds a box of `array` that the statement writes in full whenever it runs. */
bool box_written(Arena *arena, const Node *statement, const Variable *array, Box *box);

bool box_contains(Arena *arena, const Box *outer, const Box *inner);
bool box_is_whole(Arena *arena, const Box *box);

/* Whether a side of the box lies beyond that of the other. */
bool box_sticks_out(Arena *arena, const Box *box, const Box *of);

/* Whether the access stays inside, in one dimension or in all. */
bool box_holds_subscript(Arena *arena, const Box *box, const Access *access, int dimension);
bool box_holds(Arena *arena, const Box *box, const Access *access);

#endif
