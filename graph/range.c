/* How indices vary with a symbol, and the ranges that symbols run over. */
#include "graph/expr.h"

static bool atom_mentions(const Atom *atom, const Variable *variable)
{
    for (int k = 0; k < atom->operand_count; k++)
        if (index_mentions(atom->operands[k], variable))
            return true;
    return atom->symbol == variable || expr_mentions(atom->value, variable);
}

bool index_mentions(const Index *index, const Variable *variable)
{
    for (int k = 0; k < index->term_count; k++)
        if (atom_mentions(index->terms[k].atom, variable))
            return true;
    return false;
}

bool index_is_linear_in(const Index *index, const Variable *symbol, int64_t *coefficient)
{
    *coefficient = 0;
    for (int k = 0; k < index->term_count; k++) {
        if (index->terms[k].atom->symbol == symbol)
            *coefficient = index->terms[k].coefficient;
        else if (atom_mentions(index->terms[k].atom, symbol))
            return false;
    }
    return !index->overflowed;
}

static bool atom_is_nonnegative(const Atom *atom)
{
    if (atom->kind == ATOM_SYMBOL)
        return atom->symbol->is_size;
    if (atom->kind == ATOM_MODULO)
        return index_is_nonnegative(atom->operands[1]);
    int count = 0;
    for (int k = 0; k < atom->operand_count; k++)
        count += index_is_nonnegative(atom->operands[k]);
    return count > 0 && (atom->kind == ATOM_MAX || count == atom->operand_count);
}

bool index_is_nonnegative(const Index *index)
{
    for (int k = 0; k < index->term_count; k++)
        if (index->terms[k].coefficient < 0 || !atom_is_nonnegative(index->terms[k].atom))
            return false;
    return index->constant >= 0 && !index->overflowed;
}

static const Index *bound_atom(Arena *arena, const Atom *atom, BoundSide side,
                               const Variable *symbol, const Index *low, const Index *high)
{
    if (!atom_mentions(atom, symbol))
        return index_of_atom(arena, atom);
    if (atom->kind == ATOM_SYMBOL)
        return side == BOUND_LOWER ? low : high;
    if (atom->kind == ATOM_VALUE)
        return NULL;
    if (atom->kind == ATOM_QUOTIENT || atom->kind == ATOM_MODULO) {
        const Index *divisor = atom->operands[1];
        if (index_mentions(divisor, symbol) || !index_is_nonnegative(divisor))
            return NULL;
        if (atom->kind == ATOM_MODULO)
            return side == BOUND_LOWER ? index_constant(arena, 0)
                                       : index_offset(arena, divisor, -1);
        const Index *dividend = index_bound(arena, atom->operands[0], side, symbol, low, high);
        return dividend ? index_floor_divide(arena, dividend, divisor) : NULL;
    }

    /* A min is below each operand and a max above each, so there any one bound will do. */
    bool needs_all = atom->kind != (side == BOUND_UPPER ? ATOM_MIN : ATOM_MAX);
    const Index *result = NULL;
    int varying = 0;
    for (int k = 0; k < atom->operand_count; k++) {
        const Index *operand = atom->operands[k];
        if (atom->kind == ATOM_PRODUCT &&
            (index_mentions(operand, symbol) ? ++varying > 1 : !index_is_nonnegative(operand)))
            return NULL;
        const Index *bound = index_bound(arena, operand, side, symbol, low, high);
        if (!bound && needs_all)
            return NULL;
        if (bound)
            result = result ? index_combine(arena, atom->kind, result, bound) : bound;
    }
    return result;
}

/* Rewrites `min(a, b) + c` as `min(a + c, b + c)`, where the symbol may cancel: the length of a
   tile, `min(t + 32, n) - t`, is then seen to be at most 32. NULL if the index has no such term. */
