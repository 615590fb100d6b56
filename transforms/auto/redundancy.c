/* Work that a stencil repeats from step to step, or from point to point. */
#include "transforms/auto/grids.h"
#include "transforms/auto/passes.h"
#include "transforms/redundancy/store.h"

#include <inttypes.h>

enum {
    LEAST_COST = 24,  /* of a body that could repay a buffer */
    BUFFER_GAIN = 24, /* a buffer costs a store, a loop, and any tiling in time */
    BUFFER_BYTES = 64,
    LIKELY_ROW = 256,  /* elements in a row of a volume */
    BLOCK_PLANES = 64, /* the first few are filled by two blocks */
    LINE_BYTES = 8192,
    TAP_LIMIT = 17, /* values of a range over the taps of a stencil */
    TAPS_COST = 4000,
};

static bool is_heavy_stencil(Arena *arena, const Node *node)
{
    return node && node->kind == NODE_MAP && !grid_objection(arena, node) &&
           cost_of_region(arena, node->body) >= LEAST_COST &&
           cost_trips(arena, &node->ranges.items[node->ranges.count - 1]) >= 16;
}

/* Gives the innermost maps of a statement vector lanes, and keeps later passes away. */
static void finish(Planner *planner, const char *label)
{
    NodeList nodes = node_subtree(planner->arena, plan_find(planner, label));
    for_each (node, nodes)
        if ((*node)->kind == NODE_MAP && region_only_statement((*node)->body) &&
            region_only_statement((*node)->body)->kind == NODE_TASKLET)
            plan_step(planner, "vectorize %s width=%d", (*node)->label,
                      planner->target->vector_bytes /
                          survey_narrowest_element(planner->arena, *node));
    plan_settle(planner, label);
}

/* ---- From step to step */

/* The arrays that `precompute` makes stay within those that the loop sweeps. */
static int64_t swept_bytes(Arena *arena, const Node *loop)
{
    int64_t bytes = 0;
    Table seen = {0};
    for_each_node (map, loop->body) {
        Effects effects = is_heavy_stencil(arena, map) ? node_effects(arena, map) : (Effects){0};
        for_each (access, effects.accesses)
            if (access->array->rank >= map->ranges.count && !table_get(&seen, access->array) &&
                access->array->kind == VARIABLE_ARGUMENT) {
                table_put(arena, &seen, access->array, map);
                bytes += type_size(access->array->type);
            }
    }
    return bytes < 64 ? bytes : 64;
}

static void precompute(Planner *planner, const char *label)
{
    const Node *loop = plan_find(planner, label), *before = statement_previous(loop);
    if (loop->region->is_machine || survey_is_inside(loop, NODE_MAP) ||
        (loop->ranges.count && cost_trips(planner->arena, loop->ranges.items) < 3))
        return;
    int64_t bytes = swept_bytes(planner->arena, loop);
    int count = loop->region->transients.count;
    if (!bytes || !plan_step(planner, "precompute %s bytes=%" PRId64, label, bytes))
        return;
    count = loop->region->transients.count - count;
    plan_remark(planner, loop->location,
                "computes what is the same in every step once, into %d array%s", count,
                count == 1 ? "" : "s");
    for (const Node *fill = statement_previous(loop); fill != before;
         fill = statement_previous(fill)) {
        /* Rows differ only at the edges, so each thread takes planes that lie together. */
        for_each_statement (rows, fill->body)
            if (rows->kind == NODE_MAP && rows->ranges.count > 1)
                plan_step(planner, "threads %s mode=auto schedule=static", rows->label);
        finish(planner, fill->label);
    }
}

/* ---- From point to point */

/* What `share_shifts` would store. */
static Choice foresee(Planner *planner, Arena *arena, Node *map)
{
    if (!is_heavy_stencil(arena, map))
        return (Choice){0};
    Step step = {.graph = planner->graph, .analysis = planner->analysis, .scratch = arena};
    return choice_make(grid_number(&step, NULL, (NodeList){&map, 1, 1}), STORE_SHIFTS, BUFFER_GAIN,
                       BUFFER_BYTES);
}

