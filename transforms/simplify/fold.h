/* Computing the parts of an expression that are known before it runs. */
#ifndef TRANSFORMS_SIMPLIFY_FOLD_H
#define TRANSFORMS_SIMPLIFY_FOLD_H

#include "transforms/simplify/passes.h"

typedef struct {
    Simplifier *simplifier;
    const Node *where; /* the expressions are evaluated */
    Table exact;       /* from the casts that `fold_to_symbols` made to their indices */
} Folder;

/* An expression with the same bits, given that its operands are already folded. */
const Expr *fold_expr(Folder *folder, const Expr *expr);

/* Whether an index reads no data, and is small enough to be repeated wherever it is used. */
bool fold_is_small(const Index *index);

/* The same integer as such an index, cast to its type; or NULL. */
const Expr *fold_to_symbols(Folder *folder, const Expr *expr);

#endif
