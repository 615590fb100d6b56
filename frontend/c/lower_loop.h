/* A C loop that has the form of a counted one, while its range is worked out. */
#ifndef FRONTEND_C_LOWER_LOOP_H
#define FRONTEND_C_LOWER_LOOP_H

#include "frontend/c/lowering.h"

typedef VECTOR(const CExpr *) Parts;

typedef struct {
    const CStatement *statement;
    Parts bounds;      /* the conjuncts of the test */
    Parts other_steps; /* what the third clause does beside stepping the counter */
    const CVariable *counter;
    const CExpr *step; /* added to the counter, */
    int64_t sign;      /* times this */
    Conduct conduct;
    bool must_end; /* only its test can end it */
    bool is_live;  /* the counter may be read afterwards */
    bool is_unset; /* the counter's first value is not stored yet */
    Number first;
    Pointer first_pointer;
    Range range;
    bool ascends;
    bool is_capped;   /* by cap_first */
    bool counts_down; /* as `i-- > 0` does, in its test */
} Counting;

static inline bool is_variable(const CExpr *expr, const CVariable *variable)
{
    return expr->kind == C_EXPR_VARIABLE && expr->variable == variable;
}

static inline Type counter_type(const Counting *counting)
{
    return c_is_pointer(counting->counter->type) ? TYPE_I64 : counting->counter->type->number;
}

/* lower_range.c: sets `range` and binds the counter's `object` to its iterator. False unless the
   loop provably visits just those values, provided that its body leaves the range alone. */
bool c_find_range(Lowering *lowering, Counting *counting, Object *object);

#endif
