/* C's arithmetic. An integer is followed twice: as the value that C computes, and as an index,
   which takes the value's place wherever the two are equal and read no data. */
#include "frontend/c/lowering.h"

/* A 64-bit unsigned product with a larger factor is a hash, which is meant to wrap. */
#define MODULAR_FACTOR_LIMIT (INT64_C(1) << 31)

static const Operator operators[] = {
    [C_ADD] = OP_ADD,
    [C_SUBTRACT] = OP_SUBTRACT,
    [C_MULTIPLY] = OP_MULTIPLY,
    [C_DIVIDE] = OP_QUOTIENT,
    [C_REMAINDER] = OP_REMAINDER,
    [C_SHIFT_LEFT] = OP_SHIFT_LEFT,
    [C_SHIFT_RIGHT] = OP_SHIFT_RIGHT,
    [C_BIT_AND] = OP_BIT_AND,
    [C_BIT_OR] = OP_BIT_OR,
    [C_BIT_XOR] = OP_BIT_XOR,
    [C_LESS] = OP_LESS,
    [C_LESS_EQUAL] = OP_LESS_EQUAL,
    [C_GREATER] = OP_GREATER,
    [C_GREATER_EQUAL] = OP_GREATER_EQUAL,
    [C_EQUAL] = OP_EQUAL,
    [C_NOT_EQUAL] = OP_NOT_EQUAL,
};

static bool is_symbolic(Number number)
{
    return number.is_exact && !number.index->has_value;
}

Number c_number(Lowering *lowering, const Expr *value)
{
    if (!type_is(value->type, CLASS_INTEGER | CLASS_BOOL))
        return (Number){.value = value};
    const Expr *wide = expr_cast(lowering->arena, TYPE_I64, value);
    const Index *index =
        wide->kind == EXPR_INDEX
            ? wide->index
            : index_of_atom(lowering->arena, &(Atom){.kind = ATOM_VALUE, .value = wide});
    return (Number){value, index,
                    value->type != TYPE_U64 || (!index->has_value && index->constant >= 0)};
}

Number c_number_from_index(Lowering *lowering, Type type, const Index *index)
{
    Arena *arena = lowering->arena;
    return (Number){expr_cast(arena, type, expr_from_index(arena, index)), index, true};
}

static Number exact(Lowering *lowering, const Expr *value, const Index *index)
{
    if (index->overflowed)
        return c_number(lowering, value);
    return index->has_value ? (Number){value, index, true}
                            : c_number_from_index(lowering, value->type, index);
}

/* `value` is `index` wrapped into its type. */
static Number wrapped(Lowering *lowering, const Expr *value, const Index *index)
{
    Interval range = c_type_interval(value->type);
    if (index->overflowed)
        return c_number(lowering, value);
    if (type_size(value->type) == 8) /* the ends of i64 stand for no bound */
        range = (Interval){range.low + (range.low < 0), range.high - 1};
    if (c_prove_between(lowering, range.low, index, range.high))
        return exact(lowering, value, index);
    /* A sum or a product of unsigned values that did not wrap is not negative. */
    if (value->type == TYPE_U32 &&
        c_require_unwrapped(lowering, index,
                            value->kind == EXPR_OPERATION &&
                                (value->op == OP_ADD || value->op == OP_MULTIPLY)))
        return exact(lowering, value, index);
    bool is_modular = value->type == TYPE_U64;
    for (int k = 0; k < index->term_count; k++)
        is_modular &= index->terms[k].coefficient < MODULAR_FACTOR_LIMIT &&
                      index->terms[k].coefficient > -MODULAR_FACTOR_LIMIT;
    return is_modular ? (Number){value, index, false} : c_number(lowering, value);
}

static const Expr *operation(Lowering *lowering, Operator op, const Expr *left, const Expr *right)
{
    Value values[2], result;
    if (expr_is_constant(left, &values[0]) && expr_is_constant(right, &values[1]) &&
        operator_apply(op, left->type, values, &result))
        return expr_literal(lowering->arena, operator_result_type(op, left->type), result);
    return expr_binary(lowering->arena, op, left, right);
}

const Expr *c_truth(Lowering *lowering, Number number)
{
    const Expr *value = number.value;
    if (value->kind == EXPR_CAST && value->operands[0]->type == TYPE_BOOL)
        value = value->operands[0];
    if (value->type == TYPE_BOOL)
        return value;
    return c_compare(lowering, C_NOT_EQUAL, number,
                     c_number(lowering, expr_integer(lowering->arena, value->type, 0)));
}

