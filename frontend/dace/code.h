/* The text inside a saved graph, parsed: Python, SymPy's output, and plain C++. Expressions become
   the trees of graph/syntax.h. A name keeps its modules, joined by dots, and a C cast is a call. */
#ifndef FRONTEND_DACE_CODE_H
#define FRONTEND_DACE_CODE_H

#include "graph/syntax.h"

typedef enum { LANGUAGE_PYTHON, LANGUAGE_CPP } Language;

typedef enum {
    CODE_ASSIGN, /* `target op= value`; a declaration has a `type_name`, and may have no value */
    CODE_CALL,   /* `value` */
    CODE_IF,     /* `value` is the condition */
    CODE_WHILE,  /* likewise; `otherwise` ends each iteration, as in C's `for` */
    CODE_FOR,    /* `target in value`, where the value is a call of `range` */
    CODE_BLOCK,  /* C's braces */
    CODE_BREAK,
    CODE_CONTINUE,
} CodeKind;

typedef struct Code Code;
typedef VECTOR(Code) CodeList;

struct Code {
    CodeKind kind;
    const Syntax *target, *value;
    Operator op;
    const char *type_name;
    CodeList body, otherwise;
};

/* Each returns what is wrong with the text, or NULL. */
const char *code_parse_expression(Arena *arena, const char *text, Language language,
                                  const Syntax **expression);
const char *code_parse_statements(Arena *arena, const char *text, Language language,
                                  CodeList *statements);

/* `lambda a, b: body`, as a list of the two names and the body. */
const char *code_parse_lambda(Arena *arena, const char *text, const Syntax **lambda);

/* The type that DaCe, NumPy or C++ calls by this name, with any module; or TYPE_VOID. */
Type code_type_named(const char *name, Language language);

/* `sqrt` for `dace.math.sqrt`. */
const char *code_last_name(const char *name);

/* ---- Tokens (tokens.c). The last is TOKEN_END. A column is counted from 0 in each line. Only
   Python has TOKEN_NEWLINE. */

typedef VECTOR(Token) TokenList;
TokenList code_tokens(Arena *arena, const char *text, Language language);

#endif
