/* Recurrences: a chain waits for its own last result, so several run side by side.

   The chains are the iterations of a map, or the rows of a sweep, each a little behind the last. */
#include "analysis/cost.h"
#include "transforms/auto/passes.h"
#include "transforms/band.h"

#include <inttypes.h>

enum {
    LEAST_CHAINS = 4,
    LEAST_ROW = 48,    /* of a sweep; in a shorter one most lanes wait */
    STRIP_BYTES = 512, /* of each chain in a block */
    TIME_STEPS = 4,    /* that a group of rows takes while it is in cache */
    TILE_COLUMNS = 1024,
};

/* Lanes in a vector of the widest type that the nest computes with. */
static int vector_width(Planner *planner, const Node *nest, int *element_bytes)
{
    Effects effects = node_effects(planner->arena, nest);
    int bytes = 4;
    for_each (access, effects.accesses)
        if (access_writes(access) && type_size(access->array->type) > bytes)
            bytes = type_size(access->array->type);
    *element_bytes = bytes;
    int width = planner->target->vector_bytes / bytes;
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
    int64_t count;
    return index_is_constant(range_count(arena, range), &count) && count < least;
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
                if (read->kind == ACCESS_READ && read->array == write->array)
                    return !is_short(arena, loop->ranges.items, LEAST_CHAINS);
    return false;
}

/* ---- A map of chains */

/* Whether the region holds a recurrence that is as long in every chain. */
static bool has_common_recurrence(Arena *arena, const Node *map, const Region *region)
{
    for_each_statement (node, region) {
        if (node->kind != NODE_LOOP || !node->ranges.count || node->ranges.items->end->has_value ||
            range_mentions(node->ranges.items, map->ranges.items[map->ranges.count - 1].iterator))
            continue;
        if (is_recurrence(arena, node))
            return true;
    }
    return false;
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

/* Chains that lie side by side in memory take long pieces of each row, as far as what they keep to
   themselves stays in the level 2 cache. */
static int64_t wide_group(const Planner *planner, const Node *map, int width, int element_bytes)
{
    int64_t likely_extent = map->ranges.count > 1 ? TRIPS_OF_SIZE / 8 : TRIPS_OF_SIZE, bytes = 1;
    for_each (transient, map->body->transients) {
        int64_t size = variable_constant_size(*transient);
        bytes += (size < 0 ? likely_extent : size) * type_size((*transient)->type);
    }
    int64_t lanes = 1024 / element_bytes;
    while (lanes > 2 * width && lanes * bytes > planner->target->cache_bytes[1] / 2)
        lanes /= 2;
    return lanes;
}

static void plan_chains(Planner *planner, const char *label)
{
    Arena *arena = planner->arena;
    order_chains(planner, label);
    const Node *map = plan_find(planner, label);
    const Range *chains = &map->ranges.items[map->ranges.count - 1];
    if (is_short(arena, chains, LEAST_CHAINS))
        return;
    Effects effects = node_effects(arena, map);
    int bytes, width = vector_width(planner, map, &bytes);
    while (width > 2 && is_short(arena, chains, width))
        width /= 2;
    bool crosses_rows = count_strides(&effects, map, chains, STRIDE_LONG) > 0;
    int64_t lanes = crosses_rows ? 16 : wide_group(planner, map, width, bytes);
    while (lanes > width && is_short(arena, chains, lanes))
        lanes /= 2;
    Location location = map->location;
    const char *name = chains->iterator->name;
    if (!plan_step(planner, "interleave %s lanes=%" PRId64 " width=%d block=%d", label, lanes,
                   width, STRIP_BYTES / bytes)) {
        plan_remark(planner, location, "its recurrences do not run side by side: %s",
                    planner->refusal);
        return;
    }
    plan_settle(planner, label);
    plan_remark(planner, location, "recurrences: %" PRId64 " values of %s run side by side%s",
                lanes, name, crosses_rows ? ", through transposed strips" : "");
}

/* ---- Sweeps */

/* The recurrence of a loop over rows, if that has no other loop and the rows are equally long. */
static const Node *row_of(Arena *arena, const Node *rows)
{
    if (rows->kind != NODE_LOOP || !rows->ranges.count ||
        is_short(arena, rows->ranges.items, 2 * LEAST_CHAINS))
        return NULL;
    const Node *row = NULL;
    for_each_statement (node, rows->body) {
        if (!node->ranges.count && !region_has_iteration(node->body))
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
        plan_step(planner, "threads %s mode=auto schedule=dynamic chunk=1", tiles);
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
        tile_in_fronts(planner, label, 4 * lanes, TILE_COLUMNS, 0))
        return ", and tiles run in parallel fronts";
    return "";
}

static void plan_sweep(Planner *planner, const char *label)
{
    const Node *rows = plan_find(planner, label);
    Location location = rows->location;
    int bytes, width = vector_width(planner, rows, &bytes), lanes = 32;
    const char *step =
        arena_format(planner->arena, "interleave %s lanes=%d width=%d block=%d slack=%d least=%d",
                     label, lanes, width, STRIP_BYTES / bytes, 0, LEAST_ROW);
    Checkpoint before = plan_checkpoint(planner);
    const char *sharing = share_among_threads(planner, label, lanes);
    if (!plan_step(planner, "%s", step)) {
        plan_restore(planner, before);
        plan_remark(planner, location, "its rows do not run side by side: %s", planner->refusal);
        return;
    }
    plan_settle(planner, node_parent(plan_find(planner, label))->label);
    plan_remark(planner, location, "a sweep: %d rows run side by side, each behind the last%s",
                lanes, sharing);
}

void plan_recurrences(Planner *planner)
{
    Arena *arena = planner->arena;
    StringList labels = plan_labels(planner, KIND_ITERATION);
    for_each (label, labels) {
        const Node *nest = plan_find(planner, *label);
        if (!nest || !nest->ranges.count || plan_is_settled(planner, nest))
            continue;
        if (nest->kind == NODE_MAP) {
            if (has_common_recurrence(arena, nest, nest->body) && !holds_settled(planner, nest))
                plan_chains(planner, *label);
        } else if (row_of(arena, nest) && !holds_settled(planner, nest)) {
            plan_sweep(planner, *label);
        }
    }
}
