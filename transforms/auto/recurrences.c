/* Recurrences: a chain waits for its own last result, so several run side by side.

   The chains are the iterations of a map, or the rows of a sweep, each a little behind the last. */
#include "analysis/cost.h"
#include "transforms/auto/passes.h"
#include "transforms/band.h"

#include <inttypes.h>

enum {
    LEAST_CHAINS = 4,
    LEAST_ROWS = 8,
    CHEAP_ITERATION = 8, /* operations */
    EDGE_ROUNDS = 4,
    PASS_LIMIT = 3,
    WHOLE_ROW_BYTES = 8192, /* the most that a thread takes of each row at once */
    LEAST_ROW = 64,         /* of a sweep; in a shorter one most lanes wait */
    /* Of each chain in a block. Short blocks let memory work while the lanes do. */
    CHAIN_BYTES = 128,
    SWEEP_BYTES = 256,
    CHAIN_LANES = 16,
    ROW_BYTES = 1024, /* that a group takes of each row, where chains are neighbours */
    TIME_STEPS = 4,   /* that a group of rows takes while it is in cache */
    SWEEP_LANES = 32,
    SLACK = 1,
    TILE_GROUPS = 4,
    TILE_COLUMNS = 1024,
};

/* Of the widest type that the nest computes with. */
static int element_bytes(Arena *arena, const Node *nest)
{
    Effects effects = node_effects(arena, nest);
    int bytes = 4;
    for_each (access, effects.accesses)
        if (access_writes(access) && type_size(access->array->type) > bytes)
            bytes = type_size(access->array->type);
    return bytes;
}

static int vector_width(Planner *planner, const Node *nest)
{
    int width = planner->target->vector_bytes / element_bytes(planner->arena, nest);
    return width < 2 ? 2 : width > 16 ? 16 : width;
}

static bool is_in_map(const Node *node)
{
    while ((node = node_parent(node)))
        if (node->kind == NODE_MAP)
            return true;
    return false;
}

static bool holds_settled(const Planner *planner, const Node *nest)
{
    for_each_node (node, nest->body)
        if (node->ranges.count && plan_is_settled(planner, node))
            return true;
    return false;
}

static bool is_short(Arena *arena, const Range *range, int64_t least)
{
    bool reads_data = range->begin->has_value || range->end->has_value;
    return !reads_data && cost_trips(arena, range) < (double)least;
}

/* Whether the read finds an element that the loop has yet to write. Compilers vectorize that. */
static bool reads_ahead(Arena *arena, const Range *range, const Access *read, const Access *write)
{
    int last = read->array->rank - 1;
    int64_t slope, distance, step;
    return last >= 0 && !read->is_exposed && !write->is_exposed &&
           indices_equal(read->subscripts, write->subscripts, last) &&
           !write->subscripts[last]->has_value && index_is_constant(range->step, &step) &&
           index_is_linear_in(write->subscripts[last], range->iterator, &slope) && slope == 1 &&
           index_is_constant(index_subtract(arena, read->subscripts[last], write->subscripts[last]),
                             &distance) &&
           (step > 0 ? distance >= 0 : distance <= 0);
}

/* Whether an innermost loop reads what it stored before. A mere reduction does not. */
static bool is_recurrence(Arena *arena, const Node *loop)
{
    if (loop->kind != NODE_LOOP || !loop->ranges.count || node_own_jump(loop) ||
        node_escaping_jump(loop))
        return false;
    for_each_node (inner, loop->body)
        if (inner->kind == NODE_MAP || inner->kind == NODE_LOOP)
            if (!inner->ranges.count || !is_short(arena, inner->ranges.items, 16))
                return false;
    Effects effects = region_effects(arena, loop->body);
    for_each (write, effects.accesses)
        if (access_writes(write) && !variable_is_inside(write->array, loop))
            for_each (read, effects.accesses)
                if (read->kind == ACCESS_READ && read->array == write->array &&
                    !reads_ahead(arena, loop->ranges.items, read, write))
                    return !is_short(arena, loop->ranges.items, LEAST_CHAINS);
    return false;
}

static void spare_divisions(Planner *planner, const char *label)
{
    if (planner->graph->may_reassociate)
        plan_step(planner, "factor %s", label);
}

