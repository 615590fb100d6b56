/* interleave: run a group of chains side by side, one in each vector lane.

   While the nest is rebuilt, the chains' iterator stands for "this lane's chain". Each map over the
   lanes then replaces it. */
#include "analysis/cost.h"
#include "analysis/faults.h"
#include "transforms/band.h"
#include "transforms/chains/strips.h"
#include "transforms/control/pieces.h"
#include "transforms/disjoint.h"

enum { LANES, WIDTH, BLOCK, SLACK, PARTS };
enum { LAG_LIMIT = 8 };

static const Parameter params[] = {
    [LANES] = {"lanes", PARAMETER_INTEGER, "chains in a group", .fallback = "16", .least = 2,
               .most = 4096, .tuning = TUNING_SIZE},
    [WIDTH] = {"width", PARAMETER_INTEGER,
               "lanes in a vector, a power of two; without it there are no vectors and no strips",
               .least = 2, .most = 16, .samples = "2 4", .tuning = TUNING_POWER},
    [BLOCK] = {"block", PARAMETER_INTEGER, "iterations of a chain that a strip holds",
               .fallback = "64", .least = 1, .most = 4096, .tuning = TUNING_SIZE},
    [SLACK] = {"slack", PARAMETER_INTEGER,
               "iterations by which a row of a loop lags more than it must", .fallback = "0",
               .least = 0, .most = 16, .tuning = TUNING_COUNT},
    [PARTS] = {"parts", PARAMETER_INTEGER,
               "make groups smaller, so that a map has a multiple of this many, all alike",
               .least = 1, .most = 1024},
    {0},
};

typedef struct {
    Step *step;
    Node *nest;
    Range chains;
    Effects effects;
    Table passages; /* each loop or map that the lanes move into -> Passage */
    Passage *sweep; /* the one of a nest of loops */
    Group group;
    bool lanes_are_disjoint;
} Plan;

static bool has_unit_step(const Range *range)
{
    return index_is(range->step, 1) || index_is(range->step, -1);
}

static bool reads_data(const Range *range)
{
    return range->begin->has_value || range->end->has_value || range->step->has_value;
}

/* Whether the range can be evaluated before the nest, even if there are no chains. */
static bool is_known_early(const Range *range)
{
    return !reads_data(range) && !range_may_fault(range);
}

static Passage *add_passage(Plan *plan, Node *node, int64_t lag)
{
    Step *step = plan->step;
    const Range *range = &node->ranges.items[0];
    Passage *passage = arena_new(step->scratch, Passage);
    *passage = (Passage){&plan->chains, node, .slant = lag * range->step->constant};
    table_put(step->scratch, &plan->passages, node, passage);
    if (node->kind != NODE_LOOP || !has_unit_step(range) || !is_known_early(range))
        return passage;
    passage->columns = span_of(step->graph->arena, range);
    if (step->settings[WIDTH].is_set)
        strips_find(step, passage);
    return passage;
}

/* Whether all chains run it alike, and to its end. */
static bool is_common(const Plan *plan, const Node *node)
{
    if (!(KIND(node->kind) & KIND_ITERATION) || !node->ranges.count || node_own_jump(node) ||
        node_escaping_jump(node))
        return false;
    for_each (range, node->ranges)
        if (range_mentions(range, plan->chains.iterator) ||
            effects_change_range(&plan->effects, range))
            return false;
    return true;
}

/* ---- A map of chains */

/* A map that runs along rows is better off in its own vectors. */
static bool runs_across_lanes(const Plan *plan, const Node *map)
{
    Effects effects = node_effects(plan->step->scratch, map);
    for_each (access, effects.accesses)
        if (access->array->rank && !variable_is_inside(access->array, map) &&
            (variable_is_inside(access->array, plan->nest) ||
             cost_stride(access, &plan->chains) == STRIDE_UNIT))
            return true;
    return false;
}

