/* Parses tokens into untyped expression trees, by precedence climbing. */
#include "graph/syntax.h"

#include "graph/expr.h"

/* A typed leaf such as `c64(complex(-1.0, 0.0))` is several levels of syntax. */
#define TREE_DEPTH_LIMIT (EXPR_DEPTH_LIMIT + 50)

/* Each level of a tree may also be in parentheses. */
#define RECURSION_LIMIT (2 * TREE_DEPTH_LIMIT)

static Syntax *parse_level(Lexer *lexer, Precedence loosest);

static bool is_constant_word(const char *word)
{
    return strcmp(word, "true") == 0 || strcmp(word, "false") == 0 || strcmp(word, "inf") == 0 ||
           strcmp(word, "nan") == 0;
}

bool syntax_is_keyword(const char *word)
{
    static const char *const keywords[] = {"and", "or", "not", "if", "else", "in", "let"};
    for (int i = 0; i < COUNT_OF(keywords); i++)
        if (strcmp(word, keywords[i]) == 0)
            return true;
    return is_constant_word(word);
}

static bool fail_too_deep(Lexer *lexer, Location location)
{
    return lexer_fail(lexer, location, "this expression is more than %d levels deep",
                      EXPR_DEPTH_LIMIT);
}

/* A node at the current token, which stays current. */
static Syntax *node_here(Lexer *lexer, SyntaxKind kind)
{
    Syntax *node = arena_new(lexer->arena, Syntax);
    node->kind = kind;
    node->location = lexer->token.location;
    node->text = lexer->token.text;
    node->depth = 1;
    return node;
}

static Syntax *take_node(Lexer *lexer, SyntaxKind kind)
{
    Syntax *node = node_here(lexer, kind);
    lexer_next(lexer);
    return node;
}

static Syntax *take_operator(Lexer *lexer, Operator op)
{
    Syntax *node = take_node(lexer, SYNTAX_OPERATION);
    node->op = op;
    lexer_skip_newlines(lexer);
    return node;
}

/* Returns the parent, or NULL once anything has failed. */
static Syntax *adopt(Lexer *lexer, Syntax *parent, Syntax *child)
{
    vector_push(lexer->arena, &parent->children, child);
    if (child && child->depth >= parent->depth)
        parent->depth = child->depth + 1;
    if (parent->depth > TREE_DEPTH_LIMIT)
        fail_too_deep(lexer, parent->location);
    return lexer->failed ? NULL : parent;
}

static Syntax *parse_items(Lexer *lexer, Syntax *parent, const char *closer)
{
    while (!lexer_at(lexer, closer)) {
        Syntax *item = parent->kind == SYNTAX_CALL ? syntax_argument(lexer) : syntax_item(lexer);
        if (!adopt(lexer, parent, item))
            return NULL;
        if (!lexer_accept(lexer, ","))
            break;
    }
    if (!lexer_accept(lexer, closer))
        lexer_fail_expected(lexer, *closer == ')' ? "',' or ')'" : "',' or ']'");
    return lexer->failed ? NULL : parent;
}

static Syntax *parse_primary(Lexer *lexer)
{
    if (lexer->token.kind == TOKEN_NUMBER)
        return take_node(lexer, SYNTAX_NUMBER);
    if (lexer_at(lexer, "["))
        return parse_items(lexer, take_node(lexer, SYNTAX_LIST), "]");
    if (lexer_accept(lexer, "(")) {
        Syntax *inner = parse_level(lexer, PRECEDENCE_CONDITIONAL);
        return lexer_expect(lexer, ")") ? inner : NULL;
    }
    if (is_constant_word(lexer->token.text))
        return take_node(lexer, SYNTAX_NAME);
    if (lexer->token.kind != TOKEN_NAME || syntax_is_keyword(lexer->token.text)) {
        lexer_fail_expected(lexer, "an expression");
        return NULL;
    }
    Syntax *node = take_node(lexer, SYNTAX_NAME);
    if (lexer_accept(lexer, "(")) {
        node->kind = SYNTAX_CALL;
        return parse_items(lexer, node, ")");
    }
    if (!lexer_accept(lexer, "["))
        return node;
    node->kind = SYNTAX_SUBSCRIPT;
    parse_items(lexer, node, "]");
    if (lexer_at(lexer, "["))
        lexer_fail(lexer, lexer->token.location,
                   "subscripts share one pair of brackets: write %s[i, j]", node->text);
    return lexer->failed ? NULL : node;
}

