/* Parses declarations and statements. After an error the lexer gives only TOKEN_END, so every loop
   here ends and nothing needs to be checked on the way out. */
#include "frontend/kernel/source.h"

typedef struct {
    Lexer lexer;
    Arena *arena;
    Statement *loop; /* the innermost loop or map */
    int map_depth, depth;
} SourceParser;

static StatementList parse_block(SourceParser *parser);

static const char *parse_name(SourceParser *parser, const char *wanted)
{
    Lexer *lexer = &parser->lexer;
    if (lexer->token.kind != TOKEN_NAME)
        lexer_fail_expected(lexer, wanted);
    else if (syntax_is_keyword(lexer->token.text))
        lexer_fail(lexer, lexer->token.location, "'%s' is a keyword, so it cannot be a name",
                   lexer->token.text);
    return lexer_next(lexer).text;
}

static bool is_ahead(const Lexer *lexer, const char *text)
{
    return lexer->ahead.kind == TOKEN_PUNCTUATION && strcmp(lexer->ahead.text, text) == 0;
}

/* Whether another item follows in a list that may end in a comma. Takes the closing bracket. */
static bool list_continues(Lexer *lexer, int count, const char *close)
{
    if (count > 0 && !lexer_at(lexer, close) && !lexer_accept(lexer, ","))
        lexer_fail_expected(lexer, arena_format(lexer->arena, "',' or '%s'", close));
    return !lexer->failed && !lexer_accept(lexer, close);
}

static SyntaxList parse_bracketed(SourceParser *parser)
{
    SyntaxList items = {0};
    while (list_continues(&parser->lexer, items.count, "]"))
        vector_push(parser->arena, &items, syntax_item(&parser->lexer));
    return items;
}

static TypeSyntax parse_type(SourceParser *parser)
{
    Lexer *lexer = &parser->lexer;
    TypeSyntax type = {.type = TYPE_I64, .is_size = lexer_at(lexer, "size")};
    if (lexer->token.kind != TOKEN_NAME) {
        lexer_fail_expected(lexer, "a type");
    } else if (!type.is_size &&
               (!type_from_name(lexer->token.text, &type.type) || type.type == TYPE_VOID)) {
        lexer_fail(lexer, lexer->token.location,
                   "unknown type '%s'\n"
                   "the types are size, bool, i8 to i64, u8 to u64, f32, f64, c64 and c128",
                   lexer->token.text);
    }
    lexer_next(lexer);
    type.is_array = lexer_accept(lexer, "[");
    if (type.is_array)
        type.shape = parse_bracketed(parser);
    return type;
}

static Parameter parse_parameter(SourceParser *parser, StatementKind owner)
{
    Lexer *lexer = &parser->lexer;
    Parameter parameter = {.location = lexer->token.location};
    if (owner != STATEMENT_EXTERN || is_ahead(lexer, ":"))
        parameter.name = parse_name(parser, "a parameter");
    if (!parameter.name || lexer_accept(lexer, ":"))
        parameter.type = parse_type(parser);
    else if (owner == STATEMENT_KERNEL)
        lexer_fail(lexer, parameter.location, "parameter '%s' needs a type, as in '%s: f64[n]'",
                   parameter.name, parameter.name);
    return parameter;
}

static void parse_parameters(SourceParser *parser, Statement *owner)
{
    lexer_expect(&parser->lexer, "(");
    while (list_continues(&parser->lexer, owner->parameters.count, ")"))
        vector_push(parser->arena, &owner->parameters, parse_parameter(parser, owner->kind));
}

static const Syntax *parse_value(SourceParser *parser)
{
    lexer_skip_newlines(&parser->lexer);
    return syntax_expression(&parser->lexer);
}

static void parse_declared_name(SourceParser *parser, Statement *statement, StatementKind kind)
{
    statement->kind = kind;
    statement->location = parser->lexer.token.location;
    statement->name = parse_name(parser, "a name");
}

