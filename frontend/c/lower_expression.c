/* C expressions: their values, and their side effects as statements. */
#include "frontend/c/lowering.h"

enum { SHARED_DEPTH_LIMIT = 6 };

Node *c_append(Lowering *lowering, Node *node)
{
    Graph *graph = lowering->graph;
    if (!node_is_block(node))
        region_append(graph, lowering->region,
                      node_create(graph, NODE_STATE, NULL, node->location));
    region_append(graph, lowering->region, node);
    return node;
}

void c_store(Lowering *lowering, const Expr *target, Operator update, const Expr *value)
{
    Assignment assignment = {
        .target = target, .update = update, .value = value, .location = lowering->location};
    c_append(lowering, tasklet_create(lowering->graph, NULL, assignment));
}

Variable *c_scalar(Lowering *lowering, const char *name, Type type)
{
    Variable *scalar = transient_create(lowering->graph, lowering->region, name, type, 0, NULL);
    scalar->location = lowering->location;
    return scalar;
}

static Number keep(Lowering *lowering, const char *name, Number number)
{
    const Expr *copy = expr_variable(lowering->arena, c_scalar(lowering, name, number.value->type));
    c_store(lowering, copy, OP_NONE, number.value);
    return c_number(lowering, copy);
}

Number c_snapshot(Lowering *lowering, const char *name, Number number)
{
    return !expr_reads_data(number.value) ? number : keep(lowering, name, number);
}

Number c_shareable(Lowering *lowering, Number number)
{
    return number.value->depth <= SHARED_DEPTH_LIMIT ? number : keep(lowering, "value", number);
}

Type c_number_type(Lowering *lowering, const CType *type)
{
    if (type->is_volatile)
        REFUSE(lowering, "copy it to a plain variable outside the kernel", "a volatile object");
    if (type->kind != C_TYPE_NUMBER)
        REFUSE(lowering, NULL, "a value of type '%s'", type->spelling);
    return type->number;
}

/* ---- Operands that are evaluated only if a condition says so. Each is lowered into a side of a
   branch, which is dropped again if both sides stay empty. */

typedef struct {
    Node *branch;
    Region *outer;
    int fact_count;
} Choice;

static Choice choice_open(Lowering *lowering, const Expr *condition)
{
    Node *branch = branch_create(lowering->graph, NULL, lowering->location, condition);
    return (Choice){c_append(lowering, branch), lowering->region, lowering->facts.count};
}

static void choice_enter(Lowering *lowering, const Choice *choice, bool truth)
{
    lowering->facts.count = choice->fact_count;
    c_assume_condition(lowering, choice->branch->condition, truth);
    lowering->region = truth ? choice->branch->body : choice->branch->otherwise;
}

/* Whether the branch is needed. */
static bool choice_close(Lowering *lowering, const Choice *choice)
{
    lowering->region = choice->outer;
    lowering->facts.count = choice->fact_count;
    if (choice->branch->body->first || choice->branch->otherwise->first)
        return true;
    node_delete(lowering->graph, choice->branch);
    return false;
}

static const Expr *choice_result(Lowering *lowering, const Choice *choice, const Expr *chosen,
                                 const Expr *other)
{
    const Expr *result = expr_variable(lowering->arena, c_scalar(lowering, "choice", chosen->type));
    lowering->region = choice->branch->body;
    c_store(lowering, result, OP_NONE, chosen);
    lowering->region = choice->branch->otherwise;
    c_store(lowering, result, OP_NONE, other);
    lowering->region = choice->outer;
    return result;
}

static const Expr *lower_logical(Lowering *lowering, const CExpr *expr)
{
    Arena *arena = lowering->arena;
    bool is_and = expr->op == C_AND;
    const Expr *left = c_lower_condition(lowering, expr->operands[0]);
    if (left->kind == EXPR_LITERAL)
        return left->literal.bits == is_and ? c_lower_condition(lowering, expr->operands[1]) : left;
    Choice choice = choice_open(lowering, left);
    choice_enter(lowering, &choice, is_and);
    const Expr *right = c_lower_condition(lowering, expr->operands[1]);
    if (!choice_close(lowering, &choice))
        return expr_binary(arena, is_and ? OP_AND : OP_OR, left, right);
    const Expr *decided = expr_bool(arena, !is_and);
    return choice_result(lowering, &choice, is_and ? right : decided, is_and ? decided : right);
}

