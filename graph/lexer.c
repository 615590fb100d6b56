/* Splits text into tokens, for saved graphs and the kernel language alike. */
#include "graph/syntax.h"

enum { WORD_LIMIT = 1000 };

/* Longest first. Those that belong to C alone are here so that they can be explained. */
static const char *const long_punctuation[] = {
    "//=", "<<=", ">>=", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+=",
    "-=",  "*=",  "/=",  "%=", "&=", "|=", "^=", "->", "&&", "||", "/*",
};

static const char short_punctuation[] = "+-*/%&|^~<>=()[]{},:;.";

static const struct {
    const char *text, *advice;
} foreign_spellings[] = {
    {"&&", "write 'and'"},
    {"||", "write 'or'"},
    {"!", "write 'not'"},
    {"?", "write 'a if condition else b'"},
    {"/*", "a comment starts with '#'"},
};

/* Unlike <ctype.h>, these do not depend on the locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_character(char c)
{
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static void advance(Lexer *lexer, size_t length)
{
    lexer->cursor += length;
    if (lexer->position.column > 0)
        lexer->position.column += (int)length;
}

static void advance_line(Lexer *lexer)
{
    lexer->cursor += strncmp(lexer->cursor, "\r\n", 2) == 0 ? 2 : 1;
    if (lexer->position.line > 0) {
        lexer->position.line++;
        lexer->position.column = 1;
    }
}

static void skip_blanks(Lexer *lexer)
{
    for (;;) {
        advance(lexer, strspn(lexer->cursor, " \t\f\v"));
        if (*lexer->cursor == '#')
            advance(lexer, strcspn(lexer->cursor, "\r\n"));
        if (lexer->open_brackets == 0 || !is_line_end(*lexer->cursor))
            return;
        advance_line(lexer);
    }
}

/* Takes all that could belong to a number, and leaves judging it to `number_read`. */
static size_t number_length(const char *text)
{
    bool is_hexadecimal = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    for (size_t length = 1;; length++) {
        char c = text[length], before = text[length - 1];
        bool is_exponent_sign =
            (c == '+' || c == '-') && (before == 'e' || before == 'E') && !is_hexadecimal;
        if (!is_word_character(c) && c != '.' && !is_exponent_sign)
            return length;
    }
}

static size_t punctuation_length(const char *text)
{
    for (int i = 0; i < COUNT_OF(long_punctuation); i++) {
        const char *spelling = long_punctuation[i];
        if (spelling[0] == text[0] && strncmp(text, spelling, strlen(spelling)) == 0)
            return strlen(spelling);
    }
    return 1;
}

/* Moves over a token. The text of a name, a number or punctuation then ends at the cursor. Never
   fails: a stray character becomes punctuation, which is refused once it is current. */
static Token skim(Lexer *lexer)
{
    skip_blanks(lexer);
    const char *start = lexer->cursor;
    Token token = {TOKEN_END, "", lexer->position};
    size_t length = 0;
    if (*start == '\0')
        return token;
    if (is_line_end(*start)) {
        advance_line(lexer);
        return (Token){TOKEN_NEWLINE, "\n", token.location};
    }
    if (is_digit(start[0]) || (start[0] == '.' && is_digit(start[1]))) {
        token.kind = TOKEN_NUMBER;
        length = number_length(start);
    } else if (is_word_character(*start)) {
        token.kind = TOKEN_NAME;
        while (is_word_character(start[length]))
            length++;
    } else {
        token.kind = TOKEN_PUNCTUATION;
        length = punctuation_length(start);
        if (*start == '(' || *start == '[')
            lexer->open_brackets++;
        else if ((*start == ')' || *start == ']') && lexer->open_brackets > 0)
            lexer->open_brackets--;
    }
    token.text = start;
    advance(lexer, length);
    return token;
}

static Token scan(Lexer *lexer)
{
    Token token = skim(lexer);
    if (token.kind != TOKEN_END && token.kind != TOKEN_NEWLINE)
        token.text =
            arena_substring(lexer->arena, token.text, (size_t)(lexer->cursor - token.text));
    return token;
}

bool lexer_measure(const char *text, Location start, TextSize limit, TextSize *size,
                   Diagnostics *diagnostics)
{
    Lexer lexer = {.cursor = skip_byte_order_mark(text), .position = start};
    bool is_between = true;
    for (Token token; (token = skim(&lexer)).kind != TOKEN_END;) {
        bool separates = token.kind == TOKEN_NEWLINE || *token.text == ';';
        size->statements += is_between && !separates && *token.text != '}';
        is_between = separates || *token.text == '{' || *token.text == '}';
        if (++size->tokens > limit.tokens)
            return report_error(diagnostics, token.location, "the file has more than %d tokens",
                                limit.tokens);
        if (size->statements > limit.statements)
            return report_error(diagnostics, token.location, "the file has more than %d statements",
                                limit.statements);
    }
    return true;
}

