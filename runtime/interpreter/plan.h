/* A graph as the interpreter walks it: the same trees, with each variable replaced by the slot
   that holds it. Graphs never recurse, so one slot for each variable is enough. */
#ifndef RUNTIME_INTERPRETER_PLAN_H
#define RUNTIME_INTERPRETER_PLAN_H

#include "graph/graph.h"

typedef struct Slot Slot;
typedef struct Summand Summand;
typedef struct Formula Formula;
typedef struct Task Task;
typedef struct View View;
typedef struct Shadow Shadow;
typedef VECTOR(Slot *) SlotList;

/* An Index. */
typedef struct {
    int64_t constant;
    int count;
    const Summand *summands;
} Sum;

struct Summand {
    int64_t coefficient;
    AtomKind kind;
    int operand_count;
    const Sum *operands;
    const Slot *symbol;
    const Formula *value;
};

/* An Expr. */
struct Formula {
    const Expr *source;
    const Value *captured; /* if set, the value, worked out when its view was made */
    Slot *slot;
    const Sum *indices; /* the subscripts, or the one index of an EXPR_INDEX */
    const Formula *operands;
};

typedef struct {
    const Formula *formula;
    Value *value;
} Capture;

/* A Window. */
struct View {
    SlotList axes;
    const Formula *element;
    VECTOR(Capture) captures;
};

struct Slot {
    const Variable *variable;
    const Sum *shape_sums, *stride_sums; /* the second is NULL for row-major */

    /* The rest changes during a run. */
    Value value; /* of a symbol or a tasklet's local */
    int64_t *shape, *strides;
    const View *view; /* an array parameter of a nested graph has this, and no memory */
    char *data;
    Shadow *shadows; /* one for each element; a constant has none */
    int64_t capacity;
    int element_size;
    bool owns_data;
    bool starts_unwritten;
    uint32_t birth; /* shadows older than this are left from an earlier life */
};

/* Where something is evaluated. */
typedef struct {
    const Node *node; /* NULL at the start of a graph */
    Location location;
    Operator update;
} Site;

/* An Assignment. */
typedef struct {
    int site;
    Operator update;
    const Formula *guard, *target, *value;
} Action;

typedef VECTOR(Action) ActionList;

/* A Transition. */
typedef struct {
    int site;
    const Task *to;
    const Formula *condition;
    ActionList actions;
} Exit;

/* A Region. */
typedef struct {
    SlotList transients;
    const Task *first;
    bool is_machine;
} Block;

/* A Range. */
typedef struct {
    Slot *iterator;
    Sum begin, end, step;
} Sweep;

/* What a scope or a nested graph binds a slot to; the kind of its variable says which field. */
typedef struct {
    Slot *slot;
    Sum index;
    const Formula *value;
    View view;
} Input;

/* A Node. The body of a state is its compute nodes, and that of a nested graph its callee's. */
struct Task {
    const Node *node;
    int site;
    const Task *next;
    VECTOR(Exit) exits;
    VECTOR(Sweep) sweeps;
    VECTOR(Input) inputs;
    ActionList actions;
    const Formula *condition;
    const Block *body, *otherwise;
};

typedef struct {
    const Block *body;
    SlotList parameters;
    SlotList slots;
    VECTOR(Site) sites; /* site 0 is the graph itself */
} Plan;

Plan *plan_create(Arena *arena, const Graph *graph);

#endif
