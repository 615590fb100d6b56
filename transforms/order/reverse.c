/* reverse: run a range from its last value to its first. */
#include "transforms/band.h"

enum { ALONG };

static const Parameter params[] = {
    [ALONG] = {"along", PARAMETER_NAME, "the iterator to reverse; by default the first",
               .fallback = NULL},
    {0},
};

typedef struct {
    Range *range;
    Range reversed;
} Plan;

static bool check(Step *step)
{
    Arena *arena = step->graph->arena;
    if (!require_counted(step, step->nodes[0]))
        return false;
    Band band = band_past_transients(step->scratch, step->nodes[0]);
    const Setting *along = &step->settings[ALONG];
    int position = along->is_set ? band_find(step, band, along->text) : 0;
    if (position < 0 || !require_counted(step, band.items[position].node))
        return false;
    const Node *node = band.items[position].node;
    if (node->kind == NODE_LOOP &&
        !require(step, analysis_parallel(step->analysis, node, 0, step_update_rule(step),
                                         (VariableList){0})))
        return false;

    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    const Range *range = plan->range = band.items[position].range;
    const Index *end = index_subtract(arena, range->begin, range->step);
    const Index *last =
        index_add(arena, end, index_multiply(arena, range_count(arena, range), range->step));
    plan->reversed = (Range){range->iterator, last, end, index_scale(arena, range->step, -1)};
    return !(last->overflowed || plan->reversed.step->overflowed) ||
           refuse(step, "the range is too large for 64-bit indices");
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    *plan->range = plan->reversed;
    plan->range->iterator->type = TYPE_I64;
}

const Transform reversal = {
    .name = "reverse",
    .summary = "run a range from its last value to its first",
    .description = "It takes the same values, so that it may then fuse or tile with one that runs "
                   "the other way. It is refused if a loop carries a dependence.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .keeps_uses = true,
    .example_kernel = "kernel halve(n: size, x: f64[n]) {\n"
                      "  down: for i in n - 1:-1:-1 { x[i] = 0.5 * x[i] }\n"
                      "}\n",
    .example_script = "reverse down",
};