/* The bytes of all the planes that a sweep along the first range has in use, for each point of one.
 */
static int64_t window_bytes(Arena *arena, const Node *map, Choice choice)
{
    int64_t bytes = 0;
    GroupList groups = store_groups(arena, choice);
    for_each (group, groups)
        for_each (member, group->members)
            bytes += (int64_t)(group->span.along[0] + 1) * type_size((*member)->form->type);
    Effects effects = node_effects(arena, map);
    AccessList planes = {0};
    for_each (access, effects.accesses) {
        int leading = access->array->rank - map->ranges.count + 1;
        bool is_new = leading > 0 && !access->is_exposed;
        for_each (plane, planes)
            is_new = is_new && (plane->array != access->array ||
                                !indices_equal(plane->subscripts, access->subscripts, leading));
        if (is_new) {
            vector_push(arena, &planes, *access);
            bytes += type_size(access->array->type);
        }
    }
    return bytes;
}

/* Rows stay whole, and a volume is cut into strips whose planes in use fit the level 2 cache. */
static const char *choose_sizes(Planner *planner, Arena *arena, const Node *map, Choice choice)
{
    int rank = map->ranges.count;
    if (rank == 1)
        return arena_format(arena, "%d", LINE_BYTES / survey_narrowest_element(arena, map));
    int64_t rows = planner->target->cache_bytes[1] / window_bytes(arena, map, choice) / LIKELY_ROW;
    Text sizes = {.arena = arena};
    text_format(&sizes, "%d", BLOCK_PLANES);
    for (int k = 1; k < rank - 1; k++)
        text_format(&sizes, ",%d", rows >= 48 && rank == 3 ? 32 : 16);
    return text_string(&sizes);
}

static void share_shifts(Planner *planner, Arena *arena, const char *label)
{
    Node *map = plan_find(planner, label);
    Choice choice = foresee(planner, arena, map);
    if (choice.forms.count == 0)
        return;
    /* Coupled fields are often updated by a map each, from the same derivatives. */
    for (Node *next; (next = statement_next(map)) && foresee(planner, arena, next).forms.count &&
                     grid_ranges_match(map, next);) {
        const char *other = next->label;
        if (!plan_step(planner, "fuse %s %s guard=false", label, other))
            break;
        map = plan_find(planner, label = other);
        choice = foresee(planner, arena, map);
    }
    Location location = map->location;
    if (!plan_step(planner, "share_shifts %s sizes=%s gain=%d bytes=%d lanes=%d", label,
                   choose_sizes(planner, arena, map, choice), BUFFER_GAIN, BUFFER_BYTES,
                   planner->target->vector_bytes / survey_narrowest_element(arena, map)))
        return;
    do
        map = node_parent(map);
    while (map->kind != NODE_MAP);
    const char *blocks = map->label;
    if (planner->graph->may_reassociate)
        plan_step(planner, "factor %s", blocks);
    finish(planner, blocks);
    plan_remark(
        planner, location,
        "computes %d value%s with shifted copies once, into buffers for each block: %" PRId64
        " operations a point instead of %" PRId64,
        choice.forms.count, choice.forms.count == 1 ? "" : "s", choice.after, choice.before);
}

/* ---- Loops over taps */

/* The first innermost range of the body, if all its ranges are short and constant. */
static const Node *find_taps(Arena *arena, const Node *map, int *count)
{
    const Node *innermost = NULL;
    for_each_node (node, map->body) {
        if (node->kind != NODE_STATE && node->kind != NODE_TASKLET && !node->ranges.count)
            return NULL;
        for_each (range, node->ranges) {
            int64_t trips;
            if (!index_is_constant(range_count(arena, range), &trips) || trips > TAP_LIMIT)
                return NULL;
            ++*count;
        }
        if (!innermost && node->ranges.count && !region_has_iteration(node->body))
            innermost = node;
    }
    return innermost;
}

