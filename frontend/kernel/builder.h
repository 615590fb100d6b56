/* Turning parsed kernels into graphs: names, labels, and the place where the next node goes.

   The first error ends the work. `builder_fail` reports it and jumps back to `kernel_read`, which
   loses nothing because all memory is in an arena; so no function here returns a failure. */
#ifndef FRONTEND_KERNEL_BUILDER_H
#define FRONTEND_KERNEL_BUILDER_H

#include "frontend/kernel/source.h"
#include "graph/rewrite.h"

/* An expression with a type. An array has extents, and `expr` is then its general element. */
typedef struct {
    const Expr *expr;
    IndexList extents;
    bool is_untyped; /* made of literals: it takes the type of an operand that has one */
} Operand;

typedef struct Scope Scope;

typedef enum { GRID_SPACING, GRID_ORIGIN, GRID_ACCURACY, GRID_HALO, GRID_OPTION_COUNT } GridOption;

/* An axis of the grid. Its text is read in each kernel that uses it. */
typedef struct {
    const char *name;
    const Syntax *declaration; /* `x in 0:n`, or for time just `t` */
    const Syntax *options[GRID_OPTION_COUNT];
} GridAxis;

typedef VECTOR(const GridAxis *) GridAxisList;

/* How subscripts pick an array's elements. A list is empty or has an item for each dimension. */
typedef struct {
    IndexList origin;  /* the first subscripts of an array that does not start at 0 */
    GridAxisList axes; /* of a field: what a subscript that is left out means; or NULL */
    uint32_t rings;    /* the set of dimensions whose subscripts wrap */
} Layout;

typedef enum {
    ENTITY_VARIABLE,    /* data: a scalar, an array or a constant table */
    ENTITY_VALUE,       /* a symbol, or a name for a constant or an index */
    ENTITY_ARGUMENT,    /* a parameter of a def, standing for the text of its argument */
    ENTITY_DECLARATION, /* a kernel, def or extern; or a const that is not evaluated yet */
} EntityKind;

/* What a name stands for. */
typedef struct {
    EntityKind kind;
    Location location;
    Variable *variable;
    Layout layout;
    Operand value;
    const Syntax *argument;
    const Statement *declaration;
    Scope *scope;          /* that gives the argument or the declaration its meaning */
    const char *immutable; /* what it is, if it cannot be assigned: "a size" */
    bool has_guessed_type; /* an integer only because it started from a literal like 0 */
    bool is_index, is_being_evaluated;
} Entity;

struct Scope {
    Scope *parent;
    Table entities;
    const Statement *def; /* whose body this is in, or NULL */
    Scope *caller;        /* where that def was used */
};

/* One kernel, built for one pattern of overlap among its array parameters. */
typedef struct {
    const Statement *kernel;
    Graph *graph;
    const char *overlaps; /* for parameters p and q, '1' at [p * count + q] if they may overlap */
    Table written;        /* the variables that it may write */
    bool has_callback;
} Instance;

/* What all kernels of a file share. */
typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    jmp_buf failure;
    Scope globals;
    Table instances;       /* by name and pattern of overlap */
    Table built;           /* the kernels that have an instance */
    const Statement *grid; /* the last that declares axes */
    GridAxisList axes;
    Table stencils;       /* weights that have been computed */
    StatementList active; /* the kernels being built, callers first */
    int expression_depth, block_depth;
    int64_t work, work_limit;
} Reader;

/* Who gets a name when several unlabelled statements write one thing: the earlier rank. */
typedef enum { LABEL_WRITTEN, LABEL_MAP, LABEL_LOOP, LABEL_OTHER, LABEL_HELPER } LabelRank;

/* Labels are handed out once a kernel is complete. A helper's is `owner.text`. */
typedef struct Label {
    LabelRank rank;
    const char *text;
    const struct Label *owner;
    Node *node;
} Label;

/* Where the next statement goes. A block saves it and puts it back. */
typedef struct {
    Region *region;
    Scope *scope;
    Node *loop;       /* that a continue goes to: a loop, or the scope in a map */
    Node *exit;       /* that a break leaves: a loop, or the scope around several */
    bool is_parallel; /* inside a map */
    int range_count;  /* how many of the builder's ranges are around it */
} Place;

