/* The -O levels, as sequences of ordinary steps. */
#include "transforms/auto/passes.h"

static void optimize(Planner *planner, int level)
{
    normalize(planner);
    if (planner->optimizer->explains)
        explain_loops(planner);
    if (level >= 3)
        plan_denormals(planner);

    plan_redundancy(planner);
    plan_histories(planner);
    plan_stencils(planner);

    plan_contractions(planner);

    plan_dependent(planner);

    plan_recurrences(planner);

    order_nests(planner);
    plan_pipelines(planner);

    finish_nests(planner);
}

bool pipeline_run(Optimizer *optimizer, int level)
{
    Arena *arena = arena_create(optimizer->graph->arena);
    Planner planner = {.optimizer = optimizer,
                       .graph = optimizer->graph,
                       .target = &optimizer->target,
                       .arena = arena,
                       .analysis = analysis_create(arena)};
    if (level >= 3 && !optimizer->graph->may_reassociate)
        plan_step(&planner, "reassociate");
    if (level >= 1) {
        plan_step(&planner, "inline all");
        plan_step(&planner, "simplify");
    }
    if (level >= 2)
        optimize(&planner, level);
    arena_destroy(arena);
    return true;
}
