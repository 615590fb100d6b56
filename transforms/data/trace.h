/* Following the scalars of a statement back to what they are computed from, so that a value of its
   body can be recognized wherever it occurs, and computed before a loop around it. */
#ifndef TRANSFORMS_DATA_TRACE_H
#define TRANSFORMS_DATA_TRACE_H

#include "transforms/transform.h"

/* The tests under which something runs, last first; NULL for none. */
typedef struct Path {
    const struct Path *parent;
    const Expr *test; /* NULL if no expression says when */
} Path;

/* Its expression is *resolved*: what the statement's own scalars and bindings hold stands in their
   place, and likewise for steady scalars that the loop defines before it. A scalar whose value has
   no short spelling, or reads what the loop writes, stays. */
typedef struct {
    const Expr *expr;
    const Path *path;
    const Node *node;
} Evaluation;

typedef struct Trace Trace;
struct Trace {
    Step *step;
    Node *root;
    const Node *loop;      /* around the root */
    const Variable *point; /* an iterator of the root that steady values may use, or NULL */
    Effects effects;       /* of the loop */
    VECTOR(Evaluation) evaluations; /* all that the root evaluates, targets too */

    /* Optional, to edit the root on the way: `editor` rewrites each expression, while its hooks may
       call `trace_resolve`; `stored` may give a value to store in place of an updated one. */
    Rewriter *editor;
    const Expr *(*stored)(const Expr *resolved, void *context);
    Rewriter resolver;
};

Trace trace_create(Step *step, Node *root, const Node *loop);
void trace_run(Trace *trace);
const Expr *trace_resolve(Trace *trace, const Expr *expr);

/* The first variable for which a resolved expression may differ between two evaluations for one
   point in one run of the loop, or NULL. */
const Variable *trace_unsteady(const Trace *trace, const Expr *resolved);

/* A form of a steady expression that may be evaluated for every point before a loop that has an
   iteration, and is the same wherever the root evaluates it; or NULL. Those of `parts` that occur
   in it become `replacements`. */
const Expr *trace_early(const Trace *trace, const Expr *resolved, ExprList parts,
                        ExprList replacements);

#endif
