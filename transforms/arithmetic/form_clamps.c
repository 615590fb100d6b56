/* form_clamps: write subscripts that are clamped or wrapped by tests with min, max and modulo. */
#include "analysis/clamps.h"
#include "transforms/transform.h"

static bool check(Step *step)
{
    step->plan = clamps_find(step->analysis, step->scratch, step->graph, step->nodes[0]->body);
    return step->plan || refuse(step, "no subscript in it is a clamp that tests compute");
}

static void apply(Step *step)
{
    clamps_write(step->plan);
}

const Transform clamp_forming = {
    .name = "form_clamps",
    .summary = "write subscripts that tests keep inside an array with min and max",
    .description =
        "At any depth of the target, a subscript that selects, guards or branches compute from "
        "iterators and sizes, also through scalars, becomes a `min`, `max` or `%` where that is proved to "
        "have the same value. Then `split` can take off the edges, and the analysis knows which "
        "elements are touched. Where an `int` of a C function might overflow, its guard comes to require "
        "sizes of at most 2^29.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel lag(n: size, x: f64[n], y: f64[n]) {\n"
                      "  shift: map i in 0:n {\n"
                      "    var k = i - 1\n"
                      "    if k < 0 { k = 0 }\n"
                      "    y[i] = x[k]\n"
                      "  }\n"
                      "}\n",
    .example_script = "form_clamps shift",
};
