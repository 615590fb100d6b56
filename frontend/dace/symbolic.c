/* Shapes, ranges and subscripts, which have SymPy's exact arithmetic. */
#include "frontend/dace/reader.h"

/* A NULL numerator marks something that is not rational. */
typedef struct {
    const Index *numerator, *denominator;
} Fraction;

enum { EXPANDED_POWER_LIMIT = 8 };

const Syntax *dace_parse(Reader *reader, const json_t *text)
{
    const char *source = document_text(reader->scratch, text);
    bool is_cpp = strcmp(document_string(document_field(text, "language")), "CPP") == 0;
    const Syntax *syntax = source && !is_cpp ? table_get_text(&reader->parsed, source) : NULL;
    if (syntax)
        return syntax;
    const char *fault = code_parse_expression(reader->scratch, source ? source : "",
                                              is_cpp ? LANGUAGE_CPP : LANGUAGE_PYTHON, &syntax);
    if (!fault && !is_cpp)
        table_put_text(reader->scratch, &reader->parsed, source, syntax);
    if (!fault)
        return syntax;
    if (source)
        dace_fail(reader, "cannot read '%.80s': %s", source, fault);
    else
        dace_fail(reader, "an expression is missing");
    static const Syntax placeholder = {.kind = SYNTAX_NUMBER, .text = "1"};
    return &placeholder;
}

static Fraction whole(Reader *reader, const Index *index)
{
    return (Fraction){index, index_constant(reader->arena, 1)};
}

static const Index *floor_of(Reader *reader, Fraction fraction)
{
    if (index_is(fraction.denominator, 0))
        dace_fail(reader, "an index is divided by zero");
    return index_is(fraction.denominator, 1) || index_is(fraction.denominator, 0)
               ? fraction.numerator
               : index_floor_divide(reader->arena, fraction.numerator, fraction.denominator);
}

static const Index *ceiling_of(Reader *reader, Fraction fraction)
{
    Arena *arena = reader->arena;
    int64_t constant;
    if (index_is_constant(fraction.denominator, &constant)
            ? constant > 0
            : index_is_nonnegative(fraction.denominator))
        return index_ceiling_divide(arena, fraction.numerator, fraction.denominator);
    fraction.numerator = index_scale(arena, fraction.numerator, -1);
    return index_scale(arena, floor_of(reader, fraction), -1);
}

static Fraction multiply(Arena *arena, Fraction left, Fraction right)
{
    return (Fraction){index_multiply(arena, left.numerator, right.numerator),
                      index_multiply(arena, left.denominator, right.denominator)};
}

static Fraction inverse(Fraction fraction)
{
    return (Fraction){fraction.denominator, fraction.numerator};
}

static Fraction add(Arena *arena, Fraction left, Fraction right, int sign)
{
    if (!index_equal(left.denominator, right.denominator)) {
        const Index *scale = left.denominator;
        left = multiply(arena, left, (Fraction){right.denominator, right.denominator});
        right.numerator = index_multiply(arena, right.numerator, scale);
    }
    left.numerator = index_add(arena, left.numerator, index_scale(arena, right.numerator, sign));
    return left;
}

static Fraction power(Reader *reader, Fraction base, Fraction exponent)
{
    Arena *arena = reader->arena;
    int64_t count;
    if (!index_is(exponent.denominator, 1))
        return (Fraction){0};
    if (index_is_constant(exponent.numerator, &count) && count >= -EXPANDED_POWER_LIMIT &&
        count <= EXPANDED_POWER_LIMIT) {
        Fraction result = whole(reader, index_constant(arena, 1));
        for (int64_t k = 0; k < (count < 0 ? -count : count); k++)
            result = multiply(arena, result, base);
        return count < 0 ? inverse(result) : result;
    }
    if (!index_is(base.denominator, 1))
        return (Fraction){0};
    reader->has_powers = true;
    const Expr *real = expr_binary(
        arena, OP_POW, expr_cast(arena, TYPE_F64, expr_from_index(arena, base.numerator)),
        expr_cast(arena, TYPE_F64, expr_from_index(arena, exponent.numerator)));
    return whole(reader, index_from_expr(arena, expr_unary(arena, OP_RINT, real)));
}

