/* The functions that tasklets call: casts, <math.h>, and those of DaCe's runtime and of SymPy. */
#include "frontend/dace/reader.h"

/* Other names for weir's operators. They take any further operands from the left. */
static const struct {
    const char *name;
    Operator op;
} synonyms[] = {
    {"Min", OP_MIN},
    {"Max", OP_MAX},
    {"minimum", OP_MIN},
    {"maximum", OP_MAX},
    {"Abs", OP_ABS},
    {"fabs", OP_ABS},
    {"absolute", OP_ABS},
    {"Mod", OP_MODULO},
    {"cpp_mod", OP_MODULO},
    {"CMod", OP_MODULO},
    {"c_mod", OP_MODULO},
    {"Mod_float", OP_FMOD},
    {"int_floor", OP_DIVIDE},
    {"__int_floor", OP_DIVIDE},
    {"ceiling", OP_CEIL},
    {"ROUND", OP_ROUND},
    {"ipow", OP_POW},
    {"power", OP_POW},
    {"conjugate", OP_CONJUGATE},
    {"re", OP_REAL},
    {"im", OP_IMAGINARY},
    {"arcsin", OP_ASIN},
    {"arccos", OP_ACOS},
    {"arctan", OP_ATAN},
    {"arctan2", OP_ATAN2},
    {"AND", OP_AND},
    {"And", OP_AND},
    {"OR", OP_OR},
    {"Or", OP_OR},
    {"Not", OP_NOT},
    {"Eq", OP_EQUAL},
    {"Ne", OP_NOT_EQUAL},
    {"Lt", OP_LESS},
    {"Le", OP_LESS_EQUAL},
    {"Gt", OP_GREATER},
    {"Ge", OP_GREATER_EQUAL},
    {"bitwise_and", OP_BIT_AND},
    {"BitwiseAnd", OP_BIT_AND},
    {"bitwise_or", OP_BIT_OR},
    {"BitwiseOr", OP_BIT_OR},
    {"bitwise_xor", OP_BIT_XOR},
    {"BitwiseXor", OP_BIT_XOR},
    {"bitwise_invert", OP_BIT_NOT},
    {"BitwiseNot", OP_BIT_NOT},
    {"left_shift", OP_SHIFT_LEFT},
    {"LeftShift", OP_SHIFT_LEFT},
    {"right_shift", OP_SHIFT_RIGHT},
    {"RightShift", OP_SHIFT_RIGHT},
};

/* Functions of `a`, `b` and `c`, in terms of others. `like` casts to the type of `a`. A formula for
   some classes of `a` comes before the general one, and before an operator of the same name. */
