/* Expressions of Python and of C++. They differ from weir's own in attributes, chained
   comparisons, tuples and casts, and C++ also in precedence. */
#include "frontend/dace/parser.h"

Parser parser_start(Arena *arena, const char *text, Language language)
{
    TokenList tokens = code_tokens(arena, text, language);
    return (Parser){.arena = arena,
                    .language = language,
                    .token = tokens.items,
                    .end = &tokens.items[tokens.count - 1]};
}

const Token *parser_take(Parser *parser)
{
    return parser->token == parser->end ? parser->token : parser->token++;
}

bool parser_at(const Parser *parser, const char *text)
{
    return strcmp(parser->token->text, text) == 0;
}

bool parser_accept(Parser *parser, const char *text)
{
    return parser_at(parser, text) && parser_take(parser);
}

static void stop(Parser *parser, const char *fault)
{
    parser->fault = parser->fault ? parser->fault : fault;
    parser->token = parser->end;
}

void parser_fail(Parser *parser)
{
    const Token *token = parser->token;
    stop(parser, token->kind == TOKEN_END || token->kind == TOKEN_NEWLINE
                     ? "it ends too soon"
                     : arena_format(parser->arena, "'%.40s' is unexpected", token->text));
}

void parser_expect(Parser *parser, const char *text)
{
    if (!parser_accept(parser, text))
        parser_fail(parser);
}

void parser_descend(Parser *parser)
{
    if (++parser->depth > PARSER_DEPTH_LIMIT)
        stop(parser, "it is nested too deeply");
}

Syntax *parser_leaf(Parser *parser, SyntaxKind kind, const char *text)
{
    Syntax *node = arena_new(parser->arena, Syntax);
    *node = (Syntax){.kind = kind, .text = text, .depth = 1};
    return node;
}

static Syntax *adopt(Parser *parser, Syntax *parent, Syntax *child)
{
    vector_push(parser->arena, &parent->children, child);
    if (child->depth >= parent->depth)
        parent->depth = child->depth + 1;
    if (parent->depth > PARSER_DEPTH_LIMIT)
        stop(parser, "it is nested too deeply");
    return parent;
}

static Syntax *operation(Parser *parser, Operator op, Syntax *first, Syntax *second)
{
    Syntax *node = parser_leaf(parser, SYNTAX_OPERATION, operator_info(op)->name);
    node->op = op;
    adopt(parser, node, first);
    return second ? adopt(parser, node, second) : node;
}

static Syntax *call(Parser *parser, const char *name, Syntax *argument)
{
    return adopt(parser, parser_leaf(parser, SYNTAX_CALL, name), argument);
}

static bool is_part(const char *name)
{
    return strcmp(name, "real") == 0 || strcmp(name, "imag") == 0;
}

static bool is_module(const char *name)
{
    return strcmp(name, "np") == 0 || strcmp(name, "numpy") == 0;
}

static const char *dotted_name(Parser *parser)
{
    const char *name = parser_take(parser)->text;
    enum { PART_LIMIT = 8 };
    for (int parts = 1; parts < PART_LIMIT; parts++) {
        bool is_scope = parser_at(parser, "::");
        if (!(is_scope || parser_at(parser, ".")) || parser->token[1].kind != TOKEN_NAME ||
            (!is_scope && is_part(parser->token[1].text) && !is_module(name)))
            break;
        parser_take(parser);
        name = arena_format(parser->arena, "%s.%s", name, parser_take(parser)->text);
    }
    return name;
}

const char *parser_type(Parser *parser)
{
    const Token *start = parser->token;
    while (parser_accept(parser, "const") || parser_accept(parser, "constexpr"))
        continue;
    bool is_unsigned = parser_accept(parser, "unsigned");
    if (parser_accept(parser, "long")) {
        parser_accept(parser, "long");
        parser_accept(parser, "int");
        return is_unsigned ? "uint64" : "int64";
    }
    if (is_unsigned)
        return parser_accept(parser, "char")    ? "uint8"
               : parser_accept(parser, "short") ? "uint16"
                                                : (parser_accept(parser, "int"), "uint32");
    const char *name = parser->token->kind == TOKEN_NAME ? dotted_name(parser) : "";
    if (strcmp(name, "auto") == 0 || code_type_named(name, LANGUAGE_CPP))
        return name;
    parser->token = start;
    return NULL;
}