/* Whether the points are swept again and again by a loop, and each short range in them only slides
   reads along an array that this loop writes. */
static bool is_stepped_stencil(Arena *arena, const Node *points)
{
    const Node *loop = points;
    while (loop && loop->kind != NODE_LOOP)
        loop = node_parent(loop);
    if (!loop)
        return false;
    Effects stepping = node_effects(arena, loop), own = node_effects(arena, points);
    RangeList axes = cost_ranges_around(arena, region_first_statement(points->body), loop);
    for_each_node (node, points->body)
        for_each (taps, node->ranges) {
            bool slides = false;
            for_each (read, own.accesses)
                for (int d = 0; d < read->array->rank && !read->is_exposed; d++)
                    for_each (axis, axes)
                        slides |= read->kind == ACCESS_READ && !read->subscripts[d]->has_value &&
                                  effects_write(&stepping, read->array) &&
                                  index_mentions(read->subscripts[d], taps->iterator) &&
                                  index_mentions(read->subscripts[d], axis->iterator);
            if (!slides)
                return false;
        }
    return true;
}

/* Derivatives that are written as loops show their copies once those are unrolled. That is kept if
   it does show some, or in a time loop, where the stencil must stay one sweep to be tiled. */
static void try_unrolling(Planner *planner, Arena *arena, const char *label)
{
    const Node *points = plan_find(planner, label), *taps;
    int depth = 0, count = 0;
    for (const Node *inner;
         (inner = region_only_statement(points->body)) && inner->kind == NODE_MAP &&
         cost_trips(arena, inner->ranges.items) > TAP_LIMIT;
         depth++)
        points = inner;
    if (!find_taps(arena, points, &count) || cost_of_region(arena, points->body) > TAPS_COST)
        return;
    bool is_stepped = is_stepped_stencil(arena, points);
    if ((count < 2 && !is_stepped) || graph_census(arena, planner->graph).nodes > TRIAL_NODE_LIMIT)
        return;
    Checkpoint before = plan_checkpoint(planner);
    while (depth-- > 0 && plan_step(planner, "collapse %s", label))
        continue;
    Node *map = plan_find(planner, label);
    while ((taps = find_taps(arena, map, &count)) &&
           plan_step(planner, "unroll %s along=%s", taps->label,
                     taps->ranges.items[taps->ranges.count - 1].iterator->name))
        continue;
    if (is_stepped || foresee(planner, arena, map).forms.count)
        plan_remark(planner, map->location, "unrolled the loops over its taps");
    else
        plan_restore(planner, before);
}

static StringList outermost_maps(Planner *planner)
{
    StringList maps = {0}, labels = plan_labels(planner, KIND(NODE_MAP));
    for_each (label, labels) {
        const Node *map = plan_find(planner, *label);
        if (!survey_is_inside(map, NODE_MAP) && !node_region(map)->is_machine)
            vector_push(planner->arena, &maps, *label);
    }
    return maps;
}

void unroll_taps(Planner *planner)
{
    StringList maps = outermost_maps(planner);
    for_each (label, maps) {
        Arena *arena = arena_create(planner->arena);
        try_unrolling(planner, arena, *label);
        arena_destroy(arena);
    }
}

void plan_redundancy(Planner *planner)
{
    StringList maps = {0}, labels = outermost_maps(planner);
    for_each (label, labels)
        if (is_heavy_stencil(planner->arena, plan_find(planner, *label)))
            vector_push(planner->arena, &maps, *label);
    if (maps.count == 0)
        return;
    for_each (label, maps)
        grids_follow_memory(planner, *label);
    labels = plan_labels(planner, KIND(NODE_LOOP));
    for_each (label, labels)
        precompute(planner, *label);
    for_each (label, maps) {
        Arena *arena = arena_create(planner->arena);
        const Node *map = plan_find(planner, *label);
        if (map && !plan_is_settled(planner, map))
            share_shifts(planner, arena, *label);
        arena_destroy(arena);
    }
}