static Number lower_conditional(Lowering *lowering, const CExpr *expr)
{
    const Expr *condition = c_lower_condition(lowering, expr->operands[0]);
    if (condition->kind == EXPR_LITERAL)
        return c_lower_value(lowering, expr->operands[condition->literal.bits ? 1 : 2]);
    Choice choice = choice_open(lowering, condition);
    choice_enter(lowering, &choice, true);
    Number chosen = c_lower_value(lowering, expr->operands[1]);
    choice_enter(lowering, &choice, false);
    Number other = c_lower_value(lowering, expr->operands[2]);
    if (!choice_close(lowering, &choice))
        return c_choose(lowering, condition, chosen, other);
    return c_number(lowering, choice_result(lowering, &choice, chosen.value, other.value));
}

/* `if_true` and `if_false` may be NULL. */
static void lower_chosen_effect(Lowering *lowering, const CExpr *test, const CExpr *if_true,
                                const CExpr *if_false)
{
    Choice choice = choice_open(lowering, c_lower_condition(lowering, test));
    choice_enter(lowering, &choice, true);
    c_lower_effect(lowering, if_true);
    choice_enter(lowering, &choice, false);
    c_lower_effect(lowering, if_false);
    choice_close(lowering, &choice);
}

/* ---- Conditions. */

/* An allocation is taken to succeed: generated code has its own way to run without memory. */
static const Expr *is_not_null(Lowering *lowering, const CExpr *expr)
{
    Pointer pointer = c_lower_pointer(lowering, expr);
    if (pointer.array->kind != VARIABLE_ARGUMENT || !pointer.array->is_open)
        return expr_bool(lowering->arena, true);
    bool is_row = pointer.is_table && !pointer.row_count;
    const Expr *presence = is_row ? NULL : c_presence(lowering, pointer.array);
    if (!presence)
        REFUSE(lowering, "test it in the caller", "a test whether %s'%s' is null",
               is_row ? "a row of " : "", pointer.array->name);
    return presence;
}

void c_lower_sides(Lowering *lowering, const CExpr *comparison, Number sides[2])
{
    const CExpr *left = comparison->operands[0], *right = comparison->operands[1];
    if (!c_is_pointer(left->type)) {
        sides[0] = c_lower_value(lowering, left);
        sides[1] = c_lower_value(lowering, right);
        return;
    }
    Pointer to = c_lower_pointer(lowering, left);
    const Index *distance = c_pointer_distance(lowering, to, c_lower_pointer(lowering, right));
    sides[0] = c_number_from_index(lowering, TYPE_I64, distance);
    sides[1] = c_number_from_index(lowering, TYPE_I64, index_constant(lowering->arena, 0));
}

static const Expr *lower_comparison(Lowering *lowering, const CExpr *expr)
{
    for (int k = 0; k < 2 && expr->op >= C_EQUAL; k++)
        if (c_is_pointer(expr->operands[k]->type) && c_is_null(expr->operands[1 - k])) {
            const Expr *exists = is_not_null(lowering, expr->operands[k]);
            return expr->op == C_EQUAL ? expr_not(lowering->arena, exists) : exists;
        }
    Number sides[2];
    c_lower_sides(lowering, expr, sides);
    return c_compare(lowering, expr->op, sides[0], sides[1]);
}

static bool is_test(const CExpr *expr)
{
    return expr->kind == C_EXPR_UNARY
               ? expr->op == C_NOT
               : expr->kind == C_EXPR_BINARY && expr->op >= C_LESS && expr->op <= C_OR;
}

const Expr *c_lower_condition(Lowering *lowering, const CExpr *expr)
{
    if (c_is_pointer(expr->type))
        return is_not_null(lowering, expr);
    if (!is_test(expr))
        return c_truth(lowering, c_lower_value(lowering, expr));
    if (expr->op == C_NOT)
        return expr_not(lowering->arena, c_lower_condition(lowering, expr->operands[0]));
    return expr->op >= C_AND ? lower_logical(lowering, expr) : lower_comparison(lowering, expr);
}

/* ---- Assignments. */

static const Expr *lower_target(Lowering *lowering, const CExpr *target)
{
    c_number_type(lowering, target->type);
    return c_element(lowering, c_locate(lowering, target));
}

