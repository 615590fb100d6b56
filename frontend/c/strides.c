/* The strides that flat subscripts spell out, and dividing a subscript by one. */
#include "frontend/c/strides.h"

enum { STRIDE_LIMIT = 6 };

static Term leading_term(const Index *stride)
{
    Term leading = {stride->constant, NULL};
    for (int k = 0; k < stride->term_count; k++) {
        Term term = stride->terms[k];
        if (!leading.atom || term.atom->operand_count > leading.atom->operand_count ||
            leading.coefficient < 0)
            leading = term;
    }
    return leading;
}

Cell strides_divide(Arena *arena, const Index *index, const Index *stride)
{
    Term leading = leading_term(stride);
    Cell cell = {index_constant(arena, leading.atom ? 0 : index->constant / stride->constant),
                 NULL};
    for (int round = 0; round < 2 * index->term_count + 2; round++) {
        cell.column = index_subtract(arena, index, index_multiply(arena, cell.row, stride));
        const Index *part = NULL;
        for (int k = 0; leading.coefficient > 0 && !part && k < cell.column->term_count; k++)
            part = index_divide_term(arena, cell.column->terms[k], leading);
        if (!part)
            return cell;
        cell.row = index_add(arena, cell.row, part);
    }
    cell.column = index_subtract(arena, index, index_multiply(arena, cell.row, stride));
    return cell;
}

const Index *strides_subscript(Survey *survey, const Access *access)
{
    return rewrite_index(&survey->bindings, access->subscripts[0]);
}

/* What multiplies one varying factor, where that is known on entry. */
static const Index *coefficient_of(Survey *survey, const Index *index, const Index *factor)
{
    Arena *arena = survey->arena;
    const Index *sum = index_constant(arena, 0);
    for (int k = 0; k < index->term_count; k++) {
        const Index *part =
            index_divide_term(arena, index->terms[k], (Term){1, index_as_atom(factor)});
        if (part)
            sum = index_add(arena, sum, part);
    }
    if (leading_term(sum).coefficient < 0)
        sum = index_scale(arena, sum, -1);
    return reach_is_fixed(survey, sum) && !index_is(sum, 0) && !index_is(sum, 1) ? sum : NULL;
}

static bool is_simpler(const Index *left, const Index *right)
{
    return left->size != right->size ? left->size < right->size : left->constant < right->constant;
}

IndexList strides_find(Survey *survey, AccessList accesses)
{
    IndexList strides = {0};
    for_each (access, accesses) {
        const Index *subscript = strides_subscript(survey, access);
        for (int k = 0; k < subscript->term_count; k++) {
            IndexList factors = atom_factors(survey->arena, subscript->terms[k].atom);
            for_each (factor, factors) {
                const Index *stride = reach_is_fixed(survey, *factor)
                                          ? NULL
                                          : coefficient_of(survey, subscript, *factor);
                for_each (known, strides)
                    if (stride && index_equal(*known, stride))
                        stride = NULL;
                if (stride && strides.count < STRIDE_LIMIT)
                    vector_push(survey->scratch, &strides, stride);
            }
        }
    }
    for (int k = 1; k < strides.count; k++)
        for (int at = k; at > 0 && is_simpler(strides.items[at], strides.items[at - 1]); at--) {
            const Index *earlier = strides.items[at - 1];
            strides.items[at - 1] = strides.items[at];
            strides.items[at] = earlier;
        }
    return strides;
}
