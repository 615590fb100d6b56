/* Cutting a loop or a map into pieces: single iterations, and copies over parts of a range. */
#ifndef TRANSFORMS_CONTROL_PIECES_H
#define TRANSFORMS_CONTROL_PIECES_H

#include "transforms/transform.h"

/* Refuses a while loop, and a loop that a break of its own may end. Other jumps do no harm to
   pieces that keep their order. */
bool require_unbroken(Step *step, const Node *node);

/* The position of the range that a setting names, or `fallback` if it is not set. -1 after a
   refusal. */
int pieces_find_range(Step *step, const Node *node, const Setting *name, int fallback);

/* Refuses if that many more copies of a node (NULL for the whole graph), that many levels deeper,
   would make the graph too large or too deep. */
bool require_room(Step *step, const Node *node, int64_t copies, int levels);

/* Refuses if arithmetic on the ends of the range, with that many more steps, leaves 64 bits. */
bool require_modest(Step *step, const Range *range, int64_t steps);

/* Returns a map or loop whose first range is that one; the ranges before it go to a new map
   around, `<label>.outer`. What the range reads is then bound once, in a scope `<label>.range`. */
Node *pieces_isolate(Graph *graph, Node *node, int dimension);

/* `begin + position * step`, and the condition that the range has more than `position` values. */
const Index *pieces_value_at(Arena *arena, const Range *range, const Index *position);
const Expr *pieces_has_more_than(Arena *arena, const Range *range, int64_t position);

/* How many values the first range of an attached node has; never negative. */
const Index *pieces_length(Step *step, const Node *node);

/* A detached copy with the label `<label>.<suffix>`, which also goes before the labels in it. */
Node *pieces_copy(Graph *graph, const Node *node, const char *suffix);

/* A detached scope, labelled likewise, that does what the node does for one value of its first
   range. If that is not its only range, the scope is a map over the others. */
Node *pieces_iteration(Graph *graph, const Node *node, const Index *value, const char *suffix);

/* Puts the body of an attached scope in its place, if it does nothing but group blocks. */
void pieces_dissolve(Graph *graph, Node *scope);

/* Makes an attached piece run only if the condition holds, in a branch that takes its label. */
void pieces_guard(Step *step, Node *piece, const Expr *condition);

/* Turns the continues of a loop into breaks out of a scope, `<label>.iteration`. */
void pieces_enclose_continues(Graph *graph, Node *loop);

#endif