/* Stores, and returns the value stored, which must outlast later side effects. */
static Number store_and_keep(Lowering *lowering, const Expr *target, Number number)
{
    number = c_snapshot(lowering, "value", number);
    c_store(lowering, target, OP_NONE, number.value);
    return number;
}

static Number lower_assignment(Lowering *lowering, const CExpr *expr, bool wants_value)
{
    const CExpr *target = expr->operands[0];
    bool steers =
        target->kind == C_EXPR_VARIABLE && c_usage(lowering->family, target->variable)->steers;
    Number number = c_lower_steering(lowering, expr->operands[1], steers);
    if (target->kind == C_EXPR_VARIABLE && !wants_value) {
        c_bind_number(lowering, target->variable, number);
        return number;
    }
    const Expr *element = lower_target(lowering, target);
    if (wants_value)
        return store_and_keep(lowering, element, number);
    c_store(lowering, element, OP_NONE, number.value);
    return number;
}

static bool has_indirect_subscript(const Expr *element)
{
    for (int d = 0; d < element->variable->rank; d++)
        if (element->subscripts[d]->has_value)
            return true;
    return false;
}

/* Whether the innermost loop is counted, and sums elements into one place. */
static bool accumulates(Lowering *lowering, const Expr *target, Number operand)
{
    const Node *loop = lowering->region->owner;
    while (loop && loop->kind != NODE_LOOP)
        loop = node_parent(loop);
    const Variable *counter = loop && loop->ranges.count ? loop->ranges.items[0].iterator : NULL;
    return counter && !expr_mentions(target, counter) && expr_mentions(operand.value, counter) &&
           !expr_mentions(operand.value, target->variable) && !has_indirect_subscript(target);
}

/* The least signed value can be subtracted, but not negated. Its negation is added in two parts,
   which keeps a sum free to be reordered. */
static bool subtract_in_parts(Lowering *lowering, const Expr *target, Number operand)
{
    if (!accumulates(lowering, target, operand))
        return false;
    Arena *arena = lowering->arena;
    const Expr *term = c_snapshot(lowering, "term", operand).value;
    const Expr *floor = expr_integer(arena, term->type, c_type_interval(term->type).low + 1);
    c_store(lowering, target, OP_ADD,
            expr_unary(arena, OP_NEGATE, expr_binary(arena, OP_MAX, term, floor)));
    c_store(lowering, target, OP_ADD,
            expr_cast(arena, term->type, expr_binary(arena, OP_LESS, term, floor)));
    return true;
}

/* Writes `target op= operand` as an update if that computes the same. */
static bool store_update(Lowering *lowering, const CExpr *expr, const Expr *target, Number operand)
{
    static const Operator updates[C_COMMA] = {
        [C_ADD] = OP_ADD,         [C_SUBTRACT] = OP_ADD,  [C_MULTIPLY] = OP_MULTIPLY,
        [C_BIT_AND] = OP_BIT_AND, [C_BIT_OR] = OP_BIT_OR, [C_BIT_XOR] = OP_BIT_XOR};
    if (!updates[expr->op] || expr->computation->number != target->type ||
        operand.value->type != target->type)
        return false;
    if (expr->op == C_SUBTRACT) {
        if (type_is(target->type, CLASS_SIGNED) &&
            !c_prove_between(lowering, c_type_interval(target->type).low + 1, operand.index,
                             INT64_MAX))
            return subtract_in_parts(lowering, target, operand);
        operand = c_unary(lowering, C_NEGATE, operand);
    }
    c_store(lowering, target, updates[expr->op], operand.value);
    return true;
}

static Number lower_update(Lowering *lowering, const CExpr *expr, bool wants_value)
{
    Number operand = c_lower_value(lowering, expr->operands[1]);
    const Expr *target = lower_target(lowering, expr->operands[0]);
    Type computation = c_number_type(lowering, expr->computation);
    if (!wants_value && store_update(lowering, expr, target, operand))
        return operand;
    Number old = c_number(lowering, target);
    bool keeps_old = wants_value && expr->yields_old_value;
    if (keeps_old)
        old = c_snapshot(lowering, target->variable->name, old);
    if (!type_is(target->type, CLASS_COMPLEX))
        computation = type_component(computation);
    Number result =
        c_arithmetic(lowering, expr->op, c_convert(lowering, old, computation), operand);
    result = c_convert(lowering, result, target->type);
    if (wants_value && !keeps_old)
        return store_and_keep(lowering, target, result);
    c_store(lowering, target, OP_NONE, result.value);
    return old;
}

