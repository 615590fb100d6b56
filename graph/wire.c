/* Deriving memlets from bodies, and a state's dataflow from the order of its nodes. */
#include "graph/wire.h"

static const Index *widen(Arena *arena, const Index *index, BoundSide side, const Range *range)
{
    return index ? index_bound(arena, index, side, range->iterator, range_lowest(arena, range),
                               range_highest(arena, range))
                 : NULL;
}

/* A bound on a subscript over all iterations of the nodes from the access's out to `root`. */
static const Index *bound_outside(Arena *arena, const Access *access, const Index *index,
                                  BoundSide side, const Node *root)
{
    for (const Node *node = access->node; node && index; node = node_parent(node)) {
        bool is_own = node == access->node;
        for (int k = (is_own && node->ranges.count ? access->position : node->ranges.count) - 1;
             k >= 0; k--)
            index = widen(arena, index, side, &node->ranges.items[k]);
        for (int k = node->bindings.count - 1; k >= 0 && index; k--) {
            const Binding *binding = &node->bindings.items[k];
            index =
                index_bound(arena, index, side, binding->symbol, binding->value, binding->value);
        }
        if (node == root)
            break;
    }
    return index && !index->has_value ? index : NULL;
}

static bool may_be_skipped(const Access *access, const Node *root)
{
    for (const Node *node = access->node; node && node != root; node = node_parent(node)) {
        const Region *region = node_region(node);
        if (region->is_machine || (region->owner && region->owner->condition))
            return true;
    }
    return access->is_conditional;
}

static Memlet memlet_of(Arena *arena, const Access *access, const Node *root)
{
    Variable *array = access->array;
    Memlet memlet = {array, arena_array(arena, Span, array->rank), access->update,
                     may_be_skipped(access, root)};
    for (int k = 0; k < array->rank; k++) {
        Span *span = &memlet.subset[k];
        if (!access->is_exposed) {
            span->low = bound_outside(arena, access, access->subscripts[k], BOUND_LOWER, root);
            span->high = bound_outside(arena, access, access->subscripts[k], BOUND_UPPER, root);
        }
        if (!span->low || !span->high) {
            *span = (Span){index_constant(arena, 0), index_offset(arena, array->shape[k], -1)};
            memlet.is_dynamic = true;
        }
    }
    return memlet;
}

static void merge(Arena *arena, Memlet *memlet, const Memlet *other)
{
    for (int k = 0; k < memlet->array->rank; k++) {
        memlet->subset[k].low = index_min(arena, memlet->subset[k].low, other->subset[k].low);
        memlet->subset[k].high = index_max(arena, memlet->subset[k].high, other->subset[k].high);
    }
    if (memlet->update != other->update)
        memlet->update = OP_NONE;
    memlet->is_dynamic |= other->is_dynamic;
}

static Footprint footprint_of(Arena *arena, const Node *node, const Effects *effects)
{
    Table reads = {0}, writes = {0};
    for_each (access, effects->accesses) {
        if (variable_is_inside(access->array, node))
            continue;
        Table *memlets = access_writes(access) ? &writes : &reads;
        Memlet memlet = memlet_of(arena, access, node), *known = table_get(memlets, access->array);
        if (known)
            merge(arena, known, &memlet);
        else
            table_put(arena, memlets, access->array, arena_copy(arena, &memlet, 1, sizeof memlet));
    }
    Footprint footprint = {0};
    for_each (entry, reads.entries)
        vector_push(arena, &footprint.reads, *(Memlet *)entry->value);
    for_each (entry, writes.entries)
        vector_push(arena, &footprint.writes, *(Memlet *)entry->value);
    return footprint;
}

Footprint node_footprint(Arena *arena, const Node *node)
{
    Effects effects = node_effects(arena, node);
    return footprint_of(arena, node, &effects);
}

/* The newest access node of an array, and the compute nodes that have read from it. */
typedef struct {
    int vertex;
    VECTOR(int) readers;
} Version;

typedef struct {
    Arena *arena;
    Dataflow flow;
    Table versions;
} Wiring;

static int add_vertex(Wiring *wiring, const Node *node, Variable *array)
{
    vector_push(wiring->arena, &wiring->flow.vertices, (Vertex){node, array});
    return wiring->flow.vertices.count - 1;
}

static void add_edge(Wiring *wiring, int from, int to, const Memlet *memlet)
{
    vector_push(wiring->arena, &wiring->flow.edges, (Edge){from, to, memlet});
}

static Version *add_version(Wiring *wiring, Variable *array)
{
    Version *version = arena_new(wiring->arena, Version);
    version->vertex = add_vertex(wiring, NULL, array);
    table_put(wiring->arena, &wiring->versions, array, version);
    return version;
}

static void wire_read(Wiring *wiring, int reader, const Memlet *memlet)
{
    Version *version = table_get(&wiring->versions, memlet->array);
    if (!version)
        version = add_version(wiring, memlet->array);
    add_edge(wiring, version->vertex, reader, memlet);
    vector_push(wiring->arena, &version->readers, reader);
}

static void wire_write(Wiring *wiring, int writer, const Memlet *memlet)
{
    const Version *old = table_get(&wiring->versions, memlet->array);
    if (old) {
        /* Each reader follows the old version, so only an unread one needs an output edge. */
        if (old->readers.count == 0)
            add_edge(wiring, old->vertex, writer, NULL);
        for_each (reader, old->readers)
            if (*reader != writer)
                add_edge(wiring, *reader, writer, NULL);
    }
    add_edge(wiring, writer, add_version(wiring, memlet->array)->vertex, memlet);
}

Dataflow state_wire(Arena *arena, const Node *state)
{
    Wiring wiring = {.arena = arena};
    int last_callback = -1;
    for (const Node *node = state->first; node; node = node->next) {
        Effects effects = node_effects(arena, node);
        Footprint footprint = footprint_of(arena, node, &effects);
        int vertex = add_vertex(&wiring, node, NULL);
        for_each (memlet, footprint.reads)
            wire_read(&wiring, vertex, memlet);
        for_each (memlet, footprint.writes)
            wire_write(&wiring, vertex, memlet);
        if (effects.callback) {
            if (last_callback >= 0)
                add_edge(&wiring, last_callback, vertex, NULL);
            last_callback = vertex;
        }
    }
    return wiring.flow;
}
