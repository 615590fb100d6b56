/* jam: unroll an outer range, and merge the copies of the loops and maps inside it. */
#include "graph/print.h"
#include "transforms/band.h"
#include "transforms/control/pieces.h"
#include "transforms/disjoint.h"

enum { FACTOR, ALONG };
enum { GROWTH_LIMIT = 4096 }; /* nodes in all the copies */
enum { ASKED_SIZE = 12 };     /* atoms in a trip count */

static const Parameter params[] = {
    [FACTOR] = {"factor", PARAMETER_INTEGER, "iterations that run side by side", .fallback = "4",
                .least = 2, .most = 64, .tuning = TUNING_SIZE},
    [ALONG] = {"along", PARAMETER_NAME, "the iterator to unroll; by default the first",
               .fallback = NULL},
    {0},
};

typedef struct {
    Node *node;
    int position; /* of the unrolled range in it */
    int factor;
    Effects effects;
    Table merged;      /* the nodes that the copies share */
    Range whole, rest; /* over whole groups, and over what they leave */
    bool has_rest;
    Rewriter *copies;         /* from 1: the original is the first copy */
    bool copies_are_disjoint; /* they do not meet in different iterations of a merged map */
} Plan;

static const Range *unrolled(const Plan *plan)
{
    return &plan->node->ranges.items[plan->position];
}

static bool is_shared(const Plan *plan, VariableList variables)
{
    for_each (variable, variables)
        if (*variable == unrolled(plan)->iterator || variable_is_inside(*variable, plan->node) ||
            effects_write(&plan->effects, *variable))
            return false;
    return true;
}

/* Whether every copy of the statement takes the same path through it. */
static bool can_merge(Step *step, const Plan *plan, const Node *statement)
{
    bool is_counted = (KIND(statement->kind) & KIND_ITERATION) && statement->ranges.count;
    if ((!is_counted && statement->kind != NODE_BRANCH) || statement->body->is_machine ||
        (statement->otherwise && statement->otherwise->is_machine) || node_own_jump(statement))
        return false;
    VariableList variables = {0};
    expr_collect_variables(step->scratch, statement->condition, &variables);
    for_each (range, statement->ranges) {
        index_collect_variables(step->scratch, range->begin, &variables);
        index_collect_variables(step->scratch, range->end, &variables);
        index_collect_variables(step->scratch, range->step, &variables);
    }
    return is_shared(plan, variables);
}

static void find_merged(Step *step, Plan *plan, const Region *region)
{
    for_each_statement (statement, region)
        if (can_merge(step, plan, statement)) {
            table_put(step->scratch, &plan->merged, statement, statement);
            find_merged(step, plan, statement->body);
            if (statement->otherwise)
                find_merged(step, plan, statement->otherwise);
        }
}

static bool require_apart(Step *step, const Plan *plan, const Node *first, const Node *second,
                          const Expr *when)
{
    Conflicts question = {first, second, plan->node, when, .updates = step_update_rule(step)};
    return require(step, analysis_no_conflict(step->analysis, &question));
}

static bool require_interleaving(Step *step, const Plan *plan, const Region *region,
                                 const Expr *when);

/* A later copy gets ahead of an earlier one in the iterations of a merged loop or map. */
static bool require_merging(Step *step, const Plan *plan, Node *node, const Expr *when)
{
    Arena *arena = step->scratch;
    Band band = band_from(arena, node);
    const Expr *same = band_same_prefix(step, band, node->ranges.count);
    if (same) {
        const Expr *overtaken = expr_not(arena, same);
        if (node->kind == NODE_LOOP)
            overtaken = expr_and(arena, overtaken, expr_not(arena, band_carries(step, band, 0)));
        if (!require_apart(step, plan, node, node, expr_and(arena, when, overtaken)))
            return false;
    }
    when = expr_and(arena, when, same);
    return require_interleaving(step, plan, node->body, when) &&
           (!node->otherwise || require_interleaving(step, plan, node->otherwise, when));
}

/* `when` says that the first side is an earlier copy, at the same point of the merged nodes. The
   statements between two merged nodes are copied as one run, and so keep their order. */
