/* Gaussian elimination over the atoms of indices, each taken as a free integer. */
#include "analysis/equations.h"

static bool atoms_equal(const Atom *left, const Atom *right)
{
    if (left->kind == ATOM_SYMBOL || right->kind == ATOM_SYMBOL)
        return left->kind == right->kind && left->symbol == right->symbol;
    Index one = {.terms = &(Term){1, left}, .term_count = 1};
    Index other = {.terms = &(Term){1, right}, .term_count = 1};
    return index_equal(&one, &other);
}

/* Two levels of a ring, such as `t % 3` and `(t + 1) % 3`. */
static bool are_other_residues(const Atom *left, const Atom *right)
{
    int64_t modulus = 0;
    if (!left || !right || left->kind != ATOM_MODULO || right->kind != ATOM_MODULO ||
        !index_is_constant(left->operands[1], &modulus) || modulus < 2 || modulus > INT32_MAX ||
        !index_is(right->operands[1], modulus))
        return false;
    Index one = *left->operands[0], other = *right->operands[0];
    int64_t distance = one.constant % modulus - other.constant % modulus;
    one.constant = other.constant = 0;
    return distance % modulus != 0 && index_equal(&one, &other);
}

bool equations_never_equal(const Index *left, const Index *right)
{
    if (!left->has_value && are_other_residues(index_as_atom(left), index_as_atom(right)))
        return true;
    if (left->has_value || left->constant == right->constant ||
        left->term_count != right->term_count)
        return false;
    for (int t = 0; t < left->term_count; t++)
        if (left->terms[t].coefficient != right->terms[t].coefficient ||
            !atoms_equal(left->terms[t].atom, right->terms[t].atom))
            return false;
    return true;
}

static int64_t coefficient_of(const Index *index, const Atom *atom)
{
    for (int t = 0; t < index->term_count; t++)
        if (atoms_equal(index->terms[t].atom, atom))
            return index->terms[t].coefficient;
    return 0;
}

/* A positive multiple of `left - right` in which no row's first atom occurs, or NULL. */
static const Index *reduce(const Equations *equations, const Index *left, const Index *right)
{
    if (left->has_value || right->has_value)
        return NULL;
    Arena *arena = equations->arena;
    const Index *rest = index_subtract(arena, left, right);
    for_each (row, equations->rows) {
        const Term *pivot = &(*row)->terms[0];
        int64_t coefficient = coefficient_of(rest, pivot->atom);
        if (coefficient != 0)
            rest = index_subtract(arena, index_scale(arena, rest, pivot->coefficient),
                                  index_scale(arena, *row, coefficient));
    }
    return rest->overflowed ? NULL : rest;
}

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* An index can be zero only if the common divisor of its coefficients divides its constant. */
static bool can_be_zero(const Index *index)
{
    uint64_t divisor = 0;
    for (int t = 0; t < index->term_count; t++)
        for (uint64_t next = magnitude(index->terms[t].coefficient); next != 0;) {
            uint64_t remainder = divisor % next;
            divisor = next;
            next = remainder;
        }
    return divisor == 0 ? index->constant == 0 : magnitude(index->constant) % divisor == 0;
}

void equations_add(Equations *equations, const Index *left, const Index *right)
{
    const Index *row = reduce(equations, left, right);
    if (!row)
        return;
    if (!can_be_zero(row))
        equations->is_contradictory = true;
    if (row->term_count == 0)
        return;
    if (row->terms[0].coefficient < 0)
        row = index_scale(equations->arena, row, -1);
    if (!row->overflowed)
        vector_push(equations->arena, &equations->rows, row);
}

/* The quotient, if two subscripts are the row and the column of a reshape: `q // n, q % n`. */
static const Atom *reshaped(const Index *const *subscripts)
{
    const Atom *row = index_as_atom(subscripts[0]), *column = index_as_atom(subscripts[1]);
    return row && column && row->kind == ATOM_QUOTIENT && column->kind == ATOM_MODULO &&
                   !subscripts[0]->has_value && indices_equal(row->operands, column->operands, 2)
               ? row
               : NULL;
}

void equations_add_elements(Equations *equations, const Index *const *left,
                            const Index *const *right, int rank)
{
    for (int d = 0; d < rank; d++) {
        equations_add(equations, left[d], right[d]);
        const Atom *one = d + 1 < rank ? reshaped(left + d) : NULL;
        const Atom *other = one ? reshaped(right + d) : NULL;
        if (other && index_equal(one->operands[1], other->operands[1]))
            equations_add(equations, one->operands[0], other->operands[0]);
    }
}

static bool compares_indices(const Expr *expr)
{
    return expr->kind == EXPR_OPERATION && operator_is_comparison(expr->op) &&
           expr->operands[0]->kind == EXPR_INDEX && expr->operands[1]->kind == EXPR_INDEX;
}

/* Whether the equations force the condition to have that truth. */
static bool forces(const Equations *equations, const Expr *condition, bool truth)
{
    Value value = {0};
    if (expr_is_constant(condition, &value))
        return (value.integer != 0) == truth;
    if (condition->kind != EXPR_OPERATION)
        return false;
    const Expr *const *operands = condition->operands;
    if (condition->op == OP_NOT)
        return forces(equations, operands[0], !truth);
    if (condition->op == (truth ? OP_AND : OP_OR))
        return forces(equations, operands[0], truth) && forces(equations, operands[1], truth);
    if (condition->op == (truth ? OP_OR : OP_AND))
        return forces(equations, operands[0], truth) || forces(equations, operands[1], truth);
    if (!compares_indices(condition))
        return false;
    const Index *difference = reduce(equations, operands[0]->index, operands[1]->index);
    Value sides[2] = {{.integer = 0}, {.integer = 0}};
    return difference && index_is_constant(difference, &sides[0].integer) &&
           operator_apply(condition->op, TYPE_I64, sides, &value) && (value.integer != 0) == truth;
}

static void assume(Equations *equations, const Expr *condition)
{
    if (condition->kind == EXPR_OPERATION && condition->op == OP_AND) {
        assume(equations, condition->operands[0]);
        assume(equations, condition->operands[1]);
    } else if (compares_indices(condition) && condition->op == OP_EQUAL) {
        equations_add(equations, condition->operands[0]->index, condition->operands[1]->index);
    }
}

bool equations_exclude(Equations *equations, const Expr *condition)
{
    if (condition)
        assume(equations, condition);
    return equations->is_contradictory || (condition && forces(equations, condition, false));
}
