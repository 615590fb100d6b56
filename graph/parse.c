/* Gives syntax trees the exact types of a saved graph. */
#include "graph/parse.h"

#include "graph/syntax.h"
#include "graph/validate.h"

#include <math.h>

/* Errors go through the lexer, which reports only the first. */
typedef struct {
    Arena *arena;
    Names *names;
    Lexer lexer;
} Reader;

#define FAIL(reader, syntax, ...) \
    (lexer_fail(&(reader)->lexer, (syntax)->location, __VA_ARGS__), NULL)

/* A number with no suffix takes the type `wanted` if it can; TYPE_VOID asks for nothing. */
static const Expr *read_expr(Reader *reader, const Syntax *syntax, Type wanted);

/* ---- Constants */

static bool is_word(const Syntax *syntax, const char *word)
{
    return syntax->kind == SYNTAX_NAME && strcmp(syntax->text, word) == 0;
}

static bool is_negation(const Syntax *syntax)
{
    return syntax->kind == SYNTAX_OPERATION && syntax->op == OP_NEGATE;
}

/* The type that a number with no suffix has when left alone; TYPE_VOID for anything else. */
static Type bare_type(const Syntax *syntax)
{
    if (is_negation(syntax))
        syntax = syntax->children.items[0];
    if (is_word(syntax, "inf") || is_word(syntax, "nan"))
        return TYPE_F64;
    Type type;
    Value value;
    bool has_suffix;
    if (syntax->kind != SYNTAX_NUMBER ||
        number_read(syntax->text, TYPE_F64, &type, &value, &has_suffix) || has_suffix)
        return TYPE_VOID;
    return type;
}

static const Expr *read_number(Reader *reader, const Syntax *syntax, const char *text, Type wanted)
{
    Type type;
    Value value;
    bool has_suffix;
    const char *fault = number_read(text, wanted, &type, &value, &has_suffix);
    bool adapts = type_is(wanted, type_is(type, CLASS_INTEGER) ? CLASS_NUMBER : CLASS_FLOATING);
    if (!fault && !has_suffix && adapts && type != wanted) {
        if (type_is(wanted, CLASS_FLOATING))
            return expr_cast(reader->arena, wanted, expr_literal(reader->arena, type, value));
        text = arena_format(reader->arena, "%s%s", text, type_name(wanted));
        fault = number_read(text, wanted, &type, &value, &has_suffix);
    }
    if (fault)
        return FAIL(reader, syntax, "cannot read the number '%.60s': %s", text, fault);
    return expr_literal(reader->arena, type, value);
}

/* ---- Variables */

static const Index *read_index(Reader *reader, const Syntax *syntax)
{
    const Expr *expr = read_expr(reader, syntax, TYPE_I64);
    if (!expr)
        return NULL;
    if (!type_is(expr->type, CLASS_INTEGER))
        return FAIL(reader, syntax, "an index must be an integer, not %s", type_name(expr->type));
    const Index *index = index_from_expr(reader->arena, expr);
    return index->overflowed ? FAIL(reader, syntax, "this index overflows 64 bits") : index;
}

static const Expr *read_variable(Reader *reader, const Syntax *syntax)
{
    Variable *variable = names_find(reader->names, syntax->text);
    if (!variable)
        return FAIL(reader, syntax, "unknown name '%s'%s", syntax->text,
                    suggest_spelling(reader->arena, syntax->text, reader->names->declared));
    int rank = variable->rank;
    if (syntax->children.count != rank)
        return FAIL(reader, syntax, "'%s' takes %d subscript%s, not %d", syntax->text, rank,
                    rank == 1 ? "" : "s", syntax->children.count);
    if (rank == 0)
        return expr_variable(reader->arena, variable);
    const Index **subscripts = arena_array(reader->arena, const Index *, rank);
    for (int i = 0; i < rank; i++)
        if (!(subscripts[i] = read_index(reader, syntax->children.items[i])))
            return NULL;
    return expr_element(reader->arena, variable, subscripts);
}

static const Expr *read_name(Reader *reader, const Syntax *syntax, Type wanted)
{
    if (is_word(syntax, "true") || is_word(syntax, "false"))
        return expr_bool(reader->arena, is_word(syntax, "true"));
    if (!is_word(syntax, "inf") && !is_word(syntax, "nan"))
        return read_variable(reader, syntax);
    Value value = {.real = is_word(syntax, "inf") ? INFINITY : NAN, .imaginary = 0};
    return expr_literal(reader->arena, type_is(wanted, CLASS_FLOATING) ? wanted : TYPE_F64, value);
}

