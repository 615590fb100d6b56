/* Recurrences: a chain waits for its own last result, so several run side by side.

   The chains are the iterations of a map, or the rows of a sweep, each a little behind the last. */
#include "transforms/auto/recurrences.h"

int recurrence_element_bytes(Arena *arena, const Node *nest)
{
    Effects effects = node_effects(arena, nest);
    int bytes = 4;
    for_each (access, effects.accesses)
        if (access_writes(access) && type_size(access->array->type) > bytes)
            bytes = type_size(access->array->type);
    return bytes;
}

int recurrence_width(Planner *planner, const Node *nest)
{
    int width = planner->target->vector_bytes / recurrence_element_bytes(planner->arena, nest);
    return width < 2 ? 2 : width > 16 ? 16 : width;
}

bool range_is_short(Arena *arena, const Range *range, int64_t least)
{
    bool reads_data = range->begin->has_value || range->end->has_value;
    return !reads_data && cost_trips(arena, range) < (double)least;
}

/* Whether the read finds an element that the loop has yet to write. Compilers vectorize that. */
static bool reads_ahead(Arena *arena, const Range *range, const Access *read, const Access *write)
{
    int last = read->array->rank - 1;
    int64_t slope, distance, step;
    return last >= 0 && !read->is_exposed && !write->is_exposed &&
           indices_equal(read->subscripts, write->subscripts, last) &&
           !write->subscripts[last]->has_value && index_is_constant(range->step, &step) &&
           index_is_linear_in(write->subscripts[last], range->iterator, &slope) && slope == 1 &&
           index_is_constant(index_subtract(arena, read->subscripts[last], write->subscripts[last]),
                             &distance) &&
           (step > 0 ? distance >= 0 : distance <= 0);
}

bool loop_is_recurrence(Arena *arena, const Node *loop)
{
    if (loop->kind != NODE_LOOP || !loop->ranges.count || node_own_jump(loop) ||
        node_escaping_jump(loop))
        return false;
    for_each_node (inner, loop->body)
        if (inner->kind == NODE_MAP || inner->kind == NODE_LOOP)
            if (!inner->ranges.count || !range_is_short(arena, inner->ranges.items, 16))
                return false;
    Effects effects = region_effects(arena, loop->body);
    for_each (write, effects.accesses)
        if (access_writes(write) && !variable_is_inside(write->array, loop))
            for_each (read, effects.accesses)
                if (read->kind == ACCESS_READ && read->array == write->array &&
                    !reads_ahead(arena, loop->ranges.items, read, write))
                    return !range_is_short(arena, loop->ranges.items, LEAST_CHAINS);
    return false;
}

void recurrence_spare_divisions(Planner *planner, const char *label)
{
    if (planner->graph->may_reassociate)
        plan_step(planner, "factor %s", label);
}

const char *recurrence_keep_plain(Planner *planner, const char *label, const char *inner, int below)
{
    if (!plan_step(planner, "keep_plain %s below=%d inner=%s", label, below, inner))
        return NULL;
    return node_parent(plan_find(planner, label))->label;
}

/* A solver often keeps what it passes from one loop of a chain to the next in an array as large as
   the grid. A few private rows stay in cache. */
static void spare_scratch(Planner *planner)
{
    StringList labels = plan_labels(planner, KIND(NODE_LOOP));
    for_each (label, labels) {
        const Node *loop = plan_find(planner, *label);
        if (!loop)
            continue;
        bool has_chains = false;
        for_each_statement (map, loop->body)
            has_chains |= map->kind == NODE_MAP && recurrence_of_chains(planner->arena, map);
        Location location = loop->location;
        if (has_chains && !plan_holds_settled(planner, loop) &&
            plan_step(planner, "spare_scratch %s", *label))
            plan_remark(planner, location, "only its last iteration writes its scratch arrays");
    }
}

void plan_recurrences(Planner *planner)
{
    Arena *arena = planner->arena;
    spare_scratch(planner);
    StringList labels = plan_labels(planner, KIND_ITERATION);
    for_each (label, labels) {
        const Node *nest = plan_find(planner, *label);
        if (!nest || !nest->ranges.count || plan_is_settled(planner, nest))
            continue;
        if (nest->kind == NODE_MAP) {
            if (recurrence_of_chains(arena, nest) && !plan_holds_settled(planner, nest))
                recurrence_plan_chains(planner, *label);
        } else if (recurrence_of_rows(arena, nest) && !plan_holds_settled(planner, nest)) {
            recurrence_plan_rows(planner, *label);
        }
    }
}
