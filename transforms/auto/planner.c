/* What the passes of the pipelines share. */
#include "transforms/auto/planner.h"

#include "transforms/matcher.h"

/* A refusal's first line only repeats the step; the reason follows. */
static const char *reason_of(Arena *arena, const Diagnostics *diagnostics)
{
    if (diagnostics->list.count == 0)
        return "it applies nowhere";
    const char *message = diagnostics->list.items[0].message, *newline = strchr(message, '\n');
    const char *reason = newline ? newline + 1 : message;
    return arena_substring(arena, reason, strcspn(reason, "\n"));
}

bool plan_step(Planner *planner, const char *format, ...)
{
    Arena *scratch = arena_create(planner->arena);
    va_list arguments;
    va_start(arguments, format);
    const char *line = arena_format_list(planner->arena, format, arguments);
    va_end(arguments);

    Diagnostics diagnostics = {.arena = scratch};
    Optimizer quiet = *planner->optimizer;
    quiet.diagnostics = &diagnostics;
    Script script = {0};
    if (script_parse(planner->graph->arena, planner->graph->may_reassociate ? "-O3" : "-O2", line,
                     &script, &diagnostics))
        script_run(&quiet, script);
    bool has_applied = quiet.applied.count > planner->optimizer->applied.count;
    planner->optimizer->applied = quiet.applied;
    if (!has_applied)
        planner->refusal = reason_of(planner->arena, &diagnostics);
    arena_destroy(scratch);
    return has_applied;
}

Checkpoint plan_checkpoint(Planner *planner)
{
    return (Checkpoint){graph_clone(planner->graph->arena, planner->graph),
                        planner->optimizer->applied.count, planner->optimizer->remarks.count,
                        planner->settled.count};
}

void plan_restore(Planner *planner, Checkpoint checkpoint)
{
    *planner->graph = *checkpoint.graph;
    planner->optimizer->applied.count = checkpoint.applied;
    planner->optimizer->remarks.count = checkpoint.remarks;
    planner->settled.count = checkpoint.settled;
}

Node *plan_find(const Planner *planner, const char *label)
{
    Node *node = graph_find(planner->graph, label);
    return node && node_is_attached(planner->graph, node) ? node : NULL;
}

const char *plan_transient_name(Planner *planner, const Variable *transient)
{
    Arena *scratch = arena_create(planner->arena);
    PlaceList places = matcher_places(scratch, planner->graph, KIND_TRANSIENT);
    const char *name = transient->name;
    for_each (place, places)
        if (place->transient == transient)
            name = arena_string(planner->arena, place->name);
    arena_destroy(scratch);
    return name;
}

StringList plan_labels(Planner *planner, unsigned kinds)
{
    StringList labels = {0};
    for_each_node (node, planner->graph->body)
        if (node->label && (KIND(node->kind) & kinds) && !plan_is_settled(planner, node))
            vector_push(planner->arena, &labels, node->label);
    return labels;
}

void plan_settle(Planner *planner, const char *label)
{
    vector_push(planner->arena, &planner->settled, arena_string(planner->arena, label));
}

bool plan_is_settled(const Planner *planner, const Node *node)
{
    for (; node; node = node_parent(node))
        for_each (label, planner->settled)
            if (node->label && strcmp(node->label, *label) == 0)
                return true;
    return false;
}

bool plan_holds_settled(const Planner *planner, const Node *node)
{
    for_each_node (inner, node->body)
        if (inner->ranges.count && plan_is_settled(planner, inner))
            return true;
    return false;
}

void plan_remark(Planner *planner, Location location, const char *format, ...)
{
    Arena *arena = planner->graph->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_format_list(arena, format, arguments);
    va_end(arguments);
    vector_push(arena, &planner->optimizer->remarks, (Remark){location, text});
}
