/* What the parsers of expressions and of statements share. */
#ifndef FRONTEND_DACE_PARSER_H
#define FRONTEND_DACE_PARSER_H

#include "frontend/dace/code.h"

/* How deep an expression's tree, its parentheses and the statements around it may be. */
#define PARSER_DEPTH_LIMIT 500

/* After a fault it stays at the last token, and its functions return placeholders. */
typedef struct {
    Arena *arena;
    Language language;
    const Token *token, *end;
    int depth;
    const char *fault;
} Parser;

Parser parser_start(Arena *arena, const char *text, Language language);
const Token *parser_take(Parser *parser);
bool parser_at(const Parser *parser, const char *text);
bool parser_accept(Parser *parser, const char *text);
void parser_expect(Parser *parser, const char *text);

/* Says that the current token is unexpected. */
void parser_fail(Parser *parser);

/* Counts one more level, which the caller takes off again. */
void parser_descend(Parser *parser);

Syntax *parser_leaf(Parser *parser, SyntaxKind kind, const char *text);
Syntax *parser_expression(Parser *parser);

/* Takes the type of a C++ declaration or cast, and returns one word for it; or NULL. */
const char *parser_type(Parser *parser);

#endif
