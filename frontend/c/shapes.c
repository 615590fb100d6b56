/* The shapes of a C function's arrays, recovered from how it uses them. */
#include "frontend/c/shapes.h"

#include "graph/rewrite.h"

void shapes_recover(Graph *graph)
{
    graph->linkage->general = graph_clone(graph->arena, graph);
}