static void parse_def(SourceParser *parser, Statement *def)
{
    parse_declared_name(parser, def, STATEMENT_DEF);
    if (lexer_at(&parser->lexer, "("))
        parse_parameters(parser, def);
    lexer_expect(&parser->lexer, "=");
    def->value = parse_value(parser);
}

static void parse_variable(SourceParser *parser, Statement *statement, StatementKind kind)
{
    Lexer *lexer = &parser->lexer;
    parse_declared_name(parser, statement, kind);
    if (kind == STATEMENT_VAR && lexer_accept(lexer, "["))
        statement->indices = parse_bracketed(parser);
    if (lexer_accept(lexer, ":"))
        statement->type = parse_type(parser);
    if (lexer_accept(lexer, "="))
        statement->value = parse_value(parser);
    else if (kind == STATEMENT_CONST || statement->indices.count > 0)
        lexer_fail_expected(lexer, "'=' and a value");
}

static void parse_extern(SourceParser *parser, Statement *function)
{
    Lexer *lexer = &parser->lexer;
    if (lexer->ahead.kind == TOKEN_NAME)
        function->is_pure |= lexer_accept(lexer, "pure");
    parse_declared_name(parser, function, STATEMENT_EXTERN);
    parse_parameters(parser, function);
    function->is_pure |= lexer_accept(lexer, "pure");
    if ((lexer_accept(lexer, "->") || lexer_accept(lexer, ":")) && !lexer_accept(lexer, "void"))
        function->type = parse_type(parser);
    function->is_pure |= lexer_accept(lexer, "pure");
}

static void parse_grid(SourceParser *parser, Statement *grid)
{
    Lexer *lexer = &parser->lexer;
    grid->kind = STATEMENT_GRID;
    grid->location = lexer_next(lexer).location;
    do {
        lexer_skip_newlines(lexer);
        vector_push(parser->arena, &grid->indices, syntax_argument(lexer));
    } while (lexer_accept(lexer, ","));
}

static void parse_loop(SourceParser *parser, Statement *loop, StatementKind kind)
{
    Lexer *lexer = &parser->lexer;
    loop->kind = kind;
    if (kind == STATEMENT_WHILE) {
        loop->value = syntax_expression(lexer);
    } else {
        do {
            lexer_skip_newlines(lexer);
            if (loop->indices.count > 0 && lexer_at(lexer, "{"))
                break;
            Location location = lexer->token.location;
            const Syntax *range = syntax_item(lexer);
            if (range && range->kind != SYNTAX_IN && range->kind != SYNTAX_NAME)
                lexer_fail(lexer, location, "expected an index and its range, as in 'i in 0:n'");
            vector_push(parser->arena, &loop->indices, range);
        } while (lexer_accept(lexer, ","));
    }
    Statement *outer = parser->loop;
    parser->loop = loop;
    parser->map_depth += kind == STATEMENT_MAP;
    loop->body = parse_block(parser);
    parser->map_depth -= kind == STATEMENT_MAP;
    parser->loop = outer;
}

static bool descend(SourceParser *parser)
{
    return ++parser->depth <= NESTING_LIMIT ||
           lexer_fail(&parser->lexer, parser->lexer.token.location,
                      "blocks are nested more than %d deep", NESTING_LIMIT);
}

static void parse_if(SourceParser *parser, Statement *branch)
{
    Lexer *lexer = &parser->lexer;
    branch->kind = STATEMENT_IF;
    branch->value = syntax_expression(lexer);
    branch->body = parse_block(parser);

    Lexer after_block = *lexer;
    lexer_skip_newlines(lexer);
    if (!lexer_accept(lexer, "else")) {
        if (!lexer->failed)
            *lexer = after_block;
    } else if (lexer_at(lexer, "if")) {
        Statement *next = arena_new(parser->arena, Statement);
        next->location = lexer_next(lexer).location;
        if (descend(parser))
            parse_if(parser, next);
        parser->depth--;
        vector_push(parser->arena, &branch->otherwise, next);
    } else {
        branch->otherwise = parse_block(parser);
    }
}

