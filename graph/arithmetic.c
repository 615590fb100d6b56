/* What each operator computes: the one definition behind constant folding and the interpreter. */
#include "graph/operator.h"

#include <complex.h>
#include <math.h>

static const struct {
    double (*wide)(double);
    float (*narrow)(float);
} unary_functions[OP_COUNT] = {
    [OP_SQRT] = {sqrt, sqrtf},    [OP_CBRT] = {cbrt, cbrtf},    [OP_EXP] = {exp, expf},
    [OP_EXP2] = {exp2, exp2f},    [OP_EXPM1] = {expm1, expm1f}, [OP_LOG] = {log, logf},
    [OP_LOG2] = {log2, log2f},    [OP_LOG10] = {log10, log10f}, [OP_LOG1P] = {log1p, log1pf},
    [OP_SIN] = {sin, sinf},       [OP_COS] = {cos, cosf},       [OP_TAN] = {tan, tanf},
    [OP_ASIN] = {asin, asinf},    [OP_ACOS] = {acos, acosf},    [OP_ATAN] = {atan, atanf},
    [OP_SINH] = {sinh, sinhf},    [OP_COSH] = {cosh, coshf},    [OP_TANH] = {tanh, tanhf},
    [OP_ASINH] = {asinh, asinhf}, [OP_ACOSH] = {acosh, acoshf}, [OP_ATANH] = {atanh, atanhf},
    [OP_ERF] = {erf, erff},       [OP_ERFC] = {erfc, erfcf},    [OP_TGAMMA] = {tgamma, tgammaf},
    [OP_FLOOR] = {floor, floorf}, [OP_CEIL] = {ceil, ceilf},    [OP_TRUNC] = {trunc, truncf},
    [OP_ROUND] = {round, roundf}, [OP_RINT] = {rint, rintf},
};

static const struct {
    double (*wide)(double, double);
    float (*narrow)(float, float);
} binary_functions[OP_COUNT] = {
    [OP_POW] = {pow, powf},
    [OP_ATAN2] = {atan2, atan2f},
    [OP_HYPOT] = {hypot, hypotf},
    [OP_FMOD] = {fmod, fmodf},
    [OP_FMIN] = {fmin, fminf},
    [OP_FMAX] = {fmax, fmaxf},
    [OP_COPYSIGN] = {copysign, copysignf},
};

static const struct {
    double complex (*wide)(double complex);
    float complex (*narrow)(float complex);
} complex_functions[OP_COUNT] = {
    [OP_SQRT] = {csqrt, csqrtf},    [OP_EXP] = {cexp, cexpf},       [OP_LOG] = {clog, clogf},
    [OP_SIN] = {csin, csinf},       [OP_COS] = {ccos, ccosf},       [OP_TAN] = {ctan, ctanf},
    [OP_ASIN] = {casin, casinf},    [OP_ACOS] = {cacos, cacosf},    [OP_ATAN] = {catan, catanf},
    [OP_SINH] = {csinh, csinhf},    [OP_COSH] = {ccosh, ccoshf},    [OP_TANH] = {ctanh, ctanhf},
    [OP_ASINH] = {casinh, casinhf}, [OP_ACOSH] = {cacosh, cacoshf}, [OP_ATANH] = {catanh, catanhf},
};

static Value integer_value(uint64_t bits)
{
    Value value = {.real = 0, .imaginary = 0};
    value.bits = bits;
    return value;
}

/* An unordered pair is neither less, equal nor greater. */
static bool compare(Operator op, bool is_less, bool is_equal, bool is_greater)
{
    switch (op) {
    case OP_LESS:
        return is_less;
    case OP_LESS_EQUAL:
        return is_less || is_equal;
    case OP_GREATER:
        return is_greater;
    case OP_GREATER_EQUAL:
        return is_greater || is_equal;
    case OP_EQUAL:
        return is_equal;
    default:
        return !is_equal;
    }
}

/* Holds every operand and every exact signed result. */
__extension__ typedef __int128 Wide;

static bool divide_integers(Operator op, Type type, Wide left, Wide right, Wide *result)
{
    if (right == 0)
        return false;
    Wide quotient = left / right;
    if ((op == OP_FLOOR_DIVIDE || op == OP_MODULO) && quotient * right != left &&
        (left < 0) != (right < 0))
        quotient--;
    *result = op == OP_QUOTIENT || op == OP_FLOOR_DIVIDE ? quotient : left - quotient * right;
    /* The processor traps on the lowest value over -1, even for the remainder. */
    return !((type == TYPE_I32 && quotient > INT32_MAX) ||
             (type == TYPE_I64 && quotient > INT64_MAX));
}