/* `value` is `1 / divisor`, for a power of a spacing. */
typedef struct {
    const Expr *value, *divisor;
} Reciprocal;

typedef struct {
    Reader *reader;
    Arena *arena;
    Instance *instance;
    Graph *graph;
    Place place;
    RangeList ranges; /* of the loops and maps that the user wrote, outermost first */
    Scope *parameters;
    Rewriter *sizes;     /* from the sizes of a callee to symbols that are never negative */
    Table assigned;      /* names that some statement may assign */
    Table imports;       /* this graph's copies of constants and external functions */
    Table fixed;         /* the variables of each `const` that is computed at run time */
    VariableList writes; /* in the order of the text */
    VECTOR(Reciprocal) reciprocals;
    VECTOR(Label *) labels;
} Builder;

/* ---- builder.c */

_Noreturn void builder_fail(const Builder *builder, Location location, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Appends a statement; a compute node gets a state of its own. */
Node *builder_append(Builder *builder, Node *node, Label *label);
void builder_assign(Builder *builder, Label *label, Assignment assignment);
void builder_note_write(Builder *builder, Variable *variable);
bool builder_may_overlap(const Builder *builder, const Variable *first, const Variable *second);

Label *label_for_statement(Builder *builder, const Statement *statement, LabelRank rank,
                           const char *derived);
Label *label_for_helper(Builder *builder, const Label *owner, const char *suffix);
void labels_assign(Builder *builder);

/* ---- scope.c */

Scope *scope_create(Arena *arena, Scope *parent);
Entity *scope_declare(Builder *builder, Scope *scope, const char *name, Entity entity);
Entity *scope_declare_symbol(Builder *builder, Scope *scope, Variable *symbol, const char *what);

/* Declares a kernel, def, extern or unevaluated const at the builder's place. */
void scope_declare_statement(Builder *builder, const Statement *statement);

/* NULL if the name is unknown. A const is evaluated when it is first found. */
Entity *scope_find(Builder *builder, const Scope *scope, const char *name);

/* A kernel, def or extern, even where a variable has the same name; or NULL. */
const Entity *scope_find_callable(const Scope *scope, const char *name);
StringList scope_names(const Builder *builder, const Scope *scope);

/* "; did you mean 'x'?" or "" */
const char *scope_suggest(const Builder *builder, const Scope *scope, const char *name);

/* ---- constant.c */

/* Evaluates a const that is a table, or that has to be a constant scalar. */
Entity constant_evaluate(Builder *builder, Scope *scope, const Statement *declaration);
Variable *constant_table(Builder *builder, Scope *scope, const char *name, const Syntax *list,
                         Type type);

/* The graph's own copy of a table. */
Variable *constant_import(Builder *builder, const Variable *table);

/* A literal, or NULL if the value is undefined or known only at run time. */
const Expr *constant_fold(Arena *arena, const Expr *expr);

/* ---- Statements. */

void statement_build_block(Builder *builder, StatementList block);
void assignment_build(Builder *builder, const Statement *statement);
void declaration_build(Builder *builder, const Statement *statement);
void call_build(Builder *builder, const Statement *statement);

/* The extents of a declared array, which read no data. With a `layout` to fill in, its
   dimensions may be axes of the grid. */
IndexList declaration_shape(Builder *builder, Scope *scope, const Statement *owner,
                            const char *name, const TypeSyntax *type, Layout *layout);

/* ---- grid.c */

void grid_declare(Builder *builder, const Statement *grid);

/* NULL if the grid has no such axis. */
const GridAxis *grid_find_axis(const Builder *builder, const char *name);

/* The axes that have ranges. `user` is the call that needs some. */
GridAxisList grid_space(const Builder *builder, const Syntax *user);

/* ---- kernel.c */

const Instance *kernel_instantiate(Builder *caller, const Statement *kernel, const char *overlaps,
                                   Location call);

#endif
