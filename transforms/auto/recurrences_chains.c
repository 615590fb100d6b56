/* A map whose iterations are chains: groups of them run in vector lanes. */
#include "transforms/auto/recurrences.h"

#include <inttypes.h>

enum {
    CHEAP_ITERATION = 8, /* operations */
    PASS_LIMIT = 3,
    WHOLE_ROW_BYTES = 8192, /* the most that a thread takes of each row at once */
    /* Of each chain in a block. Short blocks let memory work while the lanes do. */
    CHAIN_BYTES = 128,
    CHAIN_LANES = 16,
    ROW_BYTES = 1024, /* that a group takes of each row, where chains are neighbours */
};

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
        if (loop_is_recurrence(arena, node) &&
            !(is_deep && leaves_lanes_apart(arena, node, chains)))
            return node;
        if (find_recurrence(arena, chains, node, true))
            return node;
    }
    return NULL;
}

const Node *recurrence_of_chains(Arena *arena, const Node *map)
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
        if (range_is_short(planner->arena, best, LEAST_CHAINS) ||
            (!range_is_short(planner->arena, range, LEAST_CHAINS) &&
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
   themselves stays in half of the level 2 cache. */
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
    int bytes = recurrence_element_bytes(arena, map);
    Grouping grouping = {CHAIN_LANES, recurrence_width(planner, map), CHAIN_BYTES / bytes,
                         .crosses_rows = count_strides(&effects, map, chains, STRIDE_LONG) > 0};
    while (grouping.width > 2 && range_is_short(arena, chains, grouping.width))
        grouping.width /= 2;
    if (!grouping.crosses_rows) {
        /* With groups of a size that is no constant, nothing shows that updates do not meet. */
        int64_t whole = WHOLE_ROW_BYTES / bytes;
        bool takes_shares = map->ranges.count == 1 && !survey_is_inside(map, NODE_MAP) &&
                            !has_shared_update(&effects, map) &&
                            wide_group(planner, map, grouping.width, whole) == whole;
        grouping.parts = takes_shares ? planner->target->threads : 0;
        grouping.lanes =
            takes_shares ? whole : wide_group(planner, map, grouping.width, ROW_BYTES / bytes);
        /* In a volume each step of a chain starts a new stream in every array, which costs more
           than a full cache does. Other ranges are left for the threads. */
        if (map->ranges.count > 1)
            grouping.lanes *= 2;
    }
    while (!grouping.parts && grouping.lanes > grouping.width &&
           range_is_short(arena, chains, grouping.lanes))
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
           (next->ranges.count == 1 ? recurrence_of_chains(arena, next) != NULL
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

void recurrence_plan_chains(Planner *planner, const char *label)
{
    Arena *arena = planner->arena;
    order_chains(planner, label);
    const Node *map = plan_find(planner, label);
    Location location = map->location;
    const Range *chains = &map->ranges.items[map->ranges.count - 1];
    const char *name = chains->iterator->name;
    if (range_is_short(arena, chains, LEAST_CHAINS) || !recurrence_of_chains(arena, map) ||
        !private_arrays_can_grow(arena, map))
        return;
    Checkpoint before = plan_checkpoint(planner);
    label = join_passes(planner, label);
    recurrence_spare_divisions(planner, label);
    map = plan_find(planner, label);
    Grouping grouping = choose_grouping(planner, map);
    const Node *chain = recurrence_of_chains(arena, map);
    const char *branch = NULL;
    if (grouping.crosses_rows && chain && cost_of_region(arena, chain->body) < CHEAP_ITERATION)
        branch = recurrence_keep_plain(planner, label, chain->label, LEAST_ROW);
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
