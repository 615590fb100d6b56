/* Fusion. Memory is slower than arithmetic, so an array should be passed over once, and a temporary
   should live in a register or in the cache. In order of preference: stages that meet point by
   point are merged; a stencil's producers are computed for each tile; and stages that meet row by
   row share their outer ranges. */
#include "transforms/auto/pipelines.h"

enum {
    STREAM_LIMIT = 24, /* arrays that one loop can run through at full speed */
    ATTEMPT_LIMIT = 3,
    WIDE_STAGE = 16, /* accesses, beyond which it takes long to refuse a fusion */
};

Stage stage_at(const Planner *planner, Arena *arena, Node *statement)
{
    if (!statement || statement->kind != NODE_MAP || plan_is_settled(planner, statement) ||
        plan_holds_settled(planner, statement))
        return (Stage){0};
    Stage stage = {statement, .is_flat = !region_has_iteration(statement->body)};
    Effects effects = node_effects(arena, statement);
    for_each (access, effects.accesses)
        if (!variable_is_inside(access->array, statement))
            vector_push(arena, &stage.accesses, *access);
    return stage;
}

bool stage_sweeps(Arena *arena, const Stage *stage, const Access *access)
{
    for_each (range, stage->map->ranges) {
        Stride stride = cost_stride(access, range);
        if (stride == STRIDE_INDIRECT || (stride == STRIDE_NONE && cost_trips(arena, range) > 4))
            return false;
    }
    return access->array->rank > 0;
}

/* ---- What two stages have in common */

typedef enum { SHARE_NOTHING, SHARE_INPUT, SHARE_FLOW } Share;

static bool moves_outermost(const Stage *stage, const Access *access)
{
    Stride stride = cost_stride(access, stage->map->ranges.items);
    return stride != STRIDE_NONE && stride != STRIDE_INDIRECT;
}

static Share sharing(Arena *arena, const Stage *first, const Stage *second)
{
    Share share = SHARE_NOTHING;
    for_each (early, first->accesses)
        for_each (late, second->accesses) {
            if (early->array != late->array || !moves_outermost(first, early) ||
                !moves_outermost(second, late))
                continue;
            if (access_writes(early))
                return SHARE_FLOW;
            if (stage_sweeps(arena, first, early) && stage_sweeps(arena, second, late))
                share = SHARE_INPUT;
        }
    return share;
}

static int count_streams(Arena *arena, const Stage *first, const Stage *second)
{
    VariableList arrays = {0};
    for (const Stage *stage = first; stage; stage = stage == first ? second : NULL)
        for_each (access, stage->accesses)
            if (access->array->rank && !variable_list_has(arrays, access->array))
                vector_push(arena, &arrays, access->array);
    return arrays.count;
}

/* Whether its last range can have vector lanes. */
static bool suits_lanes(const Stage *stage)
{
    const Range *last = &stage->map->ranges.items[stage->map->ranges.count - 1];
    for_each (access, stage->accesses)
        if (access_writes(access) && cost_stride(access, last) == STRIDE_INDIRECT)
            return false;
    for_each_node (node, stage->map->body)
        if (node->kind == NODE_JUMP)
            return false;
    return stage->is_flat;
}

/* Threads that share the first range would need atomics, or copies of a whole matrix. */
static bool hinders_threads(const Stage *stage)
{
    for_each (access, stage->accesses)
        if (access->kind == ACCESS_UPDATE && !moves_outermost(stage, access) &&
            (access->array->rank > 1 || access->array->is_open))
            return true;
    return false;
}

/* ---- Merging */

typedef enum { MERGE_POINTS, MERGE_ROWS } Round;

/* The deepest that two stages can be merged without one taking the lanes from the other. */
static int greatest_depth(Arena *arena, const Stage *first, const Stage *second)
{
    int own = first->map->ranges.count, other = second->map->ranges.count;
    int depth = own < other ? own : other;
    if (own == other && suits_lanes(first) && suits_lanes(second))
        return depth - (count_streams(arena, first, second) > STREAM_LIMIT);
    /* One value for each row is little to lose, and cheap to compute with its row. */
    bool has_rows = own != other || !first->is_flat || !second->is_flat;
    return has_rows && (own != other || own == 1 || first->is_flat == second->is_flat) ? depth
                                                                                       : depth - 1;
}

/* The first fills a temporary, of which the second overwrites the interior. As one stage, they can
   be computed for each tile. */
static bool is_background(const Stage *first, const Stage *second)
{
    const Access *fill = first->accesses.items;
    if (first->accesses.count != 1 || fill->kind != ACCESS_WRITE ||
        fill->array->kind != VARIABLE_TRANSIENT)
        return false;
    for_each (access, second->accesses)
        if ((access->array == fill->array) != (access->kind == ACCESS_WRITE))
            return false;
    return true;
}

/* Whether the second reads two different slices of what the first writes one of in each iteration.
   Then no pairing of their iterations is legal, and the analysis need not try them all. */
