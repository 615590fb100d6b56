/* The table of operators. */
#include "graph/operator.h"

#include <math.h>
#include <string.h>

#define ORDERED (CLASS_INTEGER | CLASS_REAL)
#define BITS (CLASS_INTEGER | CLASS_BOOL)

static const OperatorInfo operators[OP_COUNT] = {
    [OP_NONE] = {"", 0, 0, PRECEDENCE_CALL},
    [OP_NEGATE] = {"-", 1, CLASS_NUMBER, PRECEDENCE_SIGN},
    [OP_NOT] = {"not", 1, CLASS_BOOL, PRECEDENCE_NOT},
    [OP_BIT_NOT] = {"~", 1, CLASS_INTEGER, PRECEDENCE_SIGN},
    [OP_ADD] = {"+", 2, CLASS_NUMBER, PRECEDENCE_SUM},
    [OP_SUBTRACT] = {"-", 2, CLASS_NUMBER, PRECEDENCE_SUM},
    [OP_MULTIPLY] = {"*", 2, CLASS_NUMBER, PRECEDENCE_PRODUCT},
    [OP_DIVIDE] = {"/", 2, CLASS_FLOATING, PRECEDENCE_PRODUCT},
    [OP_FLOOR_DIVIDE] = {"//", 2, ORDERED, PRECEDENCE_PRODUCT},
    [OP_MODULO] = {"%", 2, ORDERED, PRECEDENCE_PRODUCT},
    [OP_QUOTIENT] = {"quotient", 2, CLASS_INTEGER, PRECEDENCE_CALL},
    [OP_REMAINDER] = {"remainder", 2, CLASS_INTEGER, PRECEDENCE_CALL},
    [OP_SHIFT_LEFT] = {"<<", 2, CLASS_INTEGER, PRECEDENCE_SHIFT},
    [OP_SHIFT_RIGHT] = {">>", 2, CLASS_INTEGER, PRECEDENCE_SHIFT},
    [OP_BIT_AND] = {"&", 2, BITS, PRECEDENCE_BIT_AND},
    [OP_BIT_OR] = {"|", 2, BITS, PRECEDENCE_BIT_OR},
    [OP_BIT_XOR] = {"^", 2, BITS, PRECEDENCE_BIT_XOR},
    [OP_LESS] = {"<", 2, ORDERED, PRECEDENCE_COMPARE},
    [OP_LESS_EQUAL] = {"<=", 2, ORDERED, PRECEDENCE_COMPARE},
    [OP_GREATER] = {">", 2, ORDERED, PRECEDENCE_COMPARE},
    [OP_GREATER_EQUAL] = {">=", 2, ORDERED, PRECEDENCE_COMPARE},
    [OP_EQUAL] = {"==", 2, CLASS_ANY, PRECEDENCE_COMPARE},
    [OP_NOT_EQUAL] = {"!=", 2, CLASS_ANY, PRECEDENCE_COMPARE},
    [OP_AND] = {"and", 2, CLASS_BOOL, PRECEDENCE_AND},
    [OP_OR] = {"or", 2, CLASS_BOOL, PRECEDENCE_OR},
    [OP_SELECT] = {"select", 3, CLASS_ANY, PRECEDENCE_CALL},
    [OP_MIN] = {"min", 2, ORDERED, PRECEDENCE_CALL},
    [OP_MAX] = {"max", 2, ORDERED, PRECEDENCE_CALL},
    [OP_ABS] = {"abs", 1, CLASS_NUMBER, PRECEDENCE_CALL},
    [OP_REAL] = {"real", 1, CLASS_COMPLEX, PRECEDENCE_CALL},
    [OP_IMAGINARY] = {"imag", 1, CLASS_COMPLEX, PRECEDENCE_CALL},
    [OP_CONJUGATE] = {"conj", 1, CLASS_COMPLEX, PRECEDENCE_CALL},
    [OP_COMPLEX] = {"complex", 2, CLASS_REAL, PRECEDENCE_CALL},
    [OP_IS_NAN] = {"isnan", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_IS_INFINITE] = {"isinf", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_SQRT] = {"sqrt", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_CBRT] = {"cbrt", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_EXP] = {"exp", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_EXP2] = {"exp2", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_EXPM1] = {"expm1", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_LOG] = {"log", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_LOG2] = {"log2", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_LOG10] = {"log10", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_LOG1P] = {"log1p", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_SIN] = {"sin", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_COS] = {"cos", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_TAN] = {"tan", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_ASIN] = {"asin", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_ACOS] = {"acos", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_ATAN] = {"atan", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_SINH] = {"sinh", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_COSH] = {"cosh", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_TANH] = {"tanh", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_ASINH] = {"asinh", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_ACOSH] = {"acosh", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_ATANH] = {"atanh", 1, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_ERF] = {"erf", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_ERFC] = {"erfc", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_TGAMMA] = {"tgamma", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_FLOOR] = {"floor", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_CEIL] = {"ceil", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_TRUNC] = {"trunc", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_ROUND] = {"round", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_RINT] = {"rint", 1, CLASS_REAL, PRECEDENCE_CALL},
    [OP_POW] = {"pow", 2, CLASS_FLOATING, PRECEDENCE_CALL},
    [OP_ATAN2] = {"atan2", 2, CLASS_REAL, PRECEDENCE_CALL},
    [OP_HYPOT] = {"hypot", 2, CLASS_REAL, PRECEDENCE_CALL},
    [OP_FMOD] = {"fmod", 2, CLASS_REAL, PRECEDENCE_CALL},
    [OP_FMIN] = {"fmin", 2, CLASS_REAL, PRECEDENCE_CALL},
    [OP_FMAX] = {"fmax", 2, CLASS_REAL, PRECEDENCE_CALL},
    [OP_COPYSIGN] = {"copysign", 2, CLASS_REAL, PRECEDENCE_CALL},
    [OP_FMA] = {"fma", 3, CLASS_REAL, PRECEDENCE_CALL},
};

