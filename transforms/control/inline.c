/* The step `inline`: replaces a nested graph by its body. */
#include "inliner/inline.h"
#include "transforms/transform.h"

static bool check(Step *step)
{
    (void)step;
    return true;
}

static void apply(Step *step)
{
    inline_nested(step->graph, step->nodes[0]);
}

const Transform inlining = {
    .name = "inline",
    .summary = "replace a call by the body of the kernel that it calls",
    .description =
        "The callee's arrays become the caller's, seen through the windows of the call, and its "
        "labels get the call's label and a dot before them. A scope with the call's label remains "
        "if the callee returns early or is a state machine, or if an argument's size or position "
        "is read from data. Constants and functions with the same name and content are merged. "
        "Calls inside the callee stay calls. It is never refused.",
    .pattern = {{"call", KIND(NODE_NESTED), LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel twice(n: size, x: f64[n]) {\n"
                      "  scale: map i in 0:n { x[i] = 2.0 * x[i] }\n"
                      "}\n"
                      "kernel rows(n: size, A: f64[2, n]) {\n"
                      "  twice(n, A[1, :])\n"
                      "}\n",
    .example_script = "inline twice\n",
};