/* Returns the label of the branch that then holds the nest and its copy; else NULL. */
static const char *keep_plain(Planner *planner, const char *label, const char *inner, int below)
{
    if (!plan_step(planner, "keep_plain %s below=%d inner=%s", label, below, inner))
        return NULL;
    return node_parent(plan_find(planner, label))->label;
}

/* ---- A map of chains */

static bool leaves_lanes_apart(Arena *arena, const Node *loop, const Range *chains)
{
    Effects effects = region_effects(arena, loop->body);
    for_each (access, effects.accesses)
        if (cost_stride(access, chains) > STRIDE_UNIT)
            return true;
    return false;
}

/* The first recurrence inside `owner` that is as long in every chain, or NULL. One that lies deeper
   is often short, as over the stages of a filter, and so counts only if it needs no strips. */
static const Node *find_recurrence(Arena *arena, const Range *chains, const Node *owner,
                                   bool is_deep)
{
    for_each_statement (node, owner->body) {
        const Range *range = node->ranges.items;
        if (node->kind != NODE_LOOP || !node->ranges.count || range->begin->has_value ||
            range->end->has_value || range_mentions(range, chains->iterator) || node_own_jump(node))
            continue;
        if (is_recurrence(arena, node) && !(is_deep && leaves_lanes_apart(arena, node, chains)))
            return node;
        if (find_recurrence(arena, chains, node, true))
            return node;
    }
    return NULL;
}

static const Node *common_recurrence(Arena *arena, const Node *map)
{
    return find_recurrence(arena, &map->ranges.items[map->ranges.count - 1], map, false);
}

/* Of the accesses inside the map's loops, those that move so from chain to chain. */
static int count_strides(const Effects *effects, const Node *map, const Range *range, Stride stride)
{
    int count = 0;
    for_each (access, effects->accesses)
        count += access->array->rank && node_parent(access->node) != map &&
                 cost_stride(access, range) == stride;
    return count;
}

/* Lanes are best taken from the range that runs along memory, and else from a long one. */
static void order_chains(Planner *planner, const char *label)
{
    const Node *map = plan_find(planner, label);
    Effects effects = node_effects(planner->arena, map);
    const Range *last = &map->ranges.items[map->ranges.count - 1], *best = last;
    for_each (range, map->ranges)
        if (is_short(planner->arena, best, LEAST_CHAINS) ||
            (!is_short(planner->arena, range, LEAST_CHAINS) &&
             count_strides(&effects, map, range, STRIDE_UNIT) >
                 count_strides(&effects, map, best, STRIDE_UNIT)))
            best = range;
    if (best != last && strcmp(best->iterator->name, last->iterator->name) != 0)
        plan_step(planner, "interchange %s order=%s,%s", label, last->iterator->name,
                  best->iterator->name);
}

static bool has_shared_update(const Effects *effects, const Node *map)
{
    for_each (access, effects->accesses)
        if (access->kind == ACCESS_UPDATE && !variable_is_inside(access->array, map))
            return true;
    return false;
}

/* Chains that lie side by side in memory take long pieces of each row, as far as what they keep to
   themselves stays in the level 2 cache. */
static int64_t wide_group(const Planner *planner, const Node *map, int width, int64_t lanes)
{
    int64_t likely_extent = map->ranges.count > 1 ? TRIPS_OF_SIZE / 8 : TRIPS_OF_SIZE, bytes = 1;
    for_each (transient, map->body->transients) {
        int64_t size = variable_constant_size(*transient);
        bytes +=
            (size < 0 || size > INT32_MAX ? likely_extent : size) * type_size((*transient)->type);
    }
    while (lanes / 2 > width && lanes * bytes > planner->target->cache_bytes[1] / 2)
        lanes /= 2;
    return lanes;
}

typedef struct {
    int64_t lanes;
    int width, block, parts;
    bool crosses_rows;
} Grouping;

