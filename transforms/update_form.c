/* Recognizing assignments as updates. */
#include "transforms/update_form.h"

typedef struct {
    Arena *arena;
    const Expr *target;
    bool may_round;
} Form;

static bool is_operation(const Expr *expr, Operator op)
{
    return expr && expr->kind == EXPR_OPERATION && expr->op == op;
}

static bool is_floating(const Form *form)
{
    return type_is(form->target->type, CLASS_FLOATING);
}

/* Whether the expression is `narrow`, or `narrow` in a wider integer type. */
static bool is_widened(const Expr *expr, const Expr *narrow)
{
    return expr_equal(expr, narrow) ||
           (expr->kind == EXPR_CAST && type_is(narrow->type, CLASS_INTEGER) &&
            type_is(expr->type, CLASS_INTEGER) && type_holds(expr->type, narrow->type) &&
            expr_equal(expr->operands[0], narrow));
}

static bool is_target(const Form *form, const Expr *expr)
{
    return is_widened(expr, form->target);
}

/* The `v` for which `value` is `target op v`, or NULL. */
static const Expr *operand_beside(const Form *form, const Expr *value, Operator op)
{
    bool subtracts = op == OP_ADD && is_operation(value, OP_SUBTRACT);
    if (!subtracts && !is_operation(value, op))
        return NULL;
    const Expr *left = value->operands[0], *right = value->operands[1];
    /* A floating min(s, v) forgets `s` when `v` is NaN, and so is not an update. */
    bool commutes = !is_floating(form) || (op != OP_MIN && op != OP_MAX);
    if (is_target(form, left) && commutes)
        return subtracts ? expr_unary(form->arena, OP_NEGATE, right) : right;
    if (is_target(form, right) && !subtracts)
        return left;
    if (!commutes || (is_floating(form) && !form->may_round))
        return NULL;
    const Expr *rest = operand_beside(form, left, op);
    if (rest)
        return expr_binary(form->arena, value->op, rest, right);
    rest = subtracts ? NULL : operand_beside(form, right, op);
    return rest ? expr_binary(form->arena, op, left, rest) : NULL;
}

static bool from_arithmetic(const Form *form, Assignment *assignment)
{
    const Expr *value = assignment->value;
    Type type = value->type;
    /* C computes narrow integers in a wider type. Where the target's own arithmetic wraps, the
       low bits are the same. */
    bool narrows = value->kind == EXPR_CAST && type_is(type, CLASS_INTEGER) && type != TYPE_I32 &&
                   type != TYPE_I64 && type_is(value->operands[0]->type, CLASS_INTEGER) &&
                   type_holds(value->operands[0]->type, type);
    if (narrows)
        value = value->operands[0];
    if (value->kind != EXPR_OPERATION)
        return false;
    Operator op = value->op == OP_SUBTRACT ? OP_ADD : value->op;
    if (!operator_is_update(op) || (narrows && (op == OP_MIN || op == OP_MAX)))
        return false;
    const Expr *operand = operand_beside(form, value, op);
    if (!operand)
        return false;
    assignment->update = op;
    assignment->value = narrows ? expr_cast(form->arena, type, operand) : operand;
    return true;
}

/* OP_MIN or OP_MAX, if storing `value` when `test` holds is that update. */
static Operator extremum_tested(const Form *form, const Expr *test, const Expr *value)
{
    if (test->kind != EXPR_OPERATION || test->operand_count != 2)
        return OP_NONE;
    bool is_less = test->op == OP_LESS || (test->op == OP_LESS_EQUAL && !is_floating(form));
    bool is_more = test->op == OP_GREATER || (test->op == OP_GREATER_EQUAL && !is_floating(form));
    if ((!is_less && !is_more) || !type_is(value->type, operator_info(OP_MIN)->classes))
        return OP_NONE;
    for (int side = 0; side < 2; side++)
        if (is_widened(test->operands[side], value) && is_target(form, test->operands[1 - side]))
            return is_less == (side == 0) ? OP_MIN : OP_MAX;
    return OP_NONE;
}

/* The comparison must come last in the guard, so that the value is computed no more often. */
static bool from_comparison(const Form *form, Assignment *assignment)
{
    const Expr *test = assignment->guard, *rest = NULL;
    while (is_operation(test, OP_AND)) {
        rest = expr_and(form->arena, rest, test->operands[0]);
        test = test->operands[1];
    }
    Operator op = test ? extremum_tested(form, test, assignment->value) : OP_NONE;
    if (!op)
        return false;
    assignment->guard = rest;
    assignment->update = op;
    return true;
}

/* `if c { found = true }` */
static bool from_flag(Assignment *assignment)
{
    Value truth;
    if (!assignment->guard || assignment->value->type != TYPE_BOOL ||
        !expr_is_constant(assignment->value, &truth))
        return false;
    assignment->update = truth.bits ? OP_BIT_OR : OP_BIT_AND;
    return type_is(TYPE_BOOL, operator_info(assignment->update)->classes);
}

/* `s = v if c else s` is `if c: s = v`. */
static void guard_for_select(const Form *form, Assignment *assignment)
{
    while (is_operation(assignment->value, OP_SELECT)) {
        const Expr *const *operands = assignment->value->operands;
        bool keeps_if_true = expr_equal(operands[1], form->target);
        if (!keeps_if_true && !expr_equal(operands[2], form->target))
            return;
        const Expr *test = keeps_if_true ? expr_not(form->arena, operands[0]) : operands[0];
        assignment->guard = expr_and(form->arena, assignment->guard, test);
        assignment->value = operands[keeps_if_true ? 2 : 1];
    }
}

bool update_from_assignment(Arena *arena, Assignment assignment, bool may_round, Assignment *update)
{
    if (!assignment.target || assignment.target->variable->kind == VARIABLE_LOCAL ||
        expr_is_callback(assignment.value))
        return false;
    if (!assignment.update) {
        Form form = {arena, assignment.target, may_round};
        guard_for_select(&form, &assignment);
        if (!from_comparison(&form, &assignment) && !from_arithmetic(&form, &assignment) &&
            !from_flag(&assignment))
            return false;
    }
    *update = assignment;
    return true;
}

bool update_from_branch(Arena *arena, const Node *branch, bool may_round, Assignment *update)
{
    const Node *only = branch->kind == NODE_BRANCH ? region_only_statement(branch->body) : NULL;
    if (!only || only->assignments.count != 1 || branch->body->transients.count ||
        branch->otherwise->is_machine || region_first_statement(branch->otherwise))
        return false;
    Assignment assignment = only->assignments.items[0];
    assignment.guard = expr_and(arena, branch->condition, assignment.guard);
    return update_from_assignment(arena, assignment, may_round, update);
}
