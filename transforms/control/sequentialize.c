/* sequentialize: turn a map into a nest of loops. */
#include "transforms/control/pieces.h"

static bool check(Step *step)
{
    return require_room(step, step->nodes[0], 0, step->nodes[0]->ranges.count - 1);
}

static void apply(Step *step)
{
    Graph *graph = step->graph;
    Node *map = step->nodes[0], *outer = NULL, *inner = NULL;
    for_each (range, map->ranges) {
        const char *label = derived_label(step, map, outer ? range->iterator->name : "loop");
        Node *loop = loop_create(graph, label, map->location, *range);
        if (inner)
            region_append(graph, inner->body, loop);
        inner = loop;
        outer = outer ? outer : loop;
    }
    region_move_to_end(graph, map->body, inner->body);
    node_replace(graph, map, outer);
    node_set_label(graph, outer, map->label);
}

const Transform sequentialization = {
    .name = "sequentialize",
    .summary = "turn a map into a nest of loops",
    .description = "There is one loop for each range. The outermost keeps the map's label, and the "
                   "one over `j` is `x.j`. The map's schedule is dropped. It is always legal.",
    .pattern = {{"map", KIND(NODE_MAP), LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel clear(n: size, A: f64[n, n]) {\n"
                      "  fill: A[i, j] = 0\n"
                      "}\n",
    .example_script = "sequentialize fill",
};
