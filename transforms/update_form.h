/* Assignments that are updates in disguise: `s = s + x`, or `if x < best { best = x }`. */
#ifndef TRANSFORMS_UPDATE_FORM_H
#define TRANSFORMS_UPDATE_FORM_H

#include "graph/graph.h"

/* Gives the same assignment as an update, and stores the same bits, or returns false. With
   `may_round`, a floating `s = s + a + b` becomes `s += a + b` too. An update is given as it is.
   Its value may still read the target: whether updates can be reordered is the analysis's to say.
 */
bool update_from_assignment(Arena *arena, Assignment assignment, bool may_round,
                            Assignment *update);

/* The same for a branch that holds just one assignment; its condition becomes part of that. */
bool update_from_branch(Arena *arena, const Node *branch, bool may_round, Assignment *update);

#endif
