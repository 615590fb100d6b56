/* Cheap proofs by elimination: what follows from some indices being equal. */
#ifndef ANALYSIS_EQUATIONS_H
#define ANALYSIS_EQUATIONS_H

#include "graph/expr.h"

/* Start with `Equations equations = {.arena = arena}`. */
typedef struct {
    Arena *arena;
    IndexList rows; /* each is zero, and its first atom occurs in no later one */
    bool is_contradictory;
} Equations;

/* An equation that reads data is left out. */
void equations_add(Equations *equations, const Index *left, const Index *right);

/* Adds that two elements with so many subscripts are the same. */
void equations_add_elements(Equations *equations, const Index *const *left,
                            const Index *const *right, int rank);

/* Whether the equations and the condition (NULL always holds) are shown to have no solution. */
bool equations_exclude(Equations *equations, const Expr *condition);

/* Whether the two differ by a constant other than zero, or are different levels of one ring.
   Allocates nothing. */
bool equations_never_equal(const Index *left, const Index *right);

#endif
