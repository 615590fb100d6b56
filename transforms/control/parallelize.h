/* What the files of `parallelize` share. */
#ifndef TRANSFORMS_CONTROL_PARALLELIZE_H
#define TRANSFORMS_CONTROL_PARALLELIZE_H

#include "transforms/control/extremum.h"

/* An array of which each iteration gets its own copy. */
typedef struct {
    Variable *array;
    bool is_kept[RANK_LIMIT]; /* the dimensions in which an iteration touches several elements */
    bool is_copied_in;        /* iterations also read values from before the loop */
} Private;

typedef struct {
    const Expr *element;
    Operator op;
} Extremum;

typedef struct {
    Node *loop;
    Effects effects; /* of its body */
    VECTOR(Private) privates;
    VariableList reduced;
    VECTOR(Extremum) extrema; /* in which the sign of a zero needs care */
    VECTOR(Fold) folds;
    bool keeps_last; /* a private array is read afterwards */
} Plan;

/* Whether no two iterations of the loop conflict in the array. */
Answer parallelize_never_meet(Step *step, const Node *loop, const Variable *array,
                              UpdateRule updates);

/* The remedies for an array in which they do. Each adds to the plan, or returns false; then it may
   set `note` to what nearly worked. */

/* ---- A copy for each iteration (parallelize_private.c) */

bool parallelize_plan_private(Step *step, Plan *plan, Variable *array, const char **note);
void parallelize_make_private(Step *step, Node *loop, const Private *copy);

/* ---- Updates that commute (parallelize_reduction.c) */

bool parallelize_plan_reduction(Step *step, Plan *plan, Variable *array, const char **note);
bool parallelize_plan_fold(Step *step, Plan *plan, const Variable *array, const char **note);
void parallelize_make_updates(Step *step, Node *loop, const Variable *array);

#endif
