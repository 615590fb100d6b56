/* Small proofs about indices, to keep inferred ranges plain and to spare temporaries. */
#include "frontend/kernel/formula.h"

/* How many cases of min and max one proof may look at. */
#define CASE_LIMIT 64

IndexList proof_split(Arena *arena, const Index *index, bool *is_least)
{
    IndexList cases = {0};
    const Term *chosen = NULL;
    for_each_term (term, index) {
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

typedef struct {
    const Builder *builder;
    Rewriter *sizes; /* or NULL */
    int cases_left;
} Proof;

/* Uses the outermost `range_count` ranges around the statement. */
static bool prove(Proof *proof, const Index *index, int range_count)
{
    const Builder *builder = proof->builder;
    Arena *arena = builder->arena;
    if (!index || index->overflowed || --proof->cases_left < 0)
        return false;
    if (proof->sizes)
        index = rewrite_index(proof->sizes, index);
    if (index_is_nonnegative(index))
        return true;
    bool is_least = false;
    IndexList cases = proof_split(arena, index, &is_least);
    for_each (one, cases)
        if (prove(proof, *one, range_count) != is_least)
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
        return bound && !bound->has_value && prove(proof, bound, range_count);
    }
    return false;
}

bool proof_nonnegative(const Builder *builder, const Index *index)
{
    return prove(&(Proof){builder, NULL, CASE_LIMIT}, index, builder->place.range_count);
}

bool proof_nonnegative_as_declared(const Builder *builder, const Index *index)
{
    return prove(&(Proof){builder, builder->sizes, CASE_LIMIT}, index, builder->place.range_count);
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
    if (builder->sizes)
        excess = rewrite_index(builder->sizes, excess);
    bool is_polynomial = excess->term_count > 0;
    for (int t = 0; t < excess->term_count; t++)
        is_polynomial &= excess->terms[t].atom->kind == ATOM_SYMBOL ||
                         excess->terms[t].atom->kind == ATOM_PRODUCT;
    return (is_polynomial && index_is_nonnegative(excess)) ||
           proof_nonnegative_as_declared(builder, index_offset(builder->arena, excess, -1));
}

bool proof_extents_differ(const Builder *builder, const Index *left, const Index *right)
{
    return !index_equal(left, right) &&
           (exceeds(builder, left, right) || exceeds(builder, right, left));
}
