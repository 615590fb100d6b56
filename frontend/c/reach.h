/* Bounds, known on entry to a function, on the subscripts of its accesses. */
#ifndef FRONTEND_C_REACH_H
#define FRONTEND_C_REACH_H

#include "analysis/analysis.h"
#include "graph/linkage.h"
#include "graph/rewrite.h"

typedef struct {
    Graph *graph;
    Arena *arena; /* the graph's, which takes every index */
    Arena *scratch;
    Analysis *analysis;
    Table accesses;    /* array -> AccessList */
    Rewriter bindings; /* replaces each symbol that a scope binds to a value free of data */
    NodeList jumps;
    bool has_nested_jump, has_callback;
} Survey;

/* Looks at the graph again, after it has changed. */
void reach_survey(Survey *survey);
AccessList reach_accesses(const Survey *survey, const Variable *array);

/* Whether `low <= high` whenever the access happens, if the requirements hold. */
bool reach_proves(Survey *survey, const Access *access, const Index *low, const Index *high);

/* A bound on the index at every execution of the access, from parameters alone; or NULL. With
   `may_scan` it may use the extremes of index arrays, whose scans are added to the linkage. */
const Index *reach_bound(Survey *survey, const Access *access, const Index *index, BoundSide side,
                         bool may_scan);

/* Requires `0 <= index < end` of an index that is the place of a point: an element of an index
   array plus a bounded offset, for a list of points that an outer loop visits again and again.
   False, with nothing required, if it is not one. */
bool reach_require_point(Survey *survey, const Access *access, const Index *index,
                         const Index *end);

/* Whether the index takes both its bounds, provided that the loops around the access run at all. */
bool reach_is_tight(Survey *survey, const Access *access, const Index *index);

bool reach_is_fixed(const Survey *survey, const Index *index);

/* ---- frontend/c/flat.c */

/* Gives a flat array the dimensions that its subscripts spell out, if they all agree on them. */
bool flat_recover(Survey *survey, Variable *array);

/* Puts the body of a nested graph in its place, as a scope with its label. */
void flat_dissolve_call(Graph *graph, Arena *scratch, Node *nested);

#endif