static bool can_widen(const Plan *plan, const Region *region)
{
    for_each (transient, region->transients) {
        if ((*transient)->rank == RANK_LIMIT)
            return false;
        for (int axis = 0; axis < (*transient)->rank; axis++)
            if (index_mentions((*transient)->shape[axis], plan->chains.iterator))
                return false;
    }
    return !region->is_machine;
}

static void find_passages(Plan *plan, const Region *region)
{
    if (!can_widen(plan, region))
        return;
    for_each_statement (statement, region)
        if (is_common(plan, statement) &&
            (statement->kind == NODE_LOOP || runs_across_lanes(plan, statement))) {
            add_passage(plan, statement, 0);
            find_passages(plan, statement->body);
        }
}

/* ---- A loop over rows */

/* Whether `first`, in one row, conflicts with `second` in a later one while `when` holds. */
static Answer rows_are_free(const Plan *plan, const Node *first, const Node *second,
                            const Expr *when)
{
    Step *step = plan->step;
    const Expr *is_earlier = analysis_runs_before(step->analysis, step->scratch, &plan->chains);
    return analysis_no_conflict(step->analysis,
                                &(Conflicts){first, second, plan->nest,
                                             expr_and(step->scratch, is_earlier, when),
                                             .updates = step_update_rule(step)});
}

static const Index *progress(const Plan *plan, const Range *range)
{
    Arena *arena = plan->step->scratch;
    const Index *twin = index_symbol(arena, analysis_twin(plan->step->analysis, range->iterator));
    return index_multiply(arena, index_subtract(arena, twin, index_symbol(arena, range->iterator)),
                          range->step);
}

static Answer lag_suffices(const Plan *plan, const Node *loop, int64_t lag)
{
    Arena *arena = plan->step->scratch;
    const Index *fronts = index_add(arena, progress(plan, &loop->ranges.items[0]),
                                    index_scale(arena, progress(plan, &plan->chains), lag));
    return rows_are_free(plan, loop, loop,
                         expr_relation(arena, fronts, OP_LESS_EQUAL, index_constant(arena, 0)));
}

/* What comes before the inner loop runs first for the whole group, and what follows it last. */
static bool require_stages(Plan *plan, const Node *loop)
{
    int stage = 0;
    for_each_statement (late, plan->nest->body) {
        stage += late == loop || statement_previous(late) == loop;
        for (const Node *early = region_first_statement(plan->nest->body);
             stage > 0 && early != late; early = statement_next(early)) {
            if (!require(plan->step, rows_are_free(plan, late, early, NULL)))
                return false;
            if (early == loop)
                break;
        }
    }
    return true;
}

static bool check_rows(Plan *plan)
{
    Step *step = plan->step;
    Node *loop = NULL;
    for_each_statement (statement, plan->nest->body)
        if (statement->kind == NODE_LOOP && is_common(plan, statement) &&
            has_unit_step(statement->ranges.items) && is_known_early(statement->ranges.items) &&
            (!loop || cost_of_node(step->scratch, statement) > cost_of_node(step->scratch, loop)))
            loop = statement;
    if (!loop)
        return refuse(step, "its body has no loop that steps by 1 or -1 over the same range in "
                            "every iteration");
    if (!require_stages(plan, loop))
        return false;
    int64_t lag = 1;
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    while (lag < LAG_LIMIT && !proved(lag_suffices(plan, loop, lag)))
        lag++;
    analysis_want_witnesses(step->analysis, wanted_witnesses);
    if (lag == LAG_LIMIT && !require(step, lag_suffices(plan, loop, lag)))
        return false;
    plan->sweep = add_passage(plan, loop, lag + step->settings[SLACK].integer);
    return true;
}

