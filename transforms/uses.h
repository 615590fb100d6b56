/* Which nodes touch an array, kept across steps so that a step costs what it touches. */
#ifndef TRANSFORMS_USES_H
#define TRANSFORMS_USES_H

#include "graph/access.h"

typedef struct Uses Uses;

/* Counts when first asked. */
Uses *uses_create(Arena *arena, const Graph *graph);

/* The nodes of the graph whose own effects touch `array`, each once; for a transition, the block
   that it leaves. May also hold nodes that did so before a change. */
NodeList uses_of(Uses *uses, Arena *arena, const Variable *array);

/* Whether all of those lie inside `first` or `second` (may be NULL). */
bool uses_confined(Uses *uses, const Variable *array, const Node *first, const Node *second);

/* Whether something outside the two (the second may be NULL) may read it. */
bool uses_read_outside(Uses *uses, const Variable *array, const Node *first, const Node *second);

/* A nested graph in `root` whose arguments name the array, even if it never touches that; or NULL.
 */
const Node *uses_call_naming(Arena *arena, const Node *root, const Variable *array);

/* After a change: look again at one node and all inside it, or at everything. */
void uses_note(Uses *uses, const Node *node);
void uses_forget(Uses *uses);

#endif
