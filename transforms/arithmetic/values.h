/* What the arithmetic steps need to know about expressions and tasklets. */
#ifndef TRANSFORMS_ARITHMETIC_VALUES_H
#define TRANSFORMS_ARITHMETIC_VALUES_H

#include "transforms/transform.h"

/* Whether an operand is evaluated only if an earlier one asks for it. */
bool operand_is_lazy(const Expr *expr, int position);

/* Whether the expression may fault though its operands do not. Reads, indices and calls all may. */
bool operation_may_fault(const Expr *expr);

/* Whether a last bit of an operand can make a large difference. */
bool expr_is_abrupt(const Expr *expr);

/* Whether a scalar that holds the value would save work. Tests and integers made of symbols stay
   where they are, since the analysis understands them there. */
bool expr_is_worth_keeping(const Expr *expr);

/* A scalar of that kind for the value, declared nowhere, and named after what it holds. */
Variable *scalar_for(Arena *arena, VariableKind kind, const Expr *value);

/* Refuses the tasklet of a library node. */
bool require_free_tasklet(Step *step, const Node *tasklet);

#endif