static Grouping choose_grouping(Planner *planner, const Node *map)
{
    Arena *arena = planner->arena;
    const Range *chains = &map->ranges.items[map->ranges.count - 1];
    Effects effects = node_effects(arena, map);
    int bytes = element_bytes(arena, map);
    Grouping grouping = {CHAIN_LANES, vector_width(planner, map), CHAIN_BYTES / bytes,
                         .crosses_rows = count_strides(&effects, map, chains, STRIDE_LONG) > 0};
    while (grouping.width > 2 && is_short(arena, chains, grouping.width))
        grouping.width /= 2;
    if (!grouping.crosses_rows) {
        /* With groups of a size that is no constant, nothing shows that updates do not meet. */
        int64_t whole = WHOLE_ROW_BYTES / bytes;
        bool takes_shares = map->ranges.count == 1 && !is_in_map(map) &&
                            !has_shared_update(&effects, map) &&
                            wide_group(planner, map, grouping.width, whole) == whole;
        grouping.parts = takes_shares ? planner->target->threads : 0;
        grouping.lanes =
            takes_shares ? whole : wide_group(planner, map, grouping.width, ROW_BYTES / bytes);
    }
    while (!grouping.parts && grouping.lanes > grouping.width &&
           is_short(arena, chains, grouping.lanes))
        grouping.lanes /= 2;
    return grouping;
}

/* Whether the next statement is a map over the same rows, and goes along them too. */
static bool continues_rows(Arena *arena, const Node *map, const Node *next)
{
    if (!next || next->kind != NODE_MAP || map->ranges.count != 1)
        return false;
    const Range *rows = map->ranges.items, *others = next->ranges.items;
    if (!index_equal(rows->begin, others->begin) || !index_equal(rows->end, others->end))
        return false;
    Effects own = node_effects(arena, map), effects = node_effects(arena, next);
    bool shares = false;
    for_each (access, effects.accesses) {
        if (access->array->rank && cost_stride(access, others) == STRIDE_UNIT)
            return false;
        shares |= access->array->rank > 1 &&
                  (effects_read(&own, access->array) || effects_write(&own, access->array));
    }
    return shares && !count_strides(&own, map, rows, STRIDE_UNIT) &&
           (next->ranges.count == 1 ? common_recurrence(arena, next) != NULL
                                    : !region_has_iteration(next->body));
}

/* A group of rows is still in cache when the next pass over it starts. Returns the new label. */
static const char *join_passes(Planner *planner, const char *label)
{
    for (int joined = 0; joined < PASS_LIMIT; joined++) {
        const Node *map = plan_find(planner, label), *next = statement_next(map);
        if (!continues_rows(planner->arena, map, next) || plan_is_settled(planner, next))
            break;
        const char *consumer = next->label;
        if (!plan_step(planner, "fuse %s %s depth=1", label, consumer))
            break;
        label = consumer;
    }
    return label;
}

static void plan_chains(Planner *planner, const char *label)
{
    Arena *arena = planner->arena;
    order_chains(planner, label);
    const Node *map = plan_find(planner, label);
    Location location = map->location;
    const Range *chains = &map->ranges.items[map->ranges.count - 1];
    const char *name = chains->iterator->name;
    if (is_short(arena, chains, LEAST_CHAINS) || !common_recurrence(arena, map) ||
        !private_arrays_can_grow(arena, map))
        return;
    Checkpoint before = plan_checkpoint(planner);
    label = join_passes(planner, label);
    spare_divisions(planner, label);
    map = plan_find(planner, label);
    Grouping grouping = choose_grouping(planner, map);
    const Node *chain = common_recurrence(arena, map);
    const char *branch = NULL;
    if (grouping.crosses_rows && chain && cost_of_region(arena, chain->body) < CHEAP_ITERATION)
        branch = keep_plain(planner, label, chain->label, LEAST_ROW);
    if (!plan_step(planner, "interleave %s lanes=%" PRId64 " width=%d block=%d%s", label,
                   grouping.lanes, grouping.width, grouping.block,
                   grouping.parts ? arena_format(arena, " parts=%d", grouping.parts) : "")) {
        plan_restore(planner, before);
        plan_remark(planner, location, "its recurrences do not run side by side: %s",
                    planner->refusal);
        return;
    }
    plan_settle(planner, branch ? branch : label);
    plan_remark(planner, location, "recurrences: up to %" PRId64 " values of %s run side by side%s",
                grouping.lanes, name, grouping.crosses_rows ? ", through transposed strips" : "");
}

/* ---- Sweeps */

