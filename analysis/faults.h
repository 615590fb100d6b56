/* Which indices may be evaluated where the program did not evaluate them. */
#ifndef ANALYSIS_FAULTS_H
#define ANALYSIS_FAULTS_H

#include "graph/expr.h"

/* Whether that might read outside an array, read an undefined value or divide by zero. */
bool index_may_fault(const Index *index);
bool range_may_fault(const Range *range);

/* The last of those alone, in the index's own arithmetic. */
bool index_may_divide_by_zero(const Index *index);

/* `condition`, which may be NULL, and then that no divisor in the index is zero. Testing that
   cannot itself divide by zero. */
const Expr *index_guard_divisors(Arena *arena, const Expr *condition, const Index *index);

/* Whether the index has one value wherever its symbols do: it cannot fault, has not overflowed, and
   reads not even a scalar parameter. */
bool index_is_pure(const Index *index);

#endif
