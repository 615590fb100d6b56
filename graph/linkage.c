/* How an entry graph that was read from C meets its callers. */
#include "graph/linkage.h"

Linkage *linkage_create(Graph *graph)
{
    graph->linkage = arena_new(graph->arena, Linkage);
    return graph->linkage;
}

void linkage_add(Graph *graph, Variable *parameter, Link link)
{
    vector_push(graph->arena, &graph->parameters, parameter);
    vector_push(graph->arena, &graph->linkage->links, link);
}

void linkage_require(Graph *graph, const Expr *condition)
{
    for_each (known, graph->linkage->requirements)
        if (expr_equal(*known, condition))
            return;
    vector_push(graph->arena, &graph->linkage->requirements, condition);
}
