/* Sets of iterations as lists of inequalities, and the loop bounds that follow from them. */
#ifndef TRANSFORMS_PRODUCT_DOMAIN_H
#define TRANSFORMS_PRODUCT_DOMAIN_H

#include "graph/expr.h"

/* The points at which none of the indices is negative. Each is linear in the iterators. */
typedef IndexList Domain;

/* The values from `begin` to before `end`. Either may be NULL, for no bound. */
typedef struct {
    const Index *begin, *end;
} Stretch;

/* Adds `index >= 0`. False unless that is a conjunction of inequalities in which each of the
   iterators has a coefficient of -1, 0 or 1. */
bool domain_add(Arena *arena, Domain *domain, const Index *index, VariableList iterators);

/* The inequalities that mention the symbol, and those that do not. */
Domain domain_mentioning(Arena *arena, Domain domain, const Variable *symbol);
Domain domain_free_of(Arena *arena, Domain domain, const Variable *symbol);

/* The points for which some value of the symbol is in the domain. That is exact for a domain from
   `domain_add`; a projection of a projection may have more. */
Domain domain_project(Arena *arena, Domain domain, const Variable *symbol);

/* Free of the symbol: what must hold if the domain has some value of the stretch, and what must
   hold for it to have them all. The stretch is not empty. */
Domain domain_somewhere(Arena *arena, Domain domain, const Variable *symbol, Stretch stretch);
Domain domain_throughout(Arena *arena, Domain domain, const Variable *symbol, Stretch stretch);

/* The part of `within` that the inequalities which mention the symbol allow it. */
Stretch domain_stretch(Arena *arena, Domain domain, const Variable *symbol, Stretch within);

/* NULL if it always holds. */
const Expr *domain_condition(Arena *arena, Domain domain);

Stretch stretch_from(Arena *arena, const Index *begin, int64_t length);
const Index *stretch_length(Arena *arena, Stretch stretch);

#endif