static void parse_jump(SourceParser *parser, Statement *statement, JumpKind jump)
{
    Lexer *lexer = &parser->lexer;
    const char *word = lexer_next(lexer).text;
    statement->kind = STATEMENT_JUMP;
    statement->jump = jump;
    if (jump != JUMP_RETURN && !parser->loop)
        lexer_fail(lexer, statement->location, "'%s' is not inside a loop", word);
    else if (jump == JUMP_CONTINUE)
        parser->loop->has_continue = true;
    else if (jump == JUMP_RETURN ? parser->map_depth > 0 : parser->loop->kind == STATEMENT_MAP)
        lexer_fail(lexer, statement->location,
                   "'%s' cannot leave a map, whose iterations have no order\n"
                   "use 'continue' to end one iteration, or 'for' to run them in order",
                   word);
    else if (jump == JUMP_RETURN &&
             (lexer->token.kind == TOKEN_NAME || lexer->token.kind == TOKEN_NUMBER))
        lexer_fail(lexer, lexer->token.location,
                   "a kernel returns no value; write its result to an array");
}

static void parse_assignment_or_call(SourceParser *parser, Statement *statement)
{
    Lexer *lexer = &parser->lexer;
    if (lexer->token.kind != TOKEN_NAME || syntax_is_keyword(lexer->token.text)) {
        lexer_fail_expected(lexer, "a statement");
        return;
    }
    const Syntax *first = syntax_expression(lexer);
    if (lexer_accept_assignment(lexer, &statement->op)) {
        statement->kind = STATEMENT_ASSIGN;
        statement->target = first;
        statement->value = parse_value(parser);
    } else if (first && first->kind == SYNTAX_CALL) {
        statement->kind = STATEMENT_CALL;
        statement->value = first;
    } else {
        lexer_fail_expected(lexer, "'=' or an update such as '+='");
    }
}

/* Takes a word that opens a statement only where a name follows, and is otherwise itself a name. */
static bool accept_opening(Lexer *lexer, const char *word)
{
    return lexer->ahead.kind == TOKEN_NAME && lexer_accept(lexer, word);
}

static void parse_statement(SourceParser *parser, Statement *statement)
{
    Lexer *lexer = &parser->lexer;
    if (lexer->token.kind == TOKEN_NAME && is_ahead(lexer, ":")) {
        statement->label = lexer_next(lexer).text;
        lexer_next(lexer);
        lexer_skip_newlines(lexer);
    }
    statement->location = lexer->token.location;
    if (accept_opening(lexer, "var"))
        parse_variable(parser, statement, STATEMENT_VAR);
    else if (accept_opening(lexer, "const"))
        parse_variable(parser, statement, STATEMENT_CONST);
    else if (accept_opening(lexer, "def"))
        parse_def(parser, statement);
    else if (accept_opening(lexer, "map"))
        parse_loop(parser, statement, STATEMENT_MAP);
    else if (lexer_accept(lexer, "for"))
        parse_loop(parser, statement, STATEMENT_FOR);
    else if (lexer_accept(lexer, "while"))
        parse_loop(parser, statement, STATEMENT_WHILE);
    else if (lexer_accept(lexer, "if"))
        parse_if(parser, statement);
    else if (lexer_at(lexer, "break"))
        parse_jump(parser, statement, JUMP_BREAK);
    else if (lexer_at(lexer, "continue"))
        parse_jump(parser, statement, JUMP_CONTINUE);
    else if (lexer_at(lexer, "return"))
        parse_jump(parser, statement, JUMP_RETURN);
    else if (lexer_at(lexer, "kernel") && lexer->ahead.kind == TOKEN_NAME)
        lexer_fail(lexer, statement->location, "a kernel cannot start here; is a '}' missing?");
    else
        parse_assignment_or_call(parser, statement);
}

static void skip_separators(Lexer *lexer)
{
    do
        lexer_skip_newlines(lexer);
    while (lexer_accept(lexer, ";"));
}

