/* Counting the parts of a graph. */
#include "graph/graph.h"

static void add(int64_t *count, int64_t more)
{
    if (__builtin_add_overflow(*count, more, count))
        *count = INT64_MAX;
}

static void count_region(Census *census, const Region *region, int depth, Arena *arena,
                         Table *counted);

static const Census *census_of(const Graph *graph, Arena *arena, Table *counted)
{
    Census *census = table_get(counted, graph);
    if (!census) {
        census = arena_new(arena, Census);
        table_put(arena, counted, graph, census);
        count_region(census, graph->body, 1, arena, counted);
    }
    return census;
}

static void count_callee(Census *census, const Census *callee, int depth)
{
    add(&census->nodes, callee->nodes);
    add(&census->states, callee->states);
    add(&census->loops, callee->loops);
    add(&census->branches, callee->branches);
    add(&census->maps, callee->maps);
    add(&census->tasklets, callee->tasklets);
    add(&census->library, callee->library);
    add(&census->nested, callee->nested);
    add(&census->transients, callee->transients);
    if (depth + callee->depth > census->depth)
        census->depth = depth + callee->depth;
}

static void count_node(Census *census, const Node *node, int depth, Arena *arena, Table *counted)
{
    add(&census->nodes, 1);
    add(&census->states, node->kind == NODE_STATE);
    add(&census->loops, node->kind == NODE_LOOP);
    add(&census->branches, node->kind == NODE_BRANCH);
    add(&census->maps, node->kind == NODE_MAP);
    add(&census->tasklets, node->kind == NODE_TASKLET);
    add(&census->library, node->kind == NODE_LIBRARY);
    add(&census->nested, node->kind == NODE_NESTED);
    if (node->callee)
        count_callee(census, census_of(node->callee, arena, counted), depth);
    for (const Node *inner = node->first; inner; inner = inner->next)
        count_node(census, inner, depth, arena, counted);
    count_region(census, node->body, depth + 1, arena, counted);
    count_region(census, node->otherwise, depth + 1, arena, counted);
}

static void count_region(Census *census, const Region *region, int depth, Arena *arena,
                         Table *counted)
{
    if (!region)
        return;
    if (depth > census->depth)
        census->depth = depth;
    for_each (transient, region->transients)
        add(&census->transients, (*transient)->rank > 0);
    for (const Node *block = region->first; block; block = block->next)
        count_node(census, block, depth, arena, counted);
}

Census graph_census(Arena *arena, const Graph *graph)
{
    return *census_of(graph, arena, &(Table){0});
}
