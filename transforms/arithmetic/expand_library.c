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

static Node *create_level(Step *step, int position)
{
    const Node *library = step->nodes[0];
    const bool *is_parallel = step->plan;
    const char *label =
        derived_label(step, library, library->ranges.items[position].iterator->name);
    Node *level = node_create(step->graph, is_parallel[position] ? NODE_MAP : NODE_LOOP, label,
                              library->location);
    level->is_disjoint = is_parallel[position] && !library->is_unordered;
    return level;
}

static void apply(Step *step)
{
    Graph *graph = step->graph;
    Node *library = step->nodes[0], *outermost = create_level(step, 0), *inner = outermost;
    const bool *is_parallel = step->plan;
    const char *label = library->label;
    for (int k = 0; k < library->ranges.count; k++) {
        if (k > 0 && !(is_parallel[k] && is_parallel[k - 1])) {
            Node *next = create_level(step, k);
            region_append(graph, inner->body, next);
            inner = next;
        }
        vector_push(graph->arena, &inner->ranges, library->ranges.items[k]);
    }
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
