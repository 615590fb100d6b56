/* A nest around one update, seen as a matrix product: for each point of a batch,
   `C[row, column] op= f(left[row, depth]..., right[depth, column]...)` with the depth ascending. */
#ifndef TRANSFORMS_PRODUCT_PRODUCT_H
#define TRANSFORMS_PRODUCT_PRODUCT_H

#include "transforms/band.h"
#include "transforms/product/domain.h"

/* One range, or several rectangular ones that are counted together from 0, the last fastest. */
typedef struct {
    RangeList ranges; /* with step 1 */
    Variable *symbol; /* for a position on the axis; the iterator, if there is just one */
} Axis;

/* The largest part of the value that is free of the rows, or of the columns. */
typedef struct {
    const Expr *value;
    Variable *symbol; /* a scalar that stands for it in `Product.combination` */
} Operand;

typedef VECTOR(Operand) OperandList;

typedef struct {
    Band band;
    VariableList iterators; /* one for each dimension of the band, counting up by 1 */
    VariableList batch;
    Axis rows, columns, depth;
    Domain domain; /* on the batch and on the symbols of the axes */
    Domain points; /* the same, on the iterators */

    Assignment update; /* on those iterators, with its guard moved into the domain */
    OperandList left, right;
    const Expr *combination; /* the update's value, from operands and scalars; it fits vectors */

    /* Right operands read elements of the output that the nest changes afterwards: in the same
       column, at the same depth or a later one. */
    bool is_in_place;
} Product;

/* Describes the step's node, in the graph's arena. Refuses unless it is a product in which the
   elements of the output may be computed in any order, as far as `is_in_place` allows. */
bool product_find(Step *step, Product *product);

/* The part of that which asks the analysis nothing. The columns run along the last subscript of
   the target that allows it; `is_transposed` exchanges them with the rows. */
bool product_describe(Step *step, Product *product, bool is_transposed);

/* Bounds, free of the product's other iterators, on one of the batch or on the symbol of an axis.
 */
Stretch product_bounds(Arena *arena, const Product *product, const Variable *symbol);

/* Whether this part of the combination is a sum whose terms may update the output one by one. */
bool product_adds_in_turn(const Graph *graph, const Product *product, const Expr *part);

/* Whether some element that the expression reads moves by one when the axis does. */
bool axis_is_contiguous_in(const Axis *axis, const Expr *expr);

#endif
