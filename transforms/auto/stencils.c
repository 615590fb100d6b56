/* Tiling stencils in time, with tiles that fit the level 2 cache. */
#include "transforms/auto/grids.h"
#include "transforms/auto/passes.h"
#include "transforms/order/sweeps.h"

#include <inttypes.h>

/* Rows that a sweep does at once where that lets them share what they load. */
enum { JAMMED_ROWS = 2 };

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
    for_each (sweep, sweeps->sweeps) {
        Effects effects = node_effects(arena, sweep->node);
        for (int k = 0; sweep->node->ranges.count == rank && k < effects.accesses.count; k++) {
            const Variable *array = effects.accesses.items[k].array;
            if (array->rank < rank || variable_is_inside(array, sweep->node) ||
                table_get(&seen, array))
                continue;
            table_put(arena, &seen, array, array);
            int64_t levels = 1;
            if (array->rank > rank && (!index_is_constant(array->shape[0], &levels) || levels > 4))
                levels = 2;
            bytes += levels * type_size(array->type);
        }
    }
    return bytes > 0 ? bytes : 1;
}

/* The loops and maps of a region, and of the scopes and branches in it. */
static void list_nests(Arena *arena, const Region *region, StringList *labels)
{
    for_each_statement (node, region) {
        if (KIND(node->kind) & KIND_ITERATION)
            vector_push(arena, labels, node->label);
        else if (node->body)
            list_nests(arena, node->body, labels);
        if (node->otherwise)
            list_nests(arena, node->otherwise, labels);
    }
}

/* Whether it finds its place in an array that `writer` writes from data. */
static bool visits_points(Arena *arena, const Node *nest, const Effects *writer)
{
    Effects effects = node_effects(arena, nest);
    for_each (access, effects.accesses)
        for (int d = 0; d < access->array->rank && !access->is_exposed; d++)
            if (access->subscripts[d]->has_value && !variable_is_inside(access->array, nest) &&
                effects_write(writer, access->array))
                return true;
    return false;
}

/* Makes each perfect nest in the loop one map, and sorts sources and receivers into cells.
   Returns why some of those could not be sorted, or NULL. */
static const char *prepare_sweeps(Planner *planner, const char *label)
{
    const char *unsorted = NULL;
    StringList nests = {0};
    list_nests(planner->arena, plan_find(planner, label)->body, &nests);
    Effects effects = node_effects(planner->arena, plan_find(planner, label));
    for_each (nest, nests) {
        if (visits_points(planner->arena, plan_find(planner, *nest), &effects)) {
            if (!plan_step(planner, "bin %s", *nest))
                unsorted = planner->refusal;
            continue;
        }
        if (plan_find(planner, *nest)->kind != NODE_MAP)
            continue;
        for (const Node *inner; (inner = region_only_statement(plan_find(planner, *nest)->body)) &&
                                inner->kind == NODE_MAP;)
            if (!plan_step(planner, "collapse %s", *nest))
                break;
        grids_follow_memory(planner, *nest);
        if (planner->graph->may_reassociate && plan_step(planner, "factor %s", *nest))
            plan_step(planner, "hoist %s", *nest);
    }
    return unsorted;
}

/* One map may set two opposite edges of the grid, but a sweep lies in one place. */
static void part_edges(Planner *planner, const char *label)
{
    StringList nests = {0};
    list_nests(planner->arena, plan_find(planner, label)->body, &nests);
    int rank = 0;
    for_each (nest, nests)
        if (plan_find(planner, *nest)->ranges.count > rank)
            rank = plan_find(planner, *nest)->ranges.count;
    for_each (nest, nests) {
        const Node *map = plan_find(planner, *nest);
        if (map->kind == NODE_MAP && map->ranges.count < rank && !map->body->transients.count &&
            !region_has_iteration(map->body))
            plan_step(planner, "fission %s", *nest);
    }
}

