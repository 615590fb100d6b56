/* Floating min and max in any order, with the bits of the order written.

   Only a tie between -0 and +0 can tell two orders apart, and in order the first zero wins. So the
   iterations also keep the least position at which one of them found a zero, with that zero's sign
   in the lowest bit. */
#ifndef TRANSFORMS_CONTROL_EXTREMUM_H
#define TRANSFORMS_CONTROL_EXTREMUM_H

#include "transforms/transform.h"

/* Whether the update's element is the same throughout the loop, and nothing else there may touch
   it but updates like this one. */
bool extremum_is_alone(Step *step, const Node *loop, const Effects *effects, const Access *update);

/* The loop has no continue, and its range reads no data. */
void extremum_keep_first_zero(Graph *graph, Node *loop, const Expr *element, Operator op);

/* `element = fmax(element, v)`, or fmin, is not an update: it also replaces an element that is NaN.
   But the values can be gathered by updates, and then given to the function once. */
typedef struct {
    const Expr *element;
    Operator function;
    bool orders_zeros; /* a value may be -0 */
} Fold;

/* Whether the loop's body, with those effects, touches the array only to fold values into one fixed
   element. */
bool extremum_find_fold(Step *step, const Node *loop, const Effects *effects, const Variable *array,
                        Fold *fold);

/* The loop is in a chain, and no jump leaves it. */
void extremum_gather_fold(Graph *graph, Node *loop, const Fold *fold);

#endif