const OperatorInfo *operator_info(Operator op)
{
    return &operators[op];
}

Operator operator_spelled(const char *spelling, int arity)
{
    for (Operator op = OP_NEGATE; op < OP_SELECT; op++)
        if (operators[op].precedence != PRECEDENCE_CALL && operators[op].arity == arity &&
            strcmp(operators[op].name, spelling) == 0)
            return op;
    return OP_NONE;
}

Operator operator_named(const char *name)
{
    for (Operator op = OP_NEGATE; op < OP_COUNT; op++)
        if (operators[op].precedence == PRECEDENCE_CALL && strcmp(operators[op].name, name) == 0)
            return op;
    return OP_NONE;
}

Type operator_result_type(Operator op, Type operand_type)
{
    if (operator_is_comparison(op) || op == OP_IS_NAN || op == OP_IS_INFINITE)
        return TYPE_BOOL;
    if (op == OP_ABS || op == OP_REAL || op == OP_IMAGINARY)
        return type_component(operand_type);
    if (op == OP_COMPLEX)
        return operand_type == TYPE_F32 ? TYPE_C64 : TYPE_C128;
    return operand_type;
}

bool operator_is_comparison(Operator op)
{
    return op >= OP_LESS && op <= OP_NOT_EQUAL;
}

bool operator_is_library_function(Operator op)
{
    return op >= OP_SQRT;
}

bool operator_is_update(Operator op)
{
    return op == OP_ADD || op == OP_MULTIPLY || op == OP_MIN || op == OP_MAX || op == OP_BIT_AND ||
           op == OP_BIT_OR || op == OP_BIT_XOR;
}

Value operator_identity(Operator op, Type type)
{
    if (type_is(type, CLASS_FLOATING)) {
        double real = op == OP_MULTIPLY ? 1
                      : op == OP_MIN    ? INFINITY
                      : op == OP_MAX    ? -INFINITY
                                        : -0.0;
        return (Value){.real = real,
                       .imaginary = type_is(type, CLASS_COMPLEX) && op == OP_ADD ? -0.0 : 0};
    }
    uint64_t sign = type_is(type, CLASS_SIGNED) ? UINT64_C(1) << (8 * type_size(type) - 1) : 0;
    uint64_t bits = op == OP_MULTIPLY  ? 1
                    : op == OP_BIT_AND ? UINT64_MAX
                    : op == OP_MIN     ? sign - 1
                    : op == OP_MAX     ? sign
                                       : 0;
    Value identity;
    value_convert((Value){.bits = bits}, TYPE_U64, type, &identity);
    return identity;
}

bool operator_update_rounds(Operator op, Type type)
{
    return type_is(type, CLASS_FLOATING) && (op == OP_ADD || op == OP_MULTIPLY);
}

int operator_weight(Operator op, Type operand_type)
{
    bool is_complex = type_is(operand_type, CLASS_COMPLEX);
    if (operator_is_comparison(op))
        return type_is(operand_type, CLASS_REAL);
    switch (op) {
    case OP_NEGATE:
    case OP_NOT:
    case OP_AND:
    case OP_OR:
    case OP_SELECT:
    case OP_REAL:
    case OP_IMAGINARY:
    case OP_CONJUGATE:
    case OP_COMPLEX:
    case OP_IS_NAN:
    case OP_IS_INFINITE:
    case OP_COPYSIGN:
        return 0;
    case OP_ABS:
        return is_complex ? 4 : 0;
    case OP_ADD:
    case OP_SUBTRACT:
        return is_complex ? 2 : 1;
    case OP_MULTIPLY:
        return is_complex ? 6 : 1;
    case OP_DIVIDE:
        return is_complex ? 11 : 1;
    case OP_FMA:
        return 2;
    default:
        return operand_type != TYPE_BOOL;
    }
}
