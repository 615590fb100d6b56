/* Upper bounds on extents and trip counts. */
#include "codegen/passes.h"
#include "graph/rewrite.h"

/* How many operands of minima are tried for one bound. */
#define SPLIT_BUDGET 64

void bounds_enter(Arena *arena, SymbolSpanList *spans, const Statement *statement)
{
    if (statement->kind == STATEMENT_FOR) {
        const Range *range = &statement->range;
        vector_push(
            arena, spans,
            (SymbolSpan){range->iterator, range_lowest(arena, range), range_highest(arena, range)});
    }
    if (statement->kind == STATEMENT_DECLARE && statement->variable->kind == VARIABLE_SYMBOL) {
        const Index *value = index_from_expr(arena, statement->value);
        vector_push(arena, spans, (SymbolSpan){statement->variable, value, value});
    }
}

static const Index *bound(Arena *arena, const Index *index, SymbolSpanList spans, int *budget);

/* Each operand of an added minimum bounds the index, and in `min(i + 32, n) - i` that lets the
   iterator cancel before it is bounded. */
static const Index *bound_by_operands(Arena *arena, const Index *index, const Term *term,
                                      SymbolSpanList spans, int *budget)
{
    const Index *whole = index_scale(arena, index_of_atom(arena, term->atom), term->coefficient);
    const Index *rest = index_subtract(arena, index, whole);
    const Index *least = NULL;
    for (int i = 0; i < term->atom->operand_count; i++) {
        const Index *operand = index_scale(arena, term->atom->operands[i], term->coefficient);
        const Index *found = bound(arena, index_add(arena, rest, operand), spans, budget);
        if (found)
            least = least ? index_min(arena, least, found) : found;
    }
    return least;
}

static const Index *bound(Arena *arena, const Index *index, SymbolSpanList spans, int *budget)
{
    if (!index || index->overflowed)
        return NULL;
    while (spans.count > 0 && !index_mentions(index, spans.items[spans.count - 1].symbol))
        spans.count--;
    if (spans.count == 0 && !index->has_value)
        return index;
    for (int i = 0; i < index->term_count; i++) {
        const Term *term = &index->terms[i];
        if (*budget > 0 && term->atom->kind == (term->coefficient > 0 ? ATOM_MIN : ATOM_MAX)) {
            *budget -= term->atom->operand_count;
            return bound_by_operands(arena, index, term, spans, budget);
        }
    }
    if (spans.count == 0) {
        int64_t limit = 0;
        return bounds_constant(index, &limit) ? index_constant(arena, limit) : NULL;
    }
    const SymbolSpan *span = &spans.items[--spans.count];
    if (!span->low || !span->high)
        return NULL;
    const Index *freed =
        span->low == span->high
            ? index_substitute(arena, index, span->symbol, span->low)
            : index_bound(arena, index, BOUND_UPPER, span->symbol, span->low, span->high);
    return bound(arena, freed, spans, budget);
}

const Index *bounds_above(Arena *arena, const Index *index, SymbolSpanList spans)
{
    int budget = SPLIT_BUDGET;
    return bound(arena, index, spans, &budget);
}

static bool atom_limit(const Atom *atom, int64_t *limit)
{
    int64_t divisor = 0;
    if (atom->kind == ATOM_MODULO || atom->kind == ATOM_QUOTIENT) {
        if (!index_is_constant(atom->operands[1], &divisor) || divisor <= 0)
            return false;
        *limit = divisor - 1;
        if (atom->kind == ATOM_MODULO)
            return true;
        if (!bounds_constant(atom->operands[0], limit))
            return false;
        *limit /= divisor;
        return true;
    }
    if (atom->kind != ATOM_MIN && atom->kind != ATOM_MAX)
        return false;
    int known = 0;
    for (int i = 0; i < atom->operand_count; i++) {
        int64_t operand = 0;
        if (!bounds_constant(atom->operands[i], &operand))
            continue;
        if (known++ == 0 || (atom->kind == ATOM_MIN) == (operand < *limit))
            *limit = operand;
    }
    return known >= (atom->kind == ATOM_MIN ? 1 : atom->operand_count);
}

bool bounds_constant(const Index *index, int64_t *limit)
{
    int64_t sum = index->constant;
    for (int i = 0; i < index->term_count; i++) {
        const Term *term = &index->terms[i];
        int64_t part = 0;
        if (term->coefficient < 0 || !atom_limit(term->atom, &part) ||
            __builtin_mul_overflow(part, term->coefficient, &part) ||
            __builtin_add_overflow(sum, part, &sum))
            return false;
    }
    *limit = sum;
    return !index->overflowed;
}
