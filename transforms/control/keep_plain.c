/* keep_plain: keep a copy of a nest for small sizes, out of reach of the steps that follow. */
#include "analysis/faults.h"
#include "graph/print.h"
#include "transforms/control/pieces.h"
#include "transforms/private.h"

enum { BELOW, INNER };

static const Parameter params[] = {
    [BELOW] = {"below", PARAMETER_INTEGER, "the copy runs if there are fewer iterations",
               .fallback = "64", .least = 1, .most = 1 << 30},
    [INNER] = {"inner", PARAMETER_TEXT,
               "the label of the loop or map whose last range counts; by default the target",
               .fallback = NULL},
    {0},
};

static bool check(Step *step)
{
    Node *nest = step->nodes[0];
    const Setting *label = &step->settings[INNER];
    Node *inner = label->is_set ? graph_find(step->graph, label->text) : nest;
    if (!inner || !node_contains(nest, inner))
        return refuse(step, "it holds nothing with the label '%s'", label->text);
    if (!inner->ranges.count)
        return refuse(step, "'%s' does not run over a range", inner->label);
    Range *range = step->plan = &inner->ranges.items[inner->ranges.count - 1];
    if (!index_is_constant(range->step, NULL) || !range->step->constant || range_may_fault(range) ||
        index_varies_inside(step, range->begin, nest, 0) ||
        index_varies_inside(step, range->end, nest, 0))
        return refuse(step, "the length of %s is not known before '%s' starts",
                      range_text(step->scratch, NULL, range), nest->label);
    if (index_is_constant(range_count(step->scratch, range), NULL))
        return refuse(step, "the length of %s is a constant",
                      range_text(step->scratch, NULL, range));
    return require_modest(step, range, step->settings[BELOW].integer) &&
           require_room(step, nest, 1, 1);
}

static void apply(Step *step)
{
    Graph *graph = step->graph;
    Node *nest = step->nodes[0], *plain = pieces_copy(graph, nest, "plain");
    const Expr *is_long =
        pieces_has_more_than(graph->arena, step->plan, step->settings[BELOW].integer - 1);
    Node *branch = branch_create(graph, derived_label(step, nest, "size"), nest->location, is_long);
    node_wrap(graph, nest, branch);
    region_append(graph, branch->otherwise, plain);
}

const Transform plain_keeping = {
    .name = "keep_plain",
    .summary = "keep a copy of a nest for small sizes",
    .description =
        "The branch `x.size` chooses between `x` and its copy `x.plain`, so tiles, copies "
        "and threads that later steps give `x` cost nothing where they cannot pay. It is "
        "refused unless the range's length is known when `x` starts, and not before.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel scale(n: size, a: f32, x: f32[n]) {\n"
                      "  x[i] = a * x[i]\n"
                      "}\n",
    .example_script = "keep_plain x below=16",
};
