/* A sweep in place: its rows run in vector lanes, each a little behind the last. */
#include "transforms/auto/recurrences.h"

enum {
    LEAST_ROWS = 8,
    EDGE_ROUNDS = 4,
    SWEEP_BYTES = 256, /* of each row in a block */
    TIME_STEPS = 4,    /* that a group of rows takes while it is in cache */
    SWEEP_LANES = 32,
    SLACK = 1,
    TILE_GROUPS = 4,
    TILE_COLUMNS = 1024,
};

const Node *recurrence_of_rows(Arena *arena, const Node *rows)
{
    if (rows->kind != NODE_LOOP || !rows->ranges.count ||
        range_is_short(arena, rows->ranges.items, LEAST_ROWS))
        return NULL;
    const Node *row = NULL;
    for_each_statement (node, rows->body) {
        if ((!node->ranges.count || range_is_short(arena, node->ranges.items, LEAST_CHAINS)) &&
            !region_has_iteration(node->body))
            continue;
        if (row || !loop_is_recurrence(arena, node) ||
            range_is_short(arena, node->ranges.items, LEAST_ROW) ||
            range_mentions(node->ranges.items, rows->ranges.items->iterator))
            return NULL;
        row = node;
    }
    return row;
}

/* Whether what the loop writes moves with its iterator, as it does with rows, and not with time. */
static bool walks_array(Arena *arena, const Node *loop)
{
    Effects effects = region_effects(arena, loop->body);
    for_each (access, effects.accesses)
        if (access_writes(access) && access->array->rank &&
            cost_stride(access, loop->ranges.items) != STRIDE_NONE)
            return true;
    return false;
}

static Node *only_loop_around(const Node *node)
{
    Node *outer = node_parent(node);
    return outer && outer->kind == NODE_LOOP && outer->ranges.count &&
                   region_only_statement(outer->body) == node
               ? outer
               : NULL;
}

/* Tiles two loops and runs the tiles in parallel fronts, after the least skew that allows it. */
static bool tile_in_fronts(Planner *planner, const char *label, int first, int second, int skews)
{
    int direction = 1;
    const Node *outer = plan_find(planner, label), *inner = region_only_statement(outer->body);
    if (outer->ranges.items->step->constant * inner->ranges.items->step->constant < 0)
        direction = -1;
    Checkpoint before = plan_checkpoint(planner);
    bool is_tiled = false;
    for (int skew = 0; skew <= skews && !is_tiled; skew++)
        is_tiled = (!skew || plan_step(planner, "skew %s by=%d", label, direction)) &&
                   plan_step(planner, "tile %s sizes=%d,%d", label, first, second);
    const char *tiles =
        is_tiled ? node_parent(node_parent(plan_find(planner, label)))->label : NULL;
    if (tiles && plan_step(planner, "wavefront %s", tiles)) {
        plan_step(planner, "threads %s schedule=dynamic chunk=1", tiles);
        return true;
    }
    plan_restore(planner, before);
    return false;
}

/* Returns what it did, for a remark. */
static const char *share_among_threads(Planner *planner, const char *label, int lanes)
{
    Arena *arena = planner->arena;
    const Node *rows = plan_find(planner, label);
    if (survey_is_inside(rows, NODE_MAP) || planner->target->threads == 1)
        return "";
    const Node *outer = only_loop_around(rows);
    const Node *outermost = outer ? only_loop_around(outer) : NULL;
    if (outermost && walks_array(arena, outer) && !walks_array(arena, outermost) &&
        tile_in_fronts(planner, outermost->label, 2, 2, 2))
        return ", and planes of different time steps run in parallel";
    rows = plan_find(planner, label);
    outer = only_loop_around(rows);
    if (outer && tile_in_fronts(planner, outer->label, TIME_STEPS, lanes, 2))
        return ", and groups of rows of different sweeps run in parallel";
    rows = plan_find(planner, label);
    if (region_only_statement(rows->body) &&
        tile_in_fronts(planner, label, TILE_GROUPS * lanes, TILE_COLUMNS, 0))
        return ", and tiles run in parallel fronts";
    return "";
}

/* Takes what starts and ends each row out of the loop, so that it can be tiled. Returns the label
   of the loop over the rows. */
static const char *isolate_rows(Planner *planner, const char *label)
{
    const Node *rows = plan_find(planner, label);
    if (region_only_statement(rows->body) || survey_is_inside(rows, NODE_MAP))
        return label;
    Checkpoint before = plan_checkpoint(planner);
    const Node *row = recurrence_of_rows(planner->arena, rows), *previous = statement_previous(row);
    const char *inner = row->label;
    if (previous && previous->label)
        plan_step(planner, "fission %s after=%s", label, previous->label);
    rows = node_parent(plan_find(planner, inner));
    if (statement_next(plan_find(planner, inner)))
        plan_step(planner, "fission %s after=%s", rows->label, inner);
    rows = node_parent(plan_find(planner, inner));
    if (region_only_statement(rows->body) && recurrence_of_rows(planner->arena, rows))
        return rows->label;
    plan_restore(planner, before);
    return label;
}

