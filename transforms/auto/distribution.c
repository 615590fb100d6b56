/* Parting nests, where that gives a reduction a nest of its own or frees a piece to be a map. */
#include "transforms/auto/contractions.h"
#include "transforms/auto/passes.h"
#include "transforms/auto/reductions.h"

/* The analysis of a fission is quadratic. */
enum { STATEMENT_LIMIT = 32 };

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
        is_stuck |= previous && reductions_need_nest_in(planner, statement) &&
                    !can_afford(planner, map, previous);
    }
    return is_stuck && !survey_is_inside(map, NODE_MAP) && map->ranges.count == 1 &&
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
            (reductions_need_nest_in(planner, cut) || reductions_need_nest_in(planner, after)) &&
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
    bool is_needed = reductions_need_nest_in(planner, nest);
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

void distribute_nests(Planner *planner)
{
    bool may_try = graph_census(planner->arena, planner->graph).nodes <= TRIAL_NODE_LIMIT;
    StringList labels = plan_labels(planner, KIND_ITERATION);
    for (int k = labels.count - 1; k >= 0; k--)
        distribute(planner, labels.items[k], may_try);
}