Number c_convert(Lowering *lowering, Number number, Type type)
{
    Type from = number.value->type;
    if (from == type)
        return number;
    if (type == TYPE_BOOL)
        return c_number(lowering, c_truth(lowering, number));
    const Expr *value = expr_cast(lowering->arena, type, number.value);
    if (!number.index || !type_is(type, CLASS_INTEGER) || expr_is_constant(value, NULL))
        return c_number(lowering, value);
    bool widens = type_size(type) >= type_size(from) && type_is(type, CLASS_UNSIGNED);
    if (number.is_exact && (type_holds(type, from) || type == TYPE_I64 ||
                            (widens && c_prove_between(lowering, 0, number.index, INT64_MAX))))
        return exact(lowering, value, number.index);
    return wrapped(lowering, value, number.index);
}

/* Signed overflow is undefined, so signed arithmetic is exact. */
static Number ring_result(Lowering *lowering, const Expr *value, const Index *index)
{
    return type_is(value->type, CLASS_SIGNED) ? exact(lowering, value, index)
                                              : wrapped(lowering, value, index);
}

Number c_unary(Lowering *lowering, COperator op, Number operand)
{
    Arena *arena = lowering->arena;
    const Expr *value = operand.value;
    bool is_complex = type_is(value->type, CLASS_COMPLEX);
    if (op == C_PLUS || (op == C_REAL && !is_complex))
        return operand;
    if (op == C_REAL || op == C_IMAGINARY)
        return c_number(lowering,
                        is_complex ? expr_unary(arena, op == C_REAL ? OP_REAL : OP_IMAGINARY, value)
                                   : expr_integer(arena, value->type, 0));
    if (!operand.index)
        return c_number(lowering,
                        expr_unary(arena, op == C_NEGATE ? OP_NEGATE : OP_CONJUGATE, value));
    Value constant;
    if (op == C_BIT_NOT)
        return c_number(lowering, expr_is_constant(value, &constant)
                                      ? expr_integer(arena, value->type, ~constant.integer)
                                      : expr_unary(arena, OP_BIT_NOT, value));
    return ring_result(lowering, expr_unary(arena, OP_NEGATE, value),
                       index_scale(arena, operand.index, -1));
}

/* C's quotient of a dividend of either sign. */
static const Index *truncated_quotient(Arena *arena, const Index *dividend, const Index *divisor)
{
    const Index *zero = index_constant(arena, 0);
    const Index *above = index_max(arena, dividend, zero);
    const Index *below = index_max(arena, index_scale(arena, dividend, -1), zero);
    return index_subtract(arena, index_floor_divide(arena, above, divisor),
                          index_floor_divide(arena, below, divisor));
}

/* The index that a division, a shift or a mask of symbols equals, or NULL. */
static const Index *floor_form(Lowering *lowering, COperator op, Number left, Number right)
{
    Arena *arena = lowering->arena;
    if (!is_symbolic(left) || !is_symbolic(right))
        return NULL;
    int64_t constant = -1;
    bool is_small =
        index_is_constant(right.index, &constant) && constant >= 0 && constant < INT32_MAX;
    if (op == C_BIT_AND && is_small && !(constant & (constant + 1)))
        return index_modulo(arena, left.index, index_constant(arena, constant + 1));
    if (op == C_SHIFT_RIGHT && is_small && constant < 31)
        return index_floor_divide(arena, left.index, index_constant(arena, INT64_C(1) << constant));
    if ((op != C_DIVIDE && op != C_REMAINDER) || index_is(right.index, 0) ||
        (op == C_REMAINDER && !c_prove_between(lowering, 0, left.index, INT64_MAX)))
        return NULL;
    if (!c_ensure_nonnegative(lowering, left.index, right.index))
        return lowering->is_row_length && op == C_DIVIDE && is_small
                   ? truncated_quotient(arena, left.index, right.index)
                   : NULL;
    return index_combine(arena, op == C_DIVIDE ? ATOM_QUOTIENT : ATOM_MODULO, left.index,
                         right.index);
}

static Number integer_arithmetic(Lowering *lowering, COperator op, Number left, Number right)
{
    Arena *arena = lowering->arena;
    right = c_convert(lowering, right, left.value->type);
    const Expr *value = operation(lowering, operators[op], left.value, right.value);
    if (expr_is_constant(value, NULL))
        return c_number(lowering, value);
    if (op == C_ADD)
        return ring_result(lowering, value, index_add(arena, left.index, right.index));
    if (op == C_SUBTRACT)
        return ring_result(lowering, value, index_subtract(arena, left.index, right.index));
    if (op == C_MULTIPLY)
        return ring_result(lowering, value, index_multiply(arena, left.index, right.index));
    /* Compilers let a signed shift wrap, so only a short one is taken to be a product. */
    int64_t count;
    if (op == C_SHIFT_LEFT && index_is_constant(right.index, &count) && count >= 0 && count < 31) {
        const Index *product = index_scale(arena, left.index, INT64_C(1) << count);
        return count <= 4 && is_symbolic(left) ? ring_result(lowering, value, product)
                                               : wrapped(lowering, value, product);
    }
    const Index *index = floor_form(lowering, op, left, right);
    return index ? exact(lowering, value, index) : c_number(lowering, value);
}