static const struct {
    const char *name;
    int arity;
    unsigned classes;
    const char *formula;
} formulas[] = {
    {"IfExpr", 3, CLASS_ANY, "b if a else c"},
    {"int_ceil", 2, CLASS_ANY, "(a + b - 1) / b"},
    {"ifloor", 1, CLASS_ANY, "int64(floor(a))"},
    {"iround", 1, CLASS_ANY, "int32(round(a))"},
    {"floor", 1, CLASS_INTEGER, "a"},
    {"ceiling", 1, CLASS_INTEGER, "a"},
    {"real", 1, CLASS_ANY & ~CLASS_COMPLEX, "a"},
    {"imag", 1, CLASS_ANY & ~CLASS_COMPLEX, "like(0)"},
    {"conj", 1, CLASS_ANY & ~CLASS_COMPLEX, "a"},
    {"sign", 1, CLASS_COMPLEX, "like(sign(real(a) if real(a) != 0 else imag(a)))"},
    {"sign", 1, CLASS_ANY, "like((0 < a) - (a < 0))"},
    {"sign_numpy_2", 1, CLASS_COMPLEX, "a / abs(a) if real(a) != 0 and imag(a) != 0 else like(0)"},
    {"sign_numpy_2", 1, CLASS_ANY, "sign(a)"},
    {"PyMod", 2, CLASS_ANY, "py_mod(a, b)"},
    {"sgn", 1, CLASS_ANY, "(0 < a) - (a < 0)"},
    {"signbit", 1, CLASS_ANY, "copysign(1.0, a) < 0"},
    {"heaviside", 1, CLASS_ANY, "like(a > 0)"},
    {"heaviside", 2, CLASS_ANY, "like(0 if a < 0 else 1 if a > 0 else b)"},
    {"reciprocal", 1, CLASS_ANY, "like(1) / a"},
    {"deg2rad", 1, CLASS_ANY, "like(a * 3.141592653589793 / 180)"},
    {"rad2deg", 1, CLASS_ANY, "like(a * 180 / 3.141592653589793)"},
    {"ldexp", 2, CLASS_ANY, "like(a * exp2(float64(b)))"},
    {"np_float_pow", 2, CLASS_COMPLEX, "complex128(a) ** complex128(b)"},
    {"np_float_pow", 2, CLASS_ANY, "float64(a) ** float64(b)"},
    {"py_mod", 2, CLASS_REAL, "a - py_floor(a, b) * b"},
    {"isfinite", 1, CLASS_ANY, "not (isnan(a) or isinf(a))"},
    {"isnan", 1, CLASS_COMPLEX, "isnan(real(a)) or isnan(imag(a))"},
    {"isinf", 1, CLASS_COMPLEX, "isinf(real(a)) or isinf(imag(a))"},
    {"arg", 1, CLASS_ANY, "atan2(imag(a), real(a))"},
    {"round", 1, CLASS_COMPLEX, "like(complex(round(real(a)), round(imag(a))))"},
    {"exp2", 1, CLASS_COMPLEX, "exp(a * like(log(2.0)))"},
    {"expm1", 1, CLASS_COMPLEX, "exp(a) - 1"},
    {"log1p", 1, CLASS_COMPLEX, "log(a + 1)"},
    {"log2", 1, CLASS_COMPLEX, "log(a) / like(log(2.0))"},
    {"log10", 1, CLASS_COMPLEX, "log(a) / like(log(10.0))"},
    {"sinh", 1, CLASS_COMPLEX,
     "like(complex(sinh(real(a)) * cos(imag(a)), cosh(real(a)) * sin(imag(a))))"},
    {"cosh", 1, CLASS_COMPLEX,
     "like(complex(cosh(real(a)) * cos(imag(a)), sinh(real(a)) * sin(imag(a))))"},
};

static const Expr *apply_formula(Reader *reader, const char *formula, ExprList arguments)
{
    static const char *const names[] = {"a", "b", "c"};
    const Syntax *syntax;
    code_parse_expression(reader->scratch, formula, LANGUAGE_PYTHON, &syntax);
    const Name *outer = reader->at.names;
    for (int k = 0; k < arguments.count && k < COUNT_OF(names); k++)
        dace_bind(reader, (Name){.text = names[k], .value = arguments.items[k]});
    dace_bind(reader, (Name){.text = "like()", .value = arguments.items[0]});
    const Expr *value = dace_value(reader, syntax);
    reader->at.names = outer;
    return value;
}

static Operator operator_called(const char *name)
{
    for (int k = 0; k < COUNT_OF(synonyms); k++)
        if (strcmp(name, synonyms[k].name) == 0)
            return synonyms[k].op;
    Operator op = operator_named(name);
    return op >= OP_MIN ? op : OP_NONE;
}

static const Expr *apply_operator(Reader *reader, Operator op, ExprList arguments)
{
    const Expr **items = arguments.items;
    int arity = operator_info(op)->arity;
    bool chains = op == OP_MIN || op == OP_MAX || op == OP_AND || op == OP_OR;
    if (arguments.count != arity && !chains)
        return NULL;
    if (op == OP_FMA) {
        Type type = dace_common_type(dace_common_type(items[0]->type, items[1]->type),
                                     dace_common_type(items[2]->type, TYPE_F32));
        for (int k = 0; k < arity; k++)
            items[k] = dace_convert(reader, type_component(type), items[k]);
        return expr_operation(reader->arena, op, items);
    }
    const Expr *result = arity == 1 ? dace_operate(reader, op, items[0], NULL) : items[0];
    for (int k = 1; k < arguments.count && result->depth <= EXPR_DEPTH_LIMIT; k++)
        result = dace_operate(reader, op, result, items[k]);
    return result;
}

