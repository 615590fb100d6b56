/* Statements that plainly visit a patch: exactly one box of an array, by their form alone. */
#ifndef TRANSFORMS_SIMPLIFY_PATCH_H
#define TRANSFORMS_SIMPLIFY_PATCH_H

#include "analysis/box.h"

/* A tasklet, alone inside any number of maps and loops with step 1 and fixed bounds. */
typedef struct {
    int range_count;
    Range ranges[RANK_LIMIT];
    Node *tasklet;
} Nest;

bool nest_match(Node *statement, Nest *nest);

/* Whether, as the nest runs, `element` is each element of a box once. */
bool patch_match(Arena *arena, const Nest *nest, const Expr *element, Box *patch);

/* Whether the statement surely stores to every element of a box of `array`, and to no other. */
bool patch_stored(Arena *arena, Node *statement, const Variable *array, Box *patch);

#endif
