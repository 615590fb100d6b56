/* The normal form of passes.h, so that the way a kernel happened to be written does not matter. */
#include "analysis/cost.h"
#include "transforms/auto/contractions.h"
#include "transforms/auto/passes.h"

/* Trying a fission and taking it back copies the graph, and its analysis is quadratic. */
enum { TRIAL_NODE_LIMIT = 1500, STATEMENT_LIMIT = 32 };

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

/* ---- Reductions that need a perfect nest */

static bool moves_with(const Access *access, const Range *range)
{
    return cost_stride(access, range) != STRIDE_NONE;
}

/* A private scalar stands for one element in each iteration around its declaration. */
static bool target_moves_with(const Access *target, const Range *range)
{
    const Region *region = target->array->region;
    for (const Node *outer = region ? region->owner : NULL; outer; outer = node_parent(outer))
        for_each (own, outer->ranges)
            if (own->iterator == range->iterator)
                return true;
    return moves_with(target, range);
}

typedef struct {
    const Access *target;
    AccessList reads; /* of arrays, in the innermost body around it */
    RangeList ranges;
} Reduction;

/* A range of the result along which a read that is reduced is used again, other than `taken`. */
static const Range *reuse_of(const Reduction *reduction, const Access *read, const Range *taken)
{
    bool is_reduced = false;
    for_each (range, reduction->ranges)
        is_reduced |= moves_with(read, range) && !target_moves_with(reduction->target, range);
    for (int k = reduction->ranges.count - 1; is_reduced && k >= 0; k--) {
        const Range *range = &reduction->ranges.items[k];
        if (range != taken && !moves_with(read, range) &&
            target_moves_with(reduction->target, range))
            return range;
    }
    return NULL;
}

/* Two operands are each used again along a range of their own. */
static bool is_product(const Reduction *reduction)
{
    for_each (first, reduction->reads) {
        const Range *reused = reuse_of(reduction, first, NULL);
        for_each (second, reduction->reads)
            if (reused && moves_with(second, reused) && reuse_of(reduction, second, reused))
                return true;
    }
    return false;
}

static int count_strides(AccessList reads, const Range *range, Stride stride)
{
    int count = 0;
    for_each (read, reads)
        count += cost_stride(read, range) == stride;
    return count;
}

/* Its innermost range jumps from row to row, where an outer one would run along them. */
static bool crosses_rows(const Reduction *reduction)
{
    const Range *innermost = &reduction->ranges.items[reduction->ranges.count - 1];
    int jumps = count_strides(reduction->reads, innermost, STRIDE_LONG);
    for_each (range, reduction->ranges)
        if (count_strides(reduction->reads, range, STRIDE_LONG) < jumps &&
            count_strides(reduction->reads, range, STRIDE_UNIT) &&
            target_moves_with(reduction->target, range))
            return true;
    return false;
}

/* A range of the result along which a read slides, as it does along the reduced range. */
static bool slides_with(const Reduction *reduction, const Range *reduced)
{
    for_each (read, reduction->reads)
        for (int d = 0; !read->is_exposed && d < read->array->rank; d++)
            for_each (range, reduction->ranges)
                if (target_moves_with(reduction->target, range) &&
                    index_mentions(read->subscripts[d], reduced->iterator) &&
                    index_mentions(read->subscripts[d], range->iterator))
                    return true;
    return false;
}

/* The rows of a window that slides over a plane are too short for vectors. One of a few constant
   taps is unrolled instead. */
static bool is_window(Arena *arena, const Reduction *reduction)
{
    const Range *last = &reduction->ranges.items[reduction->ranges.count - 1];
    double cost = cost_of_region(arena, node_region(reduction->target->node));
    bool is_unrolled = true;
    for (const Range *range = last - 1; range <= last; range++) {
        int64_t trips = 0;
        if (target_moves_with(reduction->target, range) || !slides_with(reduction, range))
            return false;
        is_unrolled &=
            index_is_constant(range_count(arena, range), &trips) && trips <= UNROLL_TRIPS;
        cost *= (double)trips;
    }
    return !is_unrolled || cost > UNROLLED_COST;
}

