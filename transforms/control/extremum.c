/* Floating min and max in any order, with the bits of the order written. */
#include "transforms/control/extremum.h"

#include "transforms/private.h"

static bool always_apart(Arena *arena, const Access *first, const Access *second)
{
    for (int k = 0; k < first->array->rank; k++) {
        int64_t distance;
        if (index_is_constant(index_subtract(arena, first->subscripts[k], second->subscripts[k]),
                              &distance) &&
            distance != 0)
            return true;
    }
    return false;
}

bool extremum_is_alone(Step *step, const Node *loop, const Effects *effects, const Access *update)
{
    const Variable *array = update->array;
    for (int k = 0; k < array->rank; k++)
        if (index_varies_inside(step, update->subscripts[k], loop, 0))
            return false;
    for_each (other, effects->accesses) {
        if (other->array != array)
            continue;
        if (other->is_exposed)
            return false;
        bool is_alike = other->kind == ACCESS_UPDATE && other->update == update->update &&
                        indices_equal(other->subscripts, update->subscripts, array->rank) &&
                        !other->is_on_transition &&
                        graph_find(step->graph, other->node->label) == other->node;
        if (!is_alike && !always_apart(step->scratch, update, other))
            return false;
    }
    return true;
}

static const Expr *new_scalar(Graph *graph, Region *region, const Expr *element, const char *role,
                              Type type)
{
    const char *name = arena_format(graph->arena, "%s_%s", element->variable->name, role);
    return expr_variable(graph->arena, transient_create(graph, region, name, type, 0, NULL));
}

/* A tasklet `<loop>.<role>` of one or two assignments. */
static Node *statement(Graph *graph, const Node *loop, const char *role, Assignment first,
                       Assignment second)
{
    first.location = second.location = loop->location;
    Node *tasklet =
        tasklet_create(graph, arena_format(graph->arena, "%s.%s", loop->label, role), first);
    if (second.value)
        vector_push(graph->arena, &tasklet->assignments, second);
    return tasklet;
}

/* Grows from each iteration to the next, and is odd if `zero` is negative. */
static const Expr *signed_position(Arena *arena, const Range *range, const Expr *zero)
{
    const Index *direction = index_max(
        arena, index_min(arena, range->step, index_constant(arena, 1)), index_constant(arena, -1));
    const Index *distance =
        index_subtract(arena, index_symbol(arena, range->iterator), range->begin);
    const Index *even = index_scale(arena, index_multiply(arena, distance, direction), 2);
    const Expr *sign = expr_binary(arena, OP_COPYSIGN, expr_integer(arena, zero->type, 1), zero);
    return expr_select(arena, expr_binary(arena, OP_LESS, sign, expr_integer(arena, zero->type, 0)),
                       expr_from_index(arena, index_offset(arena, even, 1)),
                       expr_from_index(arena, even));
}

void extremum_keep_first_zero(Graph *graph, Node *loop, const Expr *element, Operator op)
{
    Arena *arena = graph->arena;
    Type type = element->type;
    const Expr *zero = expr_integer(arena, type, 0);
    const Expr *identity = expr_literal(arena, type, operator_identity(op, type));
    const Expr *part = new_scalar(graph, loop->body, element, "part", type);
    const Expr *whole = new_scalar(graph, node_region(loop), element, "whole", type);
    const Expr *first = new_scalar(graph, node_region(loop), element, "first_zero", TYPE_I64);
    for_each_node (node, loop->body)
        for_each (assignment, node->assignments)
            if (expr_equal(assignment->target, element))
                assignment->target = part;

    const Expr *never = expr_integer(arena, TYPE_I64, INT64_MAX - 1);
    node_insert_before(graph, loop,
                       statement(graph, loop, "start",
                                 (Assignment){.target = whole, .value = identity},
                                 (Assignment){.target = first, .value = never}));
    region_prepend(graph, loop->body,
                   statement(graph, loop, "part", (Assignment){.target = part, .value = identity},
                             (Assignment){0}));
    Assignment note = {.guard = expr_binary(arena, OP_EQUAL, part, zero),
                       .target = first,
                       .update = OP_MIN,
                       .value = signed_position(arena, &loop->ranges.items[0], part)};
    region_append(graph, loop->body,
                  statement(graph, loop, "merge",
                            (Assignment){.target = whole, .update = op, .value = part}, note));

    const Expr *one = expr_integer(arena, TYPE_I64, 1);
    const Expr *is_odd =
        expr_binary(arena, OP_EQUAL, expr_binary(arena, OP_BIT_AND, first, one), one);
    Assignment mend = {.guard = expr_binary(arena, OP_EQUAL, whole, zero),
                       .target = whole,
                       .value =
                           expr_select(arena, is_odd, expr_unary(arena, OP_NEGATE, zero), zero)};
    /* If no update ran, the element need not even exist. */
    Assignment store = {.guard = expr_binary(arena, OP_NOT_EQUAL, whole, identity),
                        .target = element,
                        .update = op,
                        .value = whole};
    node_insert_after(graph, loop, statement(graph, loop, "finish", mend, store));
}

