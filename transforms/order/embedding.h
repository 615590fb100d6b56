/* A common space for the statements of an imperfect nest: that of its deepest update. */
#ifndef TRANSFORMS_ORDER_EMBEDDING_H
#define TRANSFORMS_ORDER_EMBEDDING_H

#include "analysis/affine.h"
#include "transforms/transform.h"

typedef struct {
    AffineNest nest;
    int dominant; /* the first of the deepest statements */
    /* The element that an instance works for, by row and column or by row alone. No dependence
       runs backward along either. */
    Axis place[2];
    int rank;
    /* For a deepest statement, its place in the sum or search for that element. */
    Axis term;
} Embedding;

/* Finds the places, and merges statements that are one update written twice. False after a refusal.
 */
bool embedding_find(Step *step, Embedding *embedding);

/* Gives the other statements of the part terms too, so that the order, which uses the embedding's
   axes, keeps their dependences. */
bool embedding_find_terms(Step *step, Embedding *embedding, const Part *part, Order order);

/* Whether the statement has a range of its own beyond those of its place. */
bool embedding_is_deep(const Embedding *embedding, int statement);

/* The place in which what a read sees is computed. False if its array has no one such place. */
bool embedding_source(Arena *arena, const Embedding *embedding, const Access *read,
                      const Index **place);

#endif
