/* The types of operations, and the conversions that they need. */
#include "frontend/kernel/formula.h"

/* An integer power up to this one is a chain of products. */
#define POWER_LIMIT 64

static bool is_single(Type type)
{
    return type_component(type) == TYPE_F32;
}

static Type floating_type(bool is_complex, bool single)
{
    if (is_complex)
        return single ? TYPE_C64 : TYPE_C128;
    return single ? TYPE_F32 : TYPE_F64;
}

static bool literal_fits(Operand operand, Type type)
{
    Value value, narrow;
    return operand.is_untyped && type != TYPE_BOOL && expr_is_constant(operand.expr, &value) &&
           value_convert(value, operand.expr->type, type, &narrow) && narrow.bits == value.bits &&
           (value.integer >= 0 ||
            type_is(type, CLASS_SIGNED) == type_is(operand.expr->type, CLASS_SIGNED));
}

static bool has_precision(Operand operand)
{
    return type_is(operand.expr->type, CLASS_FLOATING) && !operand.is_untyped;
}

Type typing_common(Operand left, Operand right)
{
    Type a = left.expr->type, b = right.expr->type;
    if (type_is(a, CLASS_FLOATING) || type_is(b, CLASS_FLOATING)) {
        bool single = (has_precision(left) || has_precision(right)) &&
                      (!has_precision(left) || is_single(a)) &&
                      (!has_precision(right) || is_single(b));
        return floating_type(type_is(a, CLASS_COMPLEX) || type_is(b, CLASS_COMPLEX), single);
    }
    if (a == b || literal_fits(right, a))
        return a;
    if (literal_fits(left, b))
        return b;
    if (a != TYPE_BOOL && type_holds(a, b))
        return a;
    if (b != TYPE_BOOL && type_holds(b, a))
        return b;
    if (a == TYPE_U64 || b == TYPE_U64)
        return TYPE_U64;
    return type_holds(TYPE_I32, a) && type_holds(TYPE_I32, b) ? TYPE_I32 : TYPE_I64;
}

/* An untyped expression is held in double precision. This is the same text in single precision. */
static const Expr *in_single_precision(Arena *arena, const Expr *expr)
{
    if (!type_is(expr->type, CLASS_FLOATING))
        return expr;
    Type type = floating_type(type_is(expr->type, CLASS_COMPLEX), true);
    if (expr->kind == EXPR_CAST)
        return expr_cast(arena, type, in_single_precision(arena, expr->operands[0]));
    if (expr->kind != EXPR_OPERATION)
        return expr_cast(arena, type, expr);
    const Expr *operands[3];
    for (int i = 0; i < expr->operand_count; i++)
        operands[i] = in_single_precision(arena, expr->operands[i]);
    return expr_operation(arena, expr->op, operands);
}

const Expr *typing_convert(Formula *formula, Operand operand, Type type, Location location)
{
    Arena *arena = formula->arena;
    const Expr *expr = operand.expr;
    if (expr->type == type)
        return expr;
    if (type == TYPE_BOOL && !expr_is_constant(expr, NULL))
        return expr_binary(arena, OP_NOT_EQUAL, expr, expr_integer(arena, expr->type, 0));
    if (type_is(expr->type, CLASS_COMPLEX) && !type_is(type, CLASS_COMPLEX | CLASS_BOOL))
        builder_fail(formula->builder, location,
                     "cannot convert %s to %s; take real(z), imag(z) or abs(z)",
                     type_name(expr->type), type_name(type));
    if (operand.is_untyped && is_single(type))
        expr = in_single_precision(arena, expr);
    return expr->type == type ? expr : expr_cast(arena, type, expr);
}

/* As in C, arithmetic on anything narrower is done in i32. */
static bool promotes(Operator op)
{
    return op == OP_NEGATE || (op >= OP_BIT_NOT && op <= OP_SHIFT_RIGHT) || op == OP_ABS;
}

static Type operation_type(Formula *formula, Operator op, Type type, Location location)
{
    const OperatorInfo *info = operator_info(op);
    if (!type_is(type, CLASS_FLOATING) && type_size(type) < 4 &&
        (promotes(op) || !type_is(type, info->classes)))
        type = TYPE_I32;
    if (type_is(type, CLASS_INTEGER) && !type_is(type, info->classes))
        type = TYPE_F64;
    if (type_is(type, CLASS_REAL) && info->classes == CLASS_COMPLEX)
        type = floating_type(true, is_single(type));
    if (!type_is(type, info->classes))
        builder_fail(formula->builder, location, "'%s' does not take %s operands", info->name,
                     type_name(type));
    return type;
}

