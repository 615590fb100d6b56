/* split_state: start a new state at a compute node. */
#include "transforms/control/pieces.h"

static bool check(Step *step)
{
    const Node *node = step->nodes[0];
    if (!node->previous)
        return refuse(step, "it is already the first of its state");
    return require_room(step, node->state, 0, 0);
}

static void apply(Step *step)
{
    Node *state = state_split_before(step->graph, step->nodes[0]);
    node_set_label(step->graph, state, derived_label(step, step->nodes[0], "state"));
}

const Transform state_splitting = {
    .name = "split_state",
    .summary = "start a new state at a compute node",
    .description = "The node and those after it move to a new state, `x.state`, which runs next. "
                   "`simplify` merges the two again. It is always legal.",
    .pattern = {{"node",
                 KIND(NODE_TASKLET) | KIND(NODE_MAP) | KIND(NODE_LIBRARY) | KIND(NODE_NESTED),
                 LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel both(n: size, x: f64[n], y: f64[n]) {\n"
                      "  double: x[i] *= 2\n"
                      "  copy: y[i] = x[i]\n"
                      "}\n",
    .example_script = "simplify\nsplit_state copy",
};
