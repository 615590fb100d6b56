/* interchange: run the ranges of a perfect nest in another order. */
#include "analysis/bounds.h"
#include "transforms/band.h"
#include "transforms/disjoint.h"

enum { ORDER };

static const Parameter params[] = {
    [ORDER] = {"order", PARAMETER_NAMES,
               "iterators, outermost first; by default the first two change places",
               .fallback = NULL},
    {0},
};

typedef struct {
    Band band, permuted;
    int count; /* of dimensions, to the end of the last node that changes */
    int *order;
    VariableList sunk;
    const Expr *ordered; /* the pairs of iterations whose order a loop fixes; NULL for none */
    Range *ranges;
    bool *is_parallel, *is_disjoint;
    const Expr *guard; /* NULL if the new ranges need none */
} Plan;

/* The named ranges share out the places that they hold, and the others stay. */
static bool read_order(Step *step, Plan *plan)
{
    const Setting *setting = &step->settings[ORDER];
    int length = plan->band.count, named = setting->is_set ? setting->names.count : 2;
    if (length < 2)
        return refuse(step, "its perfect nest has only one range; `fission` may make a deeper one");
    int *positions = arena_array(step->scratch, int, named);
    bool *moves = arena_array(step->scratch, bool, length);
    for (int k = 0; k < named; k++) {
        positions[k] =
            setting->is_set ? band_find(step, plan->band, setting->names.items[k]) : 1 - k;
        if (positions[k] < 0)
            return false;
        if (moves[positions[k]])
            return refuse(step, "'%s' is named twice", setting->names.items[k]);
        moves[positions[k]] = true;
    }
    if (named < 2)
        return refuse(step, "an order needs at least two iterators");
    plan->order = arena_array(step->scratch, int, length);
    for (int k = 0, next = 0; k < length; k++) {
        plan->order[k] = moves[k] ? positions[next++] : k;
        vector_push(step->scratch, &plan->permuted, plan->band.items[plan->order[k]]);
        if (moves[k])
            plan->count = band_node_end(plan->band, k + 1);
    }
    return true;
}

static Answer no_ordered_pair(Step *step, const Plan *plan, const Expr *when, UpdateRule updates)
{
    if (!plan->ordered)
        return (Answer){.verdict = VERDICT_PROVED};
    Node *nest = step->nodes[0];
    return analysis_no_conflict(
        step->analysis, &(Conflicts){nest, nest, nest, expr_and(step->scratch, plan->ordered, when),
                                     .updates = updates, .ignored = plan->sunk});
}

/* The pairs of iterations that the new order first tells apart at one position. */
static const Expr *parted_at(Step *step, const Plan *plan, int position)
{
    return expr_and(step->scratch, band_same_prefix(step, plan->permuted, position),
                    dimension_differs(step, plan->permuted.items[position]));
}

static bool require_forward(Step *step, Plan *plan)
{
    Arena *arena = step->scratch;
    for (int k = 0; k < plan->count; k++)
        if (plan->band.items[k].node->kind == NODE_LOOP)
            plan->ordered = expr_or(arena, plan->ordered, band_carries(step, plan->band, k));
    for (int k = 0; k + 1 < plan->count; k++) {
        const Expr *forward =
            analysis_runs_before(step->analysis, arena, plan->permuted.items[k].range);
        const Expr *backward = expr_and(arena, parted_at(step, plan, k), expr_not(arena, forward));
        if (!require(step, no_ordered_pair(step, plan, backward, step_update_rule(step))))
            return false;
    }
    return true;
}