static void note_division(Formula *formula, Operator op, const Expr *const *operands,
                          Location location)
{
    if (op < OP_FLOOR_DIVIDE || op > OP_REMAINDER || !type_is(operands[1]->type, CLASS_INTEGER))
        return;
    Value divisor;
    if (!expr_is_constant(operands[1], &divisor))
        formula->division_count++;
    else if (divisor.integer == 0)
        builder_fail(formula->builder, location, "integer division by zero");
}

/* Stands for both operands where a third is to join them. */
static Operand combine(Arena *arena, Operand left, Operand right)
{
    Type type = typing_common(left, right);
    bool is_untyped = type_is(type, CLASS_FLOATING) ? !has_precision(left) && !has_precision(right)
                                                    : left.is_untyped && right.is_untyped;
    return (Operand){.expr = expr_integer(arena, type, 0), .is_untyped = is_untyped};
}

Operand typing_operate(Formula *formula, Operator op, const Operand *operands, Location location)
{
    Arena *arena = formula->arena;
    int arity = operator_info(op)->arity, first = op == OP_SELECT;
    bool is_shift = op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
    bool is_logical = op == OP_NOT || op == OP_AND || op == OP_OR;
    Operand common = operands[first];
    for (int i = first + 1; i < arity; i++)
        if (!is_shift || type_is(operands[i].expr->type, CLASS_FLOATING))
            common = combine(arena, common, operands[i]);
    if (op == OP_ABS && type_is(common.expr->type, CLASS_UNSIGNED))
        return common;
    Type type = is_logical ? TYPE_BOOL : operation_type(formula, op, common.expr->type, location);

    Operand result = {0};
    const Expr *converted[3] = {0};
    for (int i = 0; i < arity; i++) {
        converted[i] = typing_convert(formula, operands[i], i < first ? TYPE_BOOL : type, location);
        result.extents =
            expression_join_extents(formula, result.extents, operands[i].extents, location);
    }
    note_division(formula, op, converted, location);
    result.expr = expr_operation(arena, op, converted);
    result.is_untyped = common.is_untyped && result.expr->type != TYPE_BOOL;
    if (type_is(result.expr->type, CLASS_INTEGER)) {
        bool is_shallow = result.expr->depth <= 3;
        const Expr *literal = is_shallow ? constant_fold(arena, result.expr) : NULL;
        result.expr = literal ? literal : result.expr;
    }
    return result;
}

Operand typing_power(Formula *formula, Operand base, Operand exponent, int64_t base_size,
                     Location location)
{
    Arena *arena = formula->arena;
    Value power, radix;
    bool is_integer = !type_is(base.expr->type, CLASS_FLOATING);
    bool is_whole = type_is(exponent.expr->type, CLASS_INTEGER);
    bool is_known = is_whole && expr_is_constant(exponent.expr, &power);
    if (is_known && (is_integer ? power.bits <= POWER_LIMIT : power.bits == 2)) {
        Operand product = base;
        if (power.bits == 0)
            product.expr = expr_integer(arena, base.expr->type, 1);
        for (int i = 1; i < power.integer; i++)
            product = typing_operate(formula, OP_MULTIPLY, (Operand[]){product, base}, location);
        /* Each factor repeats the base, so powers of powers multiply in size. */
        formula->builder->reader->work += (power.integer > 1 ? power.integer - 1 : 0) * base_size;
        return product;
    }
    if (is_integer && is_whole && !is_known && expr_is_constant(base.expr, &radix) &&
        radix.integer == 2 &&
        proof_nonnegative_as_declared(formula->builder, index_from_expr(arena, exponent.expr))) {
        base = (Operand){.expr = expr_integer(arena, base.expr->type, 1)};
        return typing_operate(formula, OP_SHIFT_LEFT, (Operand[]){base, exponent}, location);
    }
    return typing_operate(formula, OP_POW, (Operand[]){base, exponent}, location);
}
