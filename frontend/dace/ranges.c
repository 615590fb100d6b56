/* Forms of ranges that would hinder the optimizer and the compiler: single values, truncated
   ends, and slices that count from a moving start. */
#include "frontend/dace/reader.h"

#include "graph/access.h"
#include "graph/rewrite.h"

static bool is_plain_loop(const Node *node)
{
    if (node->kind != NODE_LOOP)
        return false;
    for_each_node (inner, node->body)
        if (inner->target == node)
            return false;
    return true;
}

void dace_drop_unit_ranges(Reader *reader)
{
    for_each_node (nest, reader->graph->body)
        for (int k = nest->ranges.count - 1; k >= 0; k--) {
            Range range = nest->ranges.items[k];
            if (range.begin->has_value || !index_is(range_count(reader->scratch, &range), 1) ||
                (nest->ranges.count == 1 && !is_plain_loop(nest)))
                continue;
            Rewriter rewriter = {.arena = reader->arena, .scratch = reader->scratch};
            rewriter_set_symbol(&rewriter, range.iterator, range.begin);
            vector_remove(&nest->ranges, k);
            if (nest->ranges.count == 0)
                nest->kind = NODE_SCOPE;
            rewrite_node(&rewriter, nest);
        }
}

/* ---- Truncated ends */

/* The same number wherever either is above `least`, with a quotient rounded down instead. The two
   roundings differ only for a negative dividend, where neither gives more than 0. */
static const Index *floored_above(Arena *arena, const Index *index, int64_t least)
{
    if (index->term_count != 1 || index->terms->coefficient != 1 || index->constant > least)
        return index;
    const Atom *atom = index->terms->atom;
    if (atom->kind != ATOM_VALUE || atom->value->kind != EXPR_OPERATION ||
        atom->value->op != OP_QUOTIENT)
        return index;
    const Index *dividend = index_from_expr(arena, atom->value->operands[0]);
    const Index *divisor = index_from_expr(arena, atom->value->operands[1]);
    int64_t constant;
    if (!index_is_constant(divisor, &constant) || constant < 1)
        return index;
    const Index *quotient = index_floor_divide(arena, floored_above(arena, dividend, 0), divisor);
    const Index *floored = index_offset(arena, quotient, index->constant);
    return floored->overflowed ? index : floored;
}

void dace_floor_ends(Reader *reader)
{
    for_each_node (node, reader->graph->body)
        for_each (range, node->ranges) {
            int64_t begin;
            if (index_is_constant(range->begin, &begin) && index_is_nonnegative(range->step))
                range->end = floored_above(reader->arena, range->end, begin);
        }
}

/* ---- Slices */

/* What every subscript that is read along the range adds to its iterator, or NULL. */
static const Index *common_offset(Arena *arena, const Node *product, const Range *range)
{
    const Index *common = NULL, *iterator = index_symbol(arena, range->iterator);
    Effects effects = region_effects(arena, product->body);
    for_each (access, effects.accesses)
        for (int d = 0; access->kind == ACCESS_READ && d < access->array->rank; d++) {
            if (!index_mentions(access->subscripts[d], range->iterator))
                continue;
            const Index *offset = index_subtract(arena, access->subscripts[d], iterator);
            if (offset->has_value || (common && !index_equal(common, offset)))
                return NULL;
            common = offset;
        }
    for_each (own, product->ranges)
        if (common && index_mentions(common, own->iterator))
            return NULL;
    return common;
}

static bool loses(const Index *before, const Index *after, const Variable *symbol)
{
    return index_mentions(before, symbol) && !index_mentions(after, symbol);
}

/* Whether an outer iterator or bound symbol moves the length of the range, but not `end`. */
static bool only_start_moves(const Node *product, const Range *range, const Index *end)
{
    for (const Node *outer = node_parent(product); outer; outer = node_parent(outer)) {
        for_each (around, outer->ranges)
            if (loses(range->end, end, around->iterator))
                return true;
        for_each (binding, outer->bindings)
            if (loses(range->end, end, binding->symbol))
                return true;
    }
    return false;
}

static void anchor_range(Reader *reader, Node *product, Range *range)
{
    Arena *arena = reader->arena;
    const Index *offset = common_offset(arena, product, range);
    const Index *end = offset ? index_add(arena, range->end, offset) : NULL;
    if (!end || end->overflowed || !only_start_moves(product, range, end))
        return;
    Range anchored = range_create(arena, range->iterator->name, offset, end);
    Rewriter rewriter = {.arena = arena, .scratch = reader->scratch};
    rewriter_set_symbol(&rewriter, range->iterator,
                        index_subtract(arena, index_symbol(arena, anchored.iterator), offset));
    rewrite_region(&rewriter, product->body);
    *range = anchored;
}

void dace_anchor_slices(Reader *reader)
{
    for_each_node (node, reader->graph->body)
        for (int k = 0; node->kind == NODE_LIBRARY && k < node->ranges.count; k++)
            anchor_range(reader, node, &node->ranges.items[k]);
}
