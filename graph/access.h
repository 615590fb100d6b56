/* What a node reads and writes. */
#ifndef GRAPH_ACCESS_H
#define GRAPH_ACCESS_H

#include "graph/graph.h"

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_UPDATE } AccessKind;

typedef struct {
    AccessKind kind;
    Operator update;
    bool orders_zeros;              /* see `update_orders_zeros` */
    Variable *array;                /* or scalar; never a symbol or a tasklet's local */
    const Index *const *subscripts; /* unused for a scalar, or if `is_exposed` */
    bool is_exposed;                /* its address goes to a function: any element may be touched */

    /* It happens, within its node, exactly when this holds: the guard of its assignment and the
       tests of the selects, ands and ors around it. NULL for always. */
    const Expr *condition;
    bool is_conditional; /* also set where no condition says when, as on a transition */

    /* The node whose own expression makes it. Inside a nested graph that is a node of its preview
       (graph/instance.h); on a transition, it is the block that the transition leaves. */
    const Node *node;
    /* In a tasklet, which assignment; its reads come before its write. In a node with ranges,
       which range: the iterators before that one are bound. Else 0. */
    int position;
    bool is_on_transition;
    Location location;
} Access;

typedef VECTOR(Access) AccessList;

typedef struct {
    AccessList accesses;  /* in the order of the text */
    const Node *callback; /* the first node that makes one, or NULL */
} Effects;

/* Of the node's own expressions; for a nested graph, of all that it does. */
Effects node_own_effects(Arena *arena, const Node *node);

/* Of the conditions and assignments on a machine's own transitions. */
Effects transition_effects(Arena *arena, const Region *region);

/* At every depth, on transients declared inside too. */
Effects node_effects(Arena *arena, const Node *node);
Effects region_effects(Arena *arena, const Region *region);

/* The reads that evaluating an expression makes, as accesses of `node`. `expr` may be NULL. */
AccessList expr_reads(Arena *arena, const Expr *expr, const Node *node);

/* Whether a nested graph makes it. Editing its node then changes only a preview. */
bool access_is_in_call(const Access *access);

/* An update counts as both. */
bool access_reads(const Access *access);
bool access_writes(const Access *access);
bool effects_read(const Effects *effects, const Variable *array);
bool effects_write(const Effects *effects, const Variable *array);

/* Whether the effects write anything that the index or expression reads. */
bool effects_change_index(const Effects *effects, const Index *index);
bool effects_change_range(const Effects *effects, const Range *range);
bool effects_change_expr(const Effects *effects, const Expr *expr);

/* Whether the update is a floating min or max whose value may be -0. Only the sign of a zero
   result depends on the order of such updates: the first zero stays. */
bool update_orders_zeros(const Assignment *update);

/* Whether anything in the node updates an array that is not declared inside it. */
bool node_shares_updates(Arena *arena, const Node *node);

/* Whether a transient is declared somewhere inside `node`. */
bool variable_is_inside(const Variable *variable, const Node *node);

#endif