/* The recurrence of a loop over rows, if that has no other loop and the rows are equally long. */
static const Node *row_of(Arena *arena, const Node *rows)
{
    if (rows->kind != NODE_LOOP || !rows->ranges.count ||
        is_short(arena, rows->ranges.items, LEAST_ROWS))
        return NULL;
    const Node *row = NULL;
    for_each_statement (node, rows->body) {
        if ((!node->ranges.count || is_short(arena, node->ranges.items, LEAST_CHAINS)) &&
            !region_has_iteration(node->body))
            continue;
        if (row || !is_recurrence(arena, node) || is_short(arena, node->ranges.items, LEAST_ROW) ||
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
    if (is_in_map(rows) || planner->target->threads == 1)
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
    if (region_only_statement(rows->body) || is_in_map(rows))
        return label;
    Checkpoint before = plan_checkpoint(planner);
    const Node *row = row_of(planner->arena, rows), *previous = statement_previous(row);
    const char *inner = row->label;
    if (previous && previous->label)
        plan_step(planner, "fission %s after=%s", label, previous->label);
    rows = node_parent(plan_find(planner, inner));
    if (statement_next(plan_find(planner, inner)))
        plan_step(planner, "fission %s after=%s", rows->label, inner);
    rows = node_parent(plan_find(planner, inner));
    if (region_only_statement(rows->body) && row_of(planner->arena, rows))
        return rows->label;
    plan_restore(planner, before);
    return label;
}

/* A vector that straddles two recent stores waits for both, so rows lag more than they must. But an
   array that all rows share is contiguous across the lanes only at a lag of 1. */
static int choose_slack(Arena *arena, const Node *rows)
{
    const Node *row = row_of(arena, rows);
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
    const Node *rows = plan_find(planner, label), *row = row_of(planner->arena, rows);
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
    if (!row_of(planner->arena, rows))
        return true;
    const char *row = row_of(planner->arena, rows)->label;
    Location location = rows->location;
    int bytes = element_bytes(planner->arena, rows), width = vector_width(planner, rows);
    int slack = choose_slack(planner->arena, rows);
    const Node *outermost = rows;
    for (int level = 0; level < 2 && only_loop_around(outermost); level++)
        outermost = only_loop_around(outermost);
    const char *branch = keep_plain(planner, outermost->label, row, LEAST_ROW);
    spare_divisions(planner, label);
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

static void plan_rows(Planner *planner, const char *label)
{
    Arena *arena = planner->arena;
    Checkpoint before = plan_checkpoint(planner);
    Location location = plan_find(planner, label)->location;
    label = cut_edges(planner, label);
    const Node *row = label ? row_of(arena, plan_find(planner, label)) : NULL;
    bool is_sweep =
        row && cut_edges(planner, row->label) && row_of(arena, plan_find(planner, label));
    if (is_sweep && plan_sweep(planner, label))
        return;
    plan_restore(planner, before);
    if (is_sweep)
        plan_remark(planner, location, "its rows do not run side by side: %s", planner->refusal);
}

/* A solver often keeps what it passes from one loop of a chain to the next in an array as large as
   the grid. A few private rows stay in cache. */
static void spare_scratch(Planner *planner)
{
    StringList labels = plan_labels(planner, KIND(NODE_LOOP));
    for_each (label, labels) {
        const Node *loop = plan_find(planner, *label);
        if (!loop)
            continue;
        bool has_chains = false;
        for_each_statement (map, loop->body)
            has_chains |= map->kind == NODE_MAP && common_recurrence(planner->arena, map);
        Location location = loop->location;
        if (has_chains && !holds_settled(planner, loop) &&
            plan_step(planner, "spare_scratch %s", *label))
            plan_remark(planner, location, "only its last iteration writes its scratch arrays");
    }
}

void plan_recurrences(Planner *planner)
{
    Arena *arena = planner->arena;
    spare_scratch(planner);
    StringList labels = plan_labels(planner, KIND_ITERATION);
    for_each (label, labels) {
        const Node *nest = plan_find(planner, *label);
        if (!nest || !nest->ranges.count || plan_is_settled(planner, nest))
            continue;
        if (nest->kind == NODE_MAP) {
            if (common_recurrence(arena, nest) && !holds_settled(planner, nest))
                plan_chains(planner, *label);
        } else if (row_of(arena, nest) && !holds_settled(planner, nest)) {
            plan_rows(planner, *label);
        }
    }
}
