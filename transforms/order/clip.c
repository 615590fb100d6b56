/* Restricting a sweep to the points in one tile. */
#include "transforms/order/sweeps.h"

NodeList sweeps_in_copy(Arena *arena, const Sweeps *sweeps, const Node *loop)
{
    NodeList originals = node_subtree(arena, sweeps->loop), copies = node_subtree(arena, loop),
             found = {0};
    for (int k = 0; found.count < sweeps->sweeps.count; k++)
        if (originals.items[k] == sweeps->sweeps.items[found.count].node)
            vector_push(arena, &found, copies.items[k]);
    return found;
}

static const Expr *lies_in(Arena *arena, const Index *position, Stretch stretch)
{
    return expr_and(arena, expr_relation(arena, stretch.begin, OP_LESS_EQUAL, position),
                    expr_relation(arena, position, OP_LESS, stretch.end));
}

static void guard_writes(Step *step, const Sweeps *sweeps, const Sweep *sweep, Node *scatter,
                         int axis, Stretch window)
{
    Arena *arena = step->graph->arena;
    Stretch margin = stretch_copy(arena, sweeps->margins[axis]);
    NodeList nodes = node_subtree(step->scratch, scatter);
    for_each (node, nodes)
        for_each (assignment, (*node)->assignments) {
            const Field *field = table_get(&sweeps->fields, assignment->target->variable);
            if (!field)
                continue;
            const Index *place = assignment->target->subscripts[field->dimensions[axis]];
            if (!sweep->axes[axis].position)
                place = index_min(arena, index_max(arena, place, margin.begin),
                                  index_offset(arena, margin.end, -1));
            assignment->guard = expr_and(arena, assignment->guard, lies_in(arena, place, window));
        }
}

void sweeps_clip(Step *step, const Sweeps *sweeps, const Sweep *sweep, Node *node,
                 const Stretch *window)
{
    Arena *arena = step->graph->arena;
    const Expr *guard = NULL;
    for (int axis = 0; axis < sweeps->axis_count; axis++) {
        const Placing *placing = &sweep->axes[axis];
        Stretch own = window[axis];
        if (sweep->is_scatter) {
            guard_writes(step, sweeps, sweep, node, axis, own);
            own = (Stretch){index_offset(arena, own.begin, -placing->spread.most),
                            index_offset(arena, own.end, -placing->spread.least)};
        }
        if (!placing->position)
            continue;
        const Index *base = index_copy(arena, placing->position);
        if (placing->range < 0) {
            guard = expr_and(arena, guard, lies_in(arena, base, own));
            continue;
        }
        base = index_subtract(
            arena, base, index_symbol(arena, sweep->node->ranges.items[placing->range].iterator));
        Range *range = &node->ranges.items[placing->range];
        range->begin = index_max(arena, range->begin, index_subtract(arena, own.begin, base));
        range->end = index_min(arena, range->end, index_subtract(arena, own.end, base));
        node->is_disjoint |= !sweep->is_scatter;
    }
    if (guard)
        node_wrap(
            step->graph, node,
            branch_create(step->graph, derived_label(step, node, "here"), node->location, guard));
}
