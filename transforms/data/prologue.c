/* Doing something once before the later ranges of a loop or map. */
#include "transforms/data/prologue.h"

#include "transforms/band.h"

int prologue_least_depth(const Node *node, const Effects *effects)
{
    const Range *ranges = node->ranges.items;
    for (int depth = node->ranges.count - 1; depth > 0; depth--)
        for (int later = depth; later < node->ranges.count; later++)
            if (range_mentions(&ranges[later], ranges[depth - 1].iterator) ||
                effects_change_range(effects, &ranges[later]))
                return depth;
    return 0;
}

const Expr *prologue_guard(Step *step, const Node *node, int depth)
{
    Arena *arena = step->graph->arena;
    const Expr *guard = NULL;
    bool had_witnesses = analysis_want_witnesses(step->analysis, false);
    for (int k = depth; k < node->ranges.count; k++) {
        const Range *range = &node->ranges.items[k];
        const Index *zero = index_constant(arena, 0);
        const Expr *upward = expr_relation(arena, range->begin, OP_LESS, range->end);
        const Expr *downward = expr_relation(arena, range->begin, OP_GREATER, range->end);
        int64_t stride;
        const Expr *has_value;
        if (index_is_constant(range->step, &stride) && stride != 0) {
            has_value = stride > 0 ? upward : downward;
        } else {
            upward = expr_and(arena, expr_relation(arena, range->step, OP_GREATER, zero), upward);
            downward = expr_and(arena, expr_relation(arena, range->step, OP_LESS, zero), downward);
            has_value = expr_or(arena, upward, downward);
        }
        if (range->begin->has_value || range->end->has_value || range->step->has_value ||
            !proved(analysis_holds(step->analysis, node, has_value)))
            guard = expr_and(arena, guard, has_value);
    }
    analysis_want_witnesses(step->analysis, had_witnesses);
    return guard;
}

Node *prologue_split(Step *step, Node *node, int depth)
{
    if (depth == 0)
        return node;
    const char *label = derived_label(step, node, node->ranges.items[depth].iterator->name);
    return map_split(step->graph, node, depth, label);
}

Node *prologue_tasklet(Step *step, const Node *node, const char *suffix, AssignmentList assignments)
{
    Node *tasklet =
        node_create(step->graph, NODE_TASKLET, derived_label(step, node, suffix), node->location);
    for_each (assignment, assignments)
        vector_push(step->graph->arena, &tasklet->assignments, *assignment);
    return tasklet;
}
