/* What the arithmetic steps need to know about expressions and tasklets. */
#include "transforms/arithmetic/values.h"

bool operand_is_lazy(const Expr *expr, int position)
{
    return position > 0 && expr_is_lazy(expr);
}

bool operation_may_fault(const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_LITERAL:
        return false;
    case EXPR_CAST:
        return type_is(expr->type, CLASS_INTEGER) &&
               type_is(expr->operands[0]->type, CLASS_FLOATING);
    case EXPR_OPERATION:
        return type_is(expr->type, CLASS_INTEGER) && expr->op != OP_BIT_AND &&
               expr->op != OP_BIT_OR && expr->op != OP_MIN && expr->op != OP_MAX;
    default:
        return true;
    }
}

bool expr_is_abrupt(const Expr *expr)
{
    if (!type_is(expr->type, CLASS_FLOATING) || expr->kind == EXPR_CALL)
        return true;
    return expr->kind == EXPR_OPERATION &&
           (expr->op == OP_FLOOR_DIVIDE || expr->op == OP_MODULO || expr->op == OP_FMOD ||
            expr->op == OP_COPYSIGN || (expr->op >= OP_FLOOR && expr->op <= OP_RINT));
}

static bool goes_beyond_symbols(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_ELEMENT || expr->kind == EXPR_CALL ||
           type_is(expr->type, CLASS_FLOATING);
}

bool expr_is_worth_keeping(const Expr *expr)
{
    if (expr->kind == EXPR_ELEMENT)
        return expr->variable->rank > 0;
    return expr->kind != EXPR_LITERAL && expr->kind != EXPR_ADDRESS && !expr_is_callback(expr) &&
           expr_find(expr, goes_beyond_symbols, NULL);
}

Variable *scalar_for(Arena *arena, VariableKind kind, const Expr *value)
{
    const char *name = "term";
    if (value->kind == EXPR_ELEMENT)
        name = arena_format(arena, "%s_value", value->variable->name);
    else if (value->type == TYPE_BOOL)
        name = "holds";
    return variable_create(arena, kind, name, value->type, 0, NULL);
}

static bool tasklet_is_in_library(const Node *tasklet)
{
    const Node *parent = node_parent(tasklet);
    return parent && parent->kind == NODE_LIBRARY;
}

bool require_free_tasklet(Step *step, const Node *tasklet)
{
    return !tasklet_is_in_library(tasklet) ||
           refuse(step, "the body of a library node stays one update; 'expand_library %s' first",
                  node_parent(tasklet)->label);
}