static const Index *absorb_into_extremum(Arena *arena, const Index *index, const Variable *symbol)
{
    for (int k = 0; k < index->term_count; k++) {
        Term term = index->terms[k];
        if ((term.atom->kind != ATOM_MIN && term.atom->kind != ATOM_MAX) ||
            !atom_mentions(term.atom, symbol))
            continue;
        const Index *rest = index_subtract(
            arena, index, index_scale(arena, index_of_atom(arena, term.atom), term.coefficient));
        if (!index_mentions(rest, symbol))
            return NULL;
        AtomKind kind =
            (term.atom->kind == ATOM_MIN) == (term.coefficient > 0) ? ATOM_MIN : ATOM_MAX;
        const Index *result = NULL;
        for (int each = 0; each < term.atom->operand_count; each++) {
            const Index *operand = index_add(
                arena, index_scale(arena, term.atom->operands[each], term.coefficient), rest);
            result = result ? index_combine(arena, kind, result, operand) : operand;
        }
        return result;
    }
    return NULL;
}

const Index *index_bound(Arena *arena, const Index *index, BoundSide side, const Variable *symbol,
                         const Index *low, const Index *high)
{
    /* Each absorption doubles the work, so only short sums get it. */
    enum { ABSORPTION_TERM_LIMIT = 6, BOUND_SIZE_LIMIT = 150 };
    if (!index_mentions(index, symbol))
        return index->overflowed ? NULL : index;
    if (index->size > BOUND_SIZE_LIMIT)
        return NULL;
    const Index *absorbed = index->term_count <= ABSORPTION_TERM_LIMIT
                                ? absorb_into_extremum(arena, index, symbol)
                                : NULL;
    if (absorbed)
        index = absorbed;
    const Index *sum = index_constant(arena, index->constant);
    for (int k = 0; k < index->term_count; k++) {
        Term term = index->terms[k];
        const Index *bound =
            bound_atom(arena, term.atom, term.coefficient > 0 ? side : bound_opposite(side), symbol,
                       low, high);
        if (!bound)
            return NULL;
        sum = index_add(arena, sum, index_scale(arena, bound, term.coefficient));
    }
    return sum->overflowed || index->overflowed || sum->size > BOUND_SIZE_LIMIT ? NULL : sum;
}

Range range_create(Arena *arena, const char *name, const Index *begin, const Index *end)
{
    return (Range){symbol_create(arena, name), begin, end, index_constant(arena, 1)};
}

const Index *range_count(Arena *arena, const Range *range)
{
    const Index *distance = index_subtract(arena, range->end, range->begin);
    int64_t step;
    if (index_is_constant(range->step, &step)) {
        if (step == 0)
            return index_constant(arena, 0);
        int64_t sign = step < 0 ? -1 : 1;
        return index_ceiling_divide(arena, index_scale(arena, distance, sign),
                                    index_scale(arena, range->step, sign));
    }
    /* Written so that a step of zero divides nothing by zero. */
    const Index *one = index_constant(arena, 1);
    const Index *sign =
        index_max(arena, index_min(arena, range->step, one), index_constant(arena, -1));
    const Index *stride =
        index_max(arena, index_max(arena, range->step, index_scale(arena, range->step, -1)), one);
    return index_ceiling_divide(arena, index_multiply(arena, distance, sign), stride);
}

const Index *range_lowest(Arena *arena, const Range *range)
{
    if (index_is_nonnegative(range->step))
        return range->begin;
    const Index *last = index_offset(arena, range->end, 1);
    return index_is_constant(range->step, NULL) ? last : index_min(arena, range->begin, last);
}

const Index *range_highest(Arena *arena, const Range *range)
{
    const Index *last = index_offset(arena, range->end, -1);
    if (index_is_nonnegative(range->step))
        return last;
    return index_is_constant(range->step, NULL) ? range->begin
                                                : index_max(arena, range->begin, last);
}

bool range_mentions(const Range *range, const Variable *variable)
{
    return index_mentions(range->begin, variable) || index_mentions(range->end, variable) ||
           index_mentions(range->step, variable);
}
