/* Computing in a ring where a temporary keeps every step of a grid, and few are read later. */
#include "transforms/auto/passes.h"

static bool is_equality(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_OPERATION && expr->op == OP_EQUAL;
}

/* Whether all that the loop still does to the history is to store chosen levels. */
static bool spares_history(Arena *arena, const Node *loop, const Variable *history)
{
    for_each_statement (statement, loop->body) {
        Effects effects = node_effects(arena, statement);
        if (effects_read(&effects, history) ||
            (effects_write(&effects, history) &&
             !expr_find(statement->condition, is_equality, NULL)))
            return false;
    }
    return true;
}

/* The temporaries in which a map of the loop computes one level from others. A table of rows is
   left to the passes for recurrences. */
static VariableList find_histories(Arena *arena, const Node *loop)
{
    VariableList found = {0};
    for_each_statement (statement, loop->body) {
        if (statement->kind != NODE_MAP || !loop->ranges.count)
            continue;
        Effects effects = node_effects(arena, statement);
        for_each (access, effects.accesses) {
            Variable *array = access->array;
            if (array->rank >= 3 && array->region == node_region(loop) && access_writes(access) &&
                !access->is_exposed && !variable_list_has(found, array) &&
                index_mentions(access->subscripts[0], loop->ranges.items->iterator) &&
                effects_read(&effects, array))
                vector_push(arena, &found, array);
        }
    }
    return found;
}

/* Returns whether the array is no history of the loop any more. */
static bool buffer_history(Planner *planner, const Node *loop, const Variable *array)
{
    Checkpoint before = plan_checkpoint(planner);
    if (!plan_step(planner, "buffer %s array=%s", loop->label, array->name))
        return false;
    if (!spares_history(planner->arena, loop, array)) {
        plan_restore(planner, before);
        return false;
    }
    plan_remark(planner, loop->location,
                "computes in a ring, and keeps only the levels of %s that are read later",
                array->name);
    return true;
}

void plan_histories(Planner *planner)
{
    StringList loops = plan_labels(planner, KIND(NODE_LOOP));
    for_each (label, loops)
        for (int passed = 0;;) {
            const Node *loop = plan_find(planner, *label);
            VariableList histories = find_histories(planner->arena, loop);
            if (passed >= histories.count)
                break;
            passed += !buffer_history(planner, loop, histories.items[passed]);
        }
}
