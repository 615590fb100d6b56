/* Flushing denormals where they arise by themselves: in values that a loop feeds back. */
#include "transforms/auto/passes.h"

/* A shorter loop cannot take ordinary numbers that far down. */
enum { LEAST_TRIPS = 16 };

/* A floating array or scalar that the loop computes from its own earlier values, or NULL. A sum
   that is only added to does not shrink. */
static const Variable *fed_back(Arena *arena, const Node *loop)
{
    int64_t count;
    if (loop->ranges.count && index_is_constant(range_count(arena, loop->ranges.items), &count) &&
        count < LEAST_TRIPS)
        return NULL;
    Effects effects = node_effects(arena, loop);
    Table written = {0};
    for_each (access, effects.accesses)
        if (access_writes(access) && !access->is_exposed && access->update != OP_MIN &&
            access->update != OP_MAX && type_is(access->array->type, CLASS_FLOATING) &&
            !variable_is_inside(access->array, loop))
            table_put(arena, &written, access->array, access);
    for_each (access, effects.accesses)
        if ((access->kind == ACCESS_READ || access->update == OP_MULTIPLY) &&
            table_get(&written, access->array))
            return access->array;
    return NULL;
}

void plan_denormals(Planner *planner)
{
    for_each_node (node, planner->graph->body) {
        if (node->kind != NODE_LOOP || planner->graph->flushes_denormals)
            continue;
        Arena *arena = arena_create(planner->arena);
        const Variable *array = fed_back(arena, node);
        arena_destroy(arena);
        if (array && plan_step(planner, "flush_denormals"))
            plan_remark(planner, node->location,
                        "denormals are flushed to zero, since this loop feeds %s back into itself",
                        array->name);
    }
}
