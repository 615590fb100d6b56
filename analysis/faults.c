/* Which indices may be evaluated where the program did not evaluate them. */
#include "analysis/faults.h"

static bool is_positive(const Index *index)
{
    const Atom *atom = index_as_atom(index);
    for (int k = 0; atom && atom->kind == ATOM_MAX && k < atom->operand_count; k++)
        if (is_positive(atom->operands[k]))
            return true;
    return index->constant > 0 && index_is_nonnegative(index);
}

static bool is_scalar_parameter(const Expr *expr)
{
    while (expr->kind == EXPR_CAST && type_is(expr->operands[0]->type, CLASS_INTEGER))
        expr = expr->operands[0];
    return expr->kind == EXPR_ELEMENT && expr->variable->kind == VARIABLE_VALUE;
}

static bool reads_more_than_parameters(const Index *index)
{
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        if (atom->kind == ATOM_VALUE && !is_scalar_parameter(atom->value))
            return true;
        for (int k = 0; k < atom->operand_count; k++)
            if (reads_more_than_parameters(atom->operands[k]))
                return true;
    }
    return false;
}

static bool may_be_zero(const Index *divisor)
{
    return index_is_constant(divisor, NULL) ? divisor->constant == 0 : !is_positive(divisor);
}

bool index_may_divide_by_zero(const Index *index)
{
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        if ((atom->kind == ATOM_QUOTIENT || atom->kind == ATOM_MODULO) &&
            may_be_zero(atom->operands[1]))
            return true;
        for (int k = 0; k < atom->operand_count; k++)
            if (index_may_divide_by_zero(atom->operands[k]))
                return true;
    }
    return false;
}

bool index_may_fault(const Index *index)
{
    return reads_more_than_parameters(index) || index_may_divide_by_zero(index);
}

bool range_may_fault(const Range *range)
{
    return index_may_fault(range->begin) || index_may_fault(range->end) ||
           index_may_fault(range->step);
}

bool index_is_pure(const Index *index)
{
    return !index->has_value && !index->overflowed && !index_may_divide_by_zero(index);
}
