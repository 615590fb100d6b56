/* expand_library: spell a library node out as maps and loops. */
#include "transforms/transform.h"
#include "transforms/uses.h"

static bool check(Step *step)
{
    const Node *library = step->nodes[0];
    bool *is_parallel = step->plan = arena_array(step->scratch, bool, library->ranges.count);
    UpdateRule rule = library->is_unordered ? UPDATES_COMMUTE : UPDATES_CONFLICT;
    analysis_want_witnesses(step->analysis, false);
    for (int k = 0; k < library->ranges.count; k++)
        is_parallel[k] =
            proved(analysis_parallel(step->analysis, library, k, rule, (VariableList){0}));
    return true;
}

static void apply(Step *step)
{
    Graph *graph = step->graph;
    Node *library = step->nodes[0], *outermost = NULL, *inner = NULL;
    const bool *is_parallel = step->plan;
    const char *label = library->label;
    for (int k = 0; k < library->ranges.count; k++) {
        Range range = library->ranges.items[k];
        if (k == 0 || !is_parallel[k] || !is_parallel[k - 1]) {
            Node *next =
                node_create(graph, is_parallel[k] ? NODE_MAP : NODE_LOOP,
                            derived_label(step, library, range.iterator->name), library->location);
            next->is_disjoint = is_parallel[k] && !library->is_unordered;
            if (inner)
                region_append(graph, inner->body, next);
            else
                outermost = next;
            inner = next;
        }
        vector_push(graph->arena, &inner->ranges, range);
    }
    if (!inner)
        return;
    region_move_to_end(graph, library->body, inner->body);
    node_replace(graph, library, outermost);
    node_set_label(graph, outermost, label);
    uses_note(step->uses, outermost);
}

const Transform library_expansion = {
    .name = "expand_library",
    .summary = "turn a library node back into maps and loops",
    .description =
        "The ranges keep their order. Those whose iterations are independent become maps, and so "
        "do the reduced ones if the node is unordered; the others become loops. The outermost keeps "
        "the label `x`, and the rest are `x.<iterator>`.",
    .pattern = {{"library", KIND(NODE_LIBRARY), LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .example_kernel = "kernel rows(n: size, A: f64[n, n], y: f64[n]) {\n"
                      "  add: for i in 0:n, j in 0:n { y[i] += A[i, j] }\n"
                      "}\n",
    .example_script = "recognize add\nexpand_library add",
};
