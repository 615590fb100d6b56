/* Bounds on subscripts: each symbol gives way to its extreme, from the access outward. */
#include "frontend/c/site.h"

#include "analysis/interval.h"

/* How many strides of unknown sign a bound may have. */
enum { FORK_LIMIT = 4 };

void reach_survey(Survey *survey)
{
    Arena *scratch = survey->scratch;
    survey->accesses = (Table){0};
    survey->bindings = (Rewriter){.arena = survey->arena, .scratch = scratch};
    Table seen = {0};
    Effects effects = region_effects(scratch, survey->graph->body);
    survey->has_callback = effects.callback;
    for_each (access, effects.accesses) {
        AccessList *list = table_get(&survey->accesses, access->array);
        if (!list)
            table_put(scratch, &survey->accesses, access->array,
                      list = arena_new(scratch, AccessList));
        vector_push(scratch, list, *access);
        NodeList around = node_ancestors(scratch, access->node);
        vector_push(scratch, &around, (Node *)access->node);
        for_each (node, around) {
            if (table_get(&seen, *node))
                continue;
            table_put(scratch, &seen, *node, *node);
            for_each (binding, (*node)->bindings)
                if (!binding->value->has_value)
                    rewriter_set_symbol(&survey->bindings, binding->symbol,
                                        rewrite_index(&survey->bindings, binding->value));
        }
    }
    GraphList family = graph_family(scratch, survey->graph);
    survey->jumps.count = 0;
    for_each (member, family)
        for_each_node (node, (*member)->body)
            if (node->kind == NODE_JUMP && node != (*member)->body->last) {
                if (*member == survey->graph)
                    vector_push(scratch, &survey->jumps, node);
                else
                    survey->has_nested_jump = true;
            }
}

AccessList reach_accesses(const Survey *survey, const Variable *array)
{
    const AccessList *list = table_get(&survey->accesses, array);
    return list ? *list : (AccessList){0};
}

bool reach_is_fixed(const Survey *survey, const Index *index)
{
    VariableList used = {0};
    index_collect_variables(survey->scratch, index, &used);
    for_each (variable, used)
        if (!variable_list_has(survey->graph->parameters, *variable))
            return false;
    return !index->has_value && !index->overflowed;
}

bool reach_proves(Survey *survey, const Access *access, const Index *low, const Index *high)
{
    Arena *arena = survey->scratch;
    if (low->has_value || high->has_value)
        return false;
    if (interval_ordered(arena, access->node, 0, low, high))
        return true;
    const Expr *given = expr_reads_data(access->condition) ? NULL : access->condition;
    for_each (requirement, survey->graph->linkage->requirements)
        given = expr_and(arena, given, *requirement);
    const Expr *claim = expr_relation(arena, low, OP_LESS_EQUAL, high);
    return proved(analysis_holds(survey->analysis, access->node,
                                 expr_or(arena, given ? expr_not(arena, given) : NULL, claim)));
}

/* ---- Bounds */

static const Index *outermost(Arena *arena, BoundSide side, const Index *one, const Index *other)
{
    if (!one || !other)
        return NULL;
    return index_combine(arena, side == BOUND_LOWER ? ATOM_MIN : ATOM_MAX, one, other);
}

static bool may_fault_on_entry(const Expr *expr, void *survey)
{
    Value divisor;
    if (expr->kind == EXPR_INDEX)
        return !reach_is_fixed(survey, expr->index) || expr->index->size > 1;
    if (expr->kind != EXPR_OPERATION)
        return expr_reads_data(expr);
    if (!expr_is_constant(expr->operands[expr->operand_count - 1], &divisor) ||
        divisor.integer <= 0 || divisor.integer > INT16_MAX)
        return true;
    const Expr *first = expr->operands[0];
    return expr->op != OP_REMAINDER &&
           !(expr->op == OP_ADD && first->kind == EXPR_OPERATION && first->op == OP_REMAINDER);
}

/* `u[steps % 3]` would lie before `u` if `steps` were negative, which the guard can rule out. */
static bool require_nonnegative(Survey *survey, const Expr *remainder)
{
    Arena *arena = survey->arena;
    if (!type_is(remainder->type, CLASS_SIGNED) || expr_find(remainder, may_fault_on_entry, survey))
        return false;
    linkage_require(survey->graph, expr_binary(arena, OP_GREATER_EQUAL, remainder,
                                               expr_integer(arena, remainder->type, 0)));
    return true;
}

