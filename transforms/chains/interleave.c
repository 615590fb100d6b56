/* interleave: run a group of chains side by side, one in each vector lane. */
#include "transforms/chains/interleave.h"

#include "analysis/cost.h"
#include "analysis/faults.h"
#include "transforms/band.h"
#include "transforms/control/pieces.h"

enum { LANES, WIDTH, BLOCK, SLACK, PARTS };
enum { LAG_LIMIT = 8 };

static const Parameter params[] = {
    [LANES] = {"lanes", PARAMETER_INTEGER, "chains in a group", .fallback = "16", .least = 2,
               .most = 4096, .tuning = TUNING_SIZE},
    [WIDTH] = {"width", PARAMETER_INTEGER,
               "lanes in a vector, a power of two; without it there are no vectors and no strips",
               .least = 2, .most = 16, .samples = "2 4", .tuning = TUNING_POWER},
    [BLOCK] = {"block", PARAMETER_INTEGER, "iterations of a chain that a strip holds",
               .fallback = "64", .least = 1, .most = 4096, .tuning = TUNING_SIZE},
    [SLACK] = {"slack", PARAMETER_INTEGER,
               "iterations by which a row of a loop lags more than it must", .fallback = "0",
               .least = 0, .most = 16, .tuning = TUNING_COUNT},
    [PARTS] = {"parts", PARAMETER_INTEGER,
               "make groups smaller, so that a map has a multiple of this many, all alike",
               .least = 1, .most = 1024},
    {0},
};

static bool has_unit_step(const Range *range)
{
    return index_is(range->step, 1) || index_is(range->step, -1);
}

static bool reads_data(const Range *range)
{
    return range->begin->has_value || range->end->has_value || range->step->has_value;
}

/* Whether the range can be evaluated before the nest, even if there are no chains. */
static bool is_known_early(const Range *range)
{
    return !reads_data(range) && !range_may_fault(range);
}

static Passage *add_passage(Plan *plan, Node *node, int64_t lag)
{
    Step *step = plan->step;
    const Range *range = &node->ranges.items[0];
    Passage *passage = arena_new(step->scratch, Passage);
    *passage = (Passage){&plan->chains, node, .slant = lag * range->step->constant};
    table_put(step->scratch, &plan->passages, node, passage);
    if (node->kind != NODE_LOOP || !has_unit_step(range) || !is_known_early(range))
        return passage;
    passage->columns = span_of(step->graph->arena, range);
    if (step->settings[WIDTH].is_set)
        strips_find(step, passage);
    return passage;
}

/* Whether all chains run it alike, and to its end. */
static bool is_common(const Plan *plan, const Node *node)
{
    if (!(KIND(node->kind) & KIND_ITERATION) || !node->ranges.count || node_own_jump(node) ||
        node_escaping_jump(node))
        return false;
    for_each (range, node->ranges)
        if (range_mentions(range, plan->chains.iterator) ||
            effects_change_range(&plan->effects, range))
            return false;
    return true;
}

/* ---- A map of chains */

/* A map that runs along rows is better off in its own vectors. */
static bool runs_across_lanes(const Plan *plan, const Node *map)
{
    Effects effects = node_effects(plan->step->scratch, map);
    for_each (access, effects.accesses)
        if (access->array->rank && !variable_is_inside(access->array, map) &&
            (variable_is_inside(access->array, plan->nest) ||
             cost_stride(access, &plan->chains) == STRIDE_UNIT))
            return true;
    return false;
}

static bool can_widen(const Plan *plan, const Region *region)
{
    for_each (transient, region->transients) {
        if ((*transient)->rank == RANK_LIMIT)
            return false;
        for (int axis = 0; axis < (*transient)->rank; axis++)
            if (index_mentions((*transient)->shape[axis], plan->chains.iterator))
                return false;
    }
    return !region->is_machine;
}

static void find_passages(Plan *plan, const Region *region)
{
    if (!can_widen(plan, region))
        return;
    for_each_statement (statement, region)
        if (is_common(plan, statement) &&
            (statement->kind == NODE_LOOP || runs_across_lanes(plan, statement))) {
            add_passage(plan, statement, 0);
            find_passages(plan, statement->body);
        }
}

/* ---- A loop over rows */

/* Whether `first`, in one row, conflicts with `second` in a later one while `when` holds. */
static Answer rows_are_free(const Plan *plan, const Node *first, const Node *second,
                            const Expr *when)
{
    Step *step = plan->step;
    const Expr *is_earlier = analysis_runs_before(step->analysis, step->scratch, &plan->chains);
    return analysis_no_conflict(step->analysis,
                                &(Conflicts){first, second, plan->nest,
                                             expr_and(step->scratch, is_earlier, when),
                                             .updates = step_update_rule(step)});
}

static const Index *progress(const Plan *plan, const Range *range)
{
    Arena *arena = plan->step->scratch;
    const Index *twin = index_symbol(arena, analysis_twin(plan->step->analysis, range->iterator));
    return index_multiply(arena, index_subtract(arena, twin, index_symbol(arena, range->iterator)),
                          range->step);
}

