/* Small proofs about indices, to keep inferred ranges plain and to spare temporaries. */
#include "frontend/kernel/formula.h"

/* How many cases of min and max one proof may look at. */
#define CASE_LIMIT 64

IndexList proof_split(Arena *arena, const Index *index, bool *is_least)
{
    IndexList cases = {0};
    const Term *chosen = NULL;
    for (const Term *term = index->terms; term < index->terms + index->term_count; term++) {
        AtomKind kind = term->atom->kind;
        if (kind != ATOM_MIN && kind != ATOM_MAX)
            continue;
        /* A least of several is split first, as that loses nothing. */
        bool least = (kind == ATOM_MIN) == (term->coefficient > 0);
        if (!chosen || (least && !*is_least)) {
            chosen = term;
            *is_least = least;
        }
    }
    if (!chosen)
        return cases;
    const Index *rest = index_subtract(
        arena, index, index_scale(arena, index_of_atom(arena, chosen->atom), chosen->coefficient));
    for (int i = 0; i < chosen->atom->operand_count; i++)
        vector_push(arena, &cases,
                    index_add(arena, rest,
                              index_scale(arena, chosen->atom->operands[i], chosen->coefficient)));
    return cases;
}

/* Uses the outermost `range_count` ranges around the statement. */
static bool prove(const Builder *builder, const Index *index, int range_count, int *cases_left)
{
    Arena *arena = builder->arena;
    if (!index || index->overflowed || --*cases_left < 0)
        return false;
    if (index_is_nonnegative(index))
        return true;
    bool is_least = false;
    IndexList cases = proof_split(arena, index, &is_least);
    for_each (one, cases)
        if (prove(builder, *one, range_count, cases_left) != is_least)
            return !is_least;
    if (cases.count > 0)
        return is_least;

    while (range_count-- > 0) {
        const Range *range = &builder->ranges.items[range_count];
        if (!index_mentions(index, range->iterator))
            continue;
        const Index *bound = index_bound(arena, index, BOUND_LOWER, range->iterator,
                                         range_lowest(arena, range), range_highest(arena, range));
        /* Data that a range read may have changed since. */
        return bound && !bound->has_value && prove(builder, bound, range_count, cases_left);
    }
    return false;
}

bool proof_nonnegative(const Builder *builder, const Index *index)
{
    int cases_left = CASE_LIMIT;
    return prove(builder, index, builder->place.range_count, &cases_left);
}

static bool is_at_most(const Builder *builder, const Index *left, const Index *right)
{
    return index_equal(left, right) ||
           proof_nonnegative(builder, index_subtract(builder->arena, right, left));
}

const Index *proof_min(const Builder *builder, const Index *left, const Index *right)
{
    if (is_at_most(builder, left, right))
        return left;
    return is_at_most(builder, right, left) ? right : index_min(builder->arena, left, right);
}

const Index *proof_max(const Builder *builder, const Index *left, const Index *right)
{
    if (is_at_most(builder, right, left))
        return left;
    return is_at_most(builder, left, right) ? right : index_max(builder->arena, left, right);
}

static bool exceeds(const Builder *builder, const Index *left, const Index *right)
{
    const Index *excess = index_subtract(builder->arena, left, right);
    bool is_polynomial = excess->term_count > 0;
    for (int t = 0; t < excess->term_count; t++)
        is_polynomial &= excess->terms[t].atom->kind == ATOM_SYMBOL ||
                         excess->terms[t].atom->kind == ATOM_PRODUCT;
    return (is_polynomial && index_is_nonnegative(excess)) ||
           proof_nonnegative(builder, index_offset(builder->arena, excess, -1));
}

bool proof_extents_differ(const Builder *builder, const Index *left, const Index *right)
{
    return !index_equal(left, right) &&
           (exceeds(builder, left, right) || exceeds(builder, right, left));
}
