/* How an entry graph that was read from C meets its callers. It is held as structure, never as C
   text, so that nothing in a saved graph can become code.

   A front end calls `linkage_create`, then `linkage_add` for each parameter of the graph: first
   those of the C function in their order (unused ones too), then the others in any
   order. Only the entry graph has a linkage. */
#ifndef GRAPH_LINKAGE_H
#define GRAPH_LINKAGE_H

#include "graph/graph.h"

/* The first extent of an array, where nothing says how many rows it has. */
enum { NOMINAL_EXTENT = 1024 };

typedef enum {
    LINK_PARAMETER,
    LINK_RESULT,   /* a VARIABLE_ARGUMENT of rank 0, which the graph sets before it returns */
    LINK_GLOBAL,   /* a variable at file scope; a scalar that is never written may go by value */
    LINK_PRESENCE, /* an int symbol: whether the pointer parameter called `name` is not null */
} LinkRole;

typedef enum {
    /* `T x`. A symbol or a VARIABLE_VALUE; for a global or the result, also a VARIABLE_ARGUMENT of
       rank 0. A 64-bit unsigned one may be an i64 symbol that `is_size`: a value that does not fit
       counts as a requirement that failed. */
    FORM_SCALAR,
    /* `T *x`, `T (*x)[m]`, and a parameter `T x[n][m]`. The graph's array `is_open`, or has rank 0
       if only `*x` is used. With C_VOID, the graph says what the elements are. */
    FORM_POINTER,
    FORM_ARRAY,     /* a global `T x[4][8]`; the graph's array has its whole shape */
    FORM_ROW_TABLE, /* `T **x`; the graph's array has rank 2, `is_open`, and a second extent of 0 */
} LinkForm;

/* The C declaration behind one parameter of the graph. */
typedef struct {
    LinkRole role;
    LinkForm form;
    const char *name; /* in C */
    CBuiltin type;    /* of the scalar, or of the elements */
    bool is_const;    /* the scalar, or the elements */
    bool is_restrict;
    bool is_static;        /* a global that other files cannot name */
    bool has_const_rows;   /* `T *const *x` */
    IndexList row_extents; /* as declared, after the first; of symbol parameters and constants */

    /* The rest is filled by `shapes_recover` (frontend/c/shapes.h). Offsets count elements from
       where the C pointer points. */
    const Index *origin;      /* where the graph's array starts; NULL for 0 */
    const Index *begin, *end; /* of all accesses, or those to a table's row; NULL if not known */
    bool is_trusted; /* only the declared extent says that some of them stay within those */
} Link;

/* The least and the greatest of the elements begin:end of an array of integers, measured on entry
   to bound the accesses that it steers. They may occur in a link's and in a later scan's bounds. */
typedef struct {
    int parameter;
    const Index *begin, *end;
    const Expr *condition; /* under which the graph reads them; NULL for always */
    Variable *least, *greatest;
    /* The graph assumes that they lie in from:below, as it does a requirement. Both may be NULL. */
    const Index *from, *below;
} Scan;

struct Linkage {
    VECTOR(Link) links; /* one for each parameter of the graph, in the same order */
    VECTOR(Scan) scans;
    ExprList requirements; /* conditions on the symbol parameters, which the graph assumes */
    /* The function as it was read, which steps leave alone. It runs where there is no original
       body to fall back on, if arrays overlap or a requirement fails. Its parameters match by
       position. NULL in that graph itself. */
    const Graph *general;
};

Linkage *linkage_create(Graph *graph);

/* Appends `parameter` to the graph's parameters, and its link. */
void linkage_add(Graph *graph, Variable *parameter, Link link);

/* The link of a parameter of the graph, or NULL. */
const Link *linkage_find(const Graph *graph, const Variable *parameter);

/* The position of the C parameter with that name, or -1. */
int linkage_parameter(const Linkage *linkage, const char *name);

/* Records an assumption. One made before `shapes_recover` binds the general graph too, so that a
   function emitted on its own can only abort when it fails: make none that valid C could break. */
void linkage_require(Graph *graph, const Expr *condition);

/* For a requirement `low <= high`, `high - low`; NULL for one of another form. */
const Index *linkage_slack(Arena *arena, const Expr *requirement);

/* Whether every element of the array is surely memory that the graph may touch. */
bool linkage_reaches_all(Arena *arena, const Graph *graph, const Variable *array);

/* Whether the extent of the parameter at `position` is only nominal. */
bool linkage_is_unbounded(Arena *arena, const Graph *graph, int position);

#endif
