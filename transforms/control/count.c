/* count: turn a while loop with a counter into a loop over a range. */
#include "graph/counting.h"
#include "transforms/control/pieces.h"

static bool check(Step *step)
{
    step->plan = arena_new(step->scratch, Counter);
    const char *fault = counter_find(step->graph, step->scratch, step->nodes[0], step->plan);
    return fault ? refuse(step, "%s", fault) : require_room(step, step->nodes[0], 0, 1);
}

static void apply(Step *step)
{
    counter_make_range(step->graph, step->scratch, step->nodes[0], step->plan);
}

const Transform counting = {
    .name = "count",
    .summary = "turn a while loop with a counter into a loop over a range",
    .description =
        "The condition must compare an integer scalar with a bound that the loop leaves alone, and "
        "every iteration must move that scalar toward the bound by one fixed step. The body then "
        "reads the iterator, and `x.final` gives the scalar the value that it would have ended "
        "with. If a jump may leave the loop, the body keeps the scalar current instead. A first "
        "value that is read from data is bound in a scope `x.range`. A counter that may wrap "
        "around is refused.",
    .pattern = {{"loop", KIND(NODE_LOOP), LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel thin(n: size, x: f64[n]) {\n"
                      "  var i = 0\n"
                      "  walk: while i < n { x[i] = 0; i += 2 }\n"
                      "}\n",
    .example_script = "count walk",
};
