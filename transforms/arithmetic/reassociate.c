/* reassociate: record the user's permission to change rounding. */
#include "transforms/transform.h"

static bool check(Step *step)
{
    (void)step;
    return true;
}

static void apply(Step *step)
{
    step->graph->may_reassociate = true;
}

const Transform reassociation = {
    .name = "reassociate",
    .summary = "allow later steps to change floating-point rounding",
    .description = "It changes no code. From here on, steps may reorder floating-point sums and "
                   "products, and `factor` may rewrite them. The saved graph keeps the permission.",
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .example_kernel = "kernel total(n: size, x: f64[n], s: f64[1]) {\n"
                      "  add: for i in 0:n { s[0] += x[i] }\n"
                      "}\n",
    .example_script = "reassociate",
};
