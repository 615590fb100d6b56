/* Expanding a private transient along the ranges of its loop or map. */
#include "transforms/expansion.h"

#include "analysis/faults.h"
#include "graph/print.h"

struct Expansion {
    Variable *transient;
    Node *node;
    const Index *shape[RANK_LIMIT];
};

/* The most that an extent is in any iteration, or NULL if that is not known before the node. */
static const Index *largest_extent(Arena *arena, const Node *node, const Index *extent)
{
    for (int k = node->ranges.count - 1; k >= 0 && extent; k--) {
        const Range *range = &node->ranges.items[k];
        extent = index_bound(arena, extent, BOUND_UPPER, range->iterator,
                             range_lowest(arena, range), range_highest(arena, range));
    }
    return extent && index_is_pure(extent) ? extent : NULL;
}

bool expansion_require_plain_uses(Step *step, const Node *node, const Variable *transient)
{
    Effects effects = node_effects(step->scratch, node);
    for_each (access, effects.accesses) {
        if (access->array != transient)
            continue;
        if (access->is_exposed)
            return refuse(step, "the address of '%s' goes to a function", transient->name);
        if (access->is_on_transition && access_writes(access))
            return refuse(step, "a transition assigns '%s', so it must stay a scalar",
                          transient->name);
    }
    return true;
}

static bool find_shape(Step *step, Expansion *expansion)
{
    Arena *arena = step->scratch;
    const Node *node = expansion->node;
    const Variable *transient = expansion->transient;
    int added = node->ranges.count;
    if (added + transient->rank > RANK_LIMIT)
        return refuse(step, "'%s' would have more than %d dimensions", transient->name, RANK_LIMIT);
    for (int k = 0; k < added + transient->rank; k++) {
        const Range *range = k < added ? &node->ranges.items[k] : NULL;
        const Index *extent = range ? range_count(arena, range) : transient->shape[k - added];
        expansion->shape[k] = largest_extent(arena, node, extent);
        if (!expansion->shape[k] || (range && (range->begin->has_value || range->step->has_value)))
            return refuse(step,
                          "'%s' would need an extent of %s, which is not known before '%s' runs",
                          transient->name, index_text(arena, NULL, extent), node->label);
    }
    return true;
}

const Expansion *expansion_plan(Step *step, Variable *transient)
{
    Node *node = transient->region ? transient->region->owner : NULL;
    if (!node || !(KIND(node->kind) & KIND_ITERATION) || node->ranges.count == 0) {
        refuse(step, "'%s' is not declared in the body of a counted loop or a map",
               transient->name);
        return NULL;
    }
    Expansion *expansion = arena_new(step->scratch, Expansion);
    expansion->transient = transient;
    expansion->node = node;
    return expansion_require_plain_uses(step, node, transient) && find_shape(step, expansion)
               ? expansion
               : NULL;
}

Variable *expansion_apply(Step *step, const Expansion *expansion)
{
    Arena *arena = step->graph->arena;
    Variable *transient = expansion->transient;
    Node *node = expansion->node;
    int added = node->ranges.count, rank = added + transient->rank;
    Window window = window_whole(step->scratch, transient);
    const Index *shape[RANK_LIMIT], *subscripts[RANK_LIMIT];
    for (int k = 0; k < rank; k++) {
        shape[k] = index_copy(arena, expansion->shape[k]);
        if (k >= added) {
            subscripts[k] = window.element->subscripts[k - added];
            continue;
        }
        const Range *range = &node->ranges.items[k];
        const Index *distance =
            index_subtract(arena, index_symbol(arena, range->iterator), range->begin);
        subscripts[k] =
            index_is(range->step, 0) ? distance : index_floor_divide(arena, distance, range->step);
    }
    Variable *array = transient_create(step->graph, node_region(node), transient->name,
                                       transient->type, rank, shape);
    array->location = transient->location;
    window.element = expr_element(arena, array, subscripts);
    Rewriter rewriter = {.arena = arena, .scratch = step->scratch};
    rewriter_redirect(&rewriter, transient, window);
    transient_move(step->graph, transient, NULL);
    rewrite_region(&rewriter, node->body);
    return array;
}
