/* What goes once a step has decided some conditions. */
#ifndef TRANSFORMS_CONTROL_DECIDED_H
#define TRANSFORMS_CONTROL_DECIDED_H

#include "transforms/transform.h"

/* What a `not`, `and`, `or` or select amounts to if an operand that it tests is a literal;
   otherwise the expression itself. It suits `Rewriter.on_value`. */
const Expr *decided_fold(const Expr *expr, void *arena);

/* Folds the conditions in a region that have become literals, and removes the guards, selects and
   branches that they settle. */
void decided_prune(Step *step, Region *region);

#endif
