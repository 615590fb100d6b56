/* Maps that must run in order. */
#include "frontend/dace.h"

#include "analysis/analysis.h"
#include "frontend/dace/reader.h"
#include "graph/edit.h"

void dace_order_maps(Reader *reader)
{
    for (Node *outer = reader->at.region->owner; outer; outer = node_parent(outer))
        if (outer->kind == NODE_MAP)
            table_put(reader->scratch, &reader->ordered, outer, outer);
}

void dace_turn_into_loops(Graph *graph, Node *map)
{
    RangeList ranges = map->ranges;
    for (int k = 0; k < ranges.count - 1; k++) {
        const char *label =
            arena_format(graph->arena, "%s.%s", map->label, ranges.items[k].iterator->name);
        node_wrap(graph, map, loop_create(graph, label, map->location, ranges.items[k]));
    }
    Node *loop = loop_create(graph, NULL, map->location, ranges.items[ranges.count - 1]);
    const char *label = map->label;
    region_move_to_end(graph, map->body, loop->body);
    node_replace(graph, map, loop);
    node_set_label(graph, loop, label);
}

void dace_order_racing_maps(Graph *graph, Diagnostics *diagnostics)
{
    Arena *scratch = arena_create(graph->arena);
    Analysis *analysis = analysis_create(scratch);
    NodeList racing = {0};
    for_each_node (map, graph->body) {
        Answer answer = {.verdict = VERDICT_PROVED};
        for (int k = 0; map->kind == NODE_MAP && k < map->ranges.count; k++)
            if (answer.verdict != VERDICT_REFUTED)
                answer = analysis_parallel(analysis, map, k, UPDATES_COMMUTE, (VariableList){0});
        if (answer.verdict != VERDICT_REFUTED)
            continue;
        report(diagnostics, SEVERITY_WARNING, map->location,
               "the iterations of %s race, so weir runs them in order\n%s",
               node_describe(scratch, map), answer.reason);
        vector_push(scratch, &racing, map);
    }
    for_each (map, racing)
        dace_turn_into_loops(graph, *map);
    arena_destroy(scratch);
}