static const Index *without_data(Site site, const Index *index, BoundSide side);

/* For a scalar that only one assignment sets, as in `int x = xs[k]`. */
static const Index *stored_bound(Site site, const Variable *scalar, BoundSide side)
{
    AccessList accesses = reach_accesses(site.survey, scalar);
    const Access *store = NULL;
    for_each (access, accesses) {
        if (access_writes(access) && store)
            return NULL;
        store = access_writes(access) ? access : store;
    }
    if (!store || store->kind != ACCESS_WRITE || store->is_exposed || store->is_conditional ||
        store->node->kind != NODE_TASKLET || scalar->kind != VARIABLE_TRANSIENT ||
        !type_is(scalar->type, CLASS_INTEGER) || ++site.depth > SCAN_DEPTH)
        return NULL;
    site.node = store->node;
    const Expr *value = store->node->assignments.items[store->position].value;
    return site_bound(site, index_from_expr(site.survey->arena, value), side);
}

static const Index *value_bound(Site site, const Expr *value, BoundSide side)
{
    Arena *arena = site.survey->arena;
    while (value->kind == EXPR_CAST &&
           type_is(value->operands[0]->type, CLASS_INTEGER | CLASS_BOOL) &&
           (type_holds(value->type, value->operands[0]->type) || type_size(value->type) == 8))
        value = value->operands[0];
    bool is_upper = side == BOUND_UPPER;
    Value cap;
    if (value->kind == EXPR_OPERATION && value->op == OP_MIN && value->type == TYPE_U64 &&
        expr_is_constant(value->operands[1], &cap) && cap.integer == INT64_MAX)
        return value_bound(site, value->operands[0], side); /* a scan refuses values so large */
    if (value->kind == EXPR_OPERATION && (value->op == OP_REMAINDER || value->op == OP_BIT_AND)) {
        const Index *limit = index_from_expr(arena, value->operands[1]);
        if (value->op == OP_BIT_AND && index_is_nonnegative(limit) && !limit->has_value)
            return is_upper ? limit : index_constant(arena, 0);
        if (value->op == OP_REMAINDER && !limit->has_value) {
            if (!is_upper && require_nonnegative(site.survey, value))
                return index_constant(arena, 0);
            const Index *most =
                index_offset(arena, index_max(arena, limit, index_scale(arena, limit, -1)), -1);
            return is_upper ? most : index_scale(arena, most, -type_is(value->type, CLASS_SIGNED));
        }
    }
    if (value->type == TYPE_BOOL || value->type == TYPE_U8)
        return index_constant(arena, !is_upper ? 0 : value->type == TYPE_BOOL ? 1 : UINT8_MAX);
    if (value->kind == EXPR_ELEMENT && value->variable->rank == 0 && site.wants_points)
        return stored_bound(site, value->variable, side);
    return value->kind == EXPR_ELEMENT ? site_scanned_bound(site, value, side) : NULL;
}

static const Index *product_bound(Site site, const Atom *atom, BoundSide side)
{
    Arena *arena = site.survey->arena;
    const Index *data = NULL, *factor = index_constant(arena, 1);
    for (int k = 0; k < atom->operand_count; k++) {
        if (atom->operands[k]->has_value && data)
            return NULL;
        if (atom->operands[k]->has_value)
            data = atom->operands[k];
        else
            factor = index_multiply(arena, factor, atom->operands[k]);
    }
    const Index *low = without_data(site, data, BOUND_LOWER),
                *high = without_data(site, data, BOUND_UPPER);
    return low && high ? outermost(arena, side, index_multiply(arena, low, factor),
                                   index_multiply(arena, high, factor))
                       : NULL;
}

static const Index *atom_without_data(Site site, const Atom *atom, BoundSide side)
{
    Arena *arena = site.survey->arena;
    const Index *whole = index_of_atom(arena, atom);
    if (!whole->has_value)
        return whole;
    if (atom->kind == ATOM_VALUE)
        return value_bound(site, atom->value, side);
    if (atom->kind == ATOM_PRODUCT)
        return product_bound(site, atom, side);
    if (atom->kind == ATOM_MODULO || atom->kind == ATOM_QUOTIENT) {
        const Index *divisor = atom->operands[1];
        if (divisor->has_value || !index_is_nonnegative(divisor))
            return NULL;
        if (atom->kind == ATOM_MODULO)
            return side == BOUND_LOWER ? index_constant(arena, 0)
                                       : index_offset(arena, divisor, -1);
    }
    const Index *result = NULL;
    for (int k = 0; k < atom->operand_count; k++) {
        const Index *operand = without_data(site, atom->operands[k], side);
        if (!operand)
            return NULL;
        result = result ? index_combine(arena, atom->kind, result, operand) : operand;
    }
    return result;
}

