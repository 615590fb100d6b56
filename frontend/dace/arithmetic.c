/* Operators as DaCe runs them: with C's promotions, and integer division that truncates. */
#include "frontend/dace/reader.h"

#include "graph/validate.h"

enum { EXPANDED_POWER_LIMIT = 64 };

static Type promoted(Type type)
{
    return type_is(type, CLASS_FLOATING) || type_size(type) >= 4 ? type : TYPE_I32;
}

Type dace_common_type(Type left, Type right)
{
    if (type_is(left, CLASS_FLOATING) || type_is(right, CLASS_FLOATING)) {
        bool is_double = type_component(left) == TYPE_F64 || type_component(right) == TYPE_F64;
        if (type_is(left, CLASS_COMPLEX) || type_is(right, CLASS_COMPLEX))
            return is_double ? TYPE_C128 : TYPE_C64;
        return is_double ? TYPE_F64 : TYPE_F32;
    }
    left = promoted(left);
    right = promoted(right);
    if (type_size(left) != type_size(right))
        return type_size(left) > type_size(right) ? left : right;
    return type_is(left, CLASS_UNSIGNED) ? left : right;
}

const Expr *dace_convert(Reader *reader, Type type, const Expr *value)
{
    Arena *arena = reader->arena;
    if (type == value->type)
        return value;
    if (type == TYPE_BOOL)
        return dace_operate(reader, OP_NOT_EQUAL, value, expr_integer(arena, value->type, 0));
    if (type_is(value->type, CLASS_COMPLEX) && !type_is(type, CLASS_COMPLEX))
        value = expr_unary(arena, OP_REAL, value);
    return expr_cast(arena, type, value);
}

/* Checks the operands, and computes what is constant. */
static const Expr *build(Reader *reader, Operator op, Type type, const Expr *left,
                         const Expr *right)
{
    const Expr *operands[] = {dace_convert(reader, type, left),
                              right ? dace_convert(reader, type, right) : NULL};
    const char *fault = operation_fault(reader->scratch, op, operands);
    if (fault) {
        dace_fail(reader, "%s", fault);
        return operands[0];
    }
    Value values[2], result;
    if (expr_is_constant(operands[0], &values[0]) &&
        (!right || expr_is_constant(operands[1], &values[1])) &&
        operator_apply(op, type, values, &result))
        return expr_literal(reader->arena, operator_result_type(op, type), result);
    return expr_operation(reader->arena, op, operands);
}

static Type floating(Type type)
{
    return type_is(type, CLASS_FLOATING) ? type : TYPE_F64;
}

/* A whole exponent multiplies, and a half takes a root. */
static const Expr *power(Reader *reader, const Expr *base, const Expr *exponent)
{
    Arena *arena = reader->arena;
    Value value;
    bool is_known =
        expr_is_constant(expr_cast(arena, TYPE_C128, exponent), &value) && value.imaginary == 0;
    double size = !is_known ? 0 : value.real < 0 ? -value.real : value.real;
    const Expr *result = NULL;
    if (is_known && size == 0.5) {
        result = build(reader, OP_SQRT, floating(base->type), base, NULL);
    } else if (is_known && size <= EXPANDED_POWER_LIMIT && size == (int)size) {
        result = size == 0 ? expr_integer(arena, base->type, 1) : base;
        for (int k = 1; k < (int)size; k++)
            result = dace_operate(reader, OP_MULTIPLY, result, base);
        result = dace_convert(reader, base->type, result);
    }
    if (result)
        return value.real < 0
                   ? dace_operate(reader, OP_DIVIDE, expr_integer(arena, result->type, 1), result)
                   : result;
    Type type = dace_common_type(floating(base->type), floating(exponent->type));
    result = build(reader, OP_POW, type, base, exponent);
    /* The result is often cut to an integer, so a last bit that is off must not matter. */
    bool is_whole = type_is(base->type, CLASS_INTEGER) && type_is(exponent->type, CLASS_INTEGER);
    if (!is_whole)
        return result;
    const Expr *is_fraction =
        dace_operate(reader, OP_LESS, exponent, expr_integer(arena, exponent->type, 0));
    result = dace_select(reader, is_fraction, result, build(reader, OP_RINT, type, result, NULL));
    return base->type == exponent->type && type_size(base->type) == 4
               ? dace_convert(reader, base->type, result)
               : result;
}

/* Where nothing is negative, rounding down is the same and keeps an index affine. */
static const Expr *divide_integers(Reader *reader, Operator op, Type type, const Expr *left,
                                   const Expr *right)
{
    left = dace_convert(reader, type, left);
    right = dace_convert(reader, type, right);
    if (op == OP_FLOOR_DIVIDE && reader->is_recent)
        return build(reader, op, type, left, right);
    bool is_plain = left->kind == EXPR_INDEX && right->kind == EXPR_INDEX &&
                    index_is_nonnegative(left->index) && index_is_nonnegative(right->index);
    if (op == OP_MODULO)
        return build(reader, is_plain ? OP_MODULO : OP_REMAINDER, type, left, right);
    return build(reader, is_plain ? OP_FLOOR_DIVIDE : OP_QUOTIENT, type, left, right);
}

const Expr *dace_operate(Reader *reader, Operator op, const Expr *left, const Expr *right)
{
    Type type = dace_common_type(left->type, right ? right->type : left->type);
    bool are_truths = left->type == TYPE_BOOL && right && right->type == TYPE_BOOL;
    switch (op) {
    case OP_NOT:
        return expr_not(reader->arena, dace_convert(reader, TYPE_BOOL, left));
    case OP_AND:
    case OP_OR:
        return build(reader, op, TYPE_BOOL, left, right);
    case OP_BIT_AND:
    case OP_BIT_OR:
    case OP_BIT_XOR:
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        return build(reader, op, are_truths ? TYPE_BOOL : type, left, right);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return build(reader, op, promoted(left->type), left, right);
    case OP_DIVIDE:
    case OP_FLOOR_DIVIDE:
    case OP_MODULO:
        if (type_is(type, CLASS_INTEGER))
            return divide_integers(reader, op, type, left, right);
        return build(reader, op == OP_MODULO ? OP_FMOD : op, type, left, right);
    case OP_POW:
        return power(reader, left, right);
    case OP_MIN:
    case OP_MAX:
        return build(reader, op, left->type == right->type && !are_truths ? left->type : type, left,
                     right);
    default:
        return build(reader, op, operator_info(op)->classes & CLASS_SIGNED ? type : floating(type),
                     left, right);
    }
}

const Expr *dace_select(Reader *reader, const Expr *test, const Expr *chosen, const Expr *other)
{
    Type type =
        chosen->type == other->type ? chosen->type : dace_common_type(chosen->type, other->type);
    test = dace_convert(reader, TYPE_BOOL, test);
    chosen = dace_convert(reader, type, chosen);
    other = dace_convert(reader, type, other);
    if (test->kind == EXPR_LITERAL)
        return test->literal.bits ? chosen : other;
    return expr_select(reader->arena, test, chosen, other);
}
