/* Tiling stencils in time, with tiles that fit the level 2 cache. */
#include "transforms/auto/passes.h"
#include "transforms/order/sweeps.h"

#include <inttypes.h>

/* Rows that a sweep does at once where that lets them share what they load. */
enum { JAMMED_ROWS = 4 };

/* The extent of an axis if that is a constant below `limit`; else `limit`. */
static int64_t extent_up_to(Arena *arena, const Range *range, int64_t limit)
{
    int64_t count;
    return index_is_constant(range_count(arena, range), &count) && count > 0 && count < limit
               ? count
               : limit;
}

/* The bytes of all arrays that a point of the grid keeps in the cache. */
static int64_t point_bytes(Arena *arena, const Sweeps *sweeps)
{
    int rank = sweeps->widest->ranges.count;
    int64_t bytes = 0;
    Table seen = {0};
    for_each (sweep, sweeps->sweeps)
        for_each (access, sweep->effects.accesses) {
            const Variable *array = access->array;
            if (array->rank < rank || variable_is_inside(array, sweep->node) ||
                table_get(&seen, array))
                continue;
            table_put(arena, &seen, array, array);
            int64_t levels = 1;
            if (array->rank > rank && (!index_is_constant(array->shape[0], &levels) || levels > 4))
                levels = 2;
            bytes += levels * type_size(array->type);
        }
    return bytes > 0 ? bytes : 1;
}

/* Puts the range that runs along the last axis of what the map writes last, for the vector lanes.
 */
static void order_like_memory(Planner *planner, const char *label)
{
    const Node *map = plan_find(planner, label);
    Effects effects = node_effects(planner->arena, map);
    for_each (access, effects.accesses) {
        if (!access_writes(access) || access->array->rank < map->ranges.count || access->is_exposed)
            continue;
        Text order = {.arena = planner->arena};
        int count = 0;
        bool is_ordered = true;
        for (int d = 0; d < access->array->rank; d++)
            for (int k = 0; k < map->ranges.count; k++)
                if (index_mentions(access->subscripts[d], map->ranges.items[k].iterator)) {
                    text_format(&order, "%s%s", count ? "," : "",
                                map->ranges.items[k].iterator->name);
                    is_ordered &= k == count++;
                }
        if (count == map->ranges.count && !is_ordered)
            plan_step(planner, "interchange %s order=%s", label, text_string(&order));
        return;
    }
}

