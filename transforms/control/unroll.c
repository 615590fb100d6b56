/* unroll: repeat the body of a loop or map, for several iterations or for all. */
#include "graph/print.h"
#include "transforms/band.h"
#include "transforms/control/pieces.h"

enum { FACTOR, ALONG };
enum { COPY_LIMIT = 1024, SWEEP_COPY_LIMIT = 16 };

static const Parameter params[] = {
    [FACTOR] = {"factor", PARAMETER_INTEGER,
                "copies of the body; by default, one for each iteration", .least = 2,
                .most = COPY_LIMIT, .tuning = TUNING_POWER},
    [ALONG] = {"along", PARAMETER_NAME, "the iterator; by default the last", .fallback = NULL},
    {0},
};

typedef struct {
    int dimension;
    int64_t copies;
} Plan;

static bool check(Step *step)
{
    const Node *node = step->nodes[0];
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    if (!require_unbroken(step, node))
        return false;
    plan->dimension = pieces_find_range(step, node, &step->settings[ALONG], node->ranges.count - 1);
    if (plan->dimension < 0)
        return false;
    const Range *range = &node->ranges.items[plan->dimension];
    plan->copies = step->settings[FACTOR].integer;
    if (!step->settings[FACTOR].is_set) {
        const char *text = range_text(step->scratch, NULL, range);
        if (!index_is_constant(range_count(step->scratch, range), &plan->copies))
            return refuse(step, "the length of %s is not a constant; give a factor", text);
        int limit = step->is_sweep ? SWEEP_COPY_LIMIT : COPY_LIMIT;
        if (plan->copies > limit)
            return refuse(step, "%s has more than %d values; give a factor", text, limit);
        plan->copies = plan->copies < 0 ? 0 : plan->copies;
    }
    return require_modest(step, range, plan->copies) && require_room(step, node, plan->copies, 3);
}

/* Appends the iterations at `first`, `first + step`, ... to the holder, which then takes the
   node's place and label. */
static void replace_by_copies(Step *step, Node *node, Node *holder, const Index *first)
{
    Graph *graph = step->graph;
    const Index *stride = node->ranges.items[0].step;
    for (int64_t k = 0; k < ((Plan *)step->plan)->copies; k++) {
        const Index *value = index_add(graph->arena, first, index_scale(graph->arena, stride, k));
        Node *piece =
            pieces_iteration(graph, node, value, arena_format(step->scratch, "u%d", (int)k));
        region_append(graph, holder->body, piece);
        pieces_dissolve(graph, piece);
    }
    region_fuse_states(graph, holder->body);
    node_replace(graph, node, holder);
    node_set_label(graph, holder, node->label);
}

static void unroll_by_factor(Step *step, Node *node, int64_t factor)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    Range range = node->ranges.items[0];
    const Index *count = pieces_length(step, node);
    const Index *rounds = index_floor_divide(arena, count, index_constant(arena, factor));
    const Index *covered = index_scale(arena, rounds, factor);
    const Index *end = pieces_value_at(arena, &range, covered);
    if (!proved(
            analysis_holds(step->analysis, node, expr_relation(arena, covered, OP_EQUAL, count)))) {
        Node *rest = pieces_copy(graph, node, "rest");
        rest->ranges.items[0].begin = end;
        node_insert_after(graph, node, rest);
    }
    Node *holder =
        node_create(graph, node->kind, derived_label(step, node, "unrolled"), node->location);
    holder->is_disjoint = node->is_disjoint;
    holder->schedule =
        node->ranges.count > 1 ? schedule_threads(node->schedule, 1) : node->schedule;
    vector_push(arena, &holder->ranges,
                (Range){range.iterator, range.begin, end, index_scale(arena, range.step, factor)});
    replace_by_copies(step, node, holder, index_symbol(arena, range.iterator));
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Node *node = pieces_isolate(step->graph, step->nodes[0], plan->dimension);
    if (step->settings[FACTOR].is_set) {
        unroll_by_factor(step, node, plan->copies);
        return;
    }
    Node *holder =
        node_create(step->graph, NODE_SCOPE, derived_label(step, node, "unrolled"), node->location);
    replace_by_copies(step, node, holder, node->ranges.items[0].begin);
    pieces_dissolve(step->graph, holder);
}

const Transform unrolling = {
    .name = "unroll",
    .summary = "repeat the body of a loop or map, for several iterations or for all",
    .description =
        "With a factor, `x` takes that many iterations at a time, and `x.rest` those that are left "
        "over, if there may be any. With none, the range must have a constant length, and goes "
        "away; `all` then takes ranges of up to 16 values. Labels in the copies start with `x.u0.`, "
        "`x.u1.`, ... The ranges of a map before `along` stay around it all as `x.outer`. A loop "
        "with a break is refused.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .may_not_pay = true,
    .example_kernel = "kernel prefix(n: size, x: f64[n]) {\n"
                      "  scan: for i in 1:n { x[i] += x[i - 1] }\n"
                      "}\n",
    .example_script = "unroll scan factor=2",
};
