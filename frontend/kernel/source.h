/* A file of the kernel language as it was written: nothing in it has a meaning yet. */
#ifndef FRONTEND_KERNEL_SOURCE_H
#define FRONTEND_KERNEL_SOURCE_H

#include "graph/graph.h"
#include "graph/syntax.h"

typedef VECTOR(const Syntax *) SyntaxList;

/* `f32[n, m]`. Where no type was written, `type` is TYPE_VOID. */
typedef struct {
    Type type;
    bool is_size, is_array;
    SyntaxList shape;
} TypeSyntax;

typedef struct {
    const char *name; /* NULL if an external function leaves it out */
    Location location;
    TypeSyntax type;
} Parameter;

typedef enum {
    STATEMENT_KERNEL,
    STATEMENT_DEF,
    STATEMENT_CONST,
    STATEMENT_EXTERN,
    STATEMENT_GRID,
    STATEMENT_VAR,
    STATEMENT_ASSIGN,
    STATEMENT_CALL,
    STATEMENT_FOR,
    STATEMENT_MAP,
    STATEMENT_WHILE,
    STATEMENT_IF,
    STATEMENT_JUMP,
} StatementKind;

typedef struct Statement Statement;
typedef VECTOR(const Statement *) StatementList;

/* A statement or a declaration. A field that its kind does not use is zero. */
struct Statement {
    StatementKind kind;
    Location location;
    const char *label;
    const char *name;             /* that it declares */
    VECTOR(Parameter) parameters; /* kernel, def, extern */
    TypeSyntax type;              /* var, const; the result of an extern */
    SyntaxList indices;           /* var, for, map; the axes and options of a grid */
    const Syntax *target;         /* assignment */
    Operator op;                  /* assignment; OP_NONE for `=` */
    const Syntax *value;          /* also a condition or a call */
    StatementList body, otherwise;
    JumpKind jump;
    bool is_pure;      /* extern */
    bool has_continue; /* map */
    Graph *graph;      /* of a kernel that was built elsewhere, and so has no body */
};

/* Gives the declarations of a file in order. Jumps are known to have a place to go. */
bool source_parse(Arena *arena, const char *file, const char *text, StatementList *declarations,
                  Diagnostics *diagnostics);

/* What lies around a statement. */
typedef struct {
    Statement *loop; /* the innermost loop or map */
    int map_depth;
} SourcePlace;

/* For a `line` that holds just one such thing. */
bool source_parse_parameter(Arena *arena, Location start, const char *line, Parameter *parameter,
                            Diagnostics *diagnostics);
Statement *source_parse_declaration(Arena *arena, Location start, const char *line,
                                    Diagnostics *diagnostics);
Statement *source_parse_statement(Arena *arena, Location start, const char *line, SourcePlace place,
                                  Diagnostics *diagnostics);

/* The second half of `kernel_read`, for declarations whose text had at most so many tokens. */
Graph *source_build(Arena *arena, StatementList declarations, const char *entry, Location start,
                    size_t tokens, Diagnostics *diagnostics);

#endif
