/* What the passes over stencils share. */
#include "transforms/auto/grids.h"

void grids_follow_memory(Planner *planner, const char *label)
{
    const Node *map = plan_find(planner, label);
    Effects effects = node_effects(planner->arena, map);
    for_each (access, effects.accesses) {
        if (!access_writes(access) || access->array->rank < map->ranges.count || access->is_exposed)
            continue;
        Text order = {.arena = planner->arena};
        int count = 0;
        bool is_ordered = true;
        for (int axis = 0; axis < access->array->rank; axis++)
            for (int k = 0; k < map->ranges.count; k++)
                if (index_mentions(access->subscripts[axis], map->ranges.items[k].iterator)) {
                    text_format(&order, "%s%s", count ? "," : "",
                                map->ranges.items[k].iterator->name);
                    is_ordered &= k == count++;
                }
        if (count == map->ranges.count && !is_ordered)
            plan_step(planner, "interchange %s order=%s", label, text_string(&order));
        return;
    }
}
