/* keep_plain: keep a copy of a nest for small sizes, out of reach of the steps that follow. */
#include "analysis/faults.h"
#include "graph/print.h"
#include "transforms/control/pieces.h"
#include "transforms/private.h"

enum { BELOW, INNER, POINTS };

static const Parameter params[] = {
    [BELOW] = {"below", PARAMETER_INTEGER, "the copy runs if there are fewer iterations",
               .fallback = "64", .least = 1, .most = 1 << 30},
    [INNER] = {"inner", PARAMETER_TEXT,
               "the label of the loop or map whose last range counts; by default the target",
               .fallback = NULL},
    [POINTS] = {"points", PARAMETER_BOOL,
                "count the points of all its ranges whose length is known", .fallback = "false"},
    {0},
};

static bool is_known_before(const Step *step, const Range *range)
{
    const Node *nest = step->nodes[0];
    return index_is_constant(range->step, NULL) && range->step->constant &&
           !range_may_fault(range) && !index_varies_inside(step, range->begin, nest, 0) &&
           !index_varies_inside(step, range->end, nest, 0);
}

static bool test_length(Step *step, const Range *range)
{
    const char *text = range_text(step->scratch, NULL, range);
    int64_t below = step->settings[BELOW].integer;
    if (!is_known_before(step, range))
        return refuse(step, "the length of %s is not known before '%s' starts", text,
                      step->nodes[0]->label);
    if (index_is_constant(range_count(step->scratch, range), NULL))
        return refuse(step, "the length of %s is a constant", text);
    step->plan = (void *)pieces_has_more_than(step->graph->arena, range, below - 1);
    return require_modest(step, range, below);
}

/* In floating point, where the product cannot overflow. */
static bool test_points(Step *step, const Node *inner)
{
    Arena *arena = step->graph->arena;
    const Expr *points = NULL;
    for_each (range, inner->ranges) {
        if (!is_known_before(step, range))
            continue;
        if (!require_modest(step, range, 0))
            return false;
        const Expr *count =
            expr_cast(arena, TYPE_F64, expr_from_index(arena, range_count(arena, range)));
        points = points ? expr_binary(arena, OP_MULTIPLY, points, count) : count;
    }
    if (!points)
        return refuse(step, "no range of '%s' is known before '%s' starts", inner->label,
                      step->nodes[0]->label);
    const Expr *most = expr_integer(arena, TYPE_F64, step->settings[BELOW].integer - 1);
    step->plan = (void *)expr_binary(arena, OP_GREATER, points, most);
    return true;
}

/* The plan is the condition under which the nest itself runs. */
static bool check(Step *step)
{
    Node *nest = step->nodes[0];
    const Setting *label = &step->settings[INNER];
    Node *inner = label->is_set ? graph_find(step->graph, label->text) : nest;
    if (!inner || !node_contains(nest, inner))
        return refuse(step, "it holds nothing with the label '%s'", label->text);
    if (!inner->ranges.count)
        return refuse(step, "'%s' does not run over a range", inner->label);
    return (step->settings[POINTS].integer
                ? test_points(step, inner)
                : test_length(step, &inner->ranges.items[inner->ranges.count - 1])) &&
           require_room(step, nest, 1, 1);
}

static void apply(Step *step)
{
    Graph *graph = step->graph;
    Node *nest = step->nodes[0], *plain = pieces_copy(graph, nest, "plain");
    Node *branch =
        branch_create(graph, derived_label(step, nest, "size"), nest->location, step->plan);
    node_wrap(graph, nest, branch);
    region_append(graph, branch->otherwise, plain);
}

const Transform plain_keeping = {
    .name = "keep_plain",
    .summary = "keep a copy of a nest for small sizes",
    .description =
        "The branch `x.size` chooses between `x` and its copy `x.plain`, so tiles, copies "
        "and threads that later steps give `x` cost nothing where they cannot pay. It is "
        "refused unless the range's length is known when `x` starts, and not before. With `points`, "
        "the size of a whole grid decides, as `time_tile` needs.",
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
