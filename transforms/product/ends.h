/* The prologue and the epilogue of a product: the nests just before and after it that visit each
   element of its result once, and so can do their work on a tile. */
#ifndef TRANSFORMS_PRODUCT_ENDS_H
#define TRANSFORMS_PRODUCT_ENDS_H

#include "transforms/product/product.h"

#define END_LIMIT 4 /* nests on each side */

typedef struct {
    Node *nest;
    const Region *body;       /* inside all its ranges */
    VECTOR(Binding) bindings; /* its iterators, in terms of the product's */
} Visit;

typedef VECTOR(Visit) VisitList;

typedef struct {
    VisitList prologue, epilogue; /* each in the order in which they run */
    bool ignores_old_result;      /* the prologue begins by overwriting the element */
    bool leaves_no_result;        /* the result is a transient that only these nests use */
} Ends;

/* Takes so many statements before and after the step's node. Refuses unless, whenever the product
   has any updates, each element of its result may go through all of them by itself. */
bool ends_find(Step *step, const Product *product, int before, int after, Ends *ends);

/* The prologue, the product and the epilogue, in order. */
NodeList ends_nests(Arena *arena, const Ends *ends, Node *product);

#endif
