/* The normal form of passes.h, so that the way a kernel happened to be written does not matter. */
#include "transforms/auto/passes.h"
#include "transforms/auto/reductions.h"

/* ---- Tests that only narrow a range */

/* Whether it is comparisons of indices, joined by one operator. */
static bool is_on_symbols(const Expr *test, Operator joint)
{
    if (test->kind == EXPR_OPERATION && test->op == joint)
        return is_on_symbols(test->operands[0], joint) && is_on_symbols(test->operands[1], joint);
    return test->kind == EXPR_OPERATION && test->op >= OP_LESS && test->op <= OP_GREATER_EQUAL &&
           test->operands[0]->kind == EXPR_INDEX && test->operands[1]->kind == EXPR_INDEX;
}

/* The condition on symbols under which all the work of a perfect nest happens, or none; or NULL. */
static const Expr *sole_test(const Node *nest)
{
    const Node *only = region_only_statement(nest->body);
    if (!only || only->ranges.count)
        return only ? sole_test(only) : NULL;
    const Expr *test = only->assignments.count == 1 ? only->assignments.items->guard : NULL;
    if (only->kind == NODE_BRANCH && !only->body->first)
        return is_on_symbols(only->condition, OP_OR) ? only->condition : NULL;
    if (only->kind == NODE_BRANCH && !only->otherwise->first)
        test = only->condition;
    return test && is_on_symbols(test, OP_AND) ? test : NULL;
}

static bool narrow_range(Planner *planner, const Node *nest)
{
    const Expr *test = sole_test(nest);
    for (int k = nest->ranges.count - 1; test && k >= 0; k--) {
        const Variable *iterator = nest->ranges.items[k].iterator;
        if (expr_mentions(test, iterator) &&
            plan_step(planner, "split %s along=%s", nest->label, iterator->name))
            return true;
    }
    return false;
}

/* Each round takes one comparison from each nest, innermost range first. */
static void narrow_ranges(Planner *planner)
{
    enum { ROUNDS = 6 };
    for (int round = 0; round < ROUNDS; round++) {
        StringList labels = plan_labels(planner, KIND_ITERATION);
        const Node *narrowed = NULL;
        for (int k = labels.count - 1; k >= 0; k--) {
            const Node *nest = plan_find(planner, labels.items[k]);
            if (nest && !(narrowed && node_contains(nest, narrowed)) && narrow_range(planner, nest))
                narrowed = nest;
        }
        if (!narrowed)
            return;
        plan_step(planner, "simplify");
    }
}

/* ---- Maps */

/* To keep its bits in any order, a floating minimum must track which zero came first. The taps of a
   window are spared that: they stay in order, since the lanes will run along the result. */
static void parallelize_loops(Planner *planner)
{
    Arena *arena = arena_create(planner->arena);
    Effects effects = region_effects(arena, planner->graph->body);
    Table taps = {0};
    for_each (access, effects.accesses) {
        if (planner->graph->may_reassociate || access->kind != ACCESS_UPDATE ||
            (access->update != OP_MIN && access->update != OP_MAX) ||
            !type_is(access->array->type, CLASS_REAL))
            continue;
        RangeList ranges;
        if (reduction_is_over_window(arena, access, &ranges))
            for (int k = ranges.count - 2; k < ranges.count; k++)
                table_put(arena, &taps, ranges.items[k].iterator, access);
    }
    StringList labels = {0};
    if (taps.entries.count)
        labels = plan_labels(planner, KIND(NODE_LOOP));
    else
        plan_step(planner, "parallelize all");
    for_each (label, labels) {
        const Node *loop = plan_find(planner, *label);
        if (loop && loop->ranges.count && !table_get(&taps, loop->ranges.items[0].iterator))
            plan_step(planner, "parallelize %s", *label);
    }
    arena_destroy(arena);
}

/* ---- Accumulators */

/* Directly in a map and in no need of another order, a scalar is already the best there is. */
static void fold_accumulators(Planner *planner)
{
    Arena *arena = arena_create(planner->arena);
    Effects effects = region_effects(arena, planner->graph->body);
    Table wanted = {0};
    for_each (access, effects.accesses) {
        const Region *region = access->array->region;
        if (access->kind == ACCESS_UPDATE && !access->array->rank && region && region->owner &&
            (region->owner->kind == NODE_LOOP || reduction_needs_nest(arena, access)))
            table_put(arena, &wanted, access->array, access);
    }
    for_each (entry, wanted.entries)
        plan_step(planner, "fold_accumulator %s", plan_transient_name(planner, entry->key));
    arena_destroy(arena);
}

void normalize(Planner *planner)
{
    bool has_changed = plan_step(planner, "structure all");
    has_changed |= plan_step(planner, "count all");
    if (has_changed)
        plan_step(planner, "simplify");
    if (plan_step(planner, "unroll_cycle all"))
        plan_step(planner, "simplify");
    merge_temporaries(planner);
    narrow_ranges(planner);
    plan_step(planner, "stride all");
    plan_step(planner, "privatize all");
    if (plan_step(planner, "form_clamps all"))
        plan_step(planner, "simplify");
    plan_step(planner, "form_updates all");
    parallelize_loops(planner);
    unroll_taps(planner);
    fold_accumulators(planner);
    distribute_nests(planner);
    plan_step(planner, "simplify");
    plan_step(planner, "collapse all");
}
