/* Statements of Python and of C++: assignments, conditions and loops. */
#include "frontend/dace/parser.h"

static void add(Parser *parser, CodeList *list, Code code)
{
    vector_push(parser->arena, list, code);
}

/* Takes `=` or `op=`. */
static bool accept_assignment(Parser *parser, Operator *op)
{
    const char *text = parser->token->text;
    size_t length = strlen(text);
    if (length == 0 || text[length - 1] != '=')
        return false;
    *op = strcmp(text, "**=") == 0
              ? OP_POW
              : operator_spelled(arena_substring(parser->arena, text, length - 1), 2);
    return parser_take(parser);
}

static bool accept_increment(Parser *parser, Code *code)
{
    if (!parser_at(parser, "++") && !parser_at(parser, "--"))
        return false;
    code->op = parser_take(parser)->text[0] == '+' ? OP_ADD : OP_SUBTRACT;
    code->value = parser_leaf(parser, SYNTAX_NUMBER, "1");
    return true;
}

static void parse_declarations(Parser *parser, const char *type, CodeList *list)
{
    do {
        Code code = {.kind = CODE_ASSIGN, .type_name = type};
        if (parser->token->kind != TOKEN_NAME)
            parser_fail(parser);
        code.target = parser_leaf(parser, SYNTAX_NAME, parser_take(parser)->text);
        if (parser_accept(parser, "="))
            code.value = parser_expression(parser);
        add(parser, list, code);
    } while (parser_accept(parser, ","));
}

/* A statement that holds no other. */
static void parse_simple(Parser *parser, CodeList *list)
{
    const char *type = parser->language == LANGUAGE_CPP ? parser_type(parser) : NULL;
    Code code = {.kind = CODE_ASSIGN};
    if (type) {
        parse_declarations(parser, type, list);
        return;
    }
    if (parser_accept(parser, "pass"))
        return;
    if (parser_at(parser, "break") || parser_at(parser, "continue")) {
        code.kind = parser_take(parser)->text[0] == 'b' ? CODE_BREAK : CODE_CONTINUE;
        add(parser, list, code);
        return;
    }
    bool is_done = accept_increment(parser, &code);
    code.target = parser_expression(parser);
    if (parser->language == LANGUAGE_PYTHON && parser_accept(parser, ":"))
        code.type_name = parser_expression(parser)->text;
    is_done = is_done || accept_increment(parser, &code);
    if (!is_done && accept_assignment(parser, &code.op))
        code.value = parser_expression(parser);
    else if (!is_done && code.target->kind == SYNTAX_CALL)
        code = (Code){.kind = CODE_CALL, .value = code.target};
    else if (!is_done && !code.type_name)
        parser_fail(parser);
    add(parser, list, code);
}

/* ---- Python */

static void parse_lines(Parser *parser, CodeList *list);

static void parse_line(Parser *parser, CodeList *list)
{
    do
        parse_simple(parser, list);
    while (parser_accept(parser, ";") && !parser_at(parser, "\n") && parser->token != parser->end);
    if (parser->token != parser->end)
        parser_expect(parser, "\n");
}

static void parse_suite(Parser *parser, int column, CodeList *list)
{
    parser_expect(parser, ":");
    if (!parser_accept(parser, "\n"))
        parse_line(parser, list);
    else if (parser->token->location.column <= column)
        parser_fail(parser);
    else
        parse_lines(parser, list);
}

static Code parse_if(Parser *parser, int column)
{
    parser_descend(parser);
    Code code = {.kind = CODE_IF, .value = parser_expression(parser)};
    parse_suite(parser, column, &code.body);
    bool is_aligned = parser->token->location.column == column;
    if (is_aligned && parser_accept(parser, "elif"))
        add(parser, &code.otherwise, parse_if(parser, column));
    else if (is_aligned && parser_accept(parser, "else"))
        parse_suite(parser, column, &code.otherwise);
    parser->depth--;
    return code;
}

static Code parse_python_loop(Parser *parser, int column)
{
    Code code = {.kind = parser_take(parser)->text[0] == 'f' ? CODE_FOR : CODE_WHILE};
    if (code.kind == CODE_FOR) {
        code.target = parser_leaf(parser, SYNTAX_NAME, parser_take(parser)->text);
        parser_expect(parser, "in");
    }
    code.value = parser_expression(parser);
    parse_suite(parser, column, &code.body);
    return code;
}

/* The lines that are indented like the current one. */
static void parse_lines(Parser *parser, CodeList *list)
{
    int column = parser->token->location.column;
    parser_descend(parser);
    while (parser->token != parser->end && parser->token->location.column == column) {
        if (parser_accept(parser, "if"))
            add(parser, list, parse_if(parser, column));
        else if (parser_at(parser, "for") || parser_at(parser, "while"))
            add(parser, list, parse_python_loop(parser, column));
        else
            parse_line(parser, list);
    }
    parser->depth--;
}

/* ---- C++ */

static void parse_cpp(Parser *parser, CodeList *list);

static const Syntax *parse_enclosed(Parser *parser)
{
    parser_expect(parser, "(");
    const Syntax *condition = parser_expression(parser);
    parser_expect(parser, ")");
    return condition;
}

static Code parse_cpp_for(Parser *parser)
{
    Code block = {.kind = CODE_BLOCK}, loop = {.kind = CODE_WHILE};
    parser_expect(parser, "(");
    if (!parser_at(parser, ";"))
        parse_simple(parser, &block.body);
    parser_expect(parser, ";");
    loop.value = parser_expression(parser);
    parser_expect(parser, ";");
    if (!parser_at(parser, ")"))
        parse_simple(parser, &loop.otherwise);
    parser_expect(parser, ")");
    parse_cpp(parser, &loop.body);
    add(parser, &block.body, loop);
    return block;
}

static void parse_cpp(Parser *parser, CodeList *list)
{
    parser_descend(parser);
    Code code = {.kind = CODE_BLOCK};
    if (parser_accept(parser, "{")) {
        while (parser->token != parser->end && !parser_at(parser, "}"))
            parse_cpp(parser, &code.body);
        parser_expect(parser, "}");
        add(parser, list, code);
    } else if (parser_at(parser, "if") || parser_at(parser, "while")) {
        code.kind = parser_take(parser)->text[0] == 'i' ? CODE_IF : CODE_WHILE;
        code.value = parse_enclosed(parser);
        parse_cpp(parser, &code.body);
        if (code.kind == CODE_IF && parser_accept(parser, "else"))
            parse_cpp(parser, &code.otherwise);
        add(parser, list, code);
    } else if (parser_accept(parser, "for")) {
        add(parser, list, parse_cpp_for(parser));
    } else if (!parser_accept(parser, ";")) {
        parse_simple(parser, list);
        if (parser->token != parser->end)
            parser_expect(parser, ";");
    }
    parser->depth--;
}

const char *code_parse_statements(Arena *arena, const char *text, Language language,
                                  CodeList *statements)
{
    Parser parser = parser_start(arena, text, language);
    if (language == LANGUAGE_PYTHON)
        parse_lines(&parser, statements);
    while (language == LANGUAGE_CPP && parser.token != parser.end)
        parse_cpp(&parser, statements);
    if (parser.token != parser.end)
        parser_fail(&parser);
    return parser.fault;
}