static bool apply_integer(Operator op, Type type, Value first, Value second, Value *result)
{
    Wide left = type == TYPE_U64 ? (Wide)first.bits : first.integer;
    Wide right = type == TYPE_U64 ? (Wide)second.bits : second.integer;
    Wide exact;
    switch (op) {
    case OP_NEGATE:
        exact = -left;
        break;
    case OP_NOT:
        exact = !left;
        break;
    case OP_BIT_NOT:
        exact = ~left;
        break;
    case OP_ADD:
        exact = left + right;
        break;
    case OP_SUBTRACT:
        exact = left - right;
        break;
    case OP_MULTIPLY:
        exact = type == TYPE_U64 ? (Wide)(first.bits * second.bits) : left * right;
        break;
    case OP_FLOOR_DIVIDE:
    case OP_MODULO:
    case OP_QUOTIENT:
    case OP_REMAINDER:
        if (!divide_integers(op, type, left, right, &exact))
            return false;
        break;
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        if (right < 0 || right / 8 >= type_size(type))
            return false;
        exact = op == OP_SHIFT_LEFT ? (Wide)(first.bits << right) : left >> right;
        break;
    case OP_AND:
    case OP_BIT_AND:
        exact = left & right;
        break;
    case OP_OR:
    case OP_BIT_OR:
        exact = left | right;
        break;
    case OP_BIT_XOR:
        exact = left ^ right;
        break;
    case OP_MIN:
        exact = left < right ? left : right;
        break;
    case OP_MAX:
        exact = left > right ? left : right;
        break;
    case OP_ABS:
        exact = left < 0 ? -left : left;
        break;
    default:
        *result = integer_value(compare(op, left < right, left == right, right < left));
        return operator_is_comparison(op);
    }
    value_convert(integer_value((uint64_t)exact), TYPE_U64, type, result);
    bool wraps = (type != TYPE_I32 && type != TYPE_I64) || op == OP_SHIFT_LEFT;
    return wraps || exact == result->integer;
}

static double call_real_function(Operator op, bool is_single, const Value *operands)
{
    double left = operands[0].real;
    if (unary_functions[op].wide)
        return is_single ? unary_functions[op].narrow((float)left) : unary_functions[op].wide(left);
    double right = operands[1].real;
    if (op == OP_FMA)
        return is_single ? fmaf((float)left, (float)right, (float)operands[2].real)
                         : fma(left, right, operands[2].real);
    return is_single ? binary_functions[op].narrow((float)left, (float)right)
                     : binary_functions[op].wide(left, right);
}

/* A double has more than twice a float's digits, so rounding its + - * / gives the float's. */
static Value apply_real(Operator op, Type type, const Value *operands, Value second)
{
    bool is_single = type == TYPE_F32;
    double left = operands[0].real, right = second.real, real;
    switch (op) {
    case OP_NEGATE:
        real = -left;
        break;
    case OP_ADD:
        real = left + right;
        break;
    case OP_SUBTRACT:
        real = left - right;
        break;
    case OP_MULTIPLY:
        real = left * right;
        break;
    case OP_DIVIDE:
        real = left / right;
        break;
    case OP_FLOOR_DIVIDE:
        real = floor(is_single ? (double)(float)(left / right) : left / right);
        break;
    case OP_MODULO:
        real = fmod(left, right);
        if (real != 0 && (real < 0) != (right < 0))
            real += right;
        break;
    case OP_MIN:
        real = left < right ? left : right;
        break;
    case OP_MAX:
        real = left > right ? left : right;
        break;
    case OP_ABS:
        real = fabs(left);
        break;
    case OP_COMPLEX:
        return (Value){.real = left, .imaginary = right};
    case OP_IS_NAN:
        return integer_value(isnan(left) != 0);
    case OP_IS_INFINITE:
        return integer_value(isinf(left) != 0);
    default:
        if (operator_is_comparison(op))
            return integer_value(compare(op, left < right, left == right, right < left));
        real = call_real_function(op, is_single, operands);
    }
    return (Value){.real = is_single ? (float)real : real, .imaginary = 0};
}

static Value apply_complex(Operator op, Type type, Value first, Value second)
{
    bool is_single = type == TYPE_C64;
    double complex left, right, wide;
    value_store(TYPE_C128, first, &left);
    value_store(TYPE_C128, second, &right);
    float complex narrow_left = (float complex)left, narrow_right = (float complex)right;
    switch (op) {
    case OP_NEGATE:
        wide = -left;
        break;
    case OP_CONJUGATE:
        wide = conj(left);
        break;
    case OP_ADD:
        wide = is_single ? narrow_left + narrow_right : left + right;
        break;
    case OP_SUBTRACT:
        wide = is_single ? narrow_left - narrow_right : left - right;
        break;
    case OP_MULTIPLY:
        wide = is_single ? narrow_left * narrow_right : left * right;
        break;
    case OP_DIVIDE:
        wide = is_single ? narrow_left / narrow_right : left / right;
        break;
    case OP_POW:
        wide = is_single ? cpowf(narrow_left, narrow_right) : cpow(left, right);
        break;
    case OP_ABS:
        wide = is_single ? cabsf(narrow_left) : cabs(left);
        break;
    case OP_REAL:
        wide = first.real;
        break;
    case OP_IMAGINARY:
        wide = first.imaginary;
        break;
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        return integer_value((left == right) == (op == OP_EQUAL));
    default:
        wide = is_single ? complex_functions[op].narrow(narrow_left)
                         : complex_functions[op].wide(left);
    }
    return value_load(TYPE_C128, &wide);
}

bool operator_apply(Operator op, Type type, const Value *operands, Value *result)
{
    const OperatorInfo *info = operator_info(op);
    if (!type_is(type, info->classes))
        return false;
    Value second = operands[info->arity > 1];
    if (op == OP_SELECT)
        *result = operands[operands[0].bits ? 1 : 2];
    else if (type_is(type, CLASS_REAL))
        *result = apply_real(op, type, operands, second);
    else if (type_is(type, CLASS_COMPLEX))
        *result = apply_complex(op, type, operands[0], second);
    else
        return apply_integer(op, type, operands[0], second, result);
    return true;
}
