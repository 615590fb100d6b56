/* Counting the parts of a graph. */
#include "graph/graph.h"

static void add(int64_t *count, int64_t more)
{
    if (__builtin_add_overflow(*count, more, count))
        *count = INT64_MAX;
}

static void count_transients(Census *census, const Region *region)
{
    if (region)
        for_each (transient, region->transients)
            add(&census->transients, (*transient)->rank > 0);
}

static void count_node(Census *census, const Node *node, const Census *callee)
{
    add(&census->nodes, callee->nodes);
    add(&census->nodes, 1);
    add(&census->states, callee->states + (node->kind == NODE_STATE));
    add(&census->loops, callee->loops + (node->kind == NODE_LOOP));
    add(&census->branches, callee->branches + (node->kind == NODE_BRANCH));
    add(&census->maps, callee->maps + (node->kind == NODE_MAP));
    add(&census->tasklets, callee->tasklets + (node->kind == NODE_TASKLET));
    add(&census->library, callee->library + (node->kind == NODE_LIBRARY));
    add(&census->nested, callee->nested);
    add(&census->nested, node->kind == NODE_NESTED);
    add(&census->transients, callee->transients);
    count_transients(census, node->body);
    count_transients(census, node->otherwise);
}

Census graph_census(Arena *arena, const Graph *graph)
{
    static const Census nothing = {0};
    Table counted = {0};
    GraphList family = graph_family(arena, graph);
    for_each (member, family) {
        Census *census = arena_new(arena, Census);
        count_transients(census, (*member)->body);
        for_each_node (node, (*member)->body) {
            const Census *callee = node->callee ? table_get(&counted, node->callee) : NULL;
            count_node(census, node, callee ? callee : &nothing);
        }
        table_put(arena, &counted, *member, census);
    }
    return *(Census *)table_get(&counted, graph);
}
