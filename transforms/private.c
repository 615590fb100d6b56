/* Giving each iteration its own, smaller copy of a transient. */
#include "transforms/private.h"

#include "analysis/faults.h"

static bool node_binds(const Node *node, int range_count, const Variable *symbol)
{
    for (int k = 0; k < range_count; k++)
        if (node->ranges.items[k].iterator == symbol)
            return true;
    for_each (binding, node->bindings)
        if (binding->symbol == symbol)
            return true;
    return false;
}

bool index_varies_inside(const Step *step, const Index *index, const Node *owner, int depth)
{
    if (index->has_value)
        return true;
    VariableList symbols = {0};
    index_collect_variables(step->scratch, index, &symbols);
    for_each (symbol, symbols) {
        bool is_outer = node_binds(owner, depth, *symbol) ||
                        variable_list_has(step->graph->parameters, *symbol);
        for (const Node *outer = node_parent(owner); outer && !is_outer; outer = node_parent(outer))
            is_outer = node_binds(outer, outer->ranges.count, *symbol);
        if (!is_outer)
            return true;
    }
    return false;
}

/* Marks the dimensions in which the accesses of one iteration may differ. False if the array must
   keep its shape. */
static bool find_varying(Step *step, const Node *node, const Variable *array, NodeList users,
                         bool *varies)
{
    const Index *const *first = NULL;
    for_each (user, users) {
        if (!node_contains(node, *user))
            continue;
        if (*user == node || (*user)->callee || ((*user)->region && (*user)->region->is_machine))
            return false;
        Effects effects = node_own_effects(step->scratch, *user);
        for_each (access, effects.accesses) {
            if (access->array != array)
                continue;
            if (access->is_exposed)
                return false;
            if (!first)
                first = access->subscripts;
            for (int k = 0; k < array->rank; k++)
                varies[k] |= !index_equal(access->subscripts[k], first[k]) ||
                             index_varies_inside(step, first[k], node, node->ranges.count);
        }
    }
    return true;
}

bool is_scratch_of(Step *step, const Node *node, const Variable *array)
{
    bool varies[RANK_LIMIT] = {false};
    if (!find_varying(step, node, array, uses_of(step->uses, step->scratch, array), varies))
        return false;
    int rank = 0;
    for (int k = 0; k < array->rank; k++) {
        if (varies[k] && variable_is_open_in(array, k))
            return false;
        rank += varies[k];
    }
    /* A copy of the whole array for each thread would only cost memory. */
    return (!rank || rank < array->rank) &&
           proved(analysis_region_defines(step->analysis, node->body, array));
}

Variable *private_declare(Graph *graph, Region *region, Variable *array, const bool *is_kept,
                          Rewriter *rewriter)
{
    Window window = window_whole(rewriter->scratch, array);
    const Index *shape[RANK_LIMIT], *subscripts[RANK_LIMIT];
    int rank = 0;
    for (int k = 0; k < array->rank; k++)
        if (is_kept[k]) {
            shape[rank] = array->shape[k];
            subscripts[rank++] = window.element->subscripts[k];
        }
    Variable *own = transient_create(graph, region, array->name, array->type, rank, shape);
    own->location = array->location;
    if (rank == array->rank) {
        if (array->strides)
            own->strides = arena_copy(graph->arena, array->strides, rank, sizeof *array->strides);
        rewriter_rename(rewriter, array, own);
    } else {
        /* A scalar's element is used as it is, so it must outlive the step. */
        window.element = expr_element(graph->arena, own, subscripts);
        rewriter_redirect(rewriter, array, window);
    }
    return own;
}

void privatize_scratch(Step *step, Node *node, Variable *array)
{
    NodeList users = uses_of(step->uses, step->scratch, array);
    bool varies[RANK_LIMIT] = {false};
    find_varying(step, node, array, users, varies);
    Rewriter rewriter = {.arena = step->graph->arena, .scratch = step->scratch};
    private_declare(step->graph, node->body, array, varies, &rewriter);
    for_each (user, users)
        if (node_contains(node, *user)) {
            rewrite_node_head(&rewriter, *user);
            uses_note(step->uses, *user);
        }
}

bool privatize_if_local(Step *step, Node *node, Variable *array)
{
    if (array->kind != VARIABLE_TRANSIENT || uses_read_outside(step->uses, array, node, NULL) ||
        !is_scratch_of(step, node, array))
        return false;
    privatize_scratch(step, node, array);
    drop_if_unused(step, array);
    return true;
}

static bool index_can_leave(const Index *index, const Node *owner)
{
    for_each (range, owner->ranges)
        if (index_mentions(index, range->iterator))
            return false;
    for_each (binding, owner->bindings)
        if (index_mentions(index, binding->symbol))
            return false;
    return !index_may_fault(index);
}

bool layout_can_leave(const Variable *array, const Node *owner)
{
    for (int k = 0; k < array->rank; k++)
        if (!index_can_leave(array->shape[k], owner) ||
            (array->strides && !index_can_leave(array->strides[k], owner)))
            return false;
    return true;
}

static bool touches(Arena *arena, const Node *user, const Variable *array)
{
    Effects effects = node_own_effects(arena, user);
    return user->callee || (user->region && user->region->is_machine) ||
           effects_read(&effects, array) || effects_write(&effects, array);
}

void drop_if_unused(Step *step, Variable *array)
{
    if (array->kind != VARIABLE_TRANSIENT)
        return;
    NodeList users = uses_of(step->uses, step->scratch, array);
    for_each (user, users)
        if (touches(step->scratch, *user, array))
            return;
    transient_move(step->graph, array, NULL);
}
