/* Splits Python and C++ into tokens, and knows the names of their types. */
#include "frontend/dace/code.h"

#define DIGITS "0123456789"
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Of a blank or a comment; 0 if neither is here. SymPy's mark on a symbol counts as a blank. */
static size_t blank_length(const char *text, Language language)
{
    if (*text == ' ' || *text == '\t' || *text == '\r' || *text == '$')
        return 1;
    if (starts(text, "\\\n"))
        return 2;
    if (language == LANGUAGE_PYTHON)
        return *text == '#' ? strcspn(text, "\n") : 0;
    if (starts(text, "//") || starts(text, "#pragma"))
        return strcspn(text, "\n");
    const char *end = starts(text, "/*") ? strstr(text + 2, "*/") : NULL;
    return end ? (size_t)(end + 2 - text) : 0;
}

static size_t number_length(const char *text)
{
    bool is_hexadecimal = starts(text, "0x") || starts(text, "0X");
    size_t length = strspn(text, WORD ".");
    if (!is_hexadecimal && strchr("eE", text[length - 1]) &&
        (text[length] == '+' || text[length] == '-'))
        length += 1 + strspn(text + length + 1, WORD);
    return length;
}

static size_t punctuation_length(const char *text, Language language)
{
    static const char *const shared[] = {"<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "+=",
                                         "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "&&", "||"};
    static const char *const own[][4] = {
        [LANGUAGE_PYTHON] = {"**=", "//=", "**", "//"}, [LANGUAGE_CPP] = {"::", "++", "--", "->"}};
    for (int k = 0; k < COUNT_OF(own[language]); k++)
        if (*text == *own[language][k] && starts(text, own[language][k]))
            return strlen(own[language][k]);
    for (int k = 0; k < COUNT_OF(shared); k++)
        if (*text == *shared[k] && starts(text, shared[k]))
            return strlen(shared[k]);
    size_t length = 1;
    while ((text[length] & 0xc0) == 0x80)
        length++;
    return length;
}

TokenList code_tokens(Arena *arena, const char *text, Language language)
{
    TokenList tokens = {0};
    const char *line = text;
    int open_brackets = 0;
    while (*text) {
        size_t length = blank_length(text, language);
        Token token = {TOKEN_PUNCTUATION, "\n", {.column = (int)(text - line)}};
        if (length) {
            text += length;
            continue;
        }
        if (*text == '\n') {
            line = ++text;
            token.kind = TOKEN_NEWLINE;
            if (language == LANGUAGE_PYTHON && open_brackets <= 0 && tokens.count &&
                tokens.items[tokens.count - 1].kind != TOKEN_NEWLINE)
                vector_push(arena, &tokens, token);
            continue;
        }
        if (is_digit(text[*text == '.'])) {
            token.kind = TOKEN_NUMBER;
            length = number_length(text);
        } else if ((length = strspn(text, WORD)) > 0) {
            token.kind = TOKEN_NAME;
        } else {
            length = punctuation_length(text, language);
            open_brackets += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        }
        token.text = arena_substring(arena, text, length);
        vector_push(arena, &tokens, token);
        text += length;
    }
    vector_push(arena, &tokens, (Token){TOKEN_END, "", {.column = -1}});
    return tokens;
}

const char *code_last_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

Type code_type_named(const char *name, Language language)
{
    static const struct {
        const char *name;
        Type type;
    } types[] = {
        {"float64", TYPE_F64},   {"float32", TYPE_F32},     {"int64", TYPE_I64},
        {"int32", TYPE_I32},     {"int16", TYPE_I16},       {"int8", TYPE_I8},
        {"uint64", TYPE_U64},    {"uint32", TYPE_U32},      {"uint16", TYPE_U16},
        {"uint8", TYPE_U8},      {"bool", TYPE_BOOL},       {"bool_", TYPE_BOOL},
        {"complex64", TYPE_C64}, {"complex128", TYPE_C128}, {"double", TYPE_F64},
        {"int64_t", TYPE_I64},   {"int32_t", TYPE_I32},     {"int16_t", TYPE_I16},
        {"int8_t", TYPE_I8},     {"uint64_t", TYPE_U64},    {"uint32_t", TYPE_U32},
        {"uint16_t", TYPE_U16},  {"uint8_t", TYPE_U8},      {"size_t", TYPE_U64},
        {"uint", TYPE_U32},      {"unsigned", TYPE_U32},    {"long", TYPE_I64},
        {"short", TYPE_I16},     {"char", TYPE_I8},         {"complex", TYPE_C128},
    };
    name = code_last_name(name);
    for (int k = 0; k < COUNT_OF(types); k++)
        if (strcmp(name, types[k].name) == 0)
            return types[k].type;
    if (strcmp(name, "int") == 0)
        return language == LANGUAGE_CPP ? TYPE_I32 : TYPE_I64;
    if (strcmp(name, "float") == 0)
        return language == LANGUAGE_CPP ? TYPE_F32 : TYPE_F64;
    return TYPE_VOID;
}
