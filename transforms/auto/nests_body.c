/* Making an innermost loop fast: unrolling, edges, jamming, arithmetic and vector lanes. */
#include "analysis/faults.h"
#include "transforms/auto/nests.h"

enum {
    JAMMED_COST = 24, /* a longer body hides latency and loads by itself */
    COSTLY = 8,       /* a division or worse */
};

static double body_cost(const Nest *nest)
{
    return cost_of_region(nest->arena, nest->innermost->body);
}

/* The nearest range around the innermost for which `suits` holds, through loops and maps only. */
static Dimension range_around(const Nest *nest, bool (*suits)(const Nest *nest, Dimension around))
{
    for (Node *node = nest->innermost; node && node->ranges.count; node = node_parent(node))
        for (int k = node->ranges.count - 1 - (node == nest->innermost); k >= 0; k--)
            if (suits(nest, (Dimension){node, &node->ranges.items[k]}))
                return (Dimension){node, &node->ranges.items[k]};
    return (Dimension){0};
}

static bool is_long(const Nest *nest, Dimension around)
{
    return nest_is_long(nest, around.range);
}

/* In a batch of small matrices a row is the only thing that a vector can hold. */
static bool is_only_row(const Nest *nest, const Range *range, int64_t trips, const Range *batch)
{
    enum { LEAST_LANES = 4 };
    bool writes_row = false;
    for_each (access, nest->accesses) {
        Stride stride = cost_stride(access, batch);
        if (stride == STRIDE_UNIT || stride == STRIDE_SHORT)
            return false;
        writes_row |= access_writes(access) && stride == STRIDE_LONG &&
                      cost_stride(access, range) == STRIDE_UNIT;
    }
    return writes_row && trips >= LEAST_LANES && nest->innermost->kind == NODE_MAP;
}

/* A few taps or components become straight code, so that a long range can have the lanes. */
bool nest_unroll_short(const Nest *nest)
{
    const Range *range = nest_last(nest).range;
    Location location = nest->innermost->location;
    int64_t trips;
    Dimension around = range_around(nest, is_long);
    if (!index_is_constant(range_count(nest->arena, range), &trips) || trips > UNROLL_TRIPS ||
        (double)trips * body_cost(nest) > UNROLLED_COST || !around.node ||
        is_only_row(nest, range, trips, around.range) ||
        !plan_step(nest->planner, "unroll %s along=%s", nest->innermost->label,
                   range->iterator->name))
        return false;
    plan_remark(nest->planner, location, "unrolled the %d values of %s", (int)trips,
                range->iterator->name);
    return true;
}

/* ---- Edges */

static bool is_clamped(const Index *index, const Variable *iterator)
{
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        for (int k = 0; k < atom->operand_count; k++)
            if ((atom->kind == ATOM_MIN || atom->kind == ATOM_MAX || atom->kind == ATOM_MODULO) &&
                index_mentions(atom->operands[k], iterator))
                return true;
    }
    return false;
}

static bool tests_iterator(const Expr *expr, void *iterator)
{
    for (int k = 0; expr->kind == EXPR_ELEMENT && k < expr->variable->rank; k++)
        if (is_clamped(expr->subscripts[k], iterator))
            return true;
    return expr->kind == EXPR_OPERATION && operator_is_comparison(expr->op) &&
           type_is(expr_operand_type(expr), CLASS_SIGNED) && expr_mentions(expr, iterator);
}

static const Expr *find_in_body(const Nest *nest, ExprPredicate *found, void *context)
{
    const Expr *expr = NULL;
    for_each_node (node, nest->innermost->body) {
        expr = expr ? expr : expr_find(node->condition, found, context);
        for_each (assignment, node->assignments) {
            expr = expr ? expr : expr_find(assignment->guard, found, context);
            expr = expr ? expr : expr_find(assignment->target, found, context);
            expr = expr ? expr : expr_find(assignment->value, found, context);
        }
    }
    return expr;
}

void nest_bind_threshold(const Nest *nest)
{
    const Range *range = nest_last(nest).range;
    if (nest->innermost->kind == NODE_MAP && nest_is_long(nest, range) &&
        find_in_body(nest, tests_iterator, range->iterator))
        plan_step(nest->planner, "bind %s", nest->innermost->label);
}