static bool reads_neighbours(Arena *arena, const Stage *first, const Stage *second)
{
    for_each (write, first->accesses) {
        int axis = 0,
            rank = write->kind == ACCESS_WRITE && !write->is_exposed ? write->array->rank : 0;
        while (axis < rank &&
               !index_mentions(write->subscripts[axis], first->map->ranges.items->iterator))
            axis++;
        int64_t coefficient = 0, distance = 0;
        if (axis == rank ||
            !index_is_linear_in(write->subscripts[axis], first->map->ranges.items->iterator,
                                &coefficient) ||
            coefficient != 1 || write->subscripts[axis]->term_count != 1)
            continue;
        const Index *earlier = NULL;
        for_each (read, second->accesses) {
            if (read->array != write->array || read->is_exposed ||
                !indices_equal(read->subscripts, write->subscripts, axis))
                continue;
            earlier = earlier ? earlier : read->subscripts[axis];
            if (index_is_constant(index_subtract(arena, read->subscripts[axis], earlier),
                                  &distance) &&
                distance != 0)
                return true;
        }
    }
    return false;
}

static bool merge(Planner *planner, Arena *arena, const Stage *first, const Stage *second,
                  Round round)
{
    int depth = greatest_depth(arena, first, second);
    bool is_whole = first->is_flat && second->is_flat && depth == first->map->ranges.count &&
                    depth == second->map->ranges.count;
    if (hinders_threads(first) != hinders_threads(second) || (round == MERGE_POINTS && !is_whole))
        return false;
    if (first->accesses.count > WIDE_STAGE && reads_neighbours(arena, first, second))
        return false;
    const char *producer = first->map->label, *consumer = second->map->label;
    Location location = first->map->location;
    const char *guard =
        is_whole && round == MERGE_POINTS && is_background(first, second) ? "true" : "false";
    for (; depth > 0; depth--, is_whole = false) {
        /* With no depth, a producer that is read once at each point is simply substituted. */
        if (is_whole ? plan_step(planner, "fuse %s %s guard=%s", producer, consumer, guard)
                     : plan_step(planner, "fuse %s %s depth=%d guard=false", producer, consumer,
                                 depth)) {
            plan_remark(planner, location, "fused %s with the nest at line %d",
                        is_whole ? "point by point" : "row by row",
                        plan_find(planner, consumer)->location.line);
            return true;
        }
        if (round == MERGE_POINTS)
            break;
    }
    return false;
}

/* Merges the map into one of the next that use its results; in the last round, or its inputs. */
static void merge_forward(Planner *planner, const char *label, Round round)
{
    Arena *arena = arena_create(planner->arena);
    Stage first = stage_at(planner, arena, plan_find(planner, label));
    Node *later =
        first.map && !node_region(first.map)->is_machine ? statement_next(first.map) : NULL;
    for (int distance = 0, attempts = 0;
         later && distance < STAGE_WINDOW && attempts < ATTEMPT_LIMIT;
         later = statement_next(later), distance++) {
        Stage second = stage_at(planner, arena, later);
        Share share = second.map ? sharing(arena, &first, &second) : SHARE_NOTHING;
        if (share == SHARE_NOTHING || (share == SHARE_INPUT && round == MERGE_POINTS))
            continue;
        if (merge(planner, arena, &first, &second, round))
            break;
        attempts++;
    }
    arena_destroy(arena);
}

static StringList maps_in(Planner *planner, const Region *region)
{
    StringList labels = {0};
    for_each_statement (statement, region)
        if (statement->kind == NODE_MAP)
            vector_push(planner->arena, &labels, statement->label);
    return labels;
}

static void merge_all(Planner *planner, const Region *region, Round round)
{
    StringList labels = maps_in(planner, region);
    for_each (label, labels)
        merge_forward(planner, *label, round);
}

/* Outermost first, since merging rows brings their inner maps together. */
static void merge_within(Planner *planner, const Region *region, Round round)
{
    if (!region)
        return;
    merge_all(planner, region, MERGE_POINTS);
    if (round == MERGE_ROWS)
        merge_all(planner, region, MERGE_ROWS);
    for_each_statement (statement, region)
        if (statement->body && !plan_is_settled(planner, statement)) {
            merge_within(planner, statement->body, round);
            merge_within(planner, statement->otherwise, round);
        }
}

void plan_pipelines(Planner *planner)
{
    if (graph_census(planner->arena, planner->graph).nodes > TRIAL_NODE_LIMIT) {
        if (planner->settled.count == 0 && plan_step(planner, "fuse all"))
            plan_remark(planner, planner->graph->location,
                        "fused only where points match, since the graph has over %d nodes",
                        TRIAL_NODE_LIMIT);
        return;
    }
    bool wanted_witnesses = analysis_want_witnesses(planner->analysis, false);
    merge_within(planner, planner->graph->body, MERGE_POINTS);
    StringList labels = plan_labels(planner, KIND(NODE_MAP));
    for (int k = labels.count - 1; k >= 0; k--)
        compute_in_tiles(planner, labels.items[k]);
    merge_within(planner, planner->graph->body, MERGE_ROWS);
    analysis_want_witnesses(planner->analysis, wanted_witnesses);
}