/* Every tile runs through all of a scatter that has no range along the axes. */
static const Node *costly_scatter(Arena *arena, const Sweeps *sweeps)
{
    enum { CHEAP_TRIPS = 64 };
    for_each (sweep, sweeps->sweeps) {
        if (!sweep->is_scatter || sweep->axes[0].position)
            continue;
        int64_t trips = 1;
        NodeList nodes = node_subtree(arena, sweep->node);
        for_each (node, nodes) {
            if ((*node)->kind == NODE_LOOP && (*node)->ranges.count == 0)
                return sweep->node;
            for_each (range, (*node)->ranges)
                if ((trips *= extent_up_to(arena, range, CHEAP_TRIPS + 1)) > CHEAP_TRIPS)
                    return sweep->node;
        }
    }
    return NULL;
}

/* How far apart, along its first range, a small map of a plane or a volume reads one array. */
static int64_t shared_rows(Arena *arena, const Node *map)
{
    enum { ACCESS_LIMIT = 40 };
    Effects effects = node_effects(arena, map);
    int grid_accesses = 0;
    for_each (access, effects.accesses)
        grid_accesses += access->array->rank > 0;
    if (map->ranges.count < 2 || grid_accesses > ACCESS_LIMIT)
        return 0;
    int64_t widest = 0;
    for_each (one, effects.accesses)
        for_each (other, effects.accesses) {
            int row = one->array->rank - map->ranges.count;
            int64_t distance;
            if (one->array == other->array && row >= 0 && !one->is_exposed && !other->is_exposed &&
                index_is_constant(
                    index_subtract(arena, one->subscripts[row], other->subscripts[row]),
                    &distance) &&
                distance > widest)
                widest = distance;
        }
    return widest;
}

static bool gains_from_jam(Arena *arena, const Node *map)
{
    return shared_rows(arena, map) >= 2;
}

/* With narrow vectors a wide stencil on a plane is bound by its loads, and more rows share more. */
static int jammed_rows(const Planner *planner, const Node *map)
{
    bool is_bound = map->ranges.count == 2 && planner->target->vector_bytes < 64 &&
                    shared_rows(planner->arena, map) >= 4;
    return is_bound ? 2 * JAMMED_ROWS : JAMMED_ROWS;
}

typedef struct {
    int64_t steps;
    const char *sizes; /* with the parameters that go with them */
} Shape;

static int64_t slant_of(const Sweeps *sweeps)
{
    return sweeps->ahead[0] > 0 ? sweeps->ahead[0] : 1;
}

/* A front keeps in the level 2 cache the rows that it slants across, in one strip. Short rows
   vectorize badly, so they are cut only where they are very long. */
static Shape plane_shape(Planner *planner, const Sweeps *sweeps, int64_t bytes)
{
    enum { PATCH_ROWS = 12, STRIP_ROWS = 30, LIKELY_ROW = 2048 };
    Arena *arena = planner->arena;
    const int64_t *cache = planner->target->cache_bytes;
    int64_t points = cache[1] * 3 / 4 / bytes;
    int64_t patch = clamp(cache[0] / bytes / PATCH_ROWS / 64, 2, 16) * 64;
    int64_t strip = clamp((points / STRIP_ROWS + patch - 1) / patch, 2, 64) * patch;
    bool is_cut = sweeps->axis_count > 1, is_jammed = gains_from_jam(arena, sweeps->widest);
    int64_t row =
        extent_up_to(arena, &sweeps->widest->ranges.items[1], is_cut ? strip : LIKELY_ROW);
    Text sizes = {.arena = arena};
    text_format(&sizes, "%d", is_jammed ? 2 * JAMMED_ROWS : 1);
    if (is_cut)
        text_format(&sizes, ",%" PRId64, strip);
    if (is_cut && is_jammed)
        text_format(&sizes, " patch=%" PRId64, patch);
    return (Shape){clamp((points / row - 6) / slant_of(sweeps), 4, 24), text_string(&sizes)};
}

/* A volume's rows stay whole. If the level 2 cache holds a front of a useful width, neighbouring
   strips follow each other while a slab is in the level 3 cache. Otherwise a larger front is sized
   for that cache alone. */
