/* Questions about value expressions. */
#include "graph/expr.h"

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

bool expr_is_constant(const Expr *expr, Value *value)
{
    Value found = {.real = 0, .imaginary = 0};
    if (expr->kind == EXPR_LITERAL)
        found = expr->literal;
    else if (expr->kind != EXPR_INDEX || !index_is_constant(expr->index, &found.integer))
        return false;
    if (value)
        *value = found;
    return true;
}

bool expr_is_callback(const Expr *expr)
{
    return expr->kind == EXPR_CALL && !expr->function->is_pure;
}

bool expr_is_lazy(const Expr *expr)
{
    return expr->kind == EXPR_OPERATION &&
           (expr->op == OP_AND || expr->op == OP_OR || expr->op == OP_SELECT);
}

Type expr_operand_type(const Expr *operation)
{
    return operation->operands[operation->operand_count - 1]->type;
}

static bool is_reference(const Expr *expr)
{
    return expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS;
}

static int compare_heads(const Expr *left, const Expr *right)
{
    switch (left->kind) {
    case EXPR_LITERAL:
        return value_compare(left->type, left->literal, right->literal);
    case EXPR_INDEX:
        return index_compare(left->index, right->index);
    case EXPR_ELEMENT:
    case EXPR_ADDRESS: {
        int order = ORDER(left->variable->serial, right->variable->serial);
        for (int k = 0; !order && k < left->variable->rank; k++)
            order = index_compare(left->subscripts[k], right->subscripts[k]);
        return order;
    }
    case EXPR_OPERATION:
        return ORDER(left->op, right->op);
    case EXPR_CALL:
        return ORDER(left->function->serial, right->function->serial);
    default:
        return 0;
    }
}

int expr_compare(const Expr *left, const Expr *right)
{
    if (left == right)
        return 0;
    int order = ORDER(left->kind, right->kind);
    if (!order)
        order = ORDER(left->type, right->type);
    if (!order)
        order = ORDER(left->operand_count, right->operand_count);
    if (!order)
        order = compare_heads(left, right);
    for (int k = 0; !order && k < left->operand_count; k++)
        order = expr_compare(left->operands[k], right->operands[k]);
    return order;
}

bool expr_equal(const Expr *left, const Expr *right)
{
    return left && right ? expr_compare(left, right) == 0 : left == right;
}

bool expr_mentions(const Expr *expr, const Variable *variable)
{
    if (!expr)
        return false;
    if (expr->kind == EXPR_INDEX)
        return index_mentions(expr->index, variable);
    for (int k = 0; is_reference(expr) && k < expr->variable->rank; k++)
        if (index_mentions(expr->subscripts[k], variable))
            return true;
    for (int k = 0; k < expr->operand_count; k++)
        if (expr_mentions(expr->operands[k], variable))
            return true;
    return is_reference(expr) && expr->variable == variable;
}

const Expr *expr_find(const Expr *expr, ExprPredicate *found, void *context)
{
    if (!expr || found(expr, context))
        return expr;
    const Expr *inner = NULL;
    for (int k = 0; !inner && is_reference(expr) && k < expr->variable->rank; k++)
        inner = index_find(expr->subscripts[k], found, context);
    for (int k = 0; !inner && k < expr->operand_count; k++)
        inner = expr_find(expr->operands[k], found, context);
    return inner;
}

const Expr *index_find(const Index *index, ExprPredicate *found, void *context)
{
    const Expr *inner = NULL;
    for (int k = 0; !inner && index->has_value && k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        inner = expr_find(atom->value, found, context);
        for (int each = 0; !inner && each < atom->operand_count; each++)
            inner = index_find(atom->operands[each], found, context);
    }
    return inner;
}

static bool is_data(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_ELEMENT || expr->kind == EXPR_CALL;
}

bool expr_reads_data(const Expr *expr)
{
    return expr_find(expr, is_data, NULL) != NULL;
}

static void collect(Arena *arena, Variable *variable, VariableList *variables)
{
    if (!variable_list_has(*variables, variable))
        vector_push(arena, variables, variable);
}

void expr_collect_variables(Arena *arena, const Expr *expr, VariableList *variables)
{
    if (!expr)
        return;
    if (expr->kind == EXPR_INDEX)
        index_collect_variables(arena, expr->index, variables);
    if (is_reference(expr)) {
        collect(arena, expr->variable, variables);
        for (int k = 0; k < expr->variable->rank; k++)
            index_collect_variables(arena, expr->subscripts[k], variables);
    }
    for (int k = 0; k < expr->operand_count; k++)
        expr_collect_variables(arena, expr->operands[k], variables);
}

void index_collect_variables(Arena *arena, const Index *index, VariableList *variables)
{
    for (int k = 0; k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        if (atom->symbol)
            collect(arena, atom->symbol, variables);
        expr_collect_variables(arena, atom->value, variables);
        for (int each = 0; each < atom->operand_count; each++)
            index_collect_variables(arena, atom->operands[each], variables);
    }
}
