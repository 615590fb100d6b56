/* Statements that plainly visit a box of an array, recognized from their form alone. */
#ifndef TRANSFORMS_SIMPLIFY_BOX_H
#define TRANSFORMS_SIMPLIFY_BOX_H

#include "graph/graph.h"

/* A tasklet, alone inside any number of maps and loops with step 1 and fixed bounds. */
typedef struct {
    int range_count;
    Range ranges[RANK_LIMIT];
    Node *tasklet;
} Nest;

bool nest_match(Node *statement, Nest *nest);

/* The elements from `begin` up to `end` in every dimension. */
typedef struct {
    Variable *array;
    const Index *begin[RANK_LIMIT], *end[RANK_LIMIT];
    const Range *ranges[RANK_LIMIT]; /* that moves along each dimension, or NULL */
} Box;

/* Whether, as the nest runs, `element` is each element of a box once. The box points to the nest.
 */
bool box_match(Arena *arena, const Nest *nest, const Expr *element, Box *box);

/* Whether the statement surely stores to every element of a box of `array`, and to no other. */
bool box_stored(Arena *arena, Node *statement, const Variable *array, Nest *nest, Box *box);

/* Both are cheap, and false when in doubt. */
bool box_contains(Arena *arena, const Box *outer, const Box *inner);
bool box_is_whole(Arena *arena, const Box *box);

#endif