static Fraction combine(Reader *reader, Operator op, Fraction left, Fraction right)
{
    Arena *arena = reader->arena;
    if (!left.numerator || !right.numerator)
        return (Fraction){0};
    switch (op) {
    case OP_ADD:
    case OP_SUBTRACT:
        return add(arena, left, right, op == OP_ADD ? 1 : -1);
    case OP_MULTIPLY:
        return multiply(arena, left, right);
    case OP_DIVIDE:
        return multiply(arena, left, inverse(right));
    case OP_FLOOR_DIVIDE:
        return whole(reader, floor_of(reader, multiply(arena, left, inverse(right))));
    case OP_CEIL:
        return whole(reader, ceiling_of(reader, multiply(arena, left, inverse(right))));
    case OP_POW:
        return power(reader, left, right);
    default:
        return whole(reader, index_combine(arena,
                                           op == OP_MIN   ? ATOM_MIN
                                           : op == OP_MAX ? ATOM_MAX
                                                          : ATOM_MODULO,
                                           floor_of(reader, left), floor_of(reader, right)));
    }
}

/* What an operation or a call does to fractions, or OP_NONE. */
static Operator operator_of(const Syntax *syntax)
{
    static const struct {
        const char *name;
        Operator op;
    } functions[] = {
        {"Min", OP_MIN},
        {"min", OP_MIN},
        {"Max", OP_MAX},
        {"max", OP_MAX},
        {"Mod", OP_MODULO},
        {"PyMod", OP_MODULO},
        {"int_floor", OP_FLOOR_DIVIDE},
        {"int_ceil", OP_CEIL},
        {"ceiling", OP_CEIL},
        {"floor", OP_FLOOR_DIVIDE},
        {"ipow", OP_POW},
        {"__int_floor", OP_FLOOR_DIVIDE},
    };
    if (syntax->kind == SYNTAX_OPERATION)
        return (syntax->op >= OP_ADD && syntax->op <= OP_MODULO) || syntax->op == OP_POW ||
                       syntax->op == OP_NEGATE
                   ? syntax->op
                   : OP_NONE;
    for (int k = 0; syntax->kind == SYNTAX_CALL && k < COUNT_OF(functions); k++)
        if (strcmp(syntax->text, functions[k].name) == 0)
            return functions[k].op;
    return OP_NONE;
}

static Fraction evaluate(Reader *reader, const Syntax *syntax)
{
    Operator op = operator_of(syntax);
    int count = syntax->children.count;
    if (count && syntax->kind == SYNTAX_CALL && strcmp(syntax->text, "SymExpr") == 0)
        return evaluate(reader, syntax->children.items[0]);
    if (!op || count == 0) {
        const Expr *value = dace_value(reader, syntax);
        return type_is(value->type, CLASS_FLOATING)
                   ? (Fraction){0}
                   : whole(reader, index_from_expr(reader->arena, value));
    }
    Fraction result = evaluate(reader, syntax->children.items[0]);
    if (op == OP_NEGATE)
        return combine(reader, OP_MULTIPLY, result,
                       whole(reader, index_constant(reader->arena, -1)));
    if (count == 1 && (op == OP_CEIL || op == OP_FLOOR_DIVIDE))
        return combine(reader, op, result, whole(reader, index_constant(reader->arena, 1)));
    for (int k = 1; k < count; k++)
        result = combine(reader, op, result, evaluate(reader, syntax->children.items[k]));
    return result;
}

const Index *dace_index(Reader *reader, const Syntax *syntax)
{
    Fraction fraction = evaluate(reader, syntax);
    const Index *index =
        fraction.numerator
            ? floor_of(reader, fraction)
            : index_from_expr(reader->arena,
                              dace_convert(reader, TYPE_I64, dace_value(reader, syntax)));
    if (!index->overflowed)
        return index;
    dace_fail(reader, "an index does not fit 64 bits, or has too many terms");
    return index_constant(reader->arena, 1);
}

const Index *dace_index_of(Reader *reader, const json_t *text)
{
    return dace_index(reader, dace_parse(reader, text));
}
