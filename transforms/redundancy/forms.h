/* Making the forms and copies of a grid. Asked twice for one, these give the same pointer. */
#ifndef TRANSFORMS_REDUNDANCY_FORMS_H
#define TRANSFORMS_REDUNDANCY_FORMS_H

#include "transforms/redundancy/grid.h"

/* Appends a text that only equal indices get. */
void forms_describe_index(Text *key, const Index *index);

/* Leaves that are equal once they are `unshifted` share a form. With NULL, it gets a new one. */
Copy *forms_leaf(Grid *grid, const Expr *unshifted, Form form, Copy copy);

/* Completes a copy that has its operands. Along each axis, it lies where its first part does. */
Copy *forms_combine(Grid *grid, Copy copy, Type type);

/* Before that, frees the order of a sum. It keeps the grouping that it was written in, since any
   group may be what is repeated. Only its identity is that of the sorted addends. */
void forms_list_addends(Arena *arena, Copy *sum);

/* Of an operator that keeps the type. `right` is NULL if it has one operand, and `left` may be NULL
   in a product. */
Copy *forms_operation(Grid *grid, Operator op, Copy *left, Copy *right);

/* The product as `scalars * (invariants * others)`, each sorted. */
Copy *forms_regroup(Grid *grid, Copy *left, Copy *right);

#endif