/* Its innermost range gathers whole rows, as a sparse matrix does from a dense one. */
static bool gathers_rows(const Reduction *reduction)
{
    const Range *last = &reduction->ranges.items[reduction->ranges.count - 1], *row = last - 1;
    if (range_mentions(last, row->iterator) || !target_moves_with(reduction->target, row))
        return false;
    for_each (read, reduction->reads)
        if (cost_stride(read, last) == STRIDE_INDIRECT && cost_stride(read, row) == STRIDE_UNIT)
            return true;
    return false;
}

static Reduction reduction_into(Arena *arena, const Access *target)
{
    Reduction reduction = {target, .ranges = cost_ranges_around(arena, target->node, NULL)};
    if (reduction.ranges.count < 2 || target->is_on_transition)
        return reduction;
    /* An operand may come through a scalar, from just before the innermost loop. */
    const Node *owner = node_parent(target->node);
    const Region *regions[] = {node_region(target->node), node_region(owner)};
    for (int k = 0; k < COUNT_OF(regions); k++)
        for_each_statement (statement, regions[k]) {
            Effects effects = node_own_effects(arena, statement);
            const Expr *set =
                statement->assignments.count ? statement->assignments.items->target : NULL;
            if (statement != target->node && (!set || set->variable->rank))
                continue;
            for_each (access, effects.accesses)
                if (access->kind == ACCESS_READ && access->array->rank)
                    vector_push(arena, &reduction.reads, *access);
        }
    return reduction;
}

static bool needs_nest(Arena *arena, const Access *target)
{
    Reduction reduction = reduction_into(arena, target);
    bool is_reduced = false, is_ragged = false;
    for_each (range, reduction.ranges) {
        is_reduced |= !target_moves_with(target, range);
        is_ragged |= range->begin->has_value || range->end->has_value;
        if (cost_stride(target, range) == STRIDE_INDIRECT)
            return false;
    }
    if (!is_reduced || reduction.reads.count == 0)
        return false;
    if (is_ragged)
        return gathers_rows(&reduction);
    return is_product(&reduction) || crosses_rows(&reduction) || is_window(arena, &reduction);
}

/* A map that writes down a column, inside a map over the columns. */
static bool writes_column(const Access *write)
{
    const Node *column = node_parent(write->node), *row = column ? node_parent(column) : NULL;
    return row && column->kind == NODE_MAP && row->kind == NODE_MAP &&
           cost_stride(write, &column->ranges.items[column->ranges.count - 1]) == STRIDE_LONG &&
           cost_stride(write, &row->ranges.items[row->ranges.count - 1]) == STRIDE_UNIT;
}

static bool holds_needy_reduction(Planner *planner, const Node *node)
{
    Arena *arena = arena_create(planner->arena);
    Effects effects = node_effects(arena, node);
    bool holds = false;
    for_each (access, effects.accesses)
        holds = holds || (access_writes(access) && writes_column(access)) ||
                (access->kind == ACCESS_UPDATE && needs_nest(arena, access));
    arena_destroy(arena);
    return holds;
}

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
        Reduction reduction = reduction_into(arena, access);
        if (reduction.reads.count && is_window(arena, &reduction))
            for (int k = reduction.ranges.count - 2; k < reduction.ranges.count; k++)
                table_put(arena, &taps, reduction.ranges.items[k].iterator, access);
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
            (region->owner->kind == NODE_LOOP || needs_nest(arena, access)))
            table_put(arena, &wanted, access->array, access);
    }
    for_each (entry, wanted.entries)
        plan_step(planner, "fold_accumulator %s", plan_transient_name(planner, entry->key));
    arena_destroy(arena);
}

/* ---- Distribution */

static bool differ_by_constant(Arena *arena, const Index *left, const Index *right)
{
    return index_is_constant(index_subtract(arena, left, right), NULL);
}

/* Whether the access sweeps at least as many elements as the transient would have with a place for
   each iteration of `nest`: each of their dimensions needs one of its own in the access. */