/* NumPy's `//` and `%` on arrays, which alone round down. */
static const Expr *divide_downward(Reader *reader, Operator op, const Expr *left, const Expr *right)
{
    Type type = dace_common_type(left->type, right->type);
    return type_is(type, CLASS_COMPLEX)
               ? NULL
               : expr_binary(reader->arena, op, dace_convert(reader, type, left),
                             dace_convert(reader, type, right));
}

static const Expr *apply_cast(Reader *reader, Type type, ExprList arguments)
{
    if (arguments.count == 1)
        return dace_convert(reader, type, arguments.items[0]);
    if (arguments.count != 2 || !type_is(type, CLASS_COMPLEX))
        return NULL;
    return expr_binary(reader->arena, OP_COMPLEX,
                       dace_convert(reader, type_component(type), arguments.items[0]),
                       dace_convert(reader, type_component(type), arguments.items[1]));
}

static const Expr *apply(Reader *reader, const char *name, ExprList arguments)
{
    name = reader->is_recent && strcmp(name, "Mod") == 0 ? "py_mod" : name;
    const Name *model = strcmp(name, "like") == 0 ? dace_find_name(reader, "like()") : NULL;
    Type type = model ? model->value->type : code_type_named(name, reader->at.language);
    if (type)
        return apply_cast(reader, type, arguments);
    for (int k = 0; k < COUNT_OF(formulas); k++)
        if (formulas[k].arity == arguments.count && strcmp(name, formulas[k].name) == 0 &&
            type_is(arguments.items[0]->type, formulas[k].classes))
            return apply_formula(reader, formulas[k].formula, arguments);
    if (arguments.count == 2 && (strcmp(name, "py_floor") == 0 || strcmp(name, "py_mod") == 0))
        return divide_downward(reader, name[3] == 'f' ? OP_FLOOR_DIVIDE : OP_MODULO,
                               arguments.items[0], arguments.items[1]);
    Operator op = operator_called(name);
    size_t length = strlen(name);
    if (!op && length > 1 && name[length - 1] == 'f') { /* as in sqrtf */
        op = operator_called(arena_substring(reader->scratch, name, length - 1));
        for_each (argument, arguments)
            *argument = dace_convert(reader, TYPE_F32, *argument);
    }
    if (!op && strncmp(name, "__", 2) == 0) /* SymPy's form of an operator */
        op = operator_called(name + 2);
    return op ? apply_operator(reader, op, arguments) : NULL;
}

const Expr *dace_call(Reader *reader, const Syntax *call)
{
    const char *name = code_last_name(call->text);
    if (call->children.count && (strcmp(name, "symbol") == 0 || strcmp(name, "SymExpr") == 0))
        return dace_value(reader, call->children.items[0]);
    if (dace_find_name(reader, call->text) ? dace_find_name(reader, call->text)->place != NULL
                                           : dace_container(reader, call->text) != NULL) {
        /* SymPy writes an element of an array as a call. */
        Syntax element = *call;
        element.kind = SYNTAX_SUBSCRIPT;
        if (!operator_called(name) && !code_type_named(name, reader->at.language))
            return dace_value(reader, &element);
    }
    ExprList arguments = {0};
    for_each (child, call->children)
        vector_push(reader->scratch, &arguments, dace_value(reader, *child));
    const Expr *value = arguments.count ? apply(reader, name, arguments) : NULL;
    if (!value)
        dace_refuse(reader, "a call of '%s' with %d argument%s", call->text, arguments.count,
                    arguments.count == 1 ? "" : "s");
    return value;
}
