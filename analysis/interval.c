/* Cheap proofs from the bounds of iterators. */
#include "analysis/interval.h"

#include "graph/rewrite.h"

/* How many nested minima and maxima are taken apart. */
enum { CHOICE_DEPTH = 4 };

bool interval_needs_all(const Term *term)
{
    return term->atom->kind == (term->coefficient > 0 ? ATOM_MIN : ATOM_MAX);
}

static bool evidently_nonnegative(Arena *arena, const Index *index, int depth)
{
    if (index->overflowed)
        return false;
    if (index_is_nonnegative(index))
        return true;
    for (int t = 0; depth > 0 && t < index->term_count; t++) {
        const Term *term = &index->terms[t];
        if (term->atom->kind != ATOM_MIN && term->atom->kind != ATOM_MAX)
            continue;
        bool needs_all = interval_needs_all(term);
        for (int k = 0; k < term->atom->operand_count; k++) {
            const Index *choice = index_replace_term(arena, index, term, term->atom->operands[k]);
            if (evidently_nonnegative(arena, choice, depth - 1) != needs_all)
                return !needs_all;
        }
        return needs_all;
    }
    return false;
}

bool interval_can_use(const Index *index)
{
    return index && !index->has_value && !index->overflowed;
}

bool interval_ordered(Arena *arena, const Node *node, int bound_ranges, const Index *low,
                      const Index *high)
{
    if (!interval_can_use(low) || !interval_can_use(high))
        return false;
    const Index *gap = index_subtract(arena, high, low);
    while (!evidently_nonnegative(arena, gap, CHOICE_DEPTH)) {
        if (!node || gap->term_count == 0)
            return false;
        if (bound_ranges > 0) {
            const Range *range = &node->ranges.items[--bound_ranges];
            if (index_mentions(gap, range->iterator))
                gap = index_bound(arena, gap, BOUND_LOWER, range->iterator,
                                  range_lowest(arena, range), range_highest(arena, range));
        } else {
            for (int b = node->bindings.count - 1; b >= 0; b--) {
                const Binding *binding = &node->bindings.items[b];
                if (!binding->value->has_value && index_mentions(gap, binding->symbol))
                    gap = index_substitute(arena, gap, binding->symbol, binding->value);
            }
            node = node_parent(node);
            bound_ranges = node ? node->ranges.count : 0;
        }
        if (!interval_can_use(gap))
            return false;
    }
    return true;
}