/* Makes each perfect nest in the loop one map. */
static void collapse_sweeps(Planner *planner, const char *label)
{
    StringList maps = {0};
    for_each_statement (node, plan_find(planner, label)->body)
        if (node->kind == NODE_MAP)
            vector_push(planner->arena, &maps, node->label);
    for_each (map, maps) {
        for (const Node *inner; (inner = region_only_statement(plan_find(planner, *map)->body)) &&
                                inner->kind == NODE_MAP;)
            if (!plan_step(planner, "collapse %s", *map))
                break;
        order_like_memory(planner, *map);
    }
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* Whether a small map of a plane reads one array in three rows or more. */
static bool gains_from_jam(Arena *arena, const Node *map)
{
    enum { ACCESS_LIMIT = 16 };
    Effects effects = node_effects(arena, map);
    if (map->ranges.count != 2 || effects.accesses.count > ACCESS_LIMIT)
        return false;
    for_each (one, effects.accesses)
        for_each (other, effects.accesses) {
            int row = one->array->rank - 2;
            int64_t distance;
            if (one->array == other->array && row >= 0 &&
                index_is_constant(
                    index_subtract(arena, one->subscripts[row], other->subscripts[row]),
                    &distance) &&
                distance >= 2)
                return true;
        }
    return false;
}

/* A front keeps in the level 2 cache the rows that it slants across, in one strip. Short rows
   vectorize badly, so the innermost axis is cut only where it is very long. */
static const char *choose_shape(Planner *planner, const Sweeps *sweeps, int64_t bytes,
                                int64_t *steps)
{
    Arena *arena = planner->arena;
    const int64_t *cache = planner->target->cache_bytes;
    const RangeList *axes = &sweeps->widest->ranges;
    int64_t slant = sweeps->ahead[0] > 0 ? sweeps->ahead[0] : 1, points = cache[1] * 3 / 4 / bytes;
    if (axes->count == 1) {
        *steps = clamp(256 / slant, 8, 128);
        return arena_format(arena, "sizes=%" PRId64, clamp(cache[0] / 2 / bytes, 64, 8192));
    }
    if (axes->count == 2) {
        enum { PATCH_ROWS = 12, STRIP_ROWS = 30 };
        int64_t patch = clamp(cache[0] / bytes / PATCH_ROWS / 64, 2, 16) * 64;
        int64_t strip = clamp((points / STRIP_ROWS + patch - 1) / patch, 2, 64) * patch;
        *steps = clamp((points / extent_up_to(arena, &axes->items[1], strip) - 6) / slant, 4, 24);
        if (gains_from_jam(arena, sweeps->widest))
            return arena_format(arena, "sizes=%d,%" PRId64 " patch=%" PRId64, JAMMED_ROWS, strip,
                                patch);
        return arena_format(arena, "sizes=1,%" PRId64, strip);
    }
    enum { LIKELY_EXTENT = 192 };
    for (int k = 2; k < axes->count; k++)
        points /= extent_up_to(arena, &axes->items[k], LIKELY_EXTENT);
    *steps = clamp(8 / slant, 2, 8);
    return arena_format(arena, "sizes=2,%" PRId64, clamp(points / (*steps * slant + 4), 8, 128));
}

static void finish_sweeps(Planner *planner, const char *label)
{
    StringList maps = {0};
    for_each_node (node, plan_find(planner, label)->body)
        if (node->kind == NODE_MAP && node_parent(node)->kind != NODE_MAP &&
            node->schedule.threading != THREADS_PARALLEL)
            vector_push(planner->arena, &maps, node->label);
    for_each (map, maps) {
        if (planner->graph->may_reassociate)
            plan_step(planner, "factor %s", *map);
        plan_step(planner, "vectorize %s", *map);
        if (gains_from_jam(planner->arena, plan_find(planner, *map)))
            plan_step(planner, "jam %s factor=%d", *map, JAMMED_ROWS);
    }
}

/* Whether the loop visits the same points again, and its steps must run in order. */
static bool is_time_loop(Arena *arena, const Node *loop)
{
    if (loop->ranges.count == 0)
        return false;
    for (const Node *outer = node_parent(loop); outer; outer = node_parent(outer))
        if (outer->kind == NODE_MAP)
            return false;
    int64_t count;
    if (index_is_constant(range_count(arena, &loop->ranges.items[0]), &count) && count < 3)
        return false;
    bool has_map = false;
    for_each_statement (node, loop->body) {
        has_map |= node->kind == NODE_MAP;
        for_each (range, node->ranges)
            if (range_mentions(range, loop->ranges.items[0].iterator))
                return false;
    }
    Effects effects = region_effects(arena, loop->body);
    for_each (access, effects.accesses)
        for (int k = 0; k < access->array->rank && access_writes(access) && access->array->rank > 1;
             k++) {
            /* A loop that walks along the array is a recurrence; one around a ring is not. */
            int64_t coefficient;
            if (index_is_linear_in(access->subscripts[k], loop->ranges.items[0].iterator,
                                   &coefficient) &&
                coefficient)
                return false;
        }
    return has_map;
}

static void plan_time_loop(Planner *planner, const char *label)
{
    Arena *arena = planner->arena;
    Location location = plan_find(planner, label)->location;
    int depth = node_ancestors(arena, plan_find(planner, label)).count;
    Checkpoint checkpoint = plan_checkpoint(planner);
    collapse_sweeps(planner, label);
    Sweeps sweeps;
    if (sweeps_describe(arena, plan_find(planner, label), 1, &sweeps) ||
        sweeps.ahead[0] + sweeps.behind[0] == 0) {
        plan_restore(planner, checkpoint);
        return;
    }
    int threads = planner->target->threads;
    int64_t bytes = point_bytes(arena, &sweeps),
            fits = 1 + planner->target->cache_bytes[1] / 2 / bytes, steps;
    const char *shape = choose_shape(planner, &sweeps, bytes, &steps);
    if (!plan_step(planner, "time_tile %s steps=%" PRId64 " %s parts=%d above=%" PRId64, label,
                   steps, shape, threads, fits)) {
        plan_restore(planner, checkpoint);
        plan_remark(planner, location, "not tiled in time: %s", planner->refusal);
        return;
    }
    Node **grid = node_ancestors(arena, plan_find(planner, label)).items + depth;
    while ((*grid)->kind != NODE_SCOPE)
        grid++;
    const Node *branch = node_parent(*grid);
    finish_sweeps(planner, (*grid)->label);
    plan_settle(planner, (*grid)->label);
    if (sweeps.widest->ranges.count == 1 && branch && branch->otherwise &&
        branch->otherwise->first) {
        /* A line is read at every alignment, where the compiler's own width is the fastest. */
        const char *plain = branch->otherwise->first->label;
        finish_sweeps(planner, plain);
        plan_settle(planner, plain);
    }
    plan_remark(planner, location,
                "tiled in time, %" PRId64
                " steps at once in %d parallel part%s, for grids of more than %" PRId64 " points",
                steps, threads, threads == 1 ? "" : "s", fits);
}

void plan_stencils(Planner *planner)
{
    StringList loops = plan_labels(planner, KIND(NODE_LOOP));
    for_each (label, loops) {
        const Node *loop = plan_find(planner, *label);
        if (loop && !plan_is_settled(planner, loop) && is_time_loop(planner->arena, loop))
            plan_time_loop(planner, *label);
    }
}
