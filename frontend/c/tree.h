/* A C file as a small typed tree: macros expanded, typedefs resolved, parentheses dropped, and
   every conversion explicit. What the tree cannot hold is an UNSUPPORTED node that says what it
   was. Nothing in it is nested more than C_DEPTH_LIMIT deep, so it may be walked by recursion. */
#ifndef FRONTEND_C_TREE_H
#define FRONTEND_C_TREE_H

#include "base/diagnostic.h"
#include "graph/type.h"

enum { C_DEPTH_LIMIT = 1000 };

typedef struct CType CType;
typedef struct CExpr CExpr;
typedef struct CStatement CStatement;
typedef struct CVariable CVariable;
typedef struct CFunction CFunction;

typedef enum {
    C_TYPE_VOID,
    C_TYPE_NUMBER, /* _Bool, integers, enums (as their integer type), real and complex */
    C_TYPE_POINTER,
    C_TYPE_ARRAY,
    C_TYPE_UNSUPPORTED, /* structs, long double, functions, vectors, _Atomic */
} CTypeKind;

/* Types are not interned: compare their fields. */
struct CType {
    CTypeKind kind;
    const char *spelling; /* canonical and unqualified: "unsigned long", "char", "struct cell" */
    bool is_const, is_restrict, is_volatile; /* an array has those of its elements */
    Type number;                             /* NUMBER */
    const CType *target;                     /* what a POINTER points to; an ARRAY's element */
    int64_t length;                          /* ARRAY: its constant extent, else -1 */
    /* ARRAY of variable length: the extent, evaluated where the variable is declared. It is set in
       the types of variables. In the types of expressions it may be NULL, so take a row's length
       from the variable that the expression starts from. */
    const CExpr *extent;
};

static inline bool c_has_variable_length(const CType *type)
{
    while (type && (type->kind != C_TYPE_ARRAY || type->length >= 0))
        type = type->target;
    return type != NULL;
}

typedef enum {
    C_STORAGE_PARAMETER,
    C_STORAGE_LOCAL,
    C_STORAGE_STATIC_LOCAL,
    C_STORAGE_GLOBAL, /* declared at file scope, or `extern` in a block */
} CStorage;

/* One for each object, however often it is declared. */
struct CVariable {
    const char *name;
    Location location;
    CStorage storage;
    /* A parameter keeps the type it was written with: `double A[n][m]` is an ARRAY here, though it
       is a pointer that may be assigned, and its first extent binds nothing. */
    const CType *type;
    bool is_restrict; /* `double *restrict A` or `double A[restrict n]` */
    bool is_static;   /* a GLOBAL that other files cannot name */
    bool is_thread_local;
    const CExpr *initializer; /* or NULL. Of a GLOBAL, only if it is const. */
};

typedef enum {
    C_NEGATE,
    C_PLUS,
    C_NOT,
    C_BIT_NOT,
    C_REAL, /* __real__ and __imag__ */
    C_IMAGINARY,
    C_ADD, /* either operand of + and - may be a pointer */
    C_SUBTRACT,
    C_MULTIPLY,
    C_DIVIDE,
    C_REMAINDER,
    C_SHIFT_LEFT, /* the count keeps its own type */
    C_SHIFT_RIGHT,
    C_BIT_AND,
    C_BIT_OR,
    C_BIT_XOR,
    C_LESS, /* from here to C_OR the result is an int */
    C_LESS_EQUAL,
    C_GREATER,
    C_GREATER_EQUAL,
    C_EQUAL,
    C_NOT_EQUAL,
    C_AND, /* the operands of && || ! and every condition keep their own types */
    C_OR,
    C_COMMA,
} COperator;

/* Reading an object is implicit: VARIABLE, SUBSCRIPT and DEREFERENCE stand for the object where
   one is wanted and for its value elsewhere. Arrays decay without a node, so an expression of ARRAY
   type is a pointer to its first element, except under ADDRESS. */
