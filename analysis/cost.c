/* Strides, trip counts and work, from the structure of a graph alone. */
#include "analysis/cost.h"

#include "analysis/interval.h"

#include <math.h>
#include <stdlib.h>

enum { CACHE_LINE = 64, DIVISION_COST = 8, FUNCTION_COST = 40, EXTERNAL_COST = 100 };

static bool reads_private_scalar(const Expr *expr, void *context)
{
    (void)context;
    if (expr->kind != EXPR_ELEMENT || expr->variable->rank)
        return false;
    const Region *region = expr->variable->region;
    return expr->variable->kind == VARIABLE_LOCAL || (region && region->owner);
}

/* A scalar in a subscript may have been computed from any iterator around its declaration. */
static bool moves_with_data(const Access *access, const Index *subscript, const Variable *iterator)
{
    if (!subscript->has_value)
        return false;
    int64_t coefficient;
    if (!index_is_linear_in(subscript, iterator, &coefficient))
        return true;
    const Expr *scalar = index_find(subscript, reads_private_scalar, NULL);
    if (!scalar)
        return false;
    const Region *region = scalar->variable->region;
    for (const Node *outer = region ? region->owner : access->node; outer;
         outer = node_parent(outer))
        for_each (range, outer->ranges)
            if (range->iterator == iterator)
                return true;
    return false;
}

/* Of a subscript that is not linear: a clamp or a wrap keeps the pace of what is inside it. */
static bool follows_closely(const Index *index, const Variable *iterator)
{
    for (int t = 0; t < index->term_count; t++) {
        const Term *term = &index->terms[t];
        bool moves = term->atom->symbol == iterator;
        for (int k = 0; k < term->atom->operand_count; k++) {
            if (!index_mentions(term->atom->operands[k], iterator))
                continue;
            if (term->atom->kind == ATOM_PRODUCT ||
                !follows_closely(term->atom->operands[k], iterator))
                return false;
            moves = true;
        }
        if (moves && llabs(term->coefficient) > 2)
            return false;
    }
    return true;
}

/* The elements between neighbours in one dimension; a cache line's worth if that is not known. */
static double dimension_pitch(const Variable *array, int dimension)
{
    int64_t constant;
    if (array->strides)
        return index_is_constant(array->strides[dimension], &constant) ? (double)constant
                                                                       : CACHE_LINE;
    double pitch = 1;
    for (int k = dimension + 1; k < array->rank; k++)
        pitch *= index_is_constant(array->shape[k], &constant) ? (double)constant : CACHE_LINE;
    return pitch;
}

Stride cost_stride(const Access *access, const Range *range)
{
    const Variable *array = access->array;
    if (access->is_exposed)
        return STRIDE_INDIRECT;
    double elements = 0;
    for (int k = 0; k < array->rank; k++) {
        const Index *subscript = access->subscripts[k];
        int64_t coefficient;
        if (moves_with_data(access, subscript, range->iterator))
            return STRIDE_INDIRECT;
        if (!index_is_linear_in(subscript, range->iterator, &coefficient))
            coefficient = follows_closely(subscript, range->iterator) ? 2 : CACHE_LINE;
        elements += fabs((double)coefficient * dimension_pitch(array, k));
    }
    int64_t step;
    elements *= index_is_constant(range->step, &step) ? fabs((double)step) : CACHE_LINE;
    if (elements <= 1)
        return elements == 0 ? STRIDE_NONE : STRIDE_UNIT;
    return elements * type_size(array->type) < CACHE_LINE ? STRIDE_SHORT : STRIDE_LONG;
}

RangeList cost_ranges_around(Arena *arena, const Node *node, const Node *outermost)
{
    RangeList ranges = {0};
    NodeList ancestors = node_ancestors(arena, node);
    bool is_inside = !outermost;
    for_each (outer, ancestors) {
        is_inside |= *outer == outermost;
        for (int k = 0; is_inside && k < (*outer)->ranges.count; k++)
            vector_push(arena, &ranges, (*outer)->ranges.items[k]);
    }
    return ranges;
}

/* A constant that the index does not exceed, seen through one level of min and max; or -1. */
static double constant_limit(Arena *arena, const Index *index, int depth)
{
    int64_t constant;
    if (index_is_constant(index, &constant))
        return constant < 0 ? 0 : (double)constant;
    double least = -1;
    for (int t = 0; depth > 0 && t < index->term_count; t++) {
        const Term *term = &index->terms[t];
        if (!interval_needs_all(term))
            continue;
        for (int k = 0; k < term->atom->operand_count; k++) {
            const Index *choice = index_replace_term(arena, index, term, term->atom->operands[k]);
            double limit = constant_limit(arena, choice, depth - 1);
            if (limit >= 0 && (least < 0 || limit < least))
                least = limit;
        }
    }
    return least;
}

double cost_trips(Arena *arena, const Range *range)
{
    int64_t step = 1;
    index_is_constant(range->step, &step);
    const Index *span = step < 0 ? index_subtract(arena, range->begin, range->end)
                                 : index_subtract(arena, range->end, range->begin);
    double length = constant_limit(arena, span, 2);
    if (length < 0)
        length = span->has_value ? TRIPS_OF_DATA : TRIPS_OF_SIZE;
    double trips = step ? length / fabs((double)step) : 0;
    return trips > 0 && trips < 1 ? 1 : trips;
}

static bool add_cost(const Expr *expr, void *context)
{
    double *cost = context;
    if (expr->kind == EXPR_CALL)
        *cost += EXTERNAL_COST;
    else if (expr->kind == EXPR_ELEMENT)
        *cost += expr->variable->rank > 0;
    else if (expr->kind != EXPR_OPERATION)
        return false;
    else if (expr->op == OP_SQRT || (expr->op >= OP_DIVIDE && expr->op <= OP_REMAINDER))
        *cost += DIVISION_COST;
    else
        *cost += operator_is_library_function(expr->op) ? FUNCTION_COST : 1;
    return false;
}

double cost_of_expr(const Expr *expr)
{
    double cost = 0;
    expr_find(expr, add_cost, &cost);
    return cost;
}

double cost_of_region(Arena *arena, const Region *region)
{
    double cost = 0;
    if (region)
        for_each_statement (statement, region)
            cost += cost_of_node(arena, statement);
    return cost;
}

double cost_of_node(Arena *arena, const Node *node)
{
    double cost = cost_of_expr(node->condition) + cost_of_region(arena, node->body) +
                  cost_of_region(arena, node->otherwise) + (node->callee ? EXTERNAL_COST : 0);
    for_each (assignment, node->assignments)
        cost += cost_of_expr(assignment->guard) + cost_of_expr(assignment->target) +
                cost_of_expr(assignment->value) + (assignment->update != OP_NONE);
    for_each (range, node->ranges)
        cost *= cost_trips(arena, range);
    return node->kind == NODE_LOOP && !node->ranges.count ? cost * TRIPS_OF_DATA : cost;
}

bool region_has_iteration(const Region *region)
{
    for_each_node (node, region)
        if (node->kind == NODE_LOOP || node->ranges.count)
            return true;
    return false;
}
