/* vectorize: run the last range of a map in vector lanes. */
#include "transforms/band.h"

enum { WIDTH, ALIGNED };

static const Parameter params[] = {
    [WIDTH] = {"width", PARAMETER_INTEGER,
               "lanes, a power of two; by default the C compiler chooses", .least = 2, .most = 64,
               .tuning = TUNING_POWER, .tuning_start = "8"},
    [ALIGNED] = {"aligned", PARAMETER_BOOL,
                 "start the vectors of a long row where they are aligned; needs a width",
                 .fallback = "false", .tuning = TUNING_CHOICE},
    {0},
};

static bool check(Step *step)
{
    const Node *map = step->nodes[0];
    int64_t width = step->settings[WIDTH].integer;
    if (map->kind == NODE_LOOP)
        return refuse(step,
                      "the iterations of a loop run in order; only a map's may share a vector");
    if (width & (width - 1))
        return refuse(step, "the width %d is not a power of two", (int)width);
    if (step->settings[ALIGNED].integer && !width)
        return refuse(step, "aligned vectors need a width");
    if (!step->is_sweep)
        return true;
    for_each_node (inner, map->body)
        if (inner->ranges.count || inner->kind == NODE_LOOP)
            return refuse(step, "it is not innermost");
    return true;
}

static void apply(Step *step)
{
    step->nodes[0]->schedule.is_vector = true;
    step->nodes[0]->schedule.vector_width = (int)step->settings[WIDTH].integer;
    step->nodes[0]->schedule.is_aligned = step->settings[ALIGNED].integer;
}

const Transform vectorization = {
    .name = "vectorize",
    .summary = "run the last range of a map in vector lanes",
    .description =
        "The iterations of a map are independent, so this is always legal. An update of one "
        "element from all lanes becomes a vector reduction. `all` takes the innermost maps.",
    .pattern = {{"map", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .keeps_uses = true,
    .may_not_pay = true,
    .long_shots = (const char *const[]){"", NULL},
    .example_kernel = "kernel scale(n: size, a: f32, x: f32[n]) {\n"
                      "  x[i] = a * x[i]\n"
                      "}\n",
    .example_script = "vectorize x width=8",
};
