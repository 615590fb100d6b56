/* The strides that flat subscripts spell out, and dividing a subscript by one. */
#ifndef FRONTEND_C_STRIDES_H
#define FRONTEND_C_STRIDES_H

#include "frontend/c/reach.h"

typedef struct {
    const Index *row, *column;
} Cell;

/* `index` is `row * stride + column`, as polynomials. The column may still lie outside the row. */
Cell strides_divide(Arena *arena, const Index *index, const Index *stride);

/* The first subscript, in terms of what scopes bind their symbols to. */
const Index *strides_subscript(Survey *survey, const Access *access);

/* Simplest first, since the innermost dimension is split off first. */
IndexList strides_find(Survey *survey, AccessList accesses);

#endif