static void find_parallel(Step *step, Plan *plan)
{
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    plan->is_parallel = arena_array(step->scratch, bool, plan->count);
    plan->is_disjoint = arena_array(step->scratch, bool, plan->count);
    bool were_disjoint = disjoint_band(step, plan->band, plan->count);
    for (int k = 0; k < plan->count; k++) {
        bool was_map = plan->permuted.items[k].node->kind == NODE_MAP;
        const Expr *parted = parted_at(step, plan, k);
        bool is_apart = proved(no_ordered_pair(step, plan, parted, UPDATES_CONFLICT));
        plan->is_disjoint[k] = is_apart && were_disjoint;
        plan->is_parallel[k] =
            is_apart || (was_map && !disjoint_rule_is_strict(step, step->nodes[0]) &&
                         proved(no_ordered_pair(step, plan, parted, step_update_rule(step))));
    }
    analysis_want_witnesses(step->analysis, wanted_witnesses);
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    if (!require_counted(step, step->nodes[0]))
        return false;
    plan->band = band_past_transients(step->scratch, step->nodes[0]);
    if (!read_order(step, plan) || !require_steady(step, plan->band, plan->count) ||
        !require_sinkable(step, plan->band, plan->count, &plan->sunk))
        return false;
    /* The order of two iterations is read from the sign of a step that they share. */
    for (int inner = 1; inner < plan->count; inner++)
        for (int outer = 0; outer < inner; outer++) {
            const Range *range = plan->band.items[inner].range;
            const Variable *iterator = plan->band.items[outer].range->iterator;
            if (index_mentions(range->step, iterator))
                return refuse(step, "the step of '%s' depends on '%s'", range->iterator->name,
                              iterator->name);
        }
    if (!require_forward(step, plan))
        return false;
    Range *ranges = arena_array(step->scratch, Range, plan->count);
    for (int k = 0; k < plan->count; k++)
        ranges[k] = *plan->band.items[k].range;
    plan->ranges = arena_array(step->scratch, Range, plan->count);
    const char *failure = bounds_permute(
        step->analysis, step->graph->arena, step->scratch,
        &(Permutation){step->nodes[0], ranges, plan->order, plan->count, &plan->guard},
        plan->ranges);
    if (failure)
        return refuse(step, "%s", failure);
    find_parallel(step, plan);
    return true;
}

/* A loop or a map, with no ranges yet, for a piece of the node that had this dimension. */
static Node *create_piece(Step *step, const Plan *plan, int position)
{
    Dimension dimension = plan->permuted.items[position];
    Node *source = dimension.node;
    const char *label = source->label;
    bool is_first = graph_find(step->graph, label) == source;
    if (is_first) {
        node_set_label(step->graph, source, NULL);
        source->label = label;
    } else {
        label = derived_label(step, source, dimension.range->iterator->name);
    }
    Node *piece = node_create(step->graph, plan->is_parallel[position] ? NODE_MAP : NODE_LOOP,
                              label, source->location);
    if (piece->kind == NODE_MAP) {
        piece->schedule = schedule_threads(source->schedule, source->ranges.count);
        source->schedule = schedule_lanes(source->schedule);
    }
    return piece;
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Node *nest = NULL, *piece = NULL;
    for (int k = 0; k < plan->count; k++) {
        Dimension dimension = plan->permuted.items[k];
        if (k == 0 || dimension.node != plan->permuted.items[k - 1].node || !plan->is_parallel[k] ||
            !plan->is_parallel[k - 1]) {
            Node *inner = create_piece(step, plan, k);
            if (piece)
                region_append(step->graph, piece->body, inner);
            else
                nest = inner;
            piece = inner;
            piece->is_disjoint = true;
        }
        piece->is_disjoint &= plan->is_disjoint[k];
        Range range = plan->ranges[k];
        if (!index_equal(range.begin, dimension.range->begin) ||
            !index_equal(range.end, dimension.range->end))
            range.iterator->type = TYPE_I64;
        vector_push(step->graph->arena, &piece->ranges, range);
    }
    for (Node *each = piece; each; each = node_parent(each))
        each->schedule = schedule_threads(each->schedule, each->ranges.count);
    const Schedule *innermost = &plan->band.items[plan->count - 1].node->schedule;
    if (piece->kind == NODE_MAP && plan->order[plan->count - 1] == plan->count - 1) {
        piece->schedule.is_vector = innermost->is_vector;
        piece->schedule.vector_width = innermost->vector_width;
        piece->schedule.is_aligned = innermost->is_aligned;
    }
    band_replace(step->graph, plan->band, plan->count, nest, piece->body);
    if (plan->guard)
        node_wrap(step->graph, nest,
                  branch_create(step->graph, derived_label(step, nest, "runs"), nest->location,
                                plan->guard));
}

const Transform interchange = {
    .name = "interchange",
    .summary = "run the ranges of a perfect nest in another order",
    .description =
        "The named ranges share out the places that they hold, and the others stay. Triangles and "
        "tiles get exact new bounds. Afterwards a range is a map wherever it carries no dependence, "
        "and a loop elsewhere. A label follows its range: neighbouring ranges of a map `x` stay one "
        "map, and if they are parted, the outermost piece is `x` and a piece that starts with `j` is "
        "`x.j`. A vector mark is kept only on a range that stays innermost. If a range that reads data "
        "moves outward, the branch `x.runs` tests that those it passes have values. It is refused if "
        "that cannot be known before the nest, or if a dependence would run backward.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .may_not_pay = true,
    .example_kernel = "kernel prefix(n: size, A: f64[n, n]) {\n"
                      "  columns: map j in 0:n {\n"
                      "    rows: for i in j + 1:n { A[i, j] += A[i - 1, j] }\n"
                      "  }\n"
                      "}\n",
    .example_script = "interchange columns order=i,j",
};
