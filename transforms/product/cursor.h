/* Writing loops over the axes of a product, from the outside in. */
#ifndef TRANSFORMS_PRODUCT_CURSOR_H
#define TRANSFORMS_PRODUCT_CURSOR_H

#include "transforms/product/ends.h"

/* A place to add statements. It is passed by value: a function that opens a node moves its own
   copy inside, and so the node ends where the function does. */
typedef struct {
    Graph *graph;
    Arena *arena;
    Region *region;
    const char *label; /* from which those of new nodes derive */
    Location location;
    Rewriter *point; /* gives the product's iterators their values in the loops last opened */
} Cursor;

/* The same place, with `.name` added to the label. */
Cursor cursor_part(Cursor cursor, const char *name);

/* Each adds a node and moves into it. The first three return the new symbol. A `width` of 0 leaves
   the lanes to the C compiler. */
const Index *cursor_loop(Cursor *cursor, const char *name, Stretch stretch, int64_t step);
const Index *cursor_lanes(Cursor *cursor, const char *name, Stretch stretch, int width);
const Index *cursor_bind(Cursor *cursor, const char *name, const Index *value);

/* Moves into a branch, and returns the place for its other side. */
Cursor cursor_branch(Cursor *cursor, const Expr *condition);

/* The same stretch, with symbols for the bounds that are not short. */
Stretch cursor_bind_stretch(Cursor *cursor, const char *name, Stretch stretch);

/* The product's iterators in the target and the value take their current values. */
void cursor_assign(Cursor cursor, const Expr *target, Operator update, const Expr *value);

/* A box of positions on two axes, of which only the points in `domain` exist. */
typedef struct {
    const Axis *outer, *inner;
    Stretch outer_stretch, inner_stretch;
    Domain domain;
    int width; /* of the vectors along the inner axis */
} Patch;

/* An element of a local array, in terms of the symbols of the axes, takes the value at each point
   of the patch, and zero in the rest of its box. */
void cursor_load(Cursor cursor, const Patch *patch, const Expr *local, const Expr *value);

/* Load and store a tile of the result. Where the condition holds, the tile goes through the
   prologue after the load, or through the epilogue before the store. */
void cursor_open_tile(Cursor cursor, const Patch *patch, const Expr *tile, const Expr *result,
                      const Ends *ends, const Expr *is_first);
void cursor_close_tile(Cursor cursor, const Patch *patch, const Expr *tile, const Expr *result,
                       const Ends *ends, const Expr *is_last);

#endif
