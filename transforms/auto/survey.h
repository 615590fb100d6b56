/* Small questions about a nest that several passes ask. */
#ifndef TRANSFORMS_AUTO_SURVEY_H
#define TRANSFORMS_AUTO_SURVEY_H

#include "analysis/cost.h"

static inline int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

static inline bool moves_with(const Access *access, const Range *range)
{
    return cost_stride(access, range) != STRIDE_NONE;
}

/* Whether a node of that kind lies around `node`. */
bool survey_is_inside(const Node *node, NodeKind kind);

/* Whether each value of the range has its own copy of the array. */
bool survey_is_private_along(const Variable *array, const Range *range);

/* How many of the accesses go to arrays, and move like that. */
int survey_count_strides(AccessList accesses, const Range *range, Stride stride);

/* In bytes, of the arrays that a node touches. */
int survey_narrowest_element(Arena *arena, const Node *node);

#endif
