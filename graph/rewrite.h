/* Substitution and cloning. All replacements of a rewriter happen at once: what is put in is not
   rewritten again. */
#ifndef GRAPH_REWRITE_H
#define GRAPH_REWRITE_H

#include "graph/graph.h"

/* Start with `Rewriter rewriter = {.arena = arena}`; results are allocated there. */
typedef struct {
    Arena *arena;
    Arena *scratch; /* for the tables below, if they should not last as long as the results */
    Table symbols, variables, windows, values, functions, nodes;

    /* Optional. Each sees an expression after its parts were rewritten, and returns it or another.
       `on_value` sees only what is read, and `on_element` every element, target and address. */
    const Expr *(*on_value)(const Expr *expr, void *context);
    const Expr *(*on_element)(const Expr *element, void *context);
    const Index *(*on_index)(const Index *index, void *context);
    void *context;
} Rewriter;

void rewriter_set_symbol(Rewriter *rewriter, const Variable *symbol, const Index *value);

/* Another symbol for a symbol, or another array of the same rank for an array. */
void rewriter_rename(Rewriter *rewriter, const Variable *variable, Variable *replacement);

/* Every element of `array`, read or written, becomes that element of the window. */
void rewriter_redirect(Rewriter *rewriter, const Variable *array, Window window);

/* Reads of a scalar become `value`. */
void rewriter_set_value(Rewriter *rewriter, const Variable *scalar, const Expr *value);
void rewriter_set_function(Rewriter *rewriter, const Function *function, Function *replacement);

/* These return their argument itself if nothing in it changes, and NULL for NULL. */
const Index *rewrite_index(Rewriter *rewriter, const Index *index);
const Expr *rewrite_expr(Rewriter *rewriter, const Expr *expr);

/* Leaves the iterator as it is. */
Range rewrite_range(Rewriter *rewriter, Range range);
Assignment rewrite_assignment(Rewriter *rewriter, Assignment assignment);

/* In place, at every depth, the shapes of transients included. Declarations stay as they are. */
void rewrite_node(Rewriter *rewriter, Node *node);
void rewrite_region(Rewriter *rewriter, Region *region);

/* In place, only the node's own ranges, condition, bindings, assignments and arguments. */
void rewrite_node_head(Rewriter *rewriter, Node *node);
void rewrite_shape(Rewriter *rewriter, Variable *array);
void rewrite_transition(Rewriter *rewriter, Transition *transition);

const Index *index_substitute(Arena *arena, const Index *index, const Variable *symbol,
                              const Index *value);

/* A window on all of an array, with new axes; and the element of a window at some subscripts. */
Window window_whole(Arena *arena, Variable *array);
const Expr *window_element(Arena *arena, const Window *window, const Index *const *subscripts);

/* Whether each axis is the subscript at its own position, as in `window_whole`. */
bool window_is_whole(const Window *window);

/* ---- Cloning (graph/clone.c). Whatever the original declares is declared anew, and the rewriter
   learns the pairs. Labels are `prefix` (may be NULL) plus the original's, made unique in `graph`.
   A jump that leaves the original keeps its target. */

Node *node_clone(Graph *graph, Rewriter *rewriter, const Node *node, const char *prefix);

/* A copy of a block to try changes on. It sees what lies around the original, but nothing there
   sees it. `trial` is an empty graph, which gets its labels. */
Node *block_stand_in(Graph *trial, const Node *block);

/* Appends to `destination`, which must be empty if `source` is a machine. */
void region_clone(Graph *graph, Rewriter *rewriter, const Region *source, Region *destination,
                  const char *prefix);

/* The clone shares expressions and callees with the original, whose arena must outlive it. */
Graph *graph_clone(Arena *arena, const Graph *graph);

#endif