static const Expr *read_element(Reader *reader, const Syntax *syntax)
{
    const Expr *element = read_expr(reader, syntax, TYPE_VOID);
    if (element && element->kind != EXPR_ELEMENT)
        return FAIL(reader, syntax, "expected a scalar or an element of an array");
    return element;
}

/* ---- Operations and calls */

/* Numbers with no suffix come last, to take the type of another operand or else `wanted`. */
static const Expr **read_operands(Reader *reader, const Syntax *syntax, Operator op, Type wanted)
{
    int count = syntax->children.count;
    const Expr **operands = arena_array(reader->arena, const Expr *, count);
    Type beside = TYPE_VOID;
    for (int i = 0; i < count; i++) {
        Type bare = bare_type(syntax->children.items[i]);
        if (bare == TYPE_F64 && !type_is(wanted, CLASS_FLOATING))
            wanted = TYPE_F64;
        if (bare != TYPE_VOID)
            continue;
        if (!(operands[i] = read_expr(reader, syntax->children.items[i], TYPE_VOID)))
            return NULL;
        if (op != OP_SELECT || i > 0)
            beside = operands[i]->type;
    }
    if (beside != TYPE_VOID)
        wanted = beside;
    for (int i = 0; i < count; i++)
        if (!operands[i] && !(operands[i] = read_expr(reader, syntax->children.items[i], wanted)))
            return NULL;
    return operands;
}

static const Expr *apply(Reader *reader, const Syntax *syntax, Operator op,
                         const Expr *const *operands)
{
    const char *fault = operation_fault(reader->arena, op, operands);
    return fault ? FAIL(reader, syntax, "%s", fault) : expr_operation(reader->arena, op, operands);
}

static const Expr *read_operation(Reader *reader, const Syntax *syntax, Operator op, Type wanted)
{
    /* Only signs and `complex` pass a type down, being parts of a constant. */
    if (op == OP_COMPLEX)
        wanted = wanted == TYPE_C64 ? TYPE_F32 : TYPE_F64;
    else if (op != OP_NEGATE)
        wanted = TYPE_VOID;
    const Expr **operands = read_operands(reader, syntax, op, wanted);
    const Expr *result = operands ? apply(reader, syntax, op, operands) : NULL;
    /* `min` and `max` take any number of operands. */
    for (int i = operator_info(op)->arity; result && i < syntax->children.count; i++) {
        operands[i - 1] = result;
        result = apply(reader, syntax, op, operands + i - 1);
    }
    return result;
}

static bool check_arity(Reader *reader, const Syntax *call, int arity)
{
    return call->children.count == arity ||
           lexer_fail(&reader->lexer, call->location, "'%s' takes %d argument%s, not %d",
                      call->text, arity, arity == 1 ? "" : "s", call->children.count);
}

static const Expr *read_argument(Reader *reader, const Syntax *syntax, FunctionParameter parameter)
{
    bool is_address = syntax->kind == SYNTAX_ADDRESS;
    const Expr *argument = is_address ? read_element(reader, syntax->children.items[0])
                                      : read_expr(reader, syntax, parameter.type);
    if (!argument)
        return NULL;
    if (argument->type != parameter.type || is_address != parameter.is_pointer)
        return FAIL(reader, syntax, "this argument must be %s%s, not %s%s",
                    parameter.is_pointer ? "an address of " : "", type_name(parameter.type),
                    is_address ? "an address of " : "", type_name(argument->type));
    return is_address ? expr_address(reader->arena, argument->variable, argument->subscripts)
                      : argument;
}

static const Expr *read_function_call(Reader *reader, const Syntax *call)
{
    Function *function = names_find_function(reader->names, call->text);
    if (!function)
        return FAIL(reader, call, "unknown function '%s'%s", call->text,
                    suggest_spelling(reader->arena, call->text, reader->names->declared));
    int count = function->parameters.count;
    if (!check_arity(reader, call, count))
        return NULL;
    const Expr **arguments = arena_array(reader->arena, const Expr *, count);
    for (int i = 0; i < count; i++)
        if (!(arguments[i] =
                  read_argument(reader, call->children.items[i], function->parameters.items[i])))
            return NULL;
    return expr_call(reader->arena, function, arguments, count);
}

