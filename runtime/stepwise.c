/* Verifying after every step, to find the first that changes a result. */
#include "runtime/stepwise.h"

#include "graph/validate.h"

/* A difference is reported under `heading`; a failure of the machine is nobody's fault. */
static bool verify_now(Stepwise *stepwise, Location location, const char *heading)
{
    const Graph *graph = stepwise->optimizer->graph;
    Arena *scratch = arena_create(graph->arena);
    Diagnostics faults = {.arena = scratch};
    VerifyReport result;
    stepwise->has_failed =
        !graph_validate(graph, &faults) ||
        !verify_graphs(scratch, stepwise->original, graph, &stepwise->options, &result, &faults);
    for_each (fault, faults.list) {
        if (fault->severity < SEVERITY_ERROR)
            continue;
        const char *brief = location_brief(scratch, fault->location);
        report(stepwise->optimizer->diagnostics, fault->severity, location, "%s%s%s%s",
               fault->severity == SEVERITY_ERROR ? heading : "", brief ? brief : "",
               brief ? ": " : "", fault->message);
        break;
    }
    arena_destroy(scratch);
    return !stepwise->has_failed;
}

static void watch(void *context, const Command *command, const char *line)
{
    Stepwise *stepwise = context;
    if (stepwise->has_failed)
        return;
    const char *heading = arena_format(stepwise->optimizer->graph->arena,
                                       "'%s' is the first step that changes a result\n", line);
    stepwise->verified += verify_now(stepwise, command->location, heading);
}

bool stepwise_start(Stepwise *stepwise, Optimizer *optimizer, VerifyOptions options)
{
    Graph *graph = optimizer->graph;
    *stepwise = (Stepwise){
        .optimizer = optimizer, .original = graph_clone(graph->arena, graph), .options = options};
    optimizer->watcher = (Watcher){watch, stepwise};
    return verify_now(stepwise, NOWHERE, "verification fails before any step\n");
}