/* ---- Values. */

static Number lower_binary(Lowering *lowering, const CExpr *expr)
{
    if (expr->op == C_COMMA) {
        c_lower_effect(lowering, expr->operands[0]);
        return c_lower_value(lowering, expr->operands[1]);
    }
    /* What goes into a remainder, a shift or a mask is often a hash, and meant to wrap. */
    bool was_addressing = lowering->is_addressing;
    lowering->is_addressing &= expr->op <= C_DIVIDE;
    Number sides[2];
    c_lower_sides(lowering, expr, sides);
    lowering->is_addressing = was_addressing;
    if (c_is_pointer(expr->operands[0]->type))
        return sides[0];
    return c_arithmetic(lowering, expr->op, sides[0], sides[1]);
}

static Number lower_number(Lowering *lowering, const CExpr *expr)
{
    if (is_test(expr))
        return c_number(lowering, c_lower_condition(lowering, expr));
    switch (expr->kind) {
    case C_EXPR_CONSTANT:
        return c_number(lowering, expr_literal(lowering->arena, expr->type->number, expr->value));
    case C_EXPR_VARIABLE: {
        const Object *object = c_object(lowering, expr->variable);
        return object->number.value
                   ? object->number
                   : c_number(lowering, expr_variable(lowering->arena, object->scalar));
    }
    case C_EXPR_CAST:
        if (c_is_pointer(expr->operands[0]->type))
            REFUSE(lowering, NULL, "a pointer converted to a number");
        return c_lower_value(lowering, expr->operands[0]);
    case C_EXPR_UNARY:
        return c_unary(lowering, expr->op, c_lower_value(lowering, expr->operands[0]));
    case C_EXPR_BINARY:
        return lower_binary(lowering, expr);
    case C_EXPR_CONDITIONAL:
        return lower_conditional(lowering, expr);
    case C_EXPR_ASSIGN:
        return lower_assignment(lowering, expr, true);
    case C_EXPR_UPDATE:
        return lower_update(lowering, expr, true);
    case C_EXPR_CALL:
        return c_lower_call(lowering, expr, true);
    default:
        return c_number(lowering, lower_target(lowering, expr));
    }
}

Number c_lower_value(Lowering *lowering, const CExpr *expr)
{
    if (expr->kind == C_EXPR_UNSUPPORTED)
        c_refuse(lowering->family, expr->location, NULL, "%s", expr->text);
    Type type = c_number_type(lowering, expr->type);
    return c_convert(lowering, lower_number(lowering, expr), type);
}

void c_lower_effect(Lowering *lowering, const CExpr *expr)
{
    if (!expr)
        return;
    const CExpr *const *operands = expr->operands;
    bool is_binary = expr->kind == C_EXPR_BINARY;
    if (expr->kind == C_EXPR_CAST) {
        c_lower_effect(lowering, operands[0]);
    } else if (is_binary && expr->op == C_COMMA) {
        c_lower_effect(lowering, operands[0]);
        c_lower_effect(lowering, operands[1]);
    } else if (is_binary && expr->op >= C_AND) {
        lower_chosen_effect(lowering, operands[0], expr->op == C_AND ? operands[1] : NULL,
                            expr->op == C_OR ? operands[1] : NULL);
    } else if (expr->kind == C_EXPR_CONDITIONAL) {
        lower_chosen_effect(lowering, operands[0], operands[1], operands[2]);
    } else if (expr->kind == C_EXPR_CALL) {
        c_lower_call(lowering, expr, false);
    } else if (expr->kind == C_EXPR_VARIABLE && !expr->type->is_volatile) {
        return;
    } else if (c_is_pointer(expr->type) && expr->kind == C_EXPR_ASSIGN) {
        c_assign_pointer(lowering, expr);
    } else if (c_is_pointer(expr->type)) {
        c_lower_pointer(lowering, expr);
    } else if (expr->kind == C_EXPR_ASSIGN) {
        lower_assignment(lowering, expr, false);
    } else if (expr->kind == C_EXPR_UPDATE) {
        lower_update(lowering, expr, false);
    } else {
        c_lower_value(lowering, expr);
    }
}