static const Expr *read_cast(Reader *reader, const Syntax *call, Type type)
{
    if (!check_arity(reader, call, 1))
        return NULL;
    const Expr *operand = read_expr(reader, call->children.items[0],
                                    type_is(type, CLASS_FLOATING) ? type : TYPE_VOID);
    if (operand && operand->type == TYPE_VOID)
        return FAIL(reader, call, "a call with no result cannot be converted to %s", call->text);
    return operand ? expr_cast(reader->arena, type, operand) : NULL;
}

static const Expr *read_call(Reader *reader, const Syntax *call, Type wanted)
{
    Type type;
    if (type_from_name(call->text, &type) && type != TYPE_VOID)
        return read_cast(reader, call, type);
    Operator op = operator_named(call->text);
    if (op == OP_NONE)
        return read_function_call(reader, call);
    bool is_chain = (op == OP_MIN || op == OP_MAX) && call->children.count > 2;
    if (!is_chain && !check_arity(reader, call, operator_info(op)->arity))
        return NULL;
    return read_operation(reader, call, op, wanted);
}

static const Expr *read_any(Reader *reader, const Syntax *syntax, Type wanted)
{
    switch (syntax->kind) {
    case SYNTAX_NUMBER:
        return read_number(reader, syntax, syntax->text, wanted);
    case SYNTAX_NAME:
        return read_name(reader, syntax, wanted);
    case SYNTAX_SUBSCRIPT:
        return read_variable(reader, syntax);
    case SYNTAX_CALL:
        return read_call(reader, syntax, wanted);
    case SYNTAX_OPERATION: {
        const Syntax *first = syntax->children.items[0];
        if (is_negation(syntax) && first->kind == SYNTAX_NUMBER)
            return read_number(reader, syntax, arena_format(reader->arena, "-%s", first->text),
                               wanted);
        return read_operation(reader, syntax, syntax->op, wanted);
    }
    case SYNTAX_ADDRESS:
        return FAIL(reader, syntax, "an address can only be the argument of a function");
    default:
        return FAIL(reader, syntax, "expected one value, found a range or a list");
    }
}

static const Expr *read_expr(Reader *reader, const Syntax *syntax, Type wanted)
{
    const Expr *expr = syntax ? read_any(reader, syntax, wanted) : NULL;
    if (expr && expr->depth > EXPR_DEPTH_LIMIT)
        return FAIL(reader, syntax, "this expression is more than %d levels deep",
                    EXPR_DEPTH_LIMIT);
    return expr;
}

/* ---- Whole texts */

static Reader reader_start(Parser *parser, const char *text, Location start)
{
    Reader reader = {parser->arena, parser->names,
                     lexer_start(parser->arena, text, start, parser->diagnostics)};
    lexer_skip_newlines(&reader.lexer);
    return reader;
}

static bool reader_finish(Reader *reader)
{
    lexer_skip_newlines(&reader->lexer);
    if (reader->lexer.token.kind != TOKEN_END)
        lexer_fail_expected(&reader->lexer, "nothing more");
    return !reader->lexer.failed;
}

/* The next item of a list with commas; NULL at its end or after an error. */
static const Syntax *next_item(Reader *reader)
{
    Lexer *lexer = &reader->lexer;
    if (lexer->token.kind == TOKEN_END)
        return NULL;
    const Syntax *item = syntax_item(lexer);
    lexer_skip_newlines(lexer);
    if (lexer->token.kind != TOKEN_END)
        lexer_expect(lexer, ",");
    lexer_skip_newlines(lexer);
    return lexer->failed ? NULL : item;
}

static const Expr *read_typed(Reader *reader, const Syntax *syntax, Type type, const char *role)
{
    const Expr *expr = read_expr(reader, syntax, type);
    if (expr && expr->type != type)
        return FAIL(reader, syntax, "%s must be %s, not %s", role, type_name(type),
                    type_name(expr->type));
    return expr;
}

static bool introduce(Reader *reader, Variable *variable, Location location)
{
    variable->location = location;
    return names_bind(reader->names, variable->name, variable) ||
           lexer_fail(&reader->lexer, location, "the name '%s' is already in use", variable->name);
}

const Expr *parse_expr(Parser *parser, const char *text, Location start)
{
    Reader reader = reader_start(parser, text, start);
    const Syntax *syntax = syntax_expression(&reader.lexer);
    return reader_finish(&reader) ? read_expr(&reader, syntax, TYPE_VOID) : NULL;
}

const Index *parse_index(Parser *parser, const char *text, Location start)
{
    Reader reader = reader_start(parser, text, start);
    const Syntax *syntax = syntax_expression(&reader.lexer);
    return reader_finish(&reader) ? read_index(&reader, syntax) : NULL;
}

