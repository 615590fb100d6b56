/* What the parts of the pass `nests` share: an innermost body, and how ranges move through it. */
#ifndef TRANSFORMS_AUTO_NESTS_H
#define TRANSFORMS_AUTO_NESTS_H

#include "transforms/auto/passes.h"
#include "transforms/band.h"

/* Valid until the next step. */
typedef struct {
    Planner *planner;
    Arena *arena;
    Node *innermost;     /* a counted loop or a map with no other inside */
    Band band;           /* the perfect nest that ends with it */
    AccessList accesses; /* of its body, each element of an array or outer scalar once */
} Nest;

static inline Dimension nest_last(const Nest *nest)
{
    return nest->band.items[nest->band.count - 1];
}

/* Whether different values of the range may update one element. */
bool nest_reduces_along(const Nest *nest, const Range *range);

/* Whether a range is long enough for vectors or threads, as far as can be known. */
bool nest_is_long(const Nest *nest, const Range *range);

/* nests_order.c: unit strides innermost, a map outermost, and tiles where no order suits all. */
void nest_choose_order(const Nest *nest);
void nest_place_threads(const Nest *nest);
void nest_tile(const Nest *nest);

/* nests_body.c: what makes the innermost loop fast. The first two say whether they did anything. */
bool nest_unroll_short(const Nest *nest);
bool nest_split_edge(const Nest *nest);
void nest_bind_threshold(const Nest *nest);
void nest_jam(const Nest *nest);
void nest_spare_arithmetic(const Nest *nest);
void nest_bind_rows(const Nest *nest);
void nest_vectorize(const Nest *nest);

#endif