/* A real operand has no imaginary part, not a zero one: that shows in signed zeros and NaNs. */
static Number mixed_arithmetic(Lowering *lowering, Operator op, Number left, Number right)
{
    Arena *arena = lowering->arena;
    bool is_left = type_is(left.value->type, CLASS_COMPLEX);
    const Expr *whole = c_shareable(lowering, is_left ? left : right).value;
    const Expr *real = expr_cast(arena, type_component(whole->type),
                                 c_shareable(lowering, is_left ? right : left).value);
    if (op == OP_DIVIDE && !is_left)
        return c_number(lowering,
                        expr_binary(arena, op, expr_cast(arena, whole->type, real), whole));
    Value constant;
    bool is_constant = expr_is_constant(whole, &constant);
    const Expr *parts[2];
    for (int k = 0; k < 2; k++) {
        parts[k] = is_constant
                       ? expr_literal(arena, real->type,
                                      (Value){.real = k ? constant.imaginary : constant.real})
                       : expr_unary(arena, k ? OP_IMAGINARY : OP_REAL, whole);
        if (k == 0 || op == OP_MULTIPLY || op == OP_DIVIDE)
            parts[k] =
                operation(lowering, op, is_left ? parts[k] : real, is_left ? real : parts[k]);
        else if (op == OP_SUBTRACT && !is_left)
            parts[k] = expr_unary(arena, OP_NEGATE, parts[k]);
    }
    return c_number(lowering, expr_operation(arena, OP_COMPLEX, parts));
}

Number c_arithmetic(Lowering *lowering, COperator op, Number left, Number right)
{
    if (left.index)
        return integer_arithmetic(lowering, op, left, right);
    Operator floating = op == C_DIVIDE ? OP_DIVIDE : operators[op];
    if (type_is(left.value->type, CLASS_COMPLEX) != type_is(right.value->type, CLASS_COMPLEX))
        return mixed_arithmetic(lowering, floating, left, right);
    return c_number(lowering, operation(lowering, floating, left.value, right.value));
}

const Expr *c_compare(Lowering *lowering, COperator op, Number left, Number right)
{
    Arena *arena = lowering->arena;
    if (is_symbolic(left) && is_symbolic(right))
        return operation(lowering, operators[op], expr_from_index(arena, left.index),
                         expr_from_index(arena, right.index));
    Type type = type_is(right.value->type, CLASS_COMPLEX) ? right.value->type : left.value->type;
    return operation(lowering, operators[op], expr_cast(arena, type, left.value),
                     expr_cast(arena, type, right.value));
}

static bool is_same(const Expr *compared, Number number)
{
    return expr_equal(compared, number.value) || (compared->kind == EXPR_INDEX && number.is_exact &&
                                                  index_equal(compared->index, number.index));
}

/* OP_MIN or OP_MAX if the choice is that of `chosen` and `other` for every input. */
static Operator extremum_of(const Expr *condition, Number chosen, Number other)
{
    if (condition->kind != EXPR_OPERATION || condition->op < OP_LESS ||
        condition->op > OP_GREATER_EQUAL)
        return OP_NONE;
    bool is_strict = condition->op == OP_LESS || condition->op == OP_GREATER;
    bool is_less = condition->op == OP_LESS || condition->op == OP_LESS_EQUAL;
    const Expr *const *sides = condition->operands;
    for (int k = 0; k < 2 && (is_strict || chosen.index); k++)
        if (is_same(sides[k], chosen) && is_same(sides[1 - k], other))
            return is_less == (k == 0) ? OP_MIN : OP_MAX;
    return OP_NONE;
}

Number c_choose(Lowering *lowering, const Expr *condition, Number chosen, Number other)
{
    Arena *arena = lowering->arena;
    Operator op = extremum_of(condition, chosen, other);
    if (!op)
        return c_number(lowering, expr_select(arena, condition, chosen.value, other.value));
    const Expr *value = expr_binary(arena, op, chosen.value, other.value);
    if (!chosen.is_exact || !other.is_exact)
        return c_number(lowering, value);
    return exact(
        lowering, value,
        index_combine(arena, op == OP_MIN ? ATOM_MIN : ATOM_MAX, chosen.index, other.index));
}