static Shape volume_shape(Planner *planner, const Sweeps *sweeps, int64_t bytes)
{
    enum { LIKELY_EXTENT = 256, SLAB = 32, LEAST_WIDTH = 7, NEAR_LAG = 12, FAR_LAG = 20 };
    Arena *arena = planner->arena;
    const Target *target = planner->target;
    const RangeList *axes = &sweeps->widest->ranges;
    if (sweeps->axis_count < 2)
        return (Shape){2, "2"};
    for (int k = 2; k < axes->count && bytes < INT32_MAX; k++)
        bytes *= extent_up_to(arena, &axes->items[k], LIKELY_EXTENT);
    /* A part must be wider than the seam between two. */
    int64_t slant = slant_of(sweeps),
            part = extent_up_to(arena, &axes->items[0], LIKELY_EXTENT) / target->threads,
            most_steps = clamp(part / (2 * slant), 2, 10);

    int64_t steps = clamp(NEAR_LAG / slant, 2, most_steps);
    int64_t width = target->cache_bytes[1] * 5 / 8 / bytes / (steps * slant + 4);
    if (width >= LEAST_WIDTH)
        return (Shape){steps, arena_format(arena, "%d,%" PRId64 " slab=%d", JAMMED_ROWS,
                                           clamp(width, clamp(4 * slant, 8, 32), 64), SLAB)};
    int64_t planes = clamp(4 * slant, 8, 16);
    steps = clamp(FAR_LAG / slant, 2, most_steps);
    width = target->cache_bytes[2] / 2 / target->threads / bytes / (steps * slant + planes);
    return (Shape){steps, arena_format(arena, "%" PRId64 ",%" PRId64 " slab=%" PRId64, planes,
                                       clamp(width, 16, 64), 2 * planes)};
}

static Shape choose_shape(Planner *planner, const Sweeps *sweeps, int64_t bytes)
{
    int rank = sweeps->widest->ranges.count;
    if (rank > 1)
        return (rank == 2 ? plane_shape : volume_shape)(planner, sweeps, bytes);
    return (Shape){clamp(256 / slant_of(sweeps), 8, 128),
                   arena_format(planner->arena, "%" PRId64,
                                clamp(planner->target->cache_bytes[0] / 2 / bytes, 64, 8192))};
}

static void finish_sweeps(Planner *planner, const char *label)
{
    StringList maps = {0};
    for_each_node (node, plan_find(planner, label)->body)
        if (node->kind == NODE_MAP && node_parent(node)->kind != NODE_MAP && node->is_disjoint &&
            node->schedule.threading != THREADS_PARALLEL && !region_has_iteration(node->body))
            vector_push(planner->arena, &maps, node->label);
    for_each (map, maps) {
        const Node *node = plan_find(planner, *map);
        plan_step(planner, "vectorize %s width=%d aligned=true", *map,
                  planner->target->vector_bytes / survey_narrowest_element(planner->arena, node));
        if (gains_from_jam(planner->arena, node))
            plan_step(planner, "jam %s factor=%d", *map, jammed_rows(planner, node));
    }
}

/* A small grid has few cells, but their number of points is data and would be taken for large. A
   line is read at every alignment, where the compiler's own width is the fastest. */
static void finish_plain(Planner *planner, const char *label, int rank)
{
    StringList nests = {0};
    list_nests(planner->arena, plan_find(planner, label)->body, &nests);
    Effects effects = node_effects(planner->arena, plan_find(planner, label));
    for_each (nest, nests) {
        const Node *node = plan_find(planner, *nest);
        if (node->kind == NODE_MAP && visits_points(planner->arena, node, &effects))
            plan_step(planner, "threads %s mode=serial", *nest);
        else if (rank == 1 && node->kind == NODE_MAP && !region_has_iteration(node->body))
            plan_step(planner, "vectorize %s", *nest);
        else
            continue;
        plan_settle(planner, *nest);
    }
}

/* Whether the loop visits the same points again, and its steps must run in order. */
static bool is_time_loop(Arena *arena, const Graph *graph, const Node *loop)
{
    if (loop->ranges.count == 0 || survey_is_inside(loop, NODE_MAP))
        return false;
    int64_t count;
    if (index_is_constant(range_count(arena, &loop->ranges.items[0]), &count) && count < 3)
        return false;
    StringList nests = {0};
    list_nests(arena, loop->body, &nests);
    for_each (label, nests) {
        const Node *nest = graph_find(graph, *label);
        if (nest->kind == NODE_MAP &&
            !range_mentions(nest->ranges.items, loop->ranges.items[0].iterator))
            return true;
    }
    return false;
}