static bool require_in_sight(Plan *plan)
{
    for_each_node (node, plan->nest->body)
        if (node->kind == NODE_NESTED)
            return refuse(plan->step, "it calls a kernel in '%s'; inline that first", node->label);
    for_each (access, plan->effects.accesses)
        if (access->is_exposed)
            return refuse(plan->step, "it gives the address of '%s' to a function",
                          access->array->name);
    return !plan->effects.callback ||
           refuse(plan->step, "it makes callbacks, which keep their order");
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    Node *nest = step->nodes[0];
    int64_t width = step->settings[WIDTH].integer;
    if (width & (width - 1))
        return refuse(step, "the width %d is not a power of two", (int)width);
    if (!require_counted(step, nest))
        return false;
    *plan = (Plan){step, nest, nest->ranges.items[nest->ranges.count - 1],
                   .effects = node_effects(step->scratch, nest)};
    if (!has_unit_step(&plan->chains) || reads_data(&plan->chains))
        return refuse(step, "the range of '%s' must step by 1 or -1, and read no data",
                      plan->chains.iterator->name);
    if (step->settings[PARTS].is_set && nest->kind == NODE_LOOP)
        return refuse(step, "the groups of a loop run in order, so it has no use for 'parts'");
    if (!require_in_sight(plan) || !require_room(step, nest, 8, 4) ||
        !require_modest(step, &plan->chains, 1 << 24))
        return false;
    if (!can_widen(plan, nest->body))
        return refuse(step,
                      "its body is a state machine, or has an array whose shape depends on '%s'",
                      plan->chains.iterator->name);
    if (nest->kind == NODE_LOOP)
        return check_rows(plan);
    find_passages(plan, nest->body);
    return plan->passages.entries.count > 0 ||
           refuse(step, "its body has no loop that runs over the same range in every iteration");
}

/* ---- Rebuilding */

/* Gives each transient of the region a last dimension, with a place for each lane. */
static void widen_transients(const Plan *plan, Region *region)
{
    Graph *graph = plan->step->graph;
    Arena *arena = graph->arena;
    const Index *chain = index_symbol(arena, plan->chains.iterator);
    Rewriter rewriter = {.arena = arena, .scratch = plan->step->scratch};
    for (int left = region->transients.count; left > 0; left--) {
        Variable *old = region->transients.items[0];
        Window window = window_whole(arena, old);
        const Index *shape[RANK_LIMIT], *subscripts[RANK_LIMIT];
        for (int axis = 0; axis < old->rank; axis++) {
            shape[axis] = old->shape[axis];
            subscripts[axis] = window.element->subscripts[axis];
        }
        /* Lanes that no chain has would multiply an array that is already large. */
        const Index *count = range_count(arena, &plan->chains);
        shape[old->rank] = index_constant(arena, plan->group.lanes);
        if (variable_constant_size(old) < 0 && !count->has_value)
            shape[old->rank] = index_min(arena, shape[old->rank], count);
        subscripts[old->rank] = index_multiply(
            arena, index_subtract(arena, chain, plan->group.first), plan->chains.step);
        Variable *wide =
            transient_create(graph, region, old->name, old->type, old->rank + 1, shape);
        window.element = expr_element(arena, wide, subscripts);
        rewriter_redirect(&rewriter, old, window);
        transient_move(graph, old, NULL);
    }
    rewrite_region(&rewriter, region);
}

static Node *create_lanes(const Plan *plan, const Node *source, NodeKind kind)
{
    Graph *graph = plan->step->graph;
    Node *lanes =
        node_create(graph, kind, derived_label(plan->step, source, "lanes"), plan->nest->location);
    vector_push(
        graph->arena, &lanes->ranges,
        range_create(graph->arena, "lane", index_constant(graph->arena, 0), plan->group.count));
    lanes->is_disjoint = kind == NODE_MAP && plan->lanes_are_disjoint;
    if (kind == NODE_MAP)
        lanes->schedule.threading = THREADS_SERIAL;
    return lanes;
}

