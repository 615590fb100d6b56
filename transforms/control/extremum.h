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

#endif
