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

static bool may_divide_by_zero(const Atom *atom)
{
    if (atom->kind != ATOM_QUOTIENT && atom->kind != ATOM_MODULO)
        return false;
    const Index *divisor = atom->operands[1];
    return index_is_constant(divisor, NULL) ? divisor->constant == 0 : !is_positive(divisor);
}

bool index_may_divide_by_zero(const Index *index)
{
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        if (may_divide_by_zero(atom))
            return true;
        for (int k = 0; k < atom->operand_count; k++)
            if (index_may_divide_by_zero(atom->operands[k]))
                return true;
    }
    return false;
}

const Expr *index_guard_divisors(Arena *arena, const Expr *condition, const Index *index)
{
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        for (int k = 0; k < atom->operand_count; k++)
            condition = index_guard_divisors(arena, condition, atom->operands[k]);
        if (may_divide_by_zero(atom))
            condition = expr_and(
                arena, condition,
                expr_relation(arena, atom->operands[1], OP_NOT_EQUAL, index_constant(arena, 0)));
    }
    return condition;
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