static bool require_interleaving(Step *step, const Plan *plan, const Region *region,
                                 const Expr *when)
{
    const Node *run = region_first_statement(region);
    for_each_statement (later, region) {
        bool is_merged = table_get(&plan->merged, later) != NULL;
        for (const Node *earlier = region_first_statement(region);
             earlier != (is_merged ? later : run); earlier = statement_next(earlier))
            if (!require_apart(step, plan, later, earlier, when))
                return false;
        if (!is_merged)
            continue;
        if (!require_merging(step, plan, later, when))
            return false;
        run = statement_next(later);
    }
    return true;
}

/* The pairs of iterations that may fall into one group, the first side first. */
static const Expr *neighbours(Step *step, const Plan *plan)
{
    Arena *arena = step->scratch;
    const Range *range = unrolled(plan);
    const Expr *before = analysis_runs_before(step->analysis, arena, range);
    int64_t stride;
    if (!index_is_constant(range->step, &stride))
        return before;
    const Index *reach = index_add(arena, index_symbol(arena, range->iterator),
                                   index_scale(arena, range->step, plan->factor));
    const Index *twin = index_symbol(arena, analysis_twin(step->analysis, range->iterator));
    return expr_and(arena, before,
                    expr_relation(arena, twin, stride > 0 ? OP_LESS : OP_GREATER, reach));
}

/* Whether a condition holds wherever the unrolled range is evaluated. */
static bool always(Step *step, const Plan *plan, const Expr *claim)
{
    Arena *arena = step->scratch;
    for (const Range *range = plan->node->ranges.items; range < unrolled(plan); range++)
        claim = expr_or(
            arena,
            expr_not(arena, range_membership(arena, range, index_symbol(arena, range->iterator))),
            claim);
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    bool holds = proved(analysis_holds(step->analysis, plan->node, claim));
    analysis_want_witnesses(step->analysis, wanted_witnesses);
    return holds;
}

static bool split_range(Step *step, Plan *plan)
{
    Arena *arena = step->graph->arena;
    const Range *range = unrolled(plan);
    const Index *zero = index_constant(arena, 0), *factor = index_constant(arena, plan->factor);
    const Index *count = range_count(arena, range);
    plan->whole = plan->rest = *range;
    plan->whole.step = index_scale(arena, range->step, plan->factor);
    plan->whole.end =
        index_subtract(arena, range->end, index_scale(arena, range->step, plan->factor - 1));
    if (count->overflowed || plan->whole.step->overflowed || plan->whole.end->overflowed)
        return refuse(step, "the groups are too large for 64-bit indices");
    /* Both questions only tidy the result, and are dear where a tile clips the range many ways. */
    bool is_simple = count->size <= ASKED_SIZE;
    if (!is_simple ||
        !always(step, plan, expr_relation(step->scratch, count, OP_GREATER_EQUAL, zero)))
        count = index_max(arena, count, zero);
    plan->has_rest =
        !is_simple ||
        !always(step, plan,
                expr_relation(step->scratch, index_modulo(arena, count, factor), OP_EQUAL, zero));
    plan->rest.begin = index_add(
        arena, range->begin,
        index_multiply(arena, index_floor_divide(arena, count, factor), plan->whole.step));
    return !plan->rest.begin->overflowed ||
           refuse(step, "the groups are too large for 64-bit indices");
}

static bool find_range(Step *step, Plan *plan)
{
    if (!require_counted(step, step->nodes[0]))
        return false;
    Band band = band_past_transients(step->scratch, step->nodes[0]);
    const Setting *along = &step->settings[ALONG];
    int position = along->is_set ? band_find(step, band, along->text) : 0;
    if (position < 0)
        return false;
    Node *node = plan->node = band.items[position].node;
    plan->position = (int)(band.items[position].range - node->ranges.items);
    const Variable *iterator = unrolled(plan)->iterator;
    for (int k = plan->position + 1; k < node->ranges.count; k++)
        if (range_mentions(&node->ranges.items[k], iterator))
            return refuse(step, "the range %s depends on '%s', so the copies cannot share it",
                          range_text(step->scratch, NULL, &node->ranges.items[k]), iterator->name);
    return require_steady(step, band_from(step->scratch, node), node->ranges.count);
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    plan->factor = (int)step->settings[FACTOR].integer;
    if (!find_range(step, plan))
        return false;
    const Node *node = plan->node;
    if (node->body->is_machine)
        return refuse(step, "the body of '%s' is a state machine", node->label);
    if (region_nodes(step->scratch, node->body).count > GROWTH_LIMIT / plan->factor)
        return refuse(step, "the copies would have more than %d nodes", GROWTH_LIMIT);
    plan->effects = node_effects(step->scratch, node);
    find_merged(step, plan, node->body);
    if (step->is_sweep && !plan->merged.entries.count && plan->position + 1 == node->ranges.count)
        return refuse(step, "the copies would share no loop or map");
    return (node->kind == NODE_MAP ||
            require_interleaving(step, plan, node->body, neighbours(step, plan))) &&
           split_range(step, plan);
}