bool parse_indices(Parser *parser, const char *text, Location start, IndexList *indices)
{
    Reader reader = reader_start(parser, text, start);
    for (const Syntax *item; (item = next_item(&reader));) {
        const Index *index = read_index(&reader, item);
        if (index)
            vector_push(parser->arena, indices, index);
    }
    return reader_finish(&reader);
}

static bool read_range(Reader *reader, const Syntax *item, Range *range)
{
    Syntax **parts = item->kind == SYNTAX_IN ? item->children.items[0]->children.items : NULL;
    if (!parts || !parts[0] || !parts[1])
        return lexer_fail(&reader->lexer, item->location, "expected a range such as 'i in 0:n'");
    range->begin = read_index(reader, parts[0]);
    range->end = read_index(reader, parts[1]);
    range->step = parts[2] ? read_index(reader, parts[2]) : index_constant(reader->arena, 1);
    range->iterator = symbol_create(reader->arena, item->text);
    return !reader->lexer.failed && introduce(reader, range->iterator, item->location);
}

bool parse_ranges(Parser *parser, const char *text, Location start, RangeList *ranges)
{
    Reader reader = reader_start(parser, text, start);
    Range range = {0};
    for (const Syntax *item; (item = next_item(&reader)) && read_range(&reader, item, &range);)
        vector_push(parser->arena, ranges, range);
    return reader_finish(&reader);
}

static void read_definition(Reader *reader, Assignment *assignment)
{
    Lexer *lexer = &reader->lexer;
    if (lexer->token.kind != TOKEN_NAME || syntax_is_keyword(lexer->token.text))
        lexer_fail_expected(lexer, "a name");
    Token name = lexer_next(lexer);
    lexer_expect(lexer, "=");
    lexer_skip_newlines(lexer);
    const Expr *value = read_expr(reader, syntax_expression(lexer), TYPE_VOID);
    if (value && value->type == TYPE_VOID)
        lexer_fail(lexer, name.location, "the call that defines '%s' has no result", name.text);
    if (!value || lexer->failed)
        return;
    Variable *local =
        variable_create(reader->arena, VARIABLE_LOCAL, name.text, value->type, 0, NULL);
    introduce(reader, local, name.location);
    assignment->target = expr_variable(reader->arena, local);
    assignment->value = value;
}

static void read_store_or_call(Reader *reader, Assignment *assignment)
{
    Lexer *lexer = &reader->lexer;
    const Syntax *left = syntax_expression(lexer);
    if (!left)
        return;
    Location location = lexer->token.location;
    if (!lexer_accept_assignment(lexer, &assignment->update)) {
        if (left->kind != SYNTAX_CALL)
            lexer_fail_expected(lexer, "'=' or an update such as '+='");
        assignment->value = read_expr(reader, left, TYPE_VOID);
        return;
    }
    if (assignment->update != OP_NONE && !operator_is_update(assignment->update))
        lexer_fail(lexer, location, "an update is one of += *= min= max= &= |= ^=");
    lexer_skip_newlines(lexer);
    assignment->target = read_element(reader, left);
    if (assignment->target)
        assignment->value = read_typed(reader, syntax_expression(lexer), assignment->target->type,
                                       "the value stored");
}

bool parse_assignment(Parser *parser, const char *text, Location start, Assignment *assignment)
{
    Reader reader = reader_start(parser, text, start);
    *assignment = (Assignment){.location = start};
    if (lexer_accept(&reader.lexer, "if")) {
        assignment->guard =
            read_typed(&reader, syntax_expression(&reader.lexer), TYPE_BOOL, "a guard");
        lexer_expect(&reader.lexer, ":");
        lexer_skip_newlines(&reader.lexer);
    }
    if (lexer_accept(&reader.lexer, "let"))
        read_definition(&reader, assignment);
    else
        read_store_or_call(&reader, assignment);
    return reader_finish(&reader);
}

bool parse_values(Parser *parser, const char *text, Location start, Type type, ValueList *values)
{
    Reader reader = reader_start(parser, text, start);
    for (const Syntax *item; (item = next_item(&reader));) {
        const Expr *expr = read_typed(&reader, item, type, "this value");
        Value value;
        if (expr && expr_is_constant(expr, &value))
            vector_push(parser->arena, values, value);
        else
            lexer_fail(&reader.lexer, item->location, "expected a constant");
    }
    return reader_finish(&reader);
}
