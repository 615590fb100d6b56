/* A proof that updates never meet whose cost grows with their number, not with its square: each
   iteration of a map over tiles keeps to its own slab of the array. */
#include "analysis/service.h"

/* A lower bound in `begin` that moves with the tile, and with nothing else inside the map. */
static const Index *slab_start(Arena *arena, const Node *map, const Range *tiles,
                               const Index *begin)
{
    const Atom *atom = index_as_atom(begin);
    for (int k = 0; atom && atom->kind == ATOM_MAX && k < atom->operand_count; k++) {
        const Index *start = slab_start(arena, map, tiles, atom->operands[k]);
        if (start)
            return start;
    }
    int64_t coefficient;
    if (begin->has_value || !index_is_linear_in(begin, tiles->iterator, &coefficient) ||
        !coefficient)
        return NULL;
    NodeList nodes = node_subtree(arena, map);
    for_each (node, nodes) {
        for_each (range, (*node)->ranges)
            if ((*node != map || range > tiles) && index_mentions(begin, range->iterator))
                return NULL;
        for_each (binding, (*node)->bindings)
            if (index_mentions(begin, binding->symbol))
                return NULL;
    }
    return begin;
}

static const Index *find_start(Arena *arena, const Node *map, const Range *tiles,
                               AccessList updates, int axis)
{
    for_each (update, updates)
        for (const Node *node = update->node; node != map; node = node_parent(node))
            for_each (range, node->ranges) {
                const Index *start = index_as_symbol(update->subscripts[axis]) == range->iterator
                                         ? slab_start(arena, map, tiles, range->begin)
                                         : NULL;
                if (start)
                    return start;
            }
    return NULL;
}

static bool keep_to_slabs(Analysis *analysis, Arena *arena, const Node *map, const Range *tiles,
                          AccessList updates, int axis)
{
    const Index *start = find_start(arena, map, tiles, updates, axis);
    int64_t coefficient, width;
    if (!start || !index_is_linear_in(start, tiles->iterator, &coefficient) ||
        __builtin_mul_overflow(coefficient, tiles->step->constant, &width) || width == INT64_MIN)
        return false;
    const Index *end = index_offset(arena, start, width < 0 ? -width : width);
    for_each (update, updates) {
        const Index *subscript = update->subscripts[axis];
        const Expr *inside = expr_and(arena, expr_relation(arena, start, OP_LESS_EQUAL, subscript),
                                      expr_relation(arena, subscript, OP_LESS, end));
        if (subscript->has_value || !proved(analysis_holds(analysis, update->node, inside)))
            return false;
    }
    return true;
}

static bool collect_updates(Arena *arena, const Node *map, const Variable *array,
                            AccessList *updates)
{
    for_each_node (node, map->body) {
        if (node->kind == NODE_NESTED)
            return false;
        for_each (assignment, node->assignments)
            if (assignment->update && assignment->target->variable == array)
                vector_push(arena, updates,
                            (Access){.node = node, .subscripts = assignment->target->subscripts});
    }
    return true;
}

bool analysis_updates_in_slabs(Analysis *analysis, const Node *map, int dimension,
                               const Variable *array)
{
    const Range *tiles = &map->ranges.items[dimension];
    if (map->kind != NODE_MAP || !index_is_constant(tiles->step, NULL))
        return false;
    Arena *arena = arena_create(analysis->arena);
    bool wanted_witnesses = analysis_want_witnesses(analysis, false), are_apart = false;
    AccessList updates = {0};
    if (collect_updates(arena, map, array, &updates))
        for (int axis = array->rank - 1; axis >= 0 && !are_apart; axis--)
            are_apart = keep_to_slabs(analysis, arena, map, tiles, updates, axis);
    analysis_want_witnesses(analysis, wanted_witnesses);
    arena_destroy(arena);
    return are_apart;
}
