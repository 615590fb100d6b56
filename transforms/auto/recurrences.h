/* What the parts of the pass `recurrences` share. */
#ifndef TRANSFORMS_AUTO_RECURRENCES_H
#define TRANSFORMS_AUTO_RECURRENCES_H

#include "transforms/auto/passes.h"

enum {
    LEAST_CHAINS = 4,
    LEAST_ROW = 64, /* in a shorter one most lanes wait */
};

bool range_is_short(Arena *arena, const Range *range, int64_t least);

/* Whether an innermost loop reads what it stored before. A mere reduction does not. */
bool loop_is_recurrence(Arena *arena, const Node *loop);

/* Of the widest type that the nest computes with, and how many of those a vector holds. */
int recurrence_element_bytes(Arena *arena, const Node *nest);
int recurrence_width(Planner *planner, const Node *nest);

void recurrence_spare_divisions(Planner *planner, const char *label);

/* Returns the label of the branch that then holds the nest and its copy; else NULL. */
const char *recurrence_keep_plain(Planner *planner, const char *label, const char *inner,
                                  int below);

/* recurrences_chains.c: the recurrence that each iteration of a map runs, or NULL. */
const Node *recurrence_of_chains(Arena *arena, const Node *map);
void recurrence_plan_chains(Planner *planner, const char *label);

/* recurrences_sweeps.c: the recurrence of a loop over rows, if that has no other loop and the rows
   are equally long; else NULL. */
const Node *recurrence_of_rows(Arena *arena, const Node *rows);
void recurrence_plan_rows(Planner *planner, const char *label);

#endif