/* Once `lanes` has its body: makes that use the lane, and chooses whether it runs in vectors. */
static void bind_lanes(const Plan *plan, Node *lanes)
{
    Arena *arena = plan->step->graph->arena;
    const Range *range = &lanes->ranges.items[0];
    const Index *lane = index_symbol(arena, range->iterator);
    Rewriter rewriter = {.arena = arena, .scratch = plan->step->scratch};
    rewriter_set_symbol(
        &rewriter, plan->chains.iterator,
        index_add(arena, plan->group.first, index_multiply(arena, lane, plan->chains.step)));
    rewrite_region(&rewriter, lanes->body);
    if (lanes->kind != NODE_MAP || !plan->group.width || region_has_iteration(lanes->body))
        return;
    Effects effects = region_effects(plan->step->scratch, lanes->body);
    for_each (access, effects.accesses)
        if (access_writes(access) && cost_stride(access, range) > STRIDE_UNIT)
            return;
    lanes->schedule.is_vector = true;
    lanes->schedule.vector_width = (int)plan->group.width;
}

static Node *wrap_body(const Plan *plan, Node *owner)
{
    Node *lanes = create_lanes(plan, owner, NODE_MAP);
    region_move_to_end(plan->step->graph, owner->body, lanes->body);
    region_append(plan->step->graph, owner->body, lanes);
    return lanes;
}

/* Makes the loop run over `fronts`, and if it has strips, block by block. */
static void cut_into_blocks(const Plan *plan, const Passage *passage, Span fronts)
{
    Graph *graph = plan->step->graph;
    Arena *arena = graph->arena;
    Node *loop = passage->loop;
    Range *range = &loop->ranges.items[0];
    bool is_upward = range->step->constant > 0;
    if (passage->strips.count) {
        Range blocks = range_create(arena, "block", is_upward ? fronts.begin : fronts.end,
                                    is_upward ? fronts.end : fronts.begin);
        blocks.step = index_scale(arena, range->step, plan->group.block);
        const Index *near = index_symbol(arena, blocks.iterator);
        const Index *far = index_add(arena, near, blocks.step);
        fronts = is_upward ? (Span){near, index_min(arena, far, fronts.end)}
                           : (Span){index_max(arena, far, fronts.begin), near};
        node_wrap(
            graph, loop,
            loop_create(graph, derived_label(plan->step, loop, "blocks"), loop->location, blocks));
        Group group = plan->group;
        group.fronts = fronts;
        strips_insert(plan->step, passage, &group);
    }
    range->begin = is_upward ? fronts.begin : index_offset(arena, fronts.end, -1);
    range->end = is_upward ? fronts.end : index_offset(arena, fronts.begin, -1);
}

static const Index *lagged(Arena *arena, const Index *front, const Index *lane, int64_t slant)
{
    return index_subtract(arena, front, index_scale(arena, lane, slant));
}

/* Where all lanes are at work, their range is a constant; at both ends some have to wait. */
static void separate_ramps(const Plan *plan, const Passage *passage, Node *lanes)
{
    Graph *graph = plan->step->graph;
    Arena *arena = graph->arena;
    int64_t slant = passage->slant;
    const Index *front = index_symbol(arena, passage->loop->ranges.items[0].iterator);
    const Index *all = index_constant(arena, plan->group.lanes);
    const Index *since = index_subtract(arena, front, passage->columns.begin);
    const Index *until =
        index_subtract(arena, index_offset(arena, passage->columns.end, -1), front);
    const Index *done = slant > 0 ? since : until, *left = slant > 0 ? until : since;
    const Index *lag = index_constant(arena, slant > 0 ? slant : -slant);

    const Expr *is_full = expr_relation(arena, plan->group.count, OP_GREATER_EQUAL, all);
    const Index *last_done = lagged(arena, done, index_offset(arena, all, -1), lag->constant);
    const Index *zero = index_constant(arena, 0);
    is_full = expr_and(arena, is_full, expr_relation(arena, last_done, OP_GREATER_EQUAL, zero));
    is_full = expr_and(arena, is_full, expr_relation(arena, left, OP_GREATER_EQUAL, zero));
    Node *branch = branch_create(graph, derived_label(plan->step, passage->loop, "full"),
                                 lanes->location, is_full);
    Node *ramp = node_clone(graph, &(Rewriter){.arena = arena, .scratch = plan->step->scratch},
                            lanes, "ramp.");
    node_wrap(graph, lanes, branch);
    region_append(graph, branch->otherwise, ramp);
    lanes->ranges.items[0].end = all;
    Range *range = &ramp->ranges.items[0];
    range->begin =
        index_max(arena, zero, index_ceiling_divide(arena, index_scale(arena, left, -1), lag));
    range->end = index_min(arena, plan->group.count,
                           index_offset(arena, index_floor_divide(arena, done, lag), 1));
    ramp->schedule.vector_width = 0;
}