static Answer lag_suffices(const Plan *plan, const Node *loop, int64_t lag)
{
    Arena *arena = plan->step->scratch;
    const Index *fronts = index_add(arena, progress(plan, &loop->ranges.items[0]),
                                    index_scale(arena, progress(plan, &plan->chains), lag));
    return rows_are_free(plan, loop, loop,
                         expr_relation(arena, fronts, OP_LESS_EQUAL, index_constant(arena, 0)));
}

/* What comes before the inner loop runs first for the whole group, and what follows it last. */
static bool require_stages(Plan *plan, const Node *loop)
{
    int stage = 0;
    for_each_statement (late, plan->nest->body) {
        stage += late == loop || statement_previous(late) == loop;
        for (const Node *early = region_first_statement(plan->nest->body);
             stage > 0 && early != late; early = statement_next(early)) {
            if (!require(plan->step, rows_are_free(plan, late, early, NULL)))
                return false;
            if (early == loop)
                break;
        }
    }
    return true;
}

static bool check_rows(Plan *plan)
{
    Step *step = plan->step;
    Node *loop = NULL;
    for_each_statement (statement, plan->nest->body)
        if (statement->kind == NODE_LOOP && is_common(plan, statement) &&
            has_unit_step(statement->ranges.items) && is_known_early(statement->ranges.items) &&
            (!loop || cost_of_node(step->scratch, statement) > cost_of_node(step->scratch, loop)))
            loop = statement;
    if (!loop)
        return refuse(step, "its body has no loop that steps by 1 or -1 over the same range in "
                            "every iteration");
    if (!require_stages(plan, loop))
        return false;
    int64_t lag = 1;
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    while (lag < LAG_LIMIT && !proved(lag_suffices(plan, loop, lag)))
        lag++;
    analysis_want_witnesses(step->analysis, wanted_witnesses);
    if (lag == LAG_LIMIT && !require(step, lag_suffices(plan, loop, lag)))
        return false;
    plan->sweep = add_passage(plan, loop, lag + step->settings[SLACK].integer);
    return true;
}

static bool require_in_sight(Plan *plan)
{
    for_each_node (node, plan->nest->body)
        if (node->kind == NODE_NESTED)
            return refuse(plan->step, "it calls a kernel in '%s'; inline that first", node->label);
    for_each (access, plan->effects.accesses)
        if (access->is_exposed)
            return refuse(plan->step, "it gives the address of '%s' to a function",
                          access->array->name);
    return !plan->effects.callback ||
           refuse(plan->step, "it makes callbacks, which keep their order");
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    Node *nest = step->nodes[0];
    int64_t width = step->settings[WIDTH].integer;
    if (width & (width - 1))
        return refuse(step, "the width %d is not a power of two", (int)width);
    if (!require_counted(step, nest))
        return false;
    *plan = (Plan){step, nest, nest->ranges.items[nest->ranges.count - 1],
                   .effects = node_effects(step->scratch, nest)};
    if (!has_unit_step(&plan->chains) || reads_data(&plan->chains))
        return refuse(step, "the range of '%s' must step by 1 or -1, and read no data",
                      plan->chains.iterator->name);
    if (step->settings[PARTS].is_set && nest->kind == NODE_LOOP)
        return refuse(step, "the groups of a loop run in order, so it has no use for 'parts'");
    if (!require_in_sight(plan) || !require_room(step, nest, 8, 4) ||
        !require_modest(step, &plan->chains, 1 << 24))
        return false;
    if (!can_widen(plan, nest->body))
        return refuse(step,
                      "its body is a state machine, or has an array whose shape depends on '%s'",
                      plan->chains.iterator->name);
    if (nest->kind == NODE_LOOP)
        return check_rows(plan);
    find_passages(plan, nest->body);
    return plan->passages.entries.count > 0 ||
           refuse(step, "its body has no loop that runs over the same range in every iteration");
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    plan->group = (Group){.lanes = step->settings[LANES].integer,
                          .width = step->settings[WIDTH].integer,
                          .block = step->settings[BLOCK].integer};
    plan->parts = step->settings[PARTS].integer;
    interleave_rebuild(plan);
}

const Transform interleaving = {
    .name = "interleave",
    .summary = "run a group of recurrences side by side, one in each vector lane",
    .description =
        "Each iteration of the last range of `x` is a chain. Afterwards `x` runs over groups of "
        "chains, and a map `y.lanes` over one group lies inside each loop `y` that the chains have "
        "in common. What is private to a chain gets a place for each lane. If `x` is a loop, as in a "
        "sweep in place or a dynamic program, each row lags behind the one before by as many "
        "iterations as its dependences need. With a width, arrays that the chains walk along row by "
        "row go through strips, small transposed copies that the loop `y.blocks` fills and stores. "
        "Every chain keeps its order, so the bits stay. It is refused if no lag of up to 8 is enough.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel decay(n: size, m: size, A: f64[n, m]) {\n"
                      "  columns: map j in 0:m {\n"
                      "    var level = 0.0\n"
                      "    down: for i in 0:n {\n"
                      "      level = 0.5 * level + A[i, j]\n"
                      "      A[i, j] = level\n"
                      "    }\n"
                      "  }\n"
                      "}\n",
    .example_script = "interleave columns lanes=64 width=4",
};
