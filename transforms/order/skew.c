/* skew: shift an inner range by a multiple of an outer iterator. */
#include "transforms/band.h"
#include "transforms/private.h"

enum { BY, ALONG, AGAINST };

static const Parameter params[] = {
    [BY] = {"by", PARAMETER_INTEGER, "the multiple", .fallback = "1", .least = -1024, .most = 1024},
    [ALONG] = {"along", PARAMETER_NAME, "the iterator that is shifted; by default the second",
               .fallback = NULL},
    [AGAINST] = {"against", PARAMETER_NAME, "the iterator that shifts it; by default the first",
                 .fallback = NULL},
    {0},
};

typedef struct {
    Band band;
    int inner;
    const Index *shift;
    Range range;
} Plan;

static bool check(Step *step)
{
    Arena *arena = step->graph->arena;
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    const Setting *along = &step->settings[ALONG], *against = &step->settings[AGAINST];
    if (step->settings[BY].integer == 0)
        return refuse(step, "a skew by 0 changes nothing");
    Band band = plan->band = band_past_transients(step->scratch, step->nodes[0]);
    if (band.count < 2)
        return refuse(step, "it is not a perfect nest of two ranges; `fuse` may make it one");
    int inner = plan->inner = along->is_set ? band_find(step, band, along->text) : 1;
    int outer = against->is_set ? band_find(step, band, against->text) : 0;
    if (inner < 0 || outer < 0)
        return false;
    Range range = *band.items[inner].range;
    Variable *iterator = band.items[outer].range->iterator;
    if (outer >= inner)
        return refuse(step, "'%s' does not lie inside '%s'", range.iterator->name, iterator->name);
    plan->shift = index_scale(arena, index_symbol(arena, iterator), step->settings[BY].integer);
    plan->range = (Range){range.iterator, index_add(arena, range.begin, plan->shift),
                          index_add(arena, range.end, plan->shift), range.step};
    return !(plan->range.begin->overflowed || plan->range.end->overflowed) ||
           refuse(step, "the range is too large for 64-bit indices");
}

/* The iterations of a loop may always share one copy of what it declares. */
static void hoist_transients(Graph *graph, Node *loop)
{
    const VariableList *transients = &loop->body->transients;
    for (int k = 0; k < transients->count;)
        if (!layout_can_leave(transients->items[k], loop))
            k++;
        else
            transient_move(graph, transients->items[k], node_region(loop));
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Arena *arena = step->graph->arena;
    Dimension dimension = plan->band.items[plan->inner];
    Variable *iterator = dimension.range->iterator;
    Rewriter rewriter = {.arena = arena, .scratch = step->scratch};
    rewriter_set_symbol(&rewriter, iterator,
                        index_subtract(arena, index_symbol(arena, iterator), plan->shift));
    rewrite_node(&rewriter, dimension.node);
    *dimension.range = plan->range;
    iterator->type = TYPE_I64;
    for (int k = plan->inner - 1; k >= 0; k--)
        if (plan->band.items[k].node->kind == NODE_LOOP)
            hoist_transients(step->graph, plan->band.items[k].node);
}

const Transform skewing = {
    .name = "skew",
    .summary = "shift an inner range by a multiple of an outer iterator",
    .description =
        "After `skew x by=2`, with ranges `t` and `i`, `i` stands for the old `i + 2 * t`. Nothing "
        "changes its order, so this is always legal; but a dependence that ran backward in `i` may "
        "now run forward, which lets `tile` and `interchange` apply. For their sake, transients that "
        "the loops around `i` declare move out of the nest.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel relax(n: size, steps: size, u: f64[n + 2]) {\n"
                      "  time: for t in 0:steps {\n"
                      "    for i in 1:n + 1 { u[i] = 0.5 * (u[i - 1] + u[i + 1]) }\n"
                      "  }\n"
                      "}\n",
    .example_script = "skew time by=1",
};