static const Index *without_data(Site site, const Index *index, BoundSide side)
{
    Arena *arena = site.survey->arena;
    if (!index->has_value)
        return index;
    const Index *sum = index_constant(arena, index->constant);
    for (int k = 0; k < index->term_count; k++) {
        Term term = index->terms[k];
        const Index *part =
            atom_without_data(site, term.atom, term.coefficient > 0 ? side : bound_opposite(side));
        if (!part)
            return NULL;
        sum = index_add(arena, sum, index_scale(arena, part, term.coefficient));
    }
    return sum;
}

/* Whether it is `stride * symbol + rest`, with both free of the symbol. */
static bool is_strided(Arena *arena, const Index *index, Variable *symbol)
{
    const Index *rest = index_substitute(arena, index, symbol, index_constant(arena, 0));
    const Index *stride = index_subtract(
        arena, index_substitute(arena, index, symbol, index_constant(arena, 1)), rest);
    return index_equal(
        index, index_add(arena, rest, index_multiply(arena, stride, index_symbol(arena, symbol))));
}

static const Index *bound_outside(Site site, const Node *node, int left, const Index *index,
                                  BoundSide side);

/* Removes the symbol that `node` binds at `position`, and goes on outward. */
static const Index *eliminate(Site site, const Node *node, int position, const Index *index,
                              BoundSide side)
{
    Arena *arena = site.survey->arena;
    const Range *range = node->ranges.count ? &node->ranges.items[position] : NULL;
    Variable *symbol = range ? range->iterator : node->bindings.items[position].symbol;
    if (!index_mentions(index, symbol))
        return bound_outside(site, node, position, index, side);
    Site there = site;
    there.node = node;
    there.is_conditional = false;
    const Index *low = range ? range_lowest(arena, range) : node->bindings.items[position].value;
    const Index *high = range ? range_highest(arena, range) : low;
    int64_t step;
    if (range && index_is_constant(range->step, &step) && (step > 1 || step < -1)) {
        const Index *steps = index_offset(arena, range_count(arena, range), -1);
        const Index *last = index_add(arena, range->begin, index_scale(arena, steps, step));
        *(step > 0 ? &high : &low) = last;
    }
    low = without_data(there, low, BOUND_LOWER);
    high = without_data(there, high, BOUND_UPPER);
    if (!low || !high)
        return NULL;
    const Index *bound = index_equal(low, high)
                             ? index_substitute(arena, index, symbol, low)
                             : index_bound(arena, index, side, symbol, low, high);
    if (bound)
        return bound_outside(site, node, position, bound, side);
    if (++site.forks > FORK_LIMIT || !is_strided(arena, index, symbol))
        return NULL;
    const Index *first =
        bound_outside(site, node, position, index_substitute(arena, index, symbol, low), side);
    const Index *last =
        bound_outside(site, node, position, index_substitute(arena, index, symbol, high), side);
    return outermost(arena, side, first, last);
}

/* Of the symbols that `node` binds, the first `left` are still to go. */
static const Index *bound_outside(Site site, const Node *node, int left, const Index *index,
                                  BoundSide side)
{
    while (node && left == 0) {
        node = node_parent(node);
        left = node ? node->ranges.count + node->bindings.count : 0;
    }
    if (index->overflowed)
        return NULL;
    return node ? eliminate(site, node, left - 1, index, side) : index;
}

const Index *site_bound(Site site, const Index *index, BoundSide side)
{
    index = without_data(site, index, side);
    /* A scope's later bindings may read through its earlier ones. */
    return index ? bound_outside(site, site.node, site.node->bindings.count, index, side) : NULL;
}

const Index *reach_bound(Survey *survey, const Access *access, const Index *index, BoundSide side,
                         bool may_scan)
{
    Site site = {survey, access->node, may_scan, .is_conditional = access->is_conditional};
    const Index *bound = site_bound(site, index, side);
    return bound ? index_copy(survey->arena, bound) : NULL;
}
