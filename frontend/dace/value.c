/* The values of numbers, names, elements and operations. */
#include "frontend/dace/reader.h"

#include <math.h>

static const Expr *placeholder(Reader *reader)
{
    return expr_integer(reader->arena, TYPE_I32, 1);
}

/* An integer has the first of int, unsigned, long and unsigned long that holds it, as DaCe writes
   it. C++'s suffixes and Python's `j` are taken off first. */
static const Expr *read_number(Reader *reader, const char *text)
{
    size_t length = strlen(text);
    bool is_imaginary = text[length - 1] == 'j' || text[length - 1] == 'J';
    bool is_unsigned = false, is_long = false;
    for (length -= is_imaginary; length > 1 && strchr("uUlL", text[length - 1]); length--)
        *((text[length - 1] | ' ') == 'u' ? &is_unsigned : &is_long) = true;
    Type type;
    Value value;
    bool has_suffix;
    const char *fault = number_read(arena_substring(reader->scratch, text, length), TYPE_F64, &type,
                                    &value, &has_suffix);
    if (fault && strcmp(text, "1e309") == 0) /* how Python's unparser writes infinity */
        return expr_literal(reader->arena, TYPE_F64, (Value){.real = INFINITY});
    if (fault) {
        dace_fail(reader, "cannot read the number '%.40s': %s", text, fault);
        return placeholder(reader);
    }
    const Expr *number = expr_literal(reader->arena, type, value);
    if (is_imaginary)
        return expr_binary(reader->arena, OP_COMPLEX, expr_integer(reader->arena, TYPE_F64, 0),
                           dace_convert(reader, TYPE_F64, number));
    if (type != TYPE_I64 || has_suffix)
        return number;
    if (is_long || value.integer > UINT32_MAX ||
        (value.integer > INT32_MAX && reader->at.language == LANGUAGE_CPP && !is_unsigned))
        return expr_cast(reader->arena, is_unsigned ? TYPE_U64 : TYPE_I64, number);
    return expr_cast(reader->arena, is_unsigned || value.integer > INT32_MAX ? TYPE_U32 : TYPE_I32,
                     number);
}

static const Expr *well_known(Reader *reader, const char *name)
{
    static const struct {
        const char *name;
        Type type;
        double value;
    } constants[] = {
        {"True", TYPE_BOOL, 1},      {"False", TYPE_BOOL, 0},
        {"true", TYPE_BOOL, 1},      {"false", TYPE_BOOL, 0},
        {"inf", TYPE_F64, INFINITY}, {"Infinity", TYPE_F64, INFINITY},
        {"oo", TYPE_F64, INFINITY},  {"INFINITY", TYPE_F32, INFINITY},
        {"nan", TYPE_F64, NAN},      {"NaN", TYPE_F64, NAN},
        {"NAN", TYPE_F32, NAN},      {"pi", TYPE_F64, M_PI},
        {"M_PI", TYPE_F64, M_PI},    {"e", TYPE_F64, M_E},
        {"M_E", TYPE_F64, M_E},
    };
    const char *last = code_last_name(name);
    for (int k = 0; k < COUNT_OF(constants) && strcmp(name, "e") != 0; k++)
        if (strcmp(last, constants[k].name) == 0)
            return expr_cast(
                reader->arena, constants[k].type,
                expr_literal(reader->arena, TYPE_F64, (Value){.real = constants[k].value}));
    return NULL;
}

/* C++ sees a pointer, so its one subscript counts elements of memory. */
static const Expr *element_at_offset(Reader *reader, const Place *place, const Index *offset)
{
    Arena *arena = reader->arena;
    const Index *subscripts[RANK_LIMIT], *rest = offset;
    if (place_take_offset(arena, place, offset, subscripts))
        return place_element(arena, place, subscripts);
    Place flat;
    const Index *unknown = index_constant(arena, INT32_MAX);
    if (!place_view(arena, place, 1, &unknown, NULL, &flat))
        dace_refuse(reader, "a pointer that crosses the gaps between the rows of '%s'",
                    place->root->name);
    return place_element(arena, &flat, &rest);
}

