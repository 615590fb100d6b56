/* wavefront: run a nest of loops front by front, with the points of a front in parallel.

   A point's front is a weighted sum of its coordinates, in which the last has weight 1. That sum
   takes the place of the last range, as in a skew, and then moves outermost. */
#include "analysis/bounds.h"
#include "transforms/band.h"
#include "transforms/disjoint.h"

enum { DEPTH };
enum { DEPTH_LIMIT = 6, WEIGHT_LIMIT = 256 };

static const Parameter params[] = {
    [DEPTH] = {"depth", PARAMETER_INTEGER, "how many leading ranges the fronts cross",
               .fallback = "2", .least = 2, .most = DEPTH_LIMIT},
    {0},
};

typedef struct {
    Band band;
    int depth;
    VariableList sunk;
    int64_t weights[DEPTH_LIMIT];
    Range ranges[DEPTH_LIMIT]; /* the fronts, then all coordinates but the last */
    Rewriter values;           /* of the old iterators */
} Plan;

/* It grows by one with each iteration. */
static const Index *coordinate(Arena *arena, const Range *range)
{
    const Index *value = index_symbol(arena, range->iterator);
    if (index_is(range->step, 1))
        return value;
    return index_floor_divide(arena, index_subtract(arena, value, range->begin), range->step);
}

/* Asks that every dependence that one loop carries leads to a later front. */
static Conflicts front_question(Step *step, const Plan *plan, int position)
{
    Arena *arena = step->scratch;
    Rewriter twins = {.arena = arena};
    const Index *front = index_constant(arena, 0);
    for (int k = 0; k < plan->depth; k++) {
        const Range *range = plan->band.items[k].range;
        rewriter_rename(&twins, range->iterator, analysis_twin(step->analysis, range->iterator));
        front =
            index_add(arena, front, index_scale(arena, coordinate(arena, range), plan->weights[k]));
    }
    const Expr *when =
        expr_and(arena, band_carries(step, plan->band, position),
                 expr_relation(arena, rewrite_index(&twins, front), OP_LESS_EQUAL, front));
    Node *nest = step->nodes[0];
    return (Conflicts){
        nest, nest, nest, when, .updates = step_update_rule(step), .ignored = plan->sunk};
}

static Answer advances(Step *step, Plan *plan, int position, int64_t weight)
{
    plan->weights[position] = weight;
    Conflicts question = front_question(step, plan, position);
    return analysis_no_conflict(step->analysis, &question);
}

/* Two points of a front differ before the last range, whose weight is 1. */
static bool points_are_disjoint(Step *step, const Plan *plan)
{
    if (!disjoint_band(step, plan->band, plan->depth - 1))
        return false;
    for (int k = 0; k < plan->depth - 1; k++)
        if (plan->band.items[k].node->kind == NODE_LOOP &&
            !disjoint_also_holds(step, front_question(step, plan, k)))
            return false;
    return true;
}

/* Takes the least weight that is legal, since it makes the fewest fronts. Any larger one is too. */
static bool find_weight(Step *step, Plan *plan, int position)
{
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    int64_t illegal = -1, legal = 0;
    while (legal <= WEIGHT_LIMIT && !proved(advances(step, plan, position, legal))) {
        illegal = legal;
        legal = legal ? 2 * legal : 1;
    }
    while (legal <= WEIGHT_LIMIT && legal - illegal > 1) {
        int64_t middle = (illegal + legal) / 2;
        *(proved(advances(step, plan, position, middle)) ? &legal : &illegal) = middle;
    }
    analysis_want_witnesses(step->analysis, wanted_witnesses);
    plan->weights[position] = legal;
    return legal <= WEIGHT_LIMIT || require(step, advances(step, plan, position, WEIGHT_LIMIT));
}

/* Fills `ranges` with the coordinates, in the old order and with the front for the last. */
static void change_coordinates(Step *step, Plan *plan, Range *ranges)
{
    Arena *arena = step->graph->arena;
    plan->values = (Rewriter){.arena = arena, .scratch = step->scratch};
    const Index *zero = index_constant(arena, 0), *sum = zero;
    for (int k = 0; k < plan->depth; k++) {
        Range old = rewrite_range(&plan->values, *plan->band.items[k].range);
        bool is_last = k + 1 == plan->depth, is_plain = index_is(old.step, 1);
        const Index *shift = is_last ? sum : zero;
        ranges[k] =
            range_create(arena, is_last ? "front" : old.iterator->name,
                         index_add(arena, is_plain ? old.begin : zero, shift),
                         index_add(arena, is_plain ? old.end : range_count(arena, &old), shift));
        const Index *own = index_subtract(arena, index_symbol(arena, ranges[k].iterator), shift);
        rewriter_set_symbol(
            &plan->values, old.iterator,
            is_plain ? own : index_add(arena, old.begin, index_multiply(arena, own, old.step)));
        sum = index_add(arena, sum, index_scale(arena, own, plan->weights[k]));
    }
}

