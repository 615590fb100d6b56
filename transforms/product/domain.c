/* Inequalities on iterators, and Fourier-Motzkin elimination. */
#include "transforms/product/domain.h"

#include "graph/rewrite.h"

static int64_t coefficient_of(const Index *index, const Variable *symbol)
{
    int64_t coefficient = 0;
    index_is_linear_in(index, symbol, &coefficient);
    return coefficient;
}

/* Of two inequalities that differ by a constant, only the stricter is kept. */
static void insert(Arena *arena, Domain *domain, const Index *index)
{
    int64_t slack = 0;
    if (index_is_nonnegative(index))
        return;
    for_each (known, *domain) {
        if (index_is_constant(index_subtract(arena, *known, index), &slack)) {
            *known = slack > 0 ? index : *known;
            return;
        }
    }
    vector_push(arena, domain, index);
}

static bool mentions_any(const Index *index, VariableList iterators)
{
    for_each (iterator, iterators)
        if (index_mentions(index, *iterator))
            return true;
    return false;
}

bool domain_add(Arena *arena, Domain *domain, const Index *index, VariableList iterators)
{
    enum { INEQUALITY_LIMIT = 64 };
    if (index->overflowed || domain->count >= INEQUALITY_LIMIT)
        return false;
    for_each_term (term, index) {
        const Index *atom = index_of_atom(arena, term->atom);
        if (term->atom->kind != (term->coefficient > 0 ? ATOM_MIN : ATOM_MAX) ||
            !mentions_any(atom, iterators))
            continue;
        for (int k = 0; k < term->atom->operand_count; k++) {
            const Index *change = index_subtract(arena, term->atom->operands[k], atom);
            change = index_scale(arena, change, term->coefficient);
            if (!domain_add(arena, domain, index_add(arena, index, change), iterators))
                return false;
        }
        return true;
    }
    for_each (iterator, iterators) {
        int64_t coefficient = 0;
        if (!index_is_linear_in(index, *iterator, &coefficient) || coefficient < -1 ||
            coefficient > 1)
            return false;
    }
    insert(arena, domain, index);
    return true;
}

static Domain filter(Arena *arena, Domain domain, const Variable *symbol, bool mentions)
{
    Domain kept = {0};
    for_each (index, domain)
        if (index_mentions(*index, symbol) == mentions)
            vector_push(arena, &kept, *index);
    return kept;
}

Domain domain_mentioning(Arena *arena, Domain domain, const Variable *symbol)
{
    return filter(arena, domain, symbol, true);
}

Domain domain_free_of(Arena *arena, Domain domain, const Variable *symbol)
{
    return filter(arena, domain, symbol, false);
}

Domain domain_project(Arena *arena, Domain domain, const Variable *symbol)
{
    Domain projection = domain_free_of(arena, domain, symbol);
    for_each (lower, domain)
        for_each (upper, domain) {
            int64_t rise = coefficient_of(*lower, symbol), fall = -coefficient_of(*upper, symbol);
            if (rise > 0 && fall > 0)
                insert(arena, &projection,
                       index_add(arena, index_scale(arena, *lower, fall),
                                 index_scale(arena, *upper, rise)));
        }
    return projection;
}

static Domain at_extreme(Arena *arena, Domain domain, const Variable *symbol, Stretch stretch,
                         bool is_best)
{
    Domain result = {0};
    const Index *last = index_offset(arena, stretch.end, -1);
    for_each (index, domain) {
        bool rises = coefficient_of(*index, symbol) > 0;
        insert(arena, &result,
               index_substitute(arena, *index, symbol, rises == is_best ? last : stretch.begin));
    }
    return result;
}

Domain domain_somewhere(Arena *arena, Domain domain, const Variable *symbol, Stretch stretch)
{
    return at_extreme(arena, domain, symbol, stretch, true);
}

Domain domain_throughout(Arena *arena, Domain domain, const Variable *symbol, Stretch stretch)
{
    return at_extreme(arena, domain, symbol, stretch, false);
}

Stretch domain_stretch(Arena *arena, Domain domain, const Variable *symbol, Stretch within)
{
    for_each (index, domain) {
        int64_t coefficient = coefficient_of(*index, symbol);
        if (coefficient == 0)
            continue;
        const Index *rest = index_substitute(arena, *index, symbol, index_constant(arena, 0));
        const Index *quotient = index_floor_divide(
            arena, rest, index_constant(arena, coefficient > 0 ? coefficient : -coefficient));
        if (coefficient > 0) {
            const Index *begin = index_scale(arena, quotient, -1);
            within.begin = within.begin ? index_max(arena, within.begin, begin) : begin;
        } else {
            const Index *end = index_offset(arena, quotient, 1);
            within.end = within.end ? index_min(arena, within.end, end) : end;
        }
    }
    return within;
}

/* `index >= 0`, with the terms that it subtracts on the other side. */
static const Expr *inequality(Arena *arena, const Index *index)
{
    const Index *less = index_constant(arena, index->constant < 0 ? -index->constant : 0);
    for_each_term (term, index)
        if (term->coefficient < 0)
            less = index_subtract(
                arena, less,
                index_scale(arena, index_of_atom(arena, term->atom), term->coefficient));
    return expr_relation(arena, less, OP_LESS_EQUAL, index_add(arena, index, less));
}

const Expr *domain_condition(Arena *arena, Domain domain)
{
    const Expr *condition = NULL;
    for_each (index, domain)
        condition = expr_and(arena, condition, inequality(arena, *index));
    return condition;
}

Stretch stretch_from(Arena *arena, const Index *begin, int64_t length)
{
    return (Stretch){begin, index_offset(arena, begin, length)};
}

const Index *stretch_length(Arena *arena, Stretch stretch)
{
    return index_subtract(arena, stretch.end, stretch.begin);
}
