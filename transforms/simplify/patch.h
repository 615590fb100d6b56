/* Statements that plainly visit a rectangular patch of an array, recognized from their form alone.
 */
#ifndef TRANSFORMS_SIMPLIFY_PATCH_H
#define TRANSFORMS_SIMPLIFY_PATCH_H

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
} Patch;

/* Whether, as the nest runs, `element` is each element of a patch once. The patch points to the
 * nest.
 */
bool patch_match(Arena *arena, const Nest *nest, const Expr *element, Patch *patch);

/* Whether the statement surely stores to every element of a patch of `array`, and to no other. */
bool patch_stored(Arena *arena, Node *statement, const Variable *array, Nest *nest, Patch *patch);

/* These are cheap, and false when in doubt. */
bool patch_contains(Arena *arena, const Patch *outer, const Patch *inner);
bool patch_sticks_out(Arena *arena, const Patch *patch, const Patch *of);
bool patch_is_whole(Arena *arena, const Patch *patch);

#endif