typedef enum {
    C_EXPR_CONSTANT,    /* `value`, of type->number: literals, enum constants, sizeof */
    C_EXPR_STRING,      /* `text` is the literal as C source, with its quotes */
    C_EXPR_VARIABLE,    /* `variable` */
    C_EXPR_CAST,        /* operands[0] converted to `type`, whether written or implied */
    C_EXPR_UNARY,       /* op operands[0] */
    C_EXPR_BINARY,      /* operands[0] op operands[1]; one may be complex and the other real */
    C_EXPR_CONDITIONAL, /* operands[0] ? operands[1] : operands[2] */
    C_EXPR_SUBSCRIPT,   /* operands[0][operands[1]]; the pointer always comes first */
    C_EXPR_DEREFERENCE, /* *operands[0] */
    C_EXPR_ADDRESS,     /* &operands[0] */
    C_EXPR_ASSIGN,      /* operands[0] = operands[1], which is already converted */
    /* operands[0] op= operands[1]: the old value is converted to `computation`, combined with
       operands[1], which is already converted, and converted back. Prefix ++ and -- are this with
       a constant 1; the postfix forms also set `yields_old_value`. */
    C_EXPR_UPDATE,
    C_EXPR_CALL, /* function(operands...), which are already converted */
    /* Braces that initialize an array: operands[k] initializes element k, and is a LIST itself for
       a row. Elements past `operand_count` and those whose operand is NULL are zero. */
    C_EXPR_LIST,
    C_EXPR_UNSUPPORTED, /* `text` is a noun phrase: "a member of a struct" */
} CExprKind;

struct CExpr {
    CExprKind kind;
    Location location;
    const CType *type;
    COperator op;
    int operand_count;
    const CExpr **operands;
    Value value;
    const char *text;
    const CVariable *variable;
    CFunction *function;
    const CType *computation;
    bool yields_old_value;
};

typedef enum {
    C_STATEMENT_BLOCK,       /* `statements`; an empty statement is an empty block */
    C_STATEMENT_DECLARATION, /* `variables`, with their initializers; may be none */
    C_STATEMENT_EXPRESSION,  /* `value` */
    C_STATEMENT_IF,          /* if (value) body else otherwise; `otherwise` may be NULL */
    C_STATEMENT_FOR,         /* for (start; value; step) body; the first three may be NULL */
    C_STATEMENT_WHILE,       /* while (value) body */
    C_STATEMENT_DO,          /* do body while (value) */
    C_STATEMENT_SWITCH,      /* switch (value) body */
    C_STATEMENT_CASE,        /* case value: body, where `value` is a CONSTANT */
    C_STATEMENT_DEFAULT,     /* default: body */
    C_STATEMENT_LABEL,       /* text: body */
    C_STATEMENT_GOTO,        /* goto text */
    C_STATEMENT_BREAK,
    C_STATEMENT_CONTINUE,
    C_STATEMENT_RETURN,      /* `value`, already converted, or NULL */
    C_STATEMENT_UNSUPPORTED, /* `text` is a noun phrase: "inline assembly" */
} CStatementKind;

struct CStatement {
    CStatementKind kind;
    Location location;
    VECTOR(const CStatement *) statements;
    VECTOR(const CVariable *) variables;
    const CExpr *value, *step;
    const CStatement *start, *body, *otherwise;
    const CVariable *private_counter; /* of a FOR: OpenMP would leave it as it was before */
    const char *text;
};

static inline bool c_is_loop(const CStatement *statement)
{
    return statement->kind >= C_STATEMENT_FOR && statement->kind <= C_STATEMENT_DO;
}

/* Byte offsets into the file that was read; `end` is one past the last byte. */
typedef struct {
    size_t start, end;
} CSpan;

/* One for each function, however often it is declared. */
struct CFunction {
    const char *name;
    Location location;
    const CType *result;
    VECTOR(const CVariable *) parameters; /* those without a name have "" */
    bool is_variadic;                     /* or declared without a prototype */
    bool is_static, is_inline;
    bool is_system;  /* first declared by a system header or by the compiler itself */
    bool is_defined; /* outside system headers, so that c_function_body has something to give */

    /* Only for the functions that CFile lists. */
    bool has_scop;
    bool has_loop;         /* one that calls nothing from <stdio.h> */
    CSpan span, body_span; /* the whole definition; its braces */
};

typedef struct CReader CReader;

typedef struct {
    const char *path;
    const char *text;              /* as on disk, with any byte-order mark */
    VECTOR(CFunction *) functions; /* those defined in the file itself, in order */
    StringList headers;            /* those that it includes, at any depth, but not the system's */
    CReader *reader;
} CFile;

/* Parses `text`, the contents of `path`. `options` are a compiler's -I, -D, -U and -std=, each one
   word. The tree and its strings live as long as `arena`. */
CFile *c_file_parse(Arena *arena, const char *path, const char *text, StringList options,
                    Diagnostics *diagnostics);

/* A BLOCK, built on first use; NULL unless `function->is_defined`. */
const CStatement *c_function_body(CFile *file, CFunction *function);

#endif
