/* Array code, such as NumPy's, gives each operation a map and a temporary of its own. Until those
   are one expression again, no later pass can see a product or a stencil in them. */
#include "transforms/auto/passes.h"

/* Planning a fusion looks at each statement in between. */
enum { DISTANCE_LIMIT = 24 };

/* Each step looks at the whole graph once, so more fusions than this are left to one `fuse all`. */
enum { HANDOVER_LIMIT = 256 };

typedef struct {
    int count;
    const Access *read;
} Usage;

typedef struct {
    const char *producer, *consumer;
} Handover;

static Table find_usages(Arena *arena, const Effects *effects)
{
    Table usages = {0};
    for_each (access, effects->accesses) {
        if (access->array->kind != VARIABLE_TRANSIENT || !access->array->rank)
            continue;
        Usage *usage = table_get(&usages, access->array);
        if (!usage)
            table_put(arena, &usages, access->array, usage = arena_new(arena, Usage));
        usage->count++;
        if (access->kind == ACCESS_READ && !access->is_exposed)
            usage->read = access;
    }
    return usages;
}

/* The map directly around an access, if it has no loop inside and takes each element once. */
static const Node *sweeping_map(const Access *access)
{
    const Node *map = node_parent(access->node);
    if (access->node->kind != NODE_TASKLET || !map || map->kind != NODE_MAP ||
        region_has_iteration(map->body) || variable_is_inside(access->array, map))
        return NULL;
    for_each (range, map->ranges) {
        Stride stride = cost_stride(access, range);
        if (stride == STRIDE_NONE || stride == STRIDE_INDIRECT)
            return NULL;
    }
    return map;
}

static bool only_writes(Arena *arena, const Node *map, const Variable *array)
{
    Effects effects = node_effects(arena, map);
    for_each (access, effects.accesses)
        if (access_writes(access) && access->array != array &&
            !variable_is_inside(access->array, map))
            return false;
    return true;
}

static bool follows_closely(const Node *producer, const Node *consumer)
{
    const Node *later = statement_next(producer);
    for (int distance = 0; later && later != consumer && distance < DISTANCE_LIMIT; distance++)
        later = statement_next(later);
    return later == consumer && producer->ranges.count == consumer->ranges.count;
}

void merge_temporaries(Planner *planner)
{
    bool has_changed = plan_step(planner, "expand_library all");
    if (has_changed)
        plan_step(planner, "collapse all");
    Arena *arena = arena_create(planner->arena);
    Effects effects = region_effects(arena, planner->graph->body);
    Table usages = find_usages(arena, &effects);
    VECTOR(Handover) handovers = {0};
    for_each (write, effects.accesses) {
        const Usage *usage = table_get(&usages, write->array);
        if (!usage || usage->count != 2 || !usage->read || write->kind != ACCESS_WRITE)
            continue;
        const Node *producer = sweeping_map(write), *consumer = sweeping_map(usage->read);
        if (producer && consumer && follows_closely(producer, consumer) &&
            only_writes(arena, producer, write->array))
            vector_push(arena, &handovers, (Handover){producer->label, consumer->label});
    }
    bool wanted_witnesses = analysis_want_witnesses(planner->analysis, false);
    if (handovers.count > HANDOVER_LIMIT)
        has_changed |= plan_step(planner, "fuse all");
    else
        for_each (handover, handovers)
            has_changed |= plan_step(planner, "fuse %s %s guard=false", handover->producer,
                                     handover->consumer);
    analysis_want_witnesses(planner->analysis, wanted_witnesses);
    /* Such code gives each operation on scalars a tasklet of its own too. */
    if (has_changed) {
        plan_step(planner, "fuse_tasklets all");
        plan_step(planner, "simplify");
    }
    arena_destroy(arena);
}
