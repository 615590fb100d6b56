/* outline: move statements into a nested graph. */
#include "inliner/outline.h"
#include "transforms/control/pieces.h"

enum { LAST };

static const Parameter params[] = {
    [LAST] = {"last", PARAMETER_TEXT, "the label of the last statement; by default the target",
              .fallback = NULL},
    {0},
};

static bool check(Step *step)
{
    Node *first = step->nodes[0];
    const Setting *label = &step->settings[LAST];
    Node *last = step->plan = label->is_set ? graph_find(step->graph, label->text) : first;
    if (!last)
        return refuse(step, "there is no label '%s'", label->text);
    const Region *region = node_region(first);
    if (region->owner && region->owner->kind == NODE_LIBRARY)
        return refuse(step, "it is the body of the library node '%s'", region->owner->label);
    bool is_in_line = last->kind != NODE_STATE && node_region(last) == region &&
                      (!region->is_machine || (first->state && first->state == last->state));
    if (last != first && !(is_in_line && statement_precedes(first, last)))
        return refuse(step, "'%s' is not a later statement of the same chain", last->label);
    for (const Node *node = first; node; node = node == last ? NULL : statement_next(node)) {
        const Node *jump = node_escaping_jump(node);
        if (jump)
            return refuse(step, "a jump%s would leave the nested graph",
                          at_line(step->scratch, jump->location));
        if (!require_room(step, node, 0, 1))
            return false;
    }
    return true;
}

static void apply(Step *step)
{
    outline_statements(step->graph, step->nodes[0], step->plan);
}

const Transform outlining = {
    .name = "outline",
    .summary = "move a statement, or a run of them, into a nested graph",
    .description =
        "The inverse of `inline`. The call takes the target's label, and passes the sizes and "
        "iterators that the statements use, and their arrays and scalars whole. It is refused if a "
        "jump leaves the statements.",
    .pattern = {{"first",
                 KIND_ITERATION | KIND(NODE_BRANCH) | KIND(NODE_SCOPE) | KIND(NODE_TASKLET) |
                     KIND(NODE_LIBRARY) | KIND(NODE_NESTED),
                 LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel both(n: size, x: f64[n], y: f64[n]) {\n"
                      "  double: x[i] *= 2\n"
                      "  copy: y[i] = x[i]\n"
                      "}\n",
    .example_script = "outline double last=copy",
};