/* A vector that straddles two recent stores waits for both, so rows lag more than they must. But an
   array that all rows share is contiguous across the lanes only at a lag of 1. */
static int choose_slack(Arena *arena, const Node *rows)
{
    const Node *row = recurrence_of_rows(arena, rows);
    Effects effects = region_effects(arena, row->body);
    for_each (access, effects.accesses)
        if (cost_stride(access, row->ranges.items) == STRIDE_UNIT &&
            cost_stride(access, rows->ranges.items) == STRIDE_NONE)
            return 0;
    return SLACK;
}

/* Makes the inner loop the one that runs along memory. Returns the label of the outer one. */
static const char *order_sweep(Planner *planner, const char *label)
{
    const Node *rows = plan_find(planner, label), *row = recurrence_of_rows(planner->arena, rows);
    const char *inner = row->label;
    Effects effects = region_effects(planner->arena, row->body);
    for_each (access, effects.accesses)
        if (access_writes(access) && cost_stride(access, row->ranges.items) == STRIDE_LONG &&
            cost_stride(access, rows->ranges.items) == STRIDE_UNIT)
            return plan_step(planner, "interchange %s", label) ? inner : label;
    return label;
}

/* Without vectors, rows side by side pay only where a chain waits for real arithmetic. */
static bool is_worthwhile(Planner *planner, const char *row)
{
    const Node *lanes = plan_find(planner, arena_format(planner->arena, "%s.lanes", row));
    if (!lanes || lanes->schedule.is_vector)
        return true;
    Effects effects = region_effects(planner->arena, lanes->body);
    for_each (access, effects.accesses)
        if (access_writes(access) && type_is(access->array->type, CLASS_REAL))
            return true;
    planner->refusal = "what they write cannot be put in vectors";
    return false;
}

/* Leaves the graph half changed if it fails. */
static bool plan_sweep(Planner *planner, const char *label)
{
    label = order_sweep(planner, label);
    const Node *rows = plan_find(planner, label);
    if (!recurrence_of_rows(planner->arena, rows))
        return true;
    const char *row = recurrence_of_rows(planner->arena, rows)->label;
    Location location = rows->location;
    int bytes = recurrence_element_bytes(planner->arena, rows),
        width = recurrence_width(planner, rows);
    int slack = choose_slack(planner->arena, rows);
    const Node *outermost = rows;
    for (int level = 0; level < 2 && only_loop_around(outermost); level++)
        outermost = only_loop_around(outermost);
    const char *branch = recurrence_keep_plain(planner, outermost->label, row, LEAST_ROW);
    recurrence_spare_divisions(planner, label);
    label = isolate_rows(planner, label);
    const char *sharing = share_among_threads(planner, label, SWEEP_LANES);
    if (!plan_step(planner, "interleave %s lanes=%d width=%d block=%d slack=%d", label, SWEEP_LANES,
                   width, SWEEP_BYTES / bytes, slack) ||
        !is_worthwhile(planner, row))
        return false;
    plan_settle(planner, node_parent(plan_find(planner, label))->label);
    if (branch)
        plan_settle(planner, region_first_statement(plan_find(planner, branch)->otherwise)->label);
    plan_remark(planner, location, "a sweep: %d rows run side by side, each behind the last%s",
                SWEEP_LANES, sharing);
    return true;
}

/* Cuts off the first and last iterations that the body treats apart. Returns the label of the
   longest piece. */
static const char *cut_edges(Planner *planner, const char *label)
{
    for (int round = 0; round < EDGE_ROUNDS; round++) {
        const Node *previous = statement_previous(plan_find(planner, label));
        const Node *end = statement_next(plan_find(planner, label));
        const Region *region = node_region(plan_find(planner, label));
        if (region->is_machine || !plan_step(planner, "split %s", label))
            break;
        const Node *longest = NULL;
        for (const Node *piece = previous ? statement_next(previous)
                                          : region_first_statement(region);
             piece != end; piece = statement_next(piece))
            if (piece->ranges.count &&
                (!longest || cost_trips(planner->arena, piece->ranges.items) >
                                 cost_trips(planner->arena, longest->ranges.items)))
                longest = piece;
        if (!longest)
            return NULL;
        label = longest->label;
    }
    return label;
}

void recurrence_plan_rows(Planner *planner, const char *label)
{
    Arena *arena = planner->arena;
    Checkpoint before = plan_checkpoint(planner);
    Location location = plan_find(planner, label)->location;
    label = cut_edges(planner, label);
    const Node *row = label ? recurrence_of_rows(arena, plan_find(planner, label)) : NULL;
    bool is_sweep = row && cut_edges(planner, row->label) &&
                    recurrence_of_rows(arena, plan_find(planner, label));
    if (is_sweep && plan_sweep(planner, label))
        return;
    plan_restore(planner, before);
    if (is_sweep)
        plan_remark(planner, location, "its rows do not run side by side: %s", planner->refusal);
}