static void rebuild_sweep(const Plan *plan, const Passage *passage)
{
    Arena *arena = plan->step->graph->arena;
    const Index *spread =
        index_scale(arena, index_offset(arena, plan->group.count, -1), passage->slant);
    Span fronts = passage->columns;
    if (passage->slant > 0)
        fronts.end = index_add(arena, fronts.end, spread);
    else
        fronts.begin = index_add(arena, fronts.begin, spread);
    cut_into_blocks(plan, passage, fronts);

    Node *lanes = wrap_body(plan, passage->loop);
    Variable **iterator = &passage->loop->ranges.items[0].iterator;
    Variable *front = symbol_create(arena, "front");
    Rewriter rewriter = {.arena = arena, .scratch = plan->step->scratch};
    rewriter_set_symbol(&rewriter, *iterator,
                        lagged(arena, index_symbol(arena, front),
                               index_symbol(arena, lanes->ranges.items[0].iterator),
                               passage->slant));
    rewrite_region(&rewriter, lanes->body);
    *iterator = front;
    bind_lanes(plan, lanes);
    separate_ramps(plan, passage, lanes);
}

static void sink_lanes(const Plan *plan, Node *owner);

static void rebuild_passage(const Plan *plan, const Passage *passage)
{
    Node *node = passage->loop;
    if (passage == plan->sweep) {
        rebuild_sweep(plan, passage);
        return;
    }
    if (passage->strips.count)
        cut_into_blocks(plan, passage, passage->columns);
    node->is_disjoint &= plan->nest->kind == NODE_MAP && plan->lanes_are_disjoint;
    if (node->kind == NODE_MAP)
        node->schedule = (Schedule){.threading = THREADS_SERIAL};
    for_each_statement (statement, node->body)
        if (table_get(&plan->passages, statement)) {
            sink_lanes(plan, node);
            return;
        }
    bind_lanes(plan, wrap_body(plan, node));
}

/* Puts the lanes inside each passage of the owner's body, and around each run of statements between
   them. */
static void sink_lanes(const Plan *plan, Node *owner)
{
    Graph *graph = plan->step->graph;
    widen_transients(plan, owner->body);
    NodeList statements = {0};
    for_each_statement (statement, owner->body)
        vector_push(plan->step->scratch, &statements, statement);
    for (int k = 0; k < statements.count;) {
        const Passage *passage = table_get(&plan->passages, statements.items[k]);
        if (passage) {
            rebuild_passage(plan, passage);
            k++;
            continue;
        }
        Node *lanes = create_lanes(plan, owner, plan->nest->kind);
        node_insert_before(graph, statements.items[k], lanes);
        while (k < statements.count && !table_get(&plan->passages, statements.items[k]))
            region_append(graph, lanes->body, statements.items[k++]);
        bind_lanes(plan, lanes);
    }
}

