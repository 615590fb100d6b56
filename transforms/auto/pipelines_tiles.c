/* Overlapping tiles: each tile of a stencil computes the part of its temporaries that it reads. */
#include "transforms/auto/pipelines.h"
#include "transforms/uses.h"

enum {
    PRODUCER_LIMIT = 12,
    HALO_LIMIT = 16,   /* beyond it, the later stages get tiles of their own */
    TILE_PER_HALO = 8, /* so that an eighth of the work is repeated, in each direction */
    ROW_BYTES = 4096,  /* enough for the prefetcher */
    LEAST_ROW_BYTES = 512,
    LEAST_PLANE_BYTES = 8192,
    TYPICAL_SIZE = 4096,
    BUFFER_LIMIT = 2 << 20,
};

typedef struct {
    Planner *planner;
    Arena *arena;
    const char *label;
    int range_count;
    VECTOR(Stage) stages; /* the consumer, then its producers, last first */
    StringList producers;
    int64_t halo[RANK_LIMIT]; /* by axis, counted from the last */
    int point_bytes;          /* in all the temporaries */
    int element_bytes;
} Pipeline;

static bool holds(const Pipeline *pipeline, const Node *node)
{
    for_each (stage, pipeline->stages)
        if (node_contains(stage->map, node))
            return true;
    return false;
}

/* Only the pipeline reads it, and each stage runs along its rows. */
static bool can_vanish(const Pipeline *pipeline, Uses *uses, const Stage *producer,
                       const Access *write)
{
    const Variable *array = write->array;
    if (array->kind != VARIABLE_TRANSIENT || !stage_sweeps(pipeline->arena, producer, write))
        return false;
    NodeList users = uses_of(uses, pipeline->arena, array);
    for_each (user, users)
        if (!node_contains(producer->map, *user) && !holds(pipeline, *user))
            return false;
    bool is_read = false;
    for_each (stage, pipeline->stages)
        for_each (access, stage->accesses) {
            if (access->array == array && !stage_sweeps(pipeline->arena, stage, access))
                return false;
            is_read |= access->array == array;
        }
    return is_read;
}

/* How far apart the pipeline's reads lie along one axis. A clamp or a loop counts as one each way.
 */
static int64_t spread(const Pipeline *pipeline, const Variable *array, int axis)
{
    int64_t widest = 0;
    for_each (stage, pipeline->stages) {
        const Index *first = NULL;
        int64_t low = 0, high = 0;
        for_each (access, stage->accesses) {
            if (access->array != array)
                continue;
            const Index *subscript = access->subscripts[axis];
            int64_t distance;
            first = first ? first : subscript;
            if (subscript->term_count > 1 ||
                !index_is_constant(index_subtract(pipeline->arena, subscript, first), &distance))
                distance = 2;
            distance = distance < -HALO_LIMIT || distance > HALO_LIMIT ? HALO_LIMIT : distance;
            low = distance < low ? distance : low;
            high = distance > high ? distance : high;
        }
        widest = high - low > widest ? high - low : widest;
    }
    return widest;
}

static bool add_producer(Pipeline *pipeline, Uses *uses, const Stage *producer)
{
    VariableList outputs = {0};
    for_each (access, producer->accesses) {
        if (!access_writes(access) || variable_list_has(outputs, access->array))
            continue;
        if (!can_vanish(pipeline, uses, producer, access))
            return false;
        vector_push(pipeline->arena, &outputs, access->array);
    }
    int64_t growth[RANK_LIMIT] = {0};
    for_each (output, outputs) {
        int bytes = type_size((*output)->type), rank = (*output)->rank;
        pipeline->point_bytes += bytes;
        if (bytes > pipeline->element_bytes)
            pipeline->element_bytes = bytes;
        for (int back = 0; back < rank; back++) {
            int64_t own = spread(pipeline, *output, rank - 1 - back);
            growth[back] = own > growth[back] ? own : growth[back];
        }
    }
    for (int back = 0; back < RANK_LIMIT; back++)
        pipeline->halo[back] += growth[back];
    return outputs.count > 0;
}

static bool has_room(const Pipeline *pipeline)
{
    for (int back = 1; back < pipeline->range_count; back++)
        if (pipeline->halo[back] >= HALO_LIMIT)
            return false;
    return pipeline->producers.count < PRODUCER_LIMIT;
}

static void find_producers(Pipeline *pipeline)
{
    Uses *uses = uses_create(pipeline->arena, pipeline->planner->graph);
    Node *earlier = statement_previous(pipeline->stages.items->map);
    for (int distance = 0; earlier && distance < STAGE_WINDOW && has_room(pipeline);
         earlier = statement_previous(earlier), distance++) {
        Stage producer = stage_at(pipeline->planner, pipeline->arena, earlier);
        if (producer.map && add_producer(pipeline, uses, &producer)) {
            vector_push(pipeline->arena, &pipeline->stages, producer);
            vector_push(pipeline->arena, &pipeline->producers, earlier->label);
        }
    }
}