/* A primary with its prefix operators and any power. */
static Syntax *parse_operand(Lexer *lexer, Precedence loosest)
{
    while (lexer_accept(lexer, "+"))
        continue;
    if (lexer_at(lexer, "&")) {
        Syntax *address = take_node(lexer, SYNTAX_ADDRESS);
        return adopt(lexer, address, parse_level(lexer, PRECEDENCE_SIGN));
    }
    Operator prefix = operator_spelled(lexer->token.text, 1);
    if (prefix != OP_NONE) {
        Precedence precedence = operator_info(prefix)->precedence;
        if (precedence < loosest)
            lexer_fail(lexer, lexer->token.location, "put '%s ...' in parentheses here",
                       lexer->token.text);
        Syntax *node = take_operator(lexer, prefix);
        return adopt(lexer, node, parse_level(lexer, precedence));
    }
    Syntax *base = parse_primary(lexer);
    if (!lexer_at(lexer, "**"))
        return base;
    Syntax *power = take_operator(lexer, OP_POW);
    adopt(lexer, power, base);
    return adopt(lexer, power, parse_level(lexer, PRECEDENCE_SIGN));
}

static Syntax *parse_conditional(Lexer *lexer, Syntax *chosen)
{
    Syntax *select = take_operator(lexer, OP_SELECT);
    adopt(lexer, select, parse_level(lexer, PRECEDENCE_OR));
    adopt(lexer, select, chosen);
    lexer_expect(lexer, "else");
    lexer_skip_newlines(lexer);
    return adopt(lexer, select, parse_level(lexer, PRECEDENCE_CONDITIONAL));
}

/* An expression whose operators bind at least as tightly as `loosest`. All recursion passes here.
 */
static Syntax *parse_level(Lexer *lexer, Precedence loosest)
{
    if (lexer->depth >= RECURSION_LIMIT)
        fail_too_deep(lexer, lexer->token.location);
    if (lexer->failed)
        return NULL;
    lexer->depth++;
    Syntax *left = parse_operand(lexer, loosest);
    bool has_compared = false;
    Operator op;
    while (!lexer->failed && (op = operator_spelled(lexer->token.text, 2)) != OP_NONE) {
        Precedence precedence = operator_info(op)->precedence;
        if (precedence < loosest)
            break;
        if (has_compared && precedence == PRECEDENCE_COMPARE)
            lexer_fail(lexer, lexer->token.location,
                       "comparisons do not chain; write 'a < b and b < c'");
        has_compared = precedence == PRECEDENCE_COMPARE;
        Syntax *node = take_operator(lexer, op);
        adopt(lexer, node, left);
        left = adopt(lexer, node, parse_level(lexer, precedence + 1));
    }
    if (loosest == PRECEDENCE_CONDITIONAL && lexer_at(lexer, "if"))
        left = parse_conditional(lexer, left);
    lexer->depth--;
    return lexer->failed ? NULL : left;
}

Syntax *syntax_expression(Lexer *lexer)
{
    return parse_level(lexer, PRECEDENCE_CONDITIONAL);
}

/* A part of a slice, or NULL where it is left out. */
static Syntax *parse_bound(Lexer *lexer)
{
    bool is_absent = lexer->token.kind == TOKEN_END || lexer->token.kind == TOKEN_NEWLINE ||
                     strchr(":,)]{", lexer->token.text[0]);
    return is_absent ? NULL : parse_level(lexer, PRECEDENCE_CONDITIONAL);
}

static Syntax *parse_slice_or_expression(Lexer *lexer)
{
    Syntax *low = lexer_at(lexer, ":") ? NULL : parse_level(lexer, PRECEDENCE_CONDITIONAL);
    if (!lexer_at(lexer, ":"))
        return low;
    Syntax *slice = take_node(lexer, SYNTAX_SLICE);
    adopt(lexer, slice, low);
    adopt(lexer, slice, parse_bound(lexer));
    return adopt(lexer, slice, lexer_accept(lexer, ":") ? parse_bound(lexer) : NULL);
}

Syntax *syntax_item(Lexer *lexer)
{
    if (lexer->token.kind != TOKEN_NAME || strcmp(lexer->ahead.text, "in") != 0)
        return parse_slice_or_expression(lexer);
    if (syntax_is_keyword(lexer->token.text))
        lexer_fail_expected(lexer, "the name of an index");
    Syntax *node = take_node(lexer, SYNTAX_IN);
    lexer_next(lexer);
    Syntax *range = parse_slice_or_expression(lexer);
    if (range && range->kind != SYNTAX_SLICE)
        lexer_fail(lexer, range->location, "expected a range such as '0:n' after 'in'");
    return adopt(lexer, node, range);
}

Syntax *syntax_argument(Lexer *lexer)
{
    if (lexer->token.kind != TOKEN_NAME || strcmp(lexer->ahead.text, "=") != 0)
        return syntax_item(lexer);
    Syntax *option = take_node(lexer, SYNTAX_OPTION);
    lexer_next(lexer);
    return adopt(lexer, option, syntax_item(lexer));
}
