/* Expressions as text that graph/parse.h reads back exactly. `names` may be NULL, for messages.

       out[i, j] = min(image[i + 1, j] * 0.5f, f32(n))     0.5 is f64, 2 is i64, 2u8 is u8
       let t = x[i] if x[i] > 0.0 else -x[i]               defines a tasklet's local
       if t > 1.0: bins[i64(keys[i]) % 16] max= t          a guarded update
       trace(i, &A[i, 0])                                  a callback                          */
#ifndef GRAPH_PRINT_H
#define GRAPH_PRINT_H

#include "graph/names.h"
#include "graph/wire.h"

const char *index_text(Arena *arena, const Names *names, const Index *index);
const char *expr_text(Arena *arena, const Names *names, const Expr *expr);

/* Declares in `names` the local that it defines, if any. */
const char *assignment_text(Arena *arena, Names *names, const Assignment *assignment);

/* "n + 2, m" */
const char *indices_text(Arena *arena, const Names *names, const Index *const *indices, int count);

/* "0:n" or "0:n:2"; and "i in 0:n, j in 0:i". */
const char *range_text(Arena *arena, const Names *names, const Range *range);
const char *ranges_text(Arena *arena, const Names *names, RangeList ranges);

/* "f32[n + 2, m]", "f64" or "size" */
const char *variable_type_text(Arena *arena, const Names *names, const Variable *variable);

/* "A[i, 0:m]" */
const char *memlet_text(Arena *arena, const Names *names, const Memlet *memlet);

/* The shortest digits that read back as the same f32 or f64, with a point or an exponent and no
   suffix; or "inf", "-inf", "nan". The locale does not matter. */
const char *real_text(Arena *arena, Type type, double real);

/* A value with no suffix: "3", "0.25", "true", "complex(1.0, 2.0)". */
const char *value_text(Arena *arena, Type type, Value value);

#endif