/* ---- fmin and fmax */

/* C calls the double function on a float too. Rounding keeps order, so it may be done first. */
static const Expr *unconverted(const Expr *expr)
{
    bool is_conversion = expr->kind == EXPR_CAST && type_is(expr->operands[0]->type, CLASS_REAL);
    return is_conversion ? expr->operands[0] : expr;
}

/* The `v` of `target = fmax(target, v)` or the like, in the target's type; or NULL. */
static const Expr *folded_value(Arena *arena, const Assignment *assignment, Operator *function)
{
    const Expr *target = assignment->target, *call = unconverted(assignment->value);
    if (assignment->update || !type_is(target->type, CLASS_REAL) || call->kind != EXPR_OPERATION ||
        (call->op != OP_FMIN && call->op != OP_FMAX) ||
        type_size(call->type) < type_size(target->type))
        return NULL;
    *function = call->op;
    for (int side = 0; side < 2; side++)
        if (expr_equal(unconverted(call->operands[side]), target)) {
            const Expr *value = call->operands[1 - side];
            return unconverted(value)->type == target->type ? unconverted(value)
                                                            : expr_cast(arena, target->type, value);
        }
    return NULL;
}

bool extremum_find_fold(Step *step, const Node *loop, const Effects *effects, const Variable *array,
                        Fold *fold)
{
    *fold = (Fold){0};
    int unexplained = 0;
    for_each (access, effects->accesses)
        unexplained += access->array == array;
    for_each_node (node, loop->body)
        for_each (assignment, node->assignments) {
            if (!assignment->target || assignment->target->variable != array)
                continue;
            Operator function;
            const Expr *value = folded_value(step->scratch, assignment, &function);
            if (!value || expr_mentions(value, array) ||
                (fold->element &&
                 (function != fold->function || !expr_equal(assignment->target, fold->element))))
                return false;
            fold->element = assignment->target;
            fold->function = function;
            fold->orders_zeros |=
                update_orders_zeros(&(Assignment){.update = OP_MAX, .value = value});
            unexplained -= 2;
        }
    for (int k = 0; fold->element && k < array->rank; k++)
        if (index_varies_inside(step, fold->element->subscripts[k], loop, 0))
            return false;
    return fold->element && unexplained == 0;
}

/* Both the least and the greatest value are kept. They are in order only if there was a value other
   than NaN, which neither tells by itself, since values may be infinite. */
void extremum_gather_fold(Graph *graph, Node *loop, const Fold *fold)
{
    Arena *arena = graph->arena;
    const Expr *element = fold->element;
    Type type = element->type;
    const Expr *least = new_scalar(graph, node_region(loop), element, "least", type);
    const Expr *most = new_scalar(graph, node_region(loop), element, "most", type);
    for_each_node (node, loop->body) {
        AssignmentList written = node->assignments;
        node->assignments = (AssignmentList){0};
        for_each (old, written) {
            Assignment assignment = *old;
            if (expr_equal(old->target, element)) {
                Operator function;
                const Expr *value = folded_value(arena, old, &function);
                vector_push(arena, &node->assignments,
                            (Assignment){old->guard, least, OP_MIN, value, old->location});
                assignment = (Assignment){old->guard, most, OP_MAX, value, old->location};
            }
            vector_push(arena, &node->assignments, assignment);
        }
    }
    Assignment above = {.target = least,
                        .value = expr_literal(arena, type, operator_identity(OP_MIN, type))};
    Assignment below = {.target = most,
                        .value = expr_literal(arena, type, operator_identity(OP_MAX, type))};
    node_insert_before(graph, loop, statement(graph, loop, "start", above, below));
    Assignment store = {.guard = expr_binary(arena, OP_LESS_EQUAL, least, most),
                        .target = element,
                        .value = expr_binary(arena, fold->function, element,
                                             fold->function == OP_FMIN ? least : most)};
    node_insert_after(graph, loop, statement(graph, loop, "finish", store, (Assignment){0}));
}
