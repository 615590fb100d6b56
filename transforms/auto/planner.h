/* -O2 and -O3: passes that look at a graph and choose ordinary steps for it (docs/optimizer.md).

   A pass changes the graph only through `plan_step`, so whatever it does is a script, and is legal
   because each step checks. A pass decides only what is likely to be fast. */
#ifndef TRANSFORMS_AUTO_PLANNER_H
#define TRANSFORMS_AUTO_PLANNER_H

#include "transforms/auto/survey.h"
#include "transforms/script.h"

typedef struct {
    Optimizer *optimizer;
    Graph *graph;
    const Target *target;
    Arena *arena; /* lasts for the whole pipeline */
    Analysis *analysis;
    const char *refusal; /* why the last `plan_step` that failed did, on one line */
    StringList settled;
} Planner;

/* Runs one line of a script. False if it was refused or, with `all`, matched nothing. */
bool plan_step(Planner *planner, const char *format, ...) PRINTF_LIKE(2, 3);

/* For a recipe that may fail half way. Restoring replaces every node and variable of the graph, so
   hold on to labels, not pointers. A checkpoint costs a copy of the graph, and serves once. */
typedef struct {
    Graph *graph;
    int applied, remarks, settled;
} Checkpoint;

Checkpoint plan_checkpoint(Planner *planner);
void plan_restore(Planner *planner, Checkpoint checkpoint);

/* The node with that label, or NULL if it is gone. */
Node *plan_find(const Planner *planner, const char *label);

/* What a script calls a transient now. Costs a walk over the graph. */
const char *plan_transient_name(Planner *planner, const Variable *transient);

/* The labels of the nodes of those kinds that are not settled, each before those inside it. */
StringList plan_labels(Planner *planner, unsigned kinds);

/* Tells later passes to leave a node, and all inside it, as it is. */
void plan_settle(Planner *planner, const char *label);
bool plan_is_settled(const Planner *planner, const Node *node);

/* Whether a nest inside the node is settled. */
bool plan_holds_settled(const Planner *planner, const Node *node);

/* For `--explain`: what was done to the nest at that place, or which dependence stopped more. */
void plan_remark(Planner *planner, Location location, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