static Syntax *parse_items(Parser *parser, Syntax *parent, const char *closer)
{
    while (!parser->fault && !parser_at(parser, closer)) {
        if (parser->token->kind == TOKEN_NAME && strcmp(parser->token[1].text, "=") == 0) {
            Syntax *option = parser_leaf(parser, SYNTAX_OPTION, parser_take(parser)->text);
            parser_take(parser);
            adopt(parser, parent, adopt(parser, option, parser_expression(parser)));
        } else {
            adopt(parser, parent, parser_expression(parser));
        }
        if (!parser_accept(parser, ","))
            break;
    }
    parser_expect(parser, closer);
    return parent;
}

static Syntax *parse_named(Parser *parser)
{
    Syntax *node = parser_leaf(parser, SYNTAX_NAME, dotted_name(parser));
    if (strcmp(node->text, "static_cast") == 0 && parser_accept(parser, "<")) {
        const char *type = parser_type(parser);
        node->text = type ? type : node->text;
        parser_expect(parser, ">");
    }
    if (parser_accept(parser, "(")) {
        node->kind = SYNTAX_CALL;
        return parse_items(parser, node, ")");
    }
    while (parser_accept(parser, "[")) {
        node->kind = SYNTAX_SUBSCRIPT;
        parse_items(parser, node, "]");
        if (node->children.count == 1 && node->children.items[0]->kind == SYNTAX_LIST)
            node->children = node->children.items[0]->children;
    }
    return node;
}

static Syntax *parse_primary(Parser *parser)
{
    if (parser->token->kind == TOKEN_NUMBER)
        return parser_leaf(parser, SYNTAX_NUMBER, parser_take(parser)->text);
    if (parser->token->kind == TOKEN_NAME)
        return parse_named(parser);
    parser_expect(parser, "(");
    Syntax *list = parse_items(parser, parser_leaf(parser, SYNTAX_LIST, "tuple"), ")");
    return list->children.count == 1 ? list->children.items[0] : list;
}

/* An infix operator, with a precedence in which C++'s own order fits between Python's. */
typedef struct {
    Operator op;
    int precedence;
} Infix;

static int level(Precedence precedence)
{
    return 4 * (int)precedence;
}

static Infix infix_here(const Parser *parser)
{
    Operator op = parser_at(parser, "&&")   ? OP_AND
                  : parser_at(parser, "||") ? OP_OR
                                            : operator_spelled(parser->token->text, 2);
    Infix infix = {op, level(operator_info(op)->precedence)};
    if (parser->language == LANGUAGE_CPP && operator_is_comparison(op))
        infix.precedence = level(PRECEDENCE_BIT_AND) + (op < OP_EQUAL ? 2 : 1);
    return infix;
}

static Syntax *parse_level(Parser *parser, int loosest);

/* Takes `(type)` or `(type *)`, and returns the type; a pointer's is "". */
static const char *parse_cast(Parser *parser)
{
    const Token *start = parser->token;
    const char *type = parser_accept(parser, "(") ? parser_type(parser) : NULL;
    if (type && parser_accept(parser, "*"))
        type = "";
    if (type && parser_accept(parser, ")"))
        return type;
    parser->token = start;
    return NULL;
}

