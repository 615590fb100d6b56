/* The functions of <math.h> and <complex.h>, and the compiler's own spellings of them. */
#include "frontend/c/lowering.h"

#include <math.h>

typedef enum {
    MATH_NONE,
    MATH_OPERATOR,
    MATH_PURE, /* has no operator, and stays a call */
    MATH_INFINITY,
    MATH_NAN,
    MATH_FIRST_ARGUMENT,
    MATH_IS_FINITE,
    MATH_INFINITE_SIGN,
    MATH_SIGN_BIT,
} MathKind;

typedef struct {
    const char *name;
    MathKind kind;
    Operator op;
} Math;

static const Math irregular[] = {
    {"fabs", MATH_OPERATOR, OP_ABS},
    {"abs", MATH_OPERATOR, OP_ABS},
    {"labs", MATH_OPERATOR, OP_ABS},
    {"llabs", MATH_OPERATOR, OP_ABS},
    {"cabs", MATH_OPERATOR, OP_ABS},
    {"creal", MATH_OPERATOR, OP_REAL},
    {"cimag", MATH_OPERATOR, OP_IMAGINARY},
    {"conj", MATH_OPERATOR, OP_CONJUGATE},
    {"complex", MATH_OPERATOR, OP_COMPLEX},
    {"csqrt", MATH_OPERATOR, OP_SQRT},
    {"cexp", MATH_OPERATOR, OP_EXP},
    {"clog", MATH_OPERATOR, OP_LOG},
    {"csin", MATH_OPERATOR, OP_SIN},
    {"ccos", MATH_OPERATOR, OP_COS},
    {"ctan", MATH_OPERATOR, OP_TAN},
    {"csinh", MATH_OPERATOR, OP_SINH},
    {"ccosh", MATH_OPERATOR, OP_COSH},
    {"ctanh", MATH_OPERATOR, OP_TANH},
    {"cpow", MATH_OPERATOR, OP_POW},
    {"isnan", MATH_OPERATOR, OP_IS_NAN},
    {"isinf", MATH_OPERATOR, OP_IS_INFINITE},
    {"isgreater", MATH_OPERATOR, OP_GREATER},
    {"isgreaterequal", MATH_OPERATOR, OP_GREATER_EQUAL},
    {"isless", MATH_OPERATOR, OP_LESS},
    {"islessequal", MATH_OPERATOR, OP_LESS_EQUAL},
    {"inf", MATH_INFINITY, OP_NONE},
    {"huge_val", MATH_INFINITY, OP_NONE},
    {"nan", MATH_NAN, OP_NONE},
    {"expect", MATH_FIRST_ARGUMENT, OP_NONE},
    {"isfinite", MATH_IS_FINITE, OP_NONE},
    {"isinf_sign", MATH_INFINITE_SIGN, OP_NONE},
    {"signbit", MATH_SIGN_BIT, OP_NONE},
};

static const char *const pure_names[] = {
    "j0",     "j1",   "jn",    "y0",    "y1",     "yn",        "fdim",      "remainder", "ldexp",
    "scalbn", "logb", "ilogb", "lrint", "llrint", "nearbyint", "nextafter", "lround",    "llround",
    "exp10",  "carg", "cproj", "casin", "cacos",  "catan",     "casinh",    "cacosh",    "catanh",
};

const char *c_library_name(const CFunction *function)
{
    static const char prefix[] = "__builtin_";
    if (function->is_defined || !function->is_system)
        return "";
    bool is_builtin = strncmp(function->name, prefix, sizeof prefix - 1) == 0;
    return function->name + (is_builtin ? sizeof prefix - 1 : 0);
}

static Math look_up(const char *name)
{
    for (int k = 0; k < COUNT_OF(irregular); k++)
        if (strcmp(irregular[k].name, name) == 0)
            return irregular[k];
    for (int k = 0; k < COUNT_OF(pure_names); k++)
        if (strcmp(pure_names[k], name) == 0)
            return (Math){.kind = MATH_PURE};
    Operator op = operator_named(name);
    return (Math){.kind = operator_is_library_function(op) ? MATH_OPERATOR : MATH_NONE, .op = op};
}

/* The form for floats has an `f` at its end, and is told apart by the types of its arguments. */
static Math math_of(const CFunction *function)
{
    const char *name = c_library_name(function);
    Math math = look_up(name);
    char stem[32] = {0};
    size_t length = strlen(name);
    if (math.kind || length < 2 || length > sizeof stem || name[length - 1] != 'f')
        return math;
    memcpy(stem, name, length - 1);
    return look_up(stem);
}

bool c_is_mathematics(const CFunction *function)
{
    return math_of(function).kind != MATH_NONE;
}

static const Expr *classify(Lowering *lowering, MathKind kind, Number number)
{
    Arena *arena = lowering->arena;
    const Expr *value = c_shareable(lowering, number).value;
    const Expr *zero = expr_integer(arena, value->type, 0);
    if (kind == MATH_IS_FINITE)
        return expr_binary(arena, OP_LESS, expr_unary(arena, OP_ABS, value),
                           expr_literal(arena, value->type, (Value){.real = INFINITY}));
    const Expr *sign = expr_binary(arena, OP_COPYSIGN, expr_integer(arena, value->type, 1), value);
    if (kind == MATH_SIGN_BIT)
        return expr_binary(arena, OP_LESS, sign, zero);
    return expr_select(arena, expr_unary(arena, OP_IS_INFINITE, value), sign, zero);
}

Number c_lower_mathematics(Lowering *lowering, const CExpr *call)
{
    Arena *arena = lowering->arena;
    Math math = math_of(call->function);
    Type type = c_number_type(lowering, call->type);
    if (math.kind == MATH_PURE)
        return c_number(lowering, c_external_call(lowering, call, true));
    if (math.kind == MATH_NAN) {
        const CExpr *payload = c_strip_casts(call->operands[0]);
        if (payload->kind != C_EXPR_STRING || strcmp(payload->text, "\"\"") != 0)
            REFUSE(lowering, "use NAN", "a NaN with a payload");
    }
    if (math.kind == MATH_NAN || math.kind == MATH_INFINITY)
        return c_number(
            lowering,
            expr_literal(arena, type, (Value){.real = math.kind == MATH_NAN ? NAN : INFINITY}));
    if (call->operand_count < 1 ||
        (math.kind == MATH_OPERATOR && call->operand_count != operator_info(math.op)->arity))
        REFUSE(lowering, NULL, "a call of '%s' with these arguments", call->function->name);
    Number first = c_lower_value(lowering, call->operands[0]);
    if (math.kind == MATH_FIRST_ARGUMENT) {
        c_lower_effect(lowering, call->operands[1]);
        return first;
    }
    if (math.kind != MATH_OPERATOR)
        return c_number(lowering, classify(lowering, math.kind, first));
    if (math.op == OP_ABS && first.is_exact && !first.index->has_value)
        return c_number_from_index(
            lowering, type, index_max(arena, first.index, index_scale(arena, first.index, -1)));
    const Expr *operands[3] = {first.value};
    for (int k = 1; k < call->operand_count; k++)
        operands[k] = c_lower_value(lowering, call->operands[k]).value;
    return c_number(lowering, expr_operation(arena, math.op, operands));
}
