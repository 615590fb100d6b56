/* Tokens, and untyped expression trees with Python's precedence. Saved graphs and the kernel
   language share them, and differ in how they give the trees a meaning. */
#ifndef GRAPH_SYNTAX_H
#define GRAPH_SYNTAX_H

#include "base/diagnostic.h"
#include "graph/operator.h"

typedef enum {
    TOKEN_END,     /* also all that follows an error */
    TOKEN_NEWLINE, /* never inside ( ) or [ ] */
    TOKEN_NAME,
    TOKEN_NUMBER, /* with any suffix */
    TOKEN_PUNCTUATION,
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *text;
    Location location;
} Token;

/* Skips a byte-order mark, blanks and `#` comments; a line may end in LF, CRLF or CR. Only the
   first error is reported. Copying the struct saves a position. */
typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    Token token, ahead; /* the current token and the one after it */
    bool failed;
    const char *cursor;
    Location position;
    int open_brackets, depth;
    bool line_has_slashes; /* a `//` on this line may have been meant as a comment */
} Lexer;

Lexer lexer_start(Arena *arena, const char *text, Location start, Diagnostics *diagnostics);

typedef struct {
    int tokens, statements; /* a statement that goes on after a line break counts again */
} TextSize;

/* Adds a text to `size`, and refuses it where that passes `limit`. It allocates nothing, so a huge
   file is refused long before it could be parsed. */
bool lexer_measure(const char *text, Location start, TextSize limit, TextSize *size,
                   Diagnostics *diagnostics);

/* Returns the current token and moves on. */
Token lexer_next(Lexer *lexer);
bool lexer_at(const Lexer *lexer, const char *text);
bool lexer_accept(Lexer *lexer, const char *text);
bool lexer_expect(Lexer *lexer, const char *text);
void lexer_skip_newlines(Lexer *lexer);

/* Both return false. The second says "expected <wanted>, found <the current token>". */
bool lexer_fail(Lexer *lexer, Location location, const char *format, ...) PRINTF_LIKE(3, 4);
bool lexer_fail_expected(Lexer *lexer, const char *wanted);

/* Takes `=`, or one of `+= -= *= /= //= %= &= |= ^= <<= >>= min= max=`, and gives its operator
   (OP_NONE for `=`). */
bool lexer_accept_assignment(Lexer *lexer, Operator *op);

typedef enum {
    SYNTAX_NUMBER,    /* `text` */
    SYNTAX_NAME,      /* `text`; true, false, inf and nan too */
    SYNTAX_OPERATION, /* `op` on the children; `a if c else b` is OP_SELECT (c, a, b); ** is OP_POW
                       */
    SYNTAX_CALL,      /* `text(children)` */
    SYNTAX_SUBSCRIPT, /* `text[children]` */
    SYNTAX_SLICE,     /* three children, any of them NULL: low, high, step */
    SYNTAX_ADDRESS,   /* `&child` */
    SYNTAX_LIST,      /* `[children]` */
    SYNTAX_IN,        /* `text in child`, where the child is a slice */
    SYNTAX_OPTION,    /* `text = child`, as an argument */
} SyntaxKind;

typedef struct Syntax {
    SyntaxKind kind;
    Location location; /* of the operator, for an operation */
    const char *text;
    Operator op;
    VECTOR(struct Syntax *) children;
    int depth;
} Syntax;

/* A line may break after an infix operator. Comparisons do not chain. NULL after an error. */
Syntax *syntax_expression(Lexer *lexer);

/* What may stand in brackets or as an argument: an expression, a slice, or `name in slice`. */
Syntax *syntax_item(Lexer *lexer);

/* An item, or `name = item`. */
Syntax *syntax_argument(Lexer *lexer);

/* `and`, `if`, `let`, `true`, ...: words that cannot name a variable. */
bool syntax_is_keyword(const char *word);

/* Reads a number token: decimal or 0x integers, decimal reals, and a suffix that is a type's name
   or `f`. `*type` is the suffix's type, or else i64 (u64 if too large for that) or f64. A real with
   no suffix is read as `real_type`. A minus sign may come first, so that `-128i8` can be read.
   Returns why the text is no such number, or NULL. */
const char *number_read(const char *text, Type real_type, Type *type, Value *value,
                        bool *has_suffix);

#endif