/* A loop that walks along a table is a recurrence; one around a ring, or along a history of planes
   or volumes, is not. */
static bool is_recurrence(Arena *arena, const Sweeps *sweeps)
{
    Effects effects = node_effects(arena, sweeps->widest);
    int rank = sweeps->widest->ranges.count;
    for_each (access, effects.accesses) {
        int levels = rank > 1 ? access->array->rank - rank : 0;
        for (int k = levels > 0 ? levels : 0;
             k < access->array->rank && access_writes(access) && access->array->rank > 1; k++) {
            int64_t coefficient;
            if (index_is_linear_in(access->subscripts[k], sweeps->loop->ranges.items[0].iterator,
                                   &coefficient) &&
                coefficient)
                return true;
        }
    }
    return false;
}

/* Places the sweeps on as many axes as will take them. False if tiling in time cannot help;
   `obstacle` is set if the user would want to know why. */
static bool describe(Planner *planner, const char *label, const char *unsorted, Sweeps *sweeps,
                     const char **obstacle)
{
    Arena *arena = planner->arena;
    Node *loop = plan_find(planner, label);
    if (sweeps_describe(arena, loop, AXIS_LIMIT, sweeps) && sweeps_describe(arena, loop, 1, sweeps))
        return false;
    if (sweeps->ahead[0] + sweeps->behind[0] == 0 || is_recurrence(arena, sweeps))
        return false;
    const Node *scatter = costly_scatter(arena, sweeps);
    if (scatter)
        *obstacle =
            arena_format(arena, "the points of '%s' could not be sorted into cells: %s",
                         scatter->label, unsorted ? unsorted : "they have no place in the grid");
    return !scatter;
}

static void plan_time_loop(Planner *planner, const char *label)
{
    Arena *arena = planner->arena;
    Location location = plan_find(planner, label)->location;
    Checkpoint checkpoint = plan_checkpoint(planner);
    const char *unsorted = prepare_sweeps(planner, label);
    part_edges(planner, label);
    int depth = node_ancestors(arena, plan_find(planner, label)).count;
    Sweeps sweeps;
    const char *obstacle = NULL;
    int threads = planner->target->threads;
    int64_t fits = 0;
    Shape shape = {0};
    bool is_tiled = describe(planner, label, unsorted, &sweeps, &obstacle);
    if (is_tiled) {
        int64_t bytes = point_bytes(arena, &sweeps);
        fits = 1 + planner->target->cache_bytes[1] / 2 / bytes;
        shape = choose_shape(planner, &sweeps, bytes);
        plan_step(planner, "keep_plain %s below=%" PRId64 " inner=%s points=true", label, fits + 1,
                  sweeps.widest->label);
        is_tiled = plan_step(planner, "time_tile %s steps=%" PRId64 " sizes=%s parts=%d", label,
                             shape.steps, shape.sizes, threads);
        obstacle = planner->refusal;
    }
    if (!is_tiled) {
        plan_restore(planner, checkpoint);
        if (obstacle)
            plan_remark(planner, location, "not tiled in time: %s", obstacle);
        return;
    }
    int rank = sweeps.widest->ranges.count;
    Node **grid = node_ancestors(arena, plan_find(planner, label)).items + depth;
    while ((*grid)->kind != NODE_SCOPE)
        grid++;
    const Node *branch = node_parent(*grid);
    finish_sweeps(planner, (*grid)->label);
    plan_settle(planner, (*grid)->label);
    if (branch && branch->otherwise && branch->otherwise->first)
        finish_plain(planner, branch->otherwise->first->label, rank);
    plan_remark(planner, location,
                "tiled in time, %" PRId64
                " steps at once in %d parallel part%s, for grids of more than %" PRId64 " points",
                shape.steps, threads, threads == 1 ? "" : "s", fits);
}

void plan_stencils(Planner *planner)
{
    StringList loops = plan_labels(planner, KIND(NODE_LOOP));
    for_each (label, loops) {
        const Node *loop = plan_find(planner, *label);
        if (loop && !plan_is_settled(planner, loop) &&
            is_time_loop(planner->arena, planner->graph, loop))
            plan_time_loop(planner, *label);
    }
}