/* Puts the other copies of a run of statements after it. */
static void copy_run(Step *step, Plan *plan, NodeList run)
{
    Node *anchor = run.count ? run.items[run.count - 1] : NULL;
    for (int copy = 1; copy < plan->factor; copy++) {
        const char *prefix = arena_format(step->scratch, "%s.copy%d.", plan->node->label, copy + 1);
        for_each (statement, run) {
            Node *clone = node_clone(step->graph, &plan->copies[copy], *statement, prefix);
            node_insert_after(step->graph, anchor, clone);
            anchor = clone;
        }
    }
}

static void jam_region(Step *step, Plan *plan, Region *region)
{
    for (int k = 0, count = region->transients.count; k < count; k++)
        for (int copy = 1; copy < plan->factor; copy++) {
            const Variable *original = region->transients.items[k];
            Variable *own = variable_copy(step->graph->arena, original);
            rewrite_shape(&plan->copies[copy], own);
            rewriter_rename(&plan->copies[copy], original, own);
            transient_move(step->graph, own, region);
        }
    NodeList run = {0};
    for_each_statement (statement, region) {
        if (!table_get(&plan->merged, statement)) {
            vector_push(step->scratch, &run, statement);
            continue;
        }
        copy_run(step, plan, run);
        run.count = 0;
        statement->is_disjoint &= plan->copies_are_disjoint;
        jam_region(step, plan, statement->body);
        if (statement->otherwise)
            jam_region(step, plan, statement->otherwise);
    }
    copy_run(step, plan, run);
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Arena *arena = step->graph->arena;
    Node *node = plan->node;
    plan->copies_are_disjoint =
        node->kind == NODE_MAP ? disjoint_map(step, node) : disjoint_rule_is_strict(step, node);
    Range *range = &node->ranges.items[plan->position];
    if (plan->has_rest) {
        *range = plan->rest;
        node_insert_after(step->graph, node, pieces_copy(step->graph, node, "rest"));
    }
    plan->copies = arena_array(step->scratch, Rewriter, plan->factor);
    for (int copy = 1; copy < plan->factor; copy++) {
        plan->copies[copy] = (Rewriter){.arena = arena, .scratch = step->scratch};
        rewriter_set_symbol(&plan->copies[copy], range->iterator,
                            index_add(arena, index_symbol(arena, range->iterator),
                                      index_scale(arena, range->step, copy)));
    }
    *range = plan->whole;
    jam_region(step, plan, node->body);
}

const Transform jamming = {
    .name = "jam",
    .summary = "unroll an outer range, and merge the copies of the loops and maps inside it",
    .description =
        "Each copy gets its own private scalars and arrays, so accumulators stay apart and bits stay "
        "the same. The copies share every loop, map and branch, at any depth, that is the same for "
        "all of them; those keep their labels. Any other statement `s` in `x` is repeated, as "
        "`x.copy2.s` and so on. Iterations that fill no group run in `x.rest`, where `s` is "
        "`x.rest.s`. It is refused if a copy would overtake one that it depends on.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .may_not_pay = true,
    .long_shots = (const char *const[]){"factor=2", "factor=4", NULL},
    .example_kernel = "kernel matvec(n: size, m: size, A: f64[n, m], x: f64[m], y: f64[n]) {\n"
                      "  rows: map i in 0:n {\n"
                      "    var total = 0.0\n"
                      "    for j in 0:m { total += A[i, j] * x[j] }\n"
                      "    y[i] = total\n"
                      "  }\n"
                      "}\n",
    .example_script = "jam rows factor=2",
};