static bool is_as_large(Arena *arena, const Access *access, const Node *nest,
                        const Variable *transient)
{
    RangeList ranges = cost_ranges_around(arena, access->node, nest);
    bool is_taken[RANK_LIMIT] = {false};
    for (int wanted = 0; wanted < nest->ranges.count + transient->rank; wanted++) {
        const Range *own = wanted < nest->ranges.count ? &nest->ranges.items[wanted] : NULL;
        const Index *extent = own ? NULL : transient->shape[wanted - nest->ranges.count];
        bool is_found = false;
        for (int k = 0; k < access->array->rank && !is_found; k++) {
            if (is_taken[k] || access->subscripts[k]->has_value)
                continue;
            is_found = own ? index_mentions(access->subscripts[k], own->iterator)
                           : differ_by_constant(arena, access->array->shape[k], extent);
            for_each (range, ranges)
                is_found |= extent && index_mentions(access->subscripts[k], range->iterator) &&
                            differ_by_constant(arena, range_count(arena, range), extent);
            is_taken[k] = is_found;
        }
        if (!is_found)
            return false;
    }
    return true;
}

bool private_arrays_can_grow(Arena *arena, const Node *map)
{
    Effects effects = node_effects(arena, map);
    for_each (transient, map->body->transients) {
        bool is_matched = variable_constant_size(*transient) >= 0;
        for_each (access, effects.accesses)
            is_matched =
                is_matched || (!access->is_exposed && !variable_is_inside(access->array, map) &&
                               is_as_large(arena, access, map, *transient));
        if (!is_matched)
            return false;
    }
    return true;
}

static bool touches(const Effects *effects, const Variable *array)
{
    return effects_read(effects, array) || effects_write(effects, array);
}

/* Whether a transient of the body is used both up to `cut` and after it; with no `cut`, whether
   two statements use it. */
static bool passes_cut(Arena *arena, const Node *nest, const Node *cut, const Variable *transient)
{
    int sides = 0;
    bool is_counted = false;
    for_each_statement (statement, nest->body) {
        Effects effects = node_effects(arena, statement);
        if (!is_counted && touches(&effects, transient)) {
            sides++;
            is_counted = true;
        }
        is_counted &= cut && statement != cut;
    }
    return sides > 1;
}

/* The workspace stays within the arguments: each transient that a cut would expand is matched by
   another array of the nest. An innermost body keeps its scalars in registers. */
static bool can_afford(Planner *planner, const Node *nest, const Node *cut)
{
    Arena *arena = arena_create(planner->arena);
    Effects effects = node_effects(arena, nest);
    VariableList matched = {0};
    int needed = 0;
    for_each (transient, nest->body->transients) {
        if (!passes_cut(arena, nest, cut, *transient))
            continue;
        needed++;
        for_each (access, effects.accesses)
            if (matched.count < needed && !access->is_exposed &&
                !variable_is_inside(access->array, nest) &&
                !variable_list_has(matched, access->array) &&
                is_as_large(arena, access, nest, *transient))
                vector_push(arena, &matched, access->array);
    }
    bool is_affordable = matched.count == needed && (!needed || region_has_iteration(nest->body));
    arena_destroy(arena);
    return is_affordable;
}

static int count_statements(const Region *region)
{
    int count = 0;
    for_each_statement (statement, region)
        count += statement->assignments.count ? statement->assignments.count : 1;
    return count;
}

/* Rows that are too many to expand all at once go in blocks. */
static bool take_in_blocks(Planner *planner, const Node *map)
{
    enum { BLOCK_ROWS = 48 };
    bool is_stuck = false;
    for_each (transient, map->body->transients)
        if ((*transient)->rank > 1)
            return false;
    for_each_statement (statement, map->body) {
        const Node *previous = statement_previous(statement);
        is_stuck |= previous && holds_needy_reduction(planner, statement) &&
                    !can_afford(planner, map, previous);
    }
    for (const Node *outer = node_parent(map); outer; outer = node_parent(outer))
        is_stuck &= outer->kind != NODE_MAP;
    return is_stuck && map->ranges.count == 1 &&
           plan_step(planner, "tile %s sizes=%d", map->label, BLOCK_ROWS);
}

