/* What reach.c and scans.c share: a place at which an index is bounded, and how far that may go. */
#ifndef FRONTEND_C_SITE_H
#define FRONTEND_C_SITE_H

#include "frontend/c/reach.h"

/* How many index arrays deep a bound may go. */
enum { SCAN_DEPTH = 4 };

typedef struct {
    Survey *survey;
    const Node *node; /* at whose start the index is evaluated */
    bool may_scan, is_conditional;
    bool wants_points;    /* scans only lists of points */
    bool passes_branches; /* takes it that they go its way */
    int depth, forks;
} Site;

/* reach.c: a bound from parameters and scans alone, or NULL. */
const Index *site_bound(Site site, const Index *index, BoundSide side);

/* scans.c: the symbol for an extreme of the elements that this read meets, or NULL. */
const Index *site_scanned_bound(Site site, const Expr *element, BoundSide side);

#endif
