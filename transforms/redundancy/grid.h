/* The values that maps over one grid compute, numbered so that shifted copies are seen to be alike.

   `a[i + 1] * b[i + 2]` and `a[i - 1] * b[i]` are two *copies* of one *form*, two points apart.
   Scalars of a body are seen through, so it does not matter which values the source named. */
#ifndef TRANSFORMS_REDUNDANCY_GRID_H
#define TRANSFORMS_REDUNDANCY_GRID_H

#include "transforms/transform.h"

enum { AXIS_LIMIT = 6 };

typedef struct {
    int along[AXIS_LIMIT];
} Shift;

typedef struct Copy Copy;
typedef struct Store Store;
typedef VECTOR(Copy *) CopyList;

typedef struct {
    int number;
    Type type;
    unsigned axes;     /* a bit for each range that it varies along */
    bool is_steady;    /* it is the same before, during and after its map */
    bool is_invariant; /* and throughout the grid's loop */
    bool is_chosen;    /* to be stored; see choice.h */
    Store *store;      /* see store.h */
} Form;

typedef struct {
    Copy *copy;
    bool is_negative;
} Addend;

struct Copy {
    Form *form;
    Shift shift;
    /* An operation; else `expr` is a cast or a call to put the operands in, or a leaf. A steady
       leaf is spelt in the iterators of the first map. */
    Operator op;
    const Expr *expr;
    CopyList operands;
    VECTOR(Addend) addends; /* of a sum whose order is free, sorted */
    int depth;
    int visit; /* the last walk that came here */
};

/* An assignment of a body. It has no `value` if it is to stay as it is. */
typedef struct {
    Assignment assignment;
    Copy *value;
} Line;

typedef struct {
    Node *map;
    VECTOR(Line) lines; /* without definitions of scalars that are seen through at every use */
} Body;

typedef struct {
    Arena *arena;
    const Range *ranges; /* of the first map */
    int rank;
    VECTOR(Body) bodies;
    uint64_t swept;      /* a bit for each set of axes that some array is as large as */
    Table forms, copies; /* by text */
    int form_count, visit;
} Grid;

/* NULL if the map is a box with steps of 1 around assignments; else why not. */
const char *grid_objection(Arena *arena, const Node *map);

bool grid_ranges_match(const Node *map, const Node *other);

/* Numbers maps with no objection and matching ranges. `loop`, around them, may be NULL. Where the
   graph may be reassociated, sums match in any order, and products are regrouped as
   `scalars * (invariants * others)`. Needs only the graph, analysis and scratch of `step`. */
Grid *grid_number(Step *step, const Node *loop, NodeList maps);

int shift_compare(const Shift *left, const Shift *right);

#endif