static bool require_nest(Step *step, Plan *plan)
{
    Band band = plan->band;
    if (band.count < plan->depth)
        return refuse(step, "fronts cross %d ranges, but its perfect nest has %d", plan->depth,
                      band.count);
    bool has_loop = false;
    for (int k = 0; k < plan->depth; k++) {
        const Range *range = band.items[k].range;
        has_loop |= band.items[k].node->kind == NODE_LOOP;
        if (!index_is_constant(range->step, NULL) || range->step->constant == 0)
            return refuse(step, "the step of '%s' is not a constant other than 0",
                          range->iterator->name);
    }
    if (!has_loop)
        return refuse(step, "its first %d ranges are parallel already", plan->depth);
    int end = band_node_end(band, plan->depth);
    return require_steady(step, band, end) && require_sinkable(step, band, end, &plan->sunk);
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    int depth = plan->depth = (int)step->settings[DEPTH].integer;
    plan->band = band_past_transients(step->scratch, step->nodes[0]);
    if (!require_counted(step, step->nodes[0]) || !require_nest(step, plan))
        return false;
    plan->weights[depth - 1] = 1;
    for (int k = depth - 2; k >= 0; k--)
        if (plan->band.items[k].node->kind == NODE_LOOP && !find_weight(step, plan, k))
            return false;
    if (step->is_sweep &&
        (plan->weights[0] == 0 || plan->band.items[depth - 1].node->kind == NODE_MAP))
        return refuse(step, "it has a parallel range without fronts");

    Range ranges[DEPTH_LIMIT];
    int order[DEPTH_LIMIT];
    change_coordinates(step, plan, ranges);
    for (int k = 0; k < depth; k++)
        order[k] = (k + depth - 1) % depth;
    const char *failure =
        bounds_permute(step->analysis, step->graph->arena, step->scratch,
                       &(Permutation){step->nodes[0], ranges, order, depth, NULL}, plan->ranges);
    return !failure || refuse(step, "%s", failure);
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Graph *graph = step->graph;
    Node *nest = step->nodes[0];
    bool is_disjoint = points_are_disjoint(step, plan);
    Dimension last = plan->band.items[plan->depth - 1];
    int taken = (int)(last.range - last.node->ranges.items) + 1;
    if (taken < last.node->ranges.count)
        map_split(graph, last.node, taken, derived_label(step, last.node, "inner"));
    Node *fronts =
        loop_create(graph, derived_label(step, nest, "front"), nest->location, plan->ranges[0]);
    Node *points = map_create(graph, NULL, nest->location, plan->ranges + 1, plan->depth - 1);
    points->is_disjoint = is_disjoint;
    region_append(graph, fronts->body, points);
    band_replace(graph, plan->band, plan->depth, fronts, points->body);
    node_set_label(graph, points, nest->label);
    rewrite_region(&plan->values, points->body);
}

const Transform wavefront = {
    .name = "wavefront",
    .summary = "run a nest of loops front by front, with the points of a front in parallel",
    .description =
        "After `wavefront x`, the loop `x.front` runs over fronts and the map `x` over the points of "
        "one. Fronts are slanted just enough that every dependence leads to a later one, so no skew "
        "is needed first. On the tile loops that `skew` and `tile` make, it runs whole tiles in "
        "parallel. A range whose step is not 1 then counts its iterations from 0. It is refused if a "
        "dependence reaches back further than any slant allows.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel sweep(n: size, m: size, u: f64[n + 1, m + 1]) {\n"
                      "  rows: for i in 1:n + 1 {\n"
                      "    for j in 1:m + 1 { u[i, j] = 0.5 * (u[i - 1, j] + u[i, j - 1]) }\n"
                      "  }\n"
                      "}\n",
    .example_script = "wavefront rows",
};