static const Expr *element_of(Reader *reader, const Place *place, const Syntax *syntax)
{
    int count = syntax->children.count;
    if (dace_record_of(reader, place))
        dace_refuse(reader, "the use of the struct '%s' as one value", syntax->text);
    if (count == 0 || place->root->rank == 0) {
        if (!place_is_single(place))
            dace_refuse(reader, "the use of all of '%s' as one value", syntax->text);
        return place_element(reader->arena, place, NULL);
    }
    Place squeezed = place_squeeze(place, count);
    bool is_pointer = reader->at.language == LANGUAGE_CPP && count == 1;
    if (count > RANK_LIMIT || (squeezed.rank != count && !is_pointer)) {
        dace_fail(reader, "'%s' has %d dimensions, but %d subscripts", syntax->text, place->rank,
                  count);
        return place_element(reader->arena, place, NULL);
    }
    const Index *subscripts[RANK_LIMIT];
    for (int k = 0; k < count; k++)
        subscripts[k] =
            reader->at.language == LANGUAGE_CPP
                ? index_from_expr(
                      reader->arena,
                      dace_convert(reader, TYPE_I64, dace_value(reader, syntax->children.items[k])))
                : dace_index(reader, syntax->children.items[k]);
    return is_pointer ? element_at_offset(reader, place, subscripts[0])
                      : place_element(reader->arena, &squeezed, subscripts);
}

static const Expr *read_name(Reader *reader, const Syntax *syntax)
{
    const char *text = syntax->text;
    const Name *name = dace_find_name(reader, text);
    Container *container = name ? NULL : dace_container(reader, text);
    if (container || (name && name->place))
        return element_of(reader, container ? dace_use(reader, container) : name->place, syntax);
    if (syntax->kind == SYNTAX_SUBSCRIPT) {
        dace_fail(reader, "'%s' has subscripts, but is not an array", text);
        return placeholder(reader);
    }
    if (name)
        return name->value;
    const Expr *constant = dace_has_symbol(reader, text) ? NULL : well_known(reader, text);
    if (constant || is_identifier(text))
        return constant ? constant : dace_symbol(reader, text);
    dace_refuse(reader, "the member '%s'", text);
    return placeholder(reader);
}

static const Expr *read_operation(Reader *reader, const Syntax *syntax)
{
    const Expr *operands[3] = {0};
    for (int k = 0; k < syntax->children.count; k++)
        operands[k] = dace_value(reader, syntax->children.items[k]);
    return syntax->op == OP_SELECT ? dace_select(reader, operands[0], operands[1], operands[2])
                                   : dace_operate(reader, syntax->op, operands[0], operands[1]);
}

static int count_nodes(const Expr *expr, int limit)
{
    int count = 1;
    for (int k = 0; k < expr->operand_count && count <= limit; k++)
        count += count_nodes(expr->operands[k], limit - count);
    return count;
}

const Expr *dace_value(Reader *reader, const Syntax *syntax)
{
    /* Some functions repeat their operands, so nesting them multiplies the size. */
    enum { SIZE_LIMIT = 20000 };
    const Expr *value = NULL;
    if (syntax->kind == SYNTAX_NUMBER)
        return read_number(reader, syntax->text);
    if (syntax->kind == SYNTAX_NAME || syntax->kind == SYNTAX_SUBSCRIPT)
        return read_name(reader, syntax);
    if (syntax->kind == SYNTAX_OPERATION)
        value = read_operation(reader, syntax);
    else if (syntax->kind == SYNTAX_CALL)
        value = dace_call(reader, syntax);
    else
        dace_refuse(reader, "%s",
                    syntax->kind == SYNTAX_LIST      ? "a tuple"
                    : syntax->kind == SYNTAX_ADDRESS ? "an address"
                                                     : "a keyword argument");
    if (value && count_nodes(value, SIZE_LIMIT) > SIZE_LIMIT) {
        dace_fail(reader, "an expression has more than %d operations", SIZE_LIMIT);
        value = NULL;
    }
    return value ? value : placeholder(reader);
}

const Expr *dace_value_of(Reader *reader, const json_t *text)
{
    return dace_value(reader, dace_parse(reader, text));
}
