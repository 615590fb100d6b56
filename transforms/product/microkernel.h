/* What `microkernel` hands to the code that writes its nest. */
#ifndef TRANSFORMS_PRODUCT_MICROKERNEL_H
#define TRANSFORMS_PRODUCT_MICROKERNEL_H

#include "transforms/product/cursor.h"

typedef struct {
    Product product;
    Ends ends;
    Arena *arena;
    const Variable *row, *column, *step; /* the symbols of the three axes */
    int rows, columns, width;            /* in elements */
    int64_t depth, block, parts, least;

    /* While the nest is built: the positions that the loops around have narrowed each axis to, */
    Stretch in_rows, in_columns, in_depth;
    /* where the packed arrays start, and an element of each in terms of the axes and `panel`. */
    const Index *first_column, *first_step;
    Variable *panel, *panel_begin;
    const Expr *is_first_block, *is_last_block; /* of the depth */
    Rewriter packed;
} Plan;

/* Writes the tasks at the cursor. The old nest, which is detached, goes beside them or is deleted.
 */
void microkernel_build(Cursor cursor, Plan *plan, Node *nest);

#endif
