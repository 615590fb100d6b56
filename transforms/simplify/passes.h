/* The passes of `simplify`. Each takes time in step with the graph, and leaves a graph that
   computes the same bits. */
#ifndef TRANSFORMS_SIMPLIFY_PASSES_H
#define TRANSFORMS_SIMPLIFY_PASSES_H

#include "analysis/analysis.h"
#include "graph/edit.h"
#include "graph/rewrite.h"
#include "transforms/simplify/survey.h"

typedef struct {
    Graph *graph;
    Analysis *analysis;
    Arena *scratch;       /* lasts until the end of a pass that changes something */
    const Survey *survey; /* of the graph as it was when the pass began, or NULL */
    bool changed;
} Simplifier;

typedef void Pass(Simplifier *simplifier);

Pass simplify_values;
Pass simplify_machines;
Pass simplify_jumps;
Pass simplify_unused;
Pass simplify_control;
Pass simplify_overwritten;
Pass simplify_copies_in;
Pass simplify_copies_out;
Pass simplify_declarations;
Pass simplify_states;

/* ---- What they share (passes.c) */

/* A pass that needs the survey asks for it before it changes anything. */
const Survey *simplifier_survey(Simplifier *simplifier);

/* Every region of the graph, each before those inside it. */
typedef VECTOR(Region *) RegionList;
RegionList simplifier_regions(Simplifier *simplifier);

void simplifier_delete(Simplifier *simplifier, Node *node);

/* Removes the assignments whose value was set to NULL. */
void simplifier_sweep(Simplifier *simplifier, AssignmentList *assignments);

#endif
