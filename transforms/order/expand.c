/* expand: make two nested maps of a map with several ranges. */
#include "transforms/band.h"

enum { DEPTH };

static const Parameter params[] = {
    [DEPTH] = {"depth", PARAMETER_INTEGER, "how many ranges the outer map keeps", .fallback = "1",
               .least = 1, .most = RANK_LIMIT},
    {0},
};

static bool check(Step *step)
{
    int count = step->nodes[0]->ranges.count;
    return count > step->settings[DEPTH].integer ||
           refuse(step, "it has %d range%s, which leaves none for an inner map", count,
                  count == 1 ? "" : "s");
}

static void apply(Step *step)
{
    Node *map = step->nodes[0];
    map_split(step->graph, map, (int)step->settings[DEPTH].integer,
              derived_label(step, map, "inner"));
}

const Transform map_expansion = {
    .name = "expand",
    .summary = "make two nested maps of a map with several ranges",
    .description = "After `expand x`, `x` has the first ranges and the threads, and `x.inner` the "
                   "other ranges and the vector mark. It is always legal.",
    .pattern = {{"map", KIND(NODE_MAP), LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel clear(n: size, m: size, A: f64[n, m]) {\n"
                      "  A[i, j] = 0\n"
                      "}\n",
    .example_script = "expand A",
};