static void expect_separator(Lexer *lexer, const Statement *before)
{
    bool ends_in_block = before->kind == STATEMENT_KERNEL || before->kind == STATEMENT_FOR ||
                         before->kind == STATEMENT_MAP || before->kind == STATEMENT_WHILE ||
                         before->kind == STATEMENT_IF;
    if (!ends_in_block && lexer->token.kind != TOKEN_NEWLINE && lexer->token.kind != TOKEN_END &&
        !lexer_at(lexer, ";") && !lexer_at(lexer, "}"))
        lexer_fail_expected(lexer, "the end of the statement");
    skip_separators(lexer);
}

static StatementList parse_block(SourceParser *parser)
{
    Lexer *lexer = &parser->lexer;
    StatementList block = {0};
    lexer_skip_newlines(lexer);
    Location opening = lexer->token.location;
    descend(parser);
    lexer_expect(lexer, "{");
    skip_separators(lexer);
    while (lexer->token.kind != TOKEN_END && !lexer_at(lexer, "}")) {
        Statement *statement = arena_new(parser->arena, Statement);
        parse_statement(parser, statement);
        vector_push(parser->arena, &block, statement);
        expect_separator(lexer, statement);
    }
    if (!lexer_accept(lexer, "}"))
        lexer_fail(lexer, opening, "this '{' is never closed");
    parser->depth--;
    return block;
}

static void parse_declaration(SourceParser *parser, Statement *declaration)
{
    Lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, "kernel")) {
        parse_declared_name(parser, declaration, STATEMENT_KERNEL);
        parse_parameters(parser, declaration);
        declaration->body = parse_block(parser);
    } else if (lexer_accept(lexer, "def")) {
        parse_def(parser, declaration);
    } else if (lexer_accept(lexer, "const")) {
        parse_variable(parser, declaration, STATEMENT_CONST);
    } else if (lexer_at(lexer, "grid")) {
        parse_grid(parser, declaration);
    } else {
        declaration->is_pure = lexer_accept(lexer, "pure");
        if (lexer_accept(lexer, "extern"))
            parse_extern(parser, declaration);
        else
            lexer_fail_expected(lexer, "'kernel', 'def', 'const', 'grid' or 'extern'");
    }
}

bool source_parse(Arena *arena, const char *file, const char *text, StatementList *declarations,
                  Diagnostics *diagnostics)
{
    SourceParser parser = {.lexer = lexer_start(arena, text, (Location){file, 1, 1}, diagnostics),
                           .arena = arena};
    skip_separators(&parser.lexer);
    while (parser.lexer.token.kind != TOKEN_END) {
        Statement *declaration = arena_new(arena, Statement);
        parse_declaration(&parser, declaration);
        vector_push(arena, declarations, declaration);
        expect_separator(&parser.lexer, declaration);
    }
    return !parser.lexer.failed;
}

/* ---- Single lines */

static bool expect_end(Lexer *lexer)
{
    return lexer->token.kind == TOKEN_END ? !lexer->failed
                                          : lexer_fail_expected(lexer, "nothing more");
}

bool source_parse_parameter(Arena *arena, Location start, const char *line, Parameter *parameter,
                            Diagnostics *diagnostics)
{
    SourceParser parser = {.lexer = lexer_start(arena, line, start, diagnostics), .arena = arena};
    *parameter = parse_parameter(&parser, STATEMENT_KERNEL);
    return expect_end(&parser.lexer);
}

Statement *source_parse_declaration(Arena *arena, Location start, const char *line,
                                    Diagnostics *diagnostics)
{
    SourceParser parser = {.lexer = lexer_start(arena, line, start, diagnostics), .arena = arena};
    Statement *declaration = arena_new(arena, Statement);
    parse_declaration(&parser, declaration);
    return expect_end(&parser.lexer) ? declaration : NULL;
}

Statement *source_parse_statement(Arena *arena, Location start, const char *line, SourcePlace place,
                                  Diagnostics *diagnostics)
{
    SourceParser parser = {.lexer = lexer_start(arena, line, start, diagnostics),
                           .arena = arena,
                           .loop = place.loop,
                           .map_depth = place.map_depth};
    Statement *statement = arena_new(arena, Statement);
    parse_statement(&parser, statement);
    return expect_end(&parser.lexer) ? statement : NULL;
}
