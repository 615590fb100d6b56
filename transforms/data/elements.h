/* Questions about one element of an array. */
#ifndef TRANSFORMS_DATA_ELEMENTS_H
#define TRANSFORMS_DATA_ELEMENTS_H

#include "transforms/transform.h"

/* Whether the access spells the element just as `element` does. */
bool access_spells(const Access *access, const Expr *element);

/* "tasklet 'y' at solve.weir:7 reads x[j]" */
const char *access_describe(Arena *arena, const Access *access);

/* Whether the access never touches the element, whose symbols are bound around it. */
Answer access_misses(Step *step, const Access *access, const Expr *element);
bool require_misses(Step *step, const Access *access, const Expr *element);

/* Whether the index, or each subscript of the element, means the same before, during and after
   those effects. */
bool index_is_steady(const Index *index, const Effects *effects);
bool element_is_steady(const Expr *element, const Effects *effects);

#endif
