/* The loop tree: a graph as nested C-like statements, which passes refine and a printer spells.

   It shares variables and expressions with the graph, which it never changes. It says what runs on
   threads and in lanes, but not how that is spelt. */
#ifndef CODEGEN_TREE_H
#define CODEGEN_TREE_H

#include "base/target.h"
#include "graph/access.h"

typedef struct Statement Statement;
typedef VECTOR(Statement *) StatementList;

typedef enum {
    STATEMENT_ASSIGN,  /* `target update= value`; a callback's result may have no target */
    STATEMENT_DECLARE, /* `variable`, set to `value` if any; `body` runs if memory is short */
    STATEMENT_FOR,     /* over a `range` with a constant step and bounds that read no data */
    STATEMENT_WHILE,
    STATEMENT_IF,
    STATEMENT_BLOCK,
    STATEMENT_BREAK,
    STATEMENT_CONTINUE,
    STATEMENT_RETURN,
    STATEMENT_GOTO, /* to the label that `variable` stands for */
    STATEMENT_LABEL,
    STATEMENT_PARALLEL, /* `body` is one FOR, which `team` shares */
    STATEMENT_OUTLINE,  /* `body` as a function named by `variable`, so its arrays are restrict */
    STATEMENT_FENCE,    /* does nothing, but no compiler vectorizes the loop around it */
    STATEMENT_REGION,   /* every thread of `team` runs `body`, and shares the PARALLELs in it */
    STATEMENT_FIRST,    /* in a region, only the first thread runs `body` */
    STATEMENT_BARRIER,
    STATEMENT_START, /* these two mark a `timer` of a profile */
    STATEMENT_STOP,
} StatementKind;

/* What keeps an update from racing with those of other threads. */
typedef enum { PROTECTION_NONE, PROTECTION_COPY, PROTECTION_ATOMIC } Protection;

typedef enum {
    PLACE_LOCAL,     /* a scalar */
    PLACE_STACK,     /* `stack_size` elements */
    PLACE_WORKSPACE, /* in `slot` */
    PLACE_HEAP,      /* allocated where it is declared, because data decides its size */
    /* A pointer into another array, at the element that is the declaration's `value`. */
    PLACE_READ_ROW,
    PLACE_WRITTEN_ROW,
} Place;

/* A part of the workspace, for arrays of one size whose lifetimes do not overlap. */
typedef struct {
    Variable *offset, *slice; /* symbols for where it starts, and for the bytes of each thread */
    IndexList extents;        /* depend on parameters alone */
    int element_size;
    bool is_per_thread;
    int thread_count;          /* 0 for as many as the machine offers */
    const Index *thread_limit; /* that of its team */
    const Expr *condition; /* on parameters; if there is one and it fails, the slot is not used */
} Slot;

/* A scalar of which each thread or lane has its own, combined when the loop ends. */
typedef struct {
    Variable *scalar;
    Operator op;
} Reduction;

typedef VECTOR(Reduction) ReductionList;

/* An array that each thread updates a copy of. */
typedef struct {
    Variable *array;
    Operator op;
    Statement *declaration; /* of the copy */
    const Index *size;      /* in elements */
} Copy;

/* In bytes, unless an array asks for more. */
#define ARRAY_ALIGNMENT 64

/* The most elements of which each thread gets a copy. */
#define COPY_SIZE_LIMIT (1 << 22)

/* An estimate of operations: a sum of products. */
typedef struct {
    double coefficient;
    IndexList counts;
} WorkTerm;

typedef VECTOR(WorkTerm) Work;

/* Operations below which starting threads costs more than it saves. */
#define PARALLEL_WORK 100000

typedef struct {
    Schedule schedule; /* with `collapse` and `sharing` decided */
    Work work;
    bool is_guarded; /* stays serial when the work is small */
    bool has_slices; /* of the workspace, so the number of threads must not grow */
    /* Where slices grow with the sizes, a bound on the iterations that is known on entry: more
       threads would only take memory. Else NULL. */
    const Index *thread_limit;
    VECTOR(Copy) copies;
    bool prefers_atomics; /* to one thread, when copies cost too much */
    bool is_awaited;      /* in a region, no thread goes on until all have done their share */
} Team;