/* Expanding a private array over one more range would only make a product larger. */
static bool has_own_product(Planner *planner, const Node *map)
{
    for_each_statement (statement, map->body)
        if (map->body->transients.count && is_contraction(planner, statement))
            return true;
    return false;
}

/* Cuts on both sides of each reduction that needs it, last cut first, so `map` keeps the rest. */
static void distribute_map(Planner *planner, const char *label)
{
    const Node *map = plan_find(planner, label);
    if (has_own_product(planner, map))
        return;
    bool is_blocked = !has_strip_product(planner, map) && take_in_blocks(planner, map);
    Node *after = region_last_statement(map->body);
    for (Node *cut = statement_previous(after); cut; after = cut, cut = statement_previous(cut))
        if (cut->label &&
            (holds_needy_reduction(planner, cut) || holds_needy_reduction(planner, after)) &&
            (is_blocked || can_afford(planner, map, cut)) &&
            plan_step(planner, "fission %s after=%s", label, cut->label))
            map = plan_find(planner, label);
}

/* Returns whether a piece with a loop of its own became a map. */
static bool distribute_loop(Planner *planner, const char *label)
{
    const Node *end = statement_next(plan_find(planner, label));
    if (!plan_step(planner, "fission %s", label))
        return false;
    StringList pieces = {0};
    for (const Node *piece = plan_find(planner, label); piece != end; piece = statement_next(piece))
        vector_push(planner->arena, &pieces, piece->label);
    bool has_gained = false;
    for_each (piece, pieces) {
        bool is_nest = region_has_iteration(plan_find(planner, *piece)->body);
        has_gained |= plan_step(planner, "parallelize %s", *piece) && is_nest;
    }
    return has_gained;
}

/* The outermost loop or map around a node, or the node itself. */
static const Node *outermost_iteration(const Node *node)
{
    const Node *outermost = node;
    while ((node = node_parent(node)))
        if (KIND(node->kind) & KIND_ITERATION)
            outermost = node;
    return outermost;
}

/* Only sums hold its iterations in order, and each may do so along another range. */
static bool carries_only_sums(Planner *planner, const Node *loop)
{
    bool wanted_witnesses = analysis_want_witnesses(planner->analysis, false);
    bool is_so =
        loop->kind == NODE_LOOP && loop->ranges.count &&
        proved(analysis_parallel(planner->analysis, loop, 0, UPDATES_COMMUTE, (VariableList){0}));
    analysis_want_witnesses(planner->analysis, wanted_witnesses);
    return is_so;
}

static void distribute(Planner *planner, const char *label, bool may_try)
{
    const Node *nest = plan_find(planner, label);
    int count = nest && nest->ranges.count ? count_statements(nest->body) : 0;
    if (count < 2 || count > STATEMENT_LIMIT || nest->body->is_machine)
        return;
    bool is_needed = holds_needy_reduction(planner, nest);
    bool is_innermost = !region_has_iteration(nest->body);
    const Node *outermost = outermost_iteration(nest);
    if (is_needed && nest->body->transients.count && is_innermost)
        plan_step(planner, "fuse_tasklets %s repeat=true",
                  region_first_statement(nest->body)->label);
    if (nest->kind == NODE_MAP) {
        if (is_needed)
            distribute_map(planner, label);
    } else if (!can_afford(planner, nest, NULL)) {
        return;
    } else if (is_needed || (outermost != nest && carries_only_sums(planner, outermost))) {
        distribute_loop(planner, label);
    } else if (may_try && outermost == nest && !is_innermost) {
        Checkpoint before = plan_checkpoint(planner);
        if (!distribute_loop(planner, label))
            plan_restore(planner, before);
    }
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

    bool may_try = graph_census(planner->arena, planner->graph).nodes <= TRIAL_NODE_LIMIT;
    StringList labels = plan_labels(planner, KIND_ITERATION);
    for (int k = labels.count - 1; k >= 0; k--)
        distribute(planner, labels.items[k], may_try);
    plan_step(planner, "simplify");
    plan_step(planner, "collapse all");
}
