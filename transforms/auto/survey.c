/* Small questions about a nest that several passes ask. */
#include "transforms/auto/survey.h"

bool survey_is_inside(const Node *node, NodeKind kind)
{
    while ((node = node_parent(node)))
        if (node->kind == kind)
            return true;
    return false;
}

bool survey_is_private_along(const Variable *array, const Range *range)
{
    for (const Node *outer = array->region ? array->region->owner : NULL; outer;
         outer = node_parent(outer))
        for_each (own, outer->ranges)
            if (own->iterator == range->iterator)
                return true;
    return false;
}

int survey_count_strides(AccessList accesses, const Range *range, Stride stride)
{
    int count = 0;
    for_each (access, accesses)
        count += access->array->rank && cost_stride(access, range) == stride;
    return count;
}

int survey_narrowest_element(Arena *arena, const Node *node)
{
    int bytes = 8;
    Effects effects = node_effects(arena, node);
    for_each (access, effects.accesses)
        if (access->array->rank && type_size(access->array->type) < bytes)
            bytes = type_size(access->array->type);
    return bytes;
}