struct Statement {
    StatementKind kind;
    const char *comment;
    StatementList body, otherwise;
    const Expr *condition; /* while, if */
    Variable *variable;

    const Expr *target, *value;
    Operator update;
    Protection protection;

    Range range;
    const Node *node; /* whose range number `dimension` a FOR runs over; or a WHILE's loop */
    int dimension;
    bool is_vector;
    int vector_width;
    ReductionList reductions;
    /* An ASSIGN or a DECLARE with a `lane` acts on vectors: it stands for itself at each value of
       that symbol below `vector_width`. A BLOCK that `is_vector` holds such statements. */
    Variable *lane;
    /* With a `row` too, an ASSIGN copies a square: its target is contiguous in the lane, and its
       value, an element, in the row. */
    Variable *row;
    /* With a `next`, a DECLARE of a vector takes its lanes from `value` and `next` laid end to end,
       starting at lane `slide`. */
    const Expr *next;
    int slide;
    /* A DECLARE of a symbol takes off the number of lanes by which this element is misaligned. */
    const Expr *aligned;
    const Range *travel; /* of the loop that moves such a square, or NULL */

    Place place;
    int64_t stack_size;
    IndexList extents; /* whose product is the size of an array on the heap */
    const Slot *slot;

    Team *team;
    int timer;
};

typedef struct {
    Arena *arena;
    const Graph *graph;
    Target target;
    StatementList body;
    Variable *status; /* set when an array on the heap finds no memory */
    Table shapes;     /* array -> the extents it is laid out with, where they are not its own */
    Table vectors;    /* the scalars that hold a whole vector */
    Table truths;     /* the variables that may hold what a condition chose */
    VECTOR(Slot *) slots;
    int alignment;          /* of the workspace and of each slot */
    StatementList outlines; /* every OUTLINE */
} Program;

Statement *tree_statement(Arena *arena, StatementKind kind);
Statement *tree_assign(Arena *arena, const Expr *target, Operator update, const Expr *value);
Statement *tree_declare(Arena *arena, Variable *variable, const Expr *value);
Statement *tree_if(Arena *arena, const Expr *condition, StatementList body);
StatementList tree_list(Arena *arena, Statement *only);
void tree_extend(Arena *arena, StatementList *list, StatementList more);

/* Turns the statement into one of `kind` around what it was, and returns the inner one. */
Statement *tree_wrap(Arena *arena, Statement *statement, StatementKind kind);

/* Whether C reaches it through a pointer, and not as a variable of its own. */
bool tree_is_in_memory(const Variable *variable);

/* Whether it is an assignment or a declaration whose value is a callback. */
bool tree_calls_back(const Statement *statement);

/* The loop `depth` levels inside a perfect nest. */
Statement *tree_inner_loop(Statement *loop, int depth);

/* The innermost of the loops that a PARALLEL shares, whose body is one iteration. */
Statement *tree_shared_loop(const Statement *parallel);

const Index *const *tree_shape(const Program *program, const Variable *array);

/* ---- What statements do (codegen/summary.c) */

typedef struct {
    AccessKind kind;
    const Expr *element; /* or address, which counts as a write of any element */
    Statement *statement;
} Touch;

typedef struct {
    Variable *array; /* or scalar */
    VECTOR(Touch) touches;
    bool is_written;
} Usage;

typedef struct {
    Table usages; /* variable -> Usage, in order of first touch */
    Table inside; /* the variables and iterators that the statements declare */
    bool has_loop, has_jump, has_callback, has_team, has_own_array, has_address;
    Protection protection; /* the strongest of any update */
} Summary;

Summary summary_of(Arena *arena, StatementList statements);
Summary summary_of_one(Arena *arena, Statement *statement);

/* Whether it has one value throughout the summarized statements, and before them. */
bool summary_keeps_index(const Summary *summary, const Index *index);
bool summary_keeps_expr(const Summary *summary, const Expr *expr);
bool summary_keeps_place(const Summary *summary, const Expr *element);

#endif