bool nest_split_edge(const Nest *nest)
{
    const Range *range = nest_last(nest).range;
    Location location = nest->innermost->location;
    if (nest->innermost->kind != NODE_MAP || !nest_is_long(nest, range) ||
        body_cost(nest) > UNROLLED_COST || !find_in_body(nest, tests_iterator, range->iterator) ||
        !plan_step(nest->planner, "split %s along=%s", nest->innermost->label,
                   range->iterator->name))
        return false;
    plan_remark(nest->planner, location, "split %s where its tests change, to clear the interior",
                range->iterator->name);
    return true;
}

/* ---- Jamming */

/* Each iteration of the innermost range waits for a floating update by the one before. */
static bool waits_for_sum(const Nest *nest)
{
    for_each (access, nest->accesses)
        if (access->kind == ACCESS_UPDATE && type_is(access->array->type, CLASS_FLOATING) &&
            cost_stride(access, nest_last(nest).range) == STRIDE_NONE)
            return true;
    return false;
}

static bool shares_a_row(const Nest *nest, const Range *around)
{
    for_each (access, nest->accesses)
        if (cost_stride(access, around) == STRIDE_NONE &&
            cost_stride(access, nest_last(nest).range) != STRIDE_NONE)
            return true;
    return false;
}

/* Such elements are shuffled into lanes, which costs more than the load and is done once for all
   the copies. */
static bool shares_records(const Nest *nest, const Range *around)
{
    for_each (access, nest->accesses)
        if (access->kind == ACCESS_READ && cost_stride(access, around) == STRIDE_NONE &&
            cost_stride(access, nest_last(nest).range) == STRIDE_SHORT)
            return true;
    return false;
}

static bool is_worth_jamming(const Nest *nest, Dimension around)
{
    if (!nest_is_long(nest, around.range) || !index_is_constant(around.range->step, NULL))
        return false;
    bool is_map = nest->innermost->kind == NODE_MAP,
         is_reduced = nest_reduces_along(nest, around.range);
    if (waits_for_sum(nest) && !is_reduced)
        return around.node->kind == NODE_MAP && (!is_map || shares_a_row(nest, around.range));
    return is_map && is_reduced && shares_a_row(nest, around.range);
}

/* The copies can share only ranges that are the same for them all. */
static bool copies_share_ranges(const Nest *nest, Dimension around)
{
    for (const Node *node = nest->innermost;; node = node_parent(node)) {
        for_each (range, node->ranges)
            if (range_mentions(range, around.range->iterator) ||
                (node != around.node && (range->begin->has_value || range->end->has_value)))
                return false;
        if (node == around.node)
            return true;
    }
}

void nest_jam(const Nest *nest)
{
    if (body_cost(nest) > 3 * JAMMED_COST || !nest_is_long(nest, nest_last(nest).range))
        return;
    Dimension around = range_around(nest, is_worth_jamming);
    if (!around.node || !(index_is(around.range->step, 1) || index_is(around.range->step, -1)) ||
        !copies_share_ranges(nest, around) || plan_holds_settled(nest->planner, around.node) ||
        cost_of_region(nest->arena, around.node->body) >
            8 * cost_of_node(nest->arena, nest->innermost))
        return;
    if (body_cost(nest) > JAMMED_COST && !shares_records(nest, around.range))
        return;
    bool is_sum = waits_for_sum(nest);
    /* Each copy has its own streams, and the cache and the prefetcher follow about eight. */
    int streams = survey_count_strides(nest->accesses, around.range, STRIDE_LONG);
    bool is_light = body_cost(nest) <= JAMMED_COST &&
                    !survey_count_strides(nest->accesses, around.range, STRIDE_INDIRECT);
    bool waits = is_sum && nest->innermost->kind == NODE_LOOP;
    int factor = streams <= 1 && (waits || is_light) ? 8 : 4;
    Location location = around.node->location;
    const char *name = around.range->iterator->name;
    const char *label = around.node->label;
    int depth = (int)(around.range - around.node->ranges.items);
    /* The values that fill no group then run beside the others, while their data is in cache. */
    if (depth && plan_step(nest->planner, "expand %s depth=%d", label, depth))
        label = region_only_statement(plan_find(nest->planner, label)->body)->label;
    if (plan_step(nest->planner, "jam %s factor=%d along=%s", label, factor, name))
        plan_remark(nest->planner, location, "runs %d values of %s side by side, %s", factor, name,
                    is_sum ? "so that their sums overlap" : "which share loads and stores");
}