static void check_punctuation(Lexer *lexer)
{
    const char *text = lexer->token.text;
    Location location = lexer->token.location;
    if (strcmp(text, "//") == 0)
        lexer->line_has_slashes = true;
    for (int i = 0; i < COUNT_OF(foreign_spellings); i++)
        if (strcmp(text, foreign_spellings[i].text) == 0)
            lexer_fail(lexer, location, "unexpected '%s'; %s", text, foreign_spellings[i].advice);
    if (text[1] != '\0' || strchr(short_punctuation, text[0]))
        return;
    unsigned char byte = (unsigned char)text[0];
    if (byte > ' ' && byte <= '~')
        lexer_fail(lexer, location, "unexpected character '%s'", text);
    else
        lexer_fail(lexer, location, "unexpected byte 0x%02x; outside comments, write plain ASCII",
                   byte);
}

Lexer lexer_start(Arena *arena, const char *text, Location start, Diagnostics *diagnostics)
{
    text = skip_byte_order_mark(text);
    Lexer lexer = {.arena = arena, .diagnostics = diagnostics, .cursor = text, .position = start};
    lexer.ahead = scan(&lexer);
    lexer_next(&lexer);
    return lexer;
}

Token lexer_next(Lexer *lexer)
{
    Token taken = lexer->token;
    if (lexer->failed)
        return taken;
    lexer->token = lexer->ahead;
    lexer->ahead = scan(lexer);
    if (lexer->token.location.line != taken.location.line)
        lexer->line_has_slashes = false;
    if (lexer->token.kind == TOKEN_PUNCTUATION)
        check_punctuation(lexer);
    else if (strlen(lexer->token.text) > WORD_LIMIT)
        lexer_fail(lexer, lexer->token.location, "a name or a number has at most %d characters",
                   WORD_LIMIT);
    return taken;
}

bool lexer_at(const Lexer *lexer, const char *text)
{
    return *lexer->token.text == *text && strcmp(lexer->token.text, text) == 0;
}

bool lexer_accept(Lexer *lexer, const char *text)
{
    if (!lexer_at(lexer, text))
        return false;
    lexer_next(lexer);
    return true;
}

bool lexer_expect(Lexer *lexer, const char *text)
{
    return lexer_accept(lexer, text) ||
           lexer_fail_expected(lexer, arena_format(lexer->arena, "'%s'", text));
}

void lexer_skip_newlines(Lexer *lexer)
{
    while (lexer->token.kind == TOKEN_NEWLINE)
        lexer_next(lexer);
}

bool lexer_fail(Lexer *lexer, Location location, const char *format, ...)
{
    if (lexer->failed)
        return false;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(lexer->arena, format, arguments);
    va_end(arguments);
    const char *hint = lexer->line_has_slashes ? "\n'//' divides; a comment starts with '#'" : "";
    lexer->failed = true;
    lexer->token = lexer->ahead = (Token){TOKEN_END, "", lexer->token.location};
    return report_error(lexer->diagnostics, location, "%s%s", message, hint);
}

bool lexer_fail_expected(Lexer *lexer, const char *wanted)
{
    Token token = lexer->token;
    const char *found = token.kind == TOKEN_END ? "the end of the text"
                        : token.kind == TOKEN_NEWLINE
                            ? "the end of the line"
                            : arena_format(lexer->arena, "'%.60s'", token.text);
    return lexer_fail(lexer, token.location, "expected %s, found %s", wanted, found);
}

bool lexer_accept_assignment(Lexer *lexer, Operator *op)
{
    static const struct {
        const char *text;
        Operator op;
    } assignments[] = {
        {"=", OP_NONE},      {"+=", OP_ADD},         {"-=", OP_SUBTRACT},
        {"*=", OP_MULTIPLY}, {"/=", OP_DIVIDE},      {"//=", OP_FLOOR_DIVIDE},
        {"%=", OP_MODULO},   {"&=", OP_BIT_AND},     {"|=", OP_BIT_OR},
        {"^=", OP_BIT_XOR},  {"<<=", OP_SHIFT_LEFT}, {">>=", OP_SHIFT_RIGHT},
    };
    if ((lexer_at(lexer, "min") || lexer_at(lexer, "max")) && strcmp(lexer->ahead.text, "=") == 0) {
        *op = lexer_at(lexer, "min") ? OP_MIN : OP_MAX;
        lexer_next(lexer);
        lexer_next(lexer);
        return true;
    }
    for (int i = 0; i < COUNT_OF(assignments); i++) {
        if (lexer_accept(lexer, assignments[i].text)) {
            *op = assignments[i].op;
            return true;
        }
    }
    return false;
}