static Syntax *parse_operand(Parser *parser)
{
    int tight = level(PRECEDENCE_SIGN);
    if (parser_accept(parser, "not"))
        return operation(parser, OP_NOT, parse_level(parser, level(PRECEDENCE_NOT)), NULL);
    if (parser_accept(parser, "+"))
        return parse_level(parser, tight);
    Operator prefix = parser_at(parser, "!") ? OP_NOT : operator_spelled(parser->token->text, 1);
    if (prefix) {
        parser_take(parser);
        return operation(parser, prefix, parse_level(parser, tight), NULL);
    }
    if (parser->language == LANGUAGE_CPP) {
        const char *type = parse_cast(parser);
        if (type)
            return *type ? call(parser, type, parse_level(parser, tight))
                         : parse_level(parser, tight);
        if (parser_accept(parser, "&"))
            return adopt(parser, parser_leaf(parser, SYNTAX_ADDRESS, "&"),
                         parse_level(parser, tight));
        if (parser_accept(parser, "*"))
            return adopt(parser, parser_leaf(parser, SYNTAX_SUBSCRIPT, parser_take(parser)->text),
                         parser_leaf(parser, SYNTAX_NUMBER, "0"));
    }
    Syntax *base = parse_primary(parser);
    while (parser_accept(parser, ".")) {
        base = call(parser, parser_take(parser)->text, base);
        if (parser_accept(parser, "("))
            parser_expect(parser, ")");
    }
    return parser_accept(parser, "**") ? operation(parser, OP_POW, base, parse_level(parser, tight))
                                       : base;
}

static Syntax *parse_level(Parser *parser, int loosest)
{
    parser_descend(parser);
    Syntax *left = parser->fault ? parser_leaf(parser, SYNTAX_NUMBER, "0") : parse_operand(parser);
    Syntax *compared = NULL; /* the right side of the comparison that `left` ends in */
    for (Infix infix; (infix = infix_here(parser)).op && infix.precedence >= loosest;) {
        parser_take(parser);
        Syntax *right = parse_level(parser, infix.precedence + 1);
        bool chains = parser->language == LANGUAGE_PYTHON && operator_is_comparison(infix.op);
        left = chains && compared
                   ? operation(parser, OP_AND, left, operation(parser, infix.op, compared, right))
                   : operation(parser, infix.op, left, right);
        compared = chains ? right : NULL;
    }
    parser->depth--;
    return left;
}

Syntax *parser_expression(Parser *parser)
{
    parser_descend(parser);
    Syntax *first = parse_level(parser, level(PRECEDENCE_OR));
    bool is_python = parser->language == LANGUAGE_PYTHON;
    if (parser_accept(parser, is_python ? "if" : "?")) {
        Syntax *second = parser_expression(parser);
        parser_expect(parser, is_python ? "else" : ":");
        first = is_python ? operation(parser, OP_SELECT, second, first)
                          : operation(parser, OP_SELECT, first, second);
        adopt(parser, first, parser_expression(parser));
    }
    parser->depth--;
    return first;
}

static const char *finish(Parser *parser)
{
    while (parser_accept(parser, "\n") || parser_accept(parser, ";"))
        continue;
    if (parser->token != parser->end)
        parser_fail(parser);
    return parser->fault;
}

const char *code_parse_expression(Arena *arena, const char *text, Language language,
                                  const Syntax **expression)
{
    Parser parser = parser_start(arena, text, language);
    *expression = parser_expression(&parser);
    return finish(&parser);
}

const char *code_parse_lambda(Arena *arena, const char *text, const Syntax **lambda)
{
    Parser parser = parser_start(arena, text, LANGUAGE_PYTHON);
    Syntax *list = parser_leaf(&parser, SYNTAX_LIST, "lambda");
    bool is_enclosed = parser_accept(&parser, "(");
    parser_expect(&parser, "lambda");
    for (int k = 0; k < 2; k++) {
        adopt(&parser, list, parser_leaf(&parser, SYNTAX_NAME, parser_take(&parser)->text));
        parser_expect(&parser, k == 0 ? "," : ":");
    }
    *lambda = adopt(&parser, list, parser_expression(&parser));
    if (is_enclosed)
        parser_expect(&parser, ")");
    return finish(&parser);
}