/* ---- Arithmetic */

static bool is_invariant(const Nest *nest, const Expr *expr)
{
    VariableList variables = {0};
    expr_collect_variables(nest->arena, expr, &variables);
    for_each (variable, variables) {
        if (*variable == nest_last(nest).range->iterator || (*variable)->kind == VARIABLE_LOCAL ||
            variable_is_inside(*variable, nest->innermost))
            return false;
        for_each (access, nest->accesses)
            if (access->array == *variable && access_writes(access))
                return false;
    }
    return true;
}

static bool divides_by_invariant(const Expr *expr, void *nest)
{
    return expr->kind == EXPR_OPERATION && expr->op == OP_DIVIDE &&
           is_invariant(nest, expr->operands[1]);
}

static bool is_call(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_CALL ||
           (expr->kind == EXPR_OPERATION && operator_is_library_function(expr->op));
}

/* C compilers move plain arithmetic themselves, but not a call that may set errno. */
static bool is_invariant_call(const Expr *expr, void *nest)
{
    return is_call(expr, NULL) && is_invariant(nest, expr);
}

void nest_spare_arithmetic(const Nest *nest)
{
    Planner *planner = nest->planner;
    const Node *node = nest->innermost;
    const char *label = node->label;
    Location location = node->location;
    if (!nest_is_long(nest, nest_last(nest).range))
        return;
    bool has_calls = find_in_body(nest, is_call, NULL);
    bool should_hoist = has_calls && find_in_body(nest, is_invariant_call, (void *)nest);
    if (planner->graph->may_reassociate && find_in_body(nest, divides_by_invariant, (void *)nest) &&
        plan_step(planner, "factor %s", label)) {
        plan_remark(planner, location, "multiplies by a reciprocal instead of dividing");
        should_hoist = true;
    }
    if (has_calls)
        plan_step(planner, "share %s", label);
    if (should_hoist && plan_step(planner, "hoist %s", label))
        plan_remark(planner, location, "computes before the loop what does not change in it");
}

/* ---- Lanes */

/* gcc sees no unit stride in a row that data or a modulo chooses, unless that is done before the
   loop. */
void nest_bind_rows(const Nest *nest)
{
    const Range *range = nest_last(nest).range;
    bool has_chosen_row = false;
    for_each (access, nest->accesses)
        for (int k = 0; !access->is_exposed && k < access->array->rank; k++)
            has_chosen_row |= (access->subscripts[k]->has_value ||
                               index_may_divide_by_zero(access->subscripts[k])) &&
                              cost_stride(access, range) == STRIDE_UNIT;
    if (has_chosen_row && nest->innermost->kind == NODE_MAP && nest_is_long(nest, range))
        plan_step(nest->planner, "bind %s", nest->innermost->label);
}

static int narrowest_element(const Nest *nest)
{
    int bytes = 8;
    for_each (access, nest->accesses)
        if (cost_stride(access, nest_last(nest).range) != STRIDE_NONE &&
            type_size(access->array->type) < bytes)
            bytes = type_size(access->array->type);
    return bytes;
}

static bool scatters(const Nest *nest)
{
    for_each (access, nest->accesses)
        if (access_writes(access) && cost_stride(access, nest_last(nest).range) == STRIDE_INDIRECT)
            return true;
    return false;
}

void nest_vectorize(const Nest *nest)
{
    Planner *planner = nest->planner;
    const Node *map = nest->innermost;
    const Range *range = nest_last(nest).range;
    if (map->kind != NODE_MAP || map->schedule.is_vector || !nest_is_long(nest, range) ||
        scatters(nest))
        return;
    int gathers = survey_count_strides(nest->accesses, range, STRIDE_INDIRECT) +
                  survey_count_strides(nest->accesses, range, STRIDE_LONG);
    /* Lanes that are filled one by one pay only if there is much to do in them. */
    if (gathers * COSTLY > body_cost(nest))
        return;
    int width = planner->target->vector_bytes / narrowest_element(nest);
    while (width > cost_trips(nest->arena, range))
        width /= 2;
    if (plan_step(planner, "vectorize %s width=%d", map->label, width))
        plan_remark(planner, map->location, "runs %s in %d vector lanes%s", range->iterator->name,
                    width, nest_reduces_along(nest, range) ? ", each with a partial result" : "");
}