/* Ranges with no halo go one value at a time. The buffers should fill a quarter of the level 2
   cache, but may take half before rows are shortened, which costs more. */
static const char *choose_sizes(const Pipeline *pipeline)
{
    const Stage *consumer = pipeline->stages.items;
    const RangeList *ranges = &consumer->map->ranges;
    int64_t budget = pipeline->planner->target->cache_bytes[1] / 4 / pipeline->point_bytes;
    Text sizes = {.arena = pipeline->arena};
    for (int k = 0; k + 1 < ranges->count; k++) {
        int64_t halo = pipeline->halo[ranges->count - 1 - k];
        int64_t size = halo ? TILE_PER_HALO * halo : 1;
        int64_t least_bytes = k + 2 < ranges->count ? LEAST_PLANE_BYTES : LEAST_ROW_BYTES;
        while (size > 2 * halo + 1 && budget / size * pipeline->element_bytes < least_bytes)
            size /= 2;
        budget /= size + halo;
        text_format(&sizes, "%d,", (int)size);
    }
    int row = ROW_BYTES / pipeline->element_bytes;
    while (row > 2 * budget && row * pipeline->element_bytes > LEAST_ROW_BYTES)
        row /= 2;
    text_format(&sizes, "%d", row);
    return text_string(&sizes);
}

/* Its value in the first tile, with typical sizes. */
static double typical_value(Arena *arena, const Node *tile, const Index *index)
{
    for (int k = tile->ranges.count - 1; k >= 0; k--) {
        const Range *range = &tile->ranges.items[k];
        index = index_substitute(arena, index, range->iterator, range->begin);
    }
    VariableList symbols = {0};
    index_collect_variables(arena, index, &symbols);
    for_each (symbol, symbols)
        index = index_substitute(arena, index, *symbol, index_constant(arena, TYPICAL_SIZE));
    int64_t value;
    return index_is_constant(index, &value) ? (double)value : TYPICAL_SIZE;
}

/* A periodic boundary, say, makes each tile compute a whole axis. */
static bool stays_local(Arena *arena, const Node *tile)
{
    const Node *producer = region_first_statement(tile->body);
    NodeList nodes = node_subtree(arena, producer);
    for_each (range, tile->ranges) {
        bool is_cut = cost_trips(arena, range) <= 1 && index_is_constant(range->end, NULL);
        for_each (node, nodes)
            for_each (own, (*node)->ranges)
                is_cut |= range_mentions(own, range->iterator);
        if (!is_cut)
            return false;
    }
    double total = 0;
    for_each (buffer, tile->body->transients) {
        double bytes = type_size((*buffer)->type);
        for (int axis = 0; axis < (*buffer)->rank; axis++)
            bytes *= typical_value(arena, tile, (*buffer)->shape[axis]);
        total += bytes;
    }
    return total <= BUFFER_LIMIT;
}

/* Returns how many of the first `count` producers went well, and stops at one that did not. */
static int try_tiles(const Pipeline *pipeline, const char *sizes, int count)
{
    Planner *planner = pipeline->planner;
    if (!plan_step(planner, "tile %s sizes=%s", pipeline->label, sizes))
        return 0;
    const Node *tile = node_parent(plan_find(planner, pipeline->label));
    for (int k = 0; k < count; k++) {
        const char *producer = pipeline->producers.items[k];
        if (!plan_step(planner, "compute_at %s %s", producer, tile->label) ||
            !stays_local(pipeline->arena, tile))
            return k;
        plan_remark(planner, plan_find(planner, producer)->location,
                    "computed into a small buffer for each tile of the nest at line %d",
                    tile->location.line);
    }
    plan_remark(planner, tile->location, "tiled by %s, so that its temporaries stay in cache",
                sizes);
    return count;
}

void compute_in_tiles(Planner *planner, const char *label)
{
    Pipeline pipeline = {planner, arena_create(planner->arena), .label = label};
    Stage consumer = stage_at(planner, pipeline.arena, plan_find(planner, label));
    const Node *parent = consumer.map ? node_parent(consumer.map) : NULL;
    if (consumer.map && !(parent && parent->kind == NODE_MAP) &&
        !node_region(consumer.map)->is_machine) {
        pipeline.range_count = consumer.map->ranges.count;
        vector_push(pipeline.arena, &pipeline.stages, consumer);
        find_producers(&pipeline);
    }
    bool has_halo = false;
    for (int back = 0; back < RANK_LIMIT; back++)
        has_halo |= pipeline.halo[back] > 0;
    const char *sizes = has_halo ? choose_sizes(&pipeline) : NULL;
    for (int count = has_halo ? pipeline.producers.count : 0; count > 0;) {
        Checkpoint before = plan_checkpoint(planner);
        int done = try_tiles(&pipeline, sizes, count);
        if (done == count)
            break;
        plan_restore(planner, before);
        count = done;
    }
    arena_destroy(pipeline.arena);
}
