/* The nest that `interleave` writes.

   While the nest is rebuilt, the chains' iterator stands for "this lane's chain". Each map over the
   lanes then replaces it. */
#include "transforms/chains/interleave.h"

#include "analysis/cost.h"
#include "transforms/band.h"
#include "transforms/control/pieces.h"
#include "transforms/disjoint.h"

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
    int64_t parts = plan->parts;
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

void interleave_rebuild(Plan *plan)
{
    Step *step = plan->step;
    Arena *arena = step->graph->arena;
    Node *nest = plan->nest;
    plan->lanes_are_disjoint =
        nest->kind == NODE_MAP ? disjoint_map(step, nest) : disjoint_rule_is_strict(step, nest);
    if (plan->sweep)
        guard_rows(plan);
    Group *group = &plan->group;
    const Index *size = form_groups(plan, &nest->ranges.items[nest->ranges.count - 1]);
    const Index *left = index_subtract(arena, plan->chains.end, group->first);
    group->count = index_min(arena, size, index_multiply(arena, left, plan->chains.step));
    nest->schedule = schedule_threads(nest->schedule, nest->ranges.count);
    sink_lanes(plan, nest);
}
