/* collapse: make one map of a map whose body is one map. */
#include "transforms/band.h"
#include "transforms/disjoint.h"

static bool check(Step *step)
{
    Node *outer = step->nodes[0], *inner = region_only_statement(outer->body);
    if (outer->kind == NODE_LOOP)
        return refuse(step, "a loop has just one range; `parallelize` may make it a map");
    if (!inner)
        return refuse(step, "its body is not one statement; `fission` may make it so");
    if (inner->kind != NODE_MAP)
        return refuse(step, "its body is %s, not a map", node_describe(step->scratch, inner));
    Band band = band_past_transients(step->scratch, outer);
    int count = outer->ranges.count + inner->ranges.count;
    if (count > RANK_LIMIT)
        return refuse(step, "it would have more than %d ranges", RANK_LIMIT);
    return require_steady(step, band, count) &&
           require_sinkable(step, band, count, &(VariableList){0});
}

static void apply(Step *step)
{
    Node *outer = step->nodes[0], *inner = region_only_statement(outer->body);
    outer->is_disjoint = (outer->is_disjoint || inner->is_disjoint) && disjoint_map(step, outer) &&
                         disjoint_map(step, inner);
    for_each (range, inner->ranges)
        vector_push(step->graph->arena, &outer->ranges, *range);
    outer->schedule.is_vector = inner->schedule.is_vector;
    outer->schedule.vector_width = inner->schedule.vector_width;
    outer->schedule.is_aligned = inner->schedule.is_aligned;
    node_detach(step->graph, inner);
    region_move_to_end(step->graph, inner->body, outer->body);
    node_delete(step->graph, inner);
}

const Transform collapsing = {
    .name = "collapse",
    .summary = "make one map of a map whose body is one map",
    .description = "The result has the outer map's label and threads, and the inner map's vector "
                   "mark. It is refused if the inner ranges read what the nest writes, or if a "
                   "transient declared between the two carries a value.",
    .pattern = {{"map", KIND_ITERATION, LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel clear(n: size, A: f64[n, n]) {\n"
                      "  rows: map i in 0:n {\n"
                      "    map j in 0:i { A[i, j] = 0 }\n"
                      "  }\n"
                      "}\n",
    .example_script = "collapse rows",
};