/* Strips and ramps count on rows that are not empty, so empty ones run as they did. */
static void guard_rows(const Plan *plan)
{
    Step *step = plan->step;
    Graph *graph = step->graph;
    Node *nest = plan->nest;
    Span columns = plan->sweep->columns;
    Node *branch = branch_create(graph, derived_label(step, nest, "rows"), nest->location,
                                 expr_relation(graph->arena, columns.begin, OP_LESS, columns.end));
    Node *empty = region_only_statement(nest->body) ? NULL : pieces_copy(graph, nest, "empty");
    node_wrap(graph, nest, branch);
    if (empty)
        region_append(graph, branch->otherwise, empty);
}

/* Makes the chains' range one over groups, and returns the size of a full group. */
static const Index *form_groups(Plan *plan, Range *groups)
{
    Arena *arena = plan->step->graph->arena;
    Group *group = &plan->group;
    const Range *chains = &plan->chains;
    const char *name = arena_format(arena, "%s_group", chains->iterator->name);
    int64_t parts = plan->step->settings[PARTS].integer;
    if (!parts) {
        groups->iterator = symbol_create(arena, name);
        groups->step = index_scale(arena, chains->step, group->lanes);
        group->first = index_symbol(arena, groups->iterator);
        return index_constant(arena, group->lanes);
    }
    const Index *one = index_constant(arena, 1);
    const Index *count = index_max(arena, range_count(arena, chains), one);
    const Index *rounds =
        index_ceiling_divide(arena, count, index_constant(arena, parts * group->lanes));
    int64_t unit = group->width && group->lanes % group->width == 0 ? group->width : 1;
    const Index *size = index_scale(
        arena, index_ceiling_divide(arena, count, index_scale(arena, rounds, parts * unit)), unit);
    *groups = range_create(arena, name, index_constant(arena, 0),
                           index_ceiling_divide(arena, range_count(arena, chains), size));
    const Index *skipped = index_multiply(arena, index_symbol(arena, groups->iterator), size);
    group->first = index_add(arena, chains->begin, index_multiply(arena, skipped, chains->step));
    return size;
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Arena *arena = step->graph->arena;
    Node *nest = plan->nest;
    plan->lanes_are_disjoint =
        nest->kind == NODE_MAP ? disjoint_map(step, nest) : disjoint_rule_is_strict(step, nest);
    if (plan->sweep)
        guard_rows(plan);
    Group *group = &plan->group;
    *group = (Group){.lanes = step->settings[LANES].integer,
                     .width = step->settings[WIDTH].integer,
                     .block = step->settings[BLOCK].integer};
    const Index *size = form_groups(plan, &nest->ranges.items[nest->ranges.count - 1]);
    const Index *left = index_subtract(arena, plan->chains.end, group->first);
    group->count = index_min(arena, size, index_multiply(arena, left, plan->chains.step));
    nest->schedule = schedule_threads(nest->schedule, nest->ranges.count);
    sink_lanes(plan, nest);
}

const Transform interleaving = {
    .name = "interleave",
    .summary = "run a group of recurrences side by side, one in each vector lane",
    .description =
        "Each iteration of the last range of `x` is a chain. Afterwards `x` runs over groups of "
        "chains, and a map `y.lanes` over one group lies inside each loop `y` that the chains have "
        "in common. What is private to a chain gets a place for each lane. If `x` is a loop, as in a "
        "sweep in place or a dynamic program, each row lags behind the one before by as many "
        "iterations as its dependences need. With a width, arrays that the chains walk along row by "
        "row go through strips, small transposed copies that the loop `y.blocks` fills and stores. "
        "Every chain keeps its order, so the bits stay. It is refused if no lag of up to 8 is enough.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel decay(n: size, m: size, A: f64[n, m]) {\n"
                      "  columns: map j in 0:m {\n"
                      "    var level = 0.0\n"
                      "    down: for i in 0:n {\n"
                      "      level = 0.5 * level + A[i, j]\n"
                      "      A[i, j] = level\n"
                      "    }\n"
                      "  }\n"
                      "}\n",
    .example_script = "interleave columns lanes=64 width=4",
};
