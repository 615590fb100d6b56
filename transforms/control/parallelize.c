/* parallelize: turn a loop into a map. Each array in which iterations meet must either be private
   to an iteration, or be touched only by updates that commute. */
#include "transforms/control/parallelize.h"
#include "transforms/band.h"
#include "transforms/control/pieces.h"
#include "transforms/uses.h"

Answer parallelize_never_meet(Step *step, const Node *loop, const Variable *array,
                              UpdateRule updates)
{
    const Expr *ordered =
        analysis_runs_before(step->analysis, step->scratch, &loop->ranges.items[0]);
    return analysis_no_conflict(
        step->analysis, &(Conflicts){loop, loop, loop, ordered, .updates = updates, .only = array});
}

static bool plan_array(Step *step, Plan *plan, Variable *array)
{
    const char *note = NULL;
    if (proved(parallelize_never_meet(step, plan->loop, array, UPDATES_CONFLICT)) ||
        parallelize_plan_private(step, plan, array, &note) ||
        parallelize_plan_reduction(step, plan, array, &note) ||
        parallelize_plan_fold(step, plan, array, &note))
        return true;
    if (step->is_sweep)
        return refuse(step, "its iterations meet in '%s'", array->name);
    analysis_want_witnesses(step->analysis, true);
    Answer answer = parallelize_never_meet(step, plan->loop, array, UPDATES_CONFLICT);
    /* With an example to look for, the analysis tries harder. */
    return proved(answer) ||
           refuse(step, "%s%s%s", answer.reason, note ? "\n" : "", note ? note : "");
}

static bool require_orderless(Step *step, const Plan *plan)
{
    const Node *loop = plan->loop;
    if (loop->ranges.count == 0)
        return refuse(step,
                      "it is a while loop%s, whose iterations are not known when it starts; if it "
                      "has a counter, 'count %s' first",
                      at_line(step->scratch, loop->location), loop->label);
    if (!require_unbroken(step, loop) || (node_escaping_jump(loop) && !require_counted(step, loop)))
        return false;
    const Node *callback = plan->effects.callback;
    return !callback || refuse(step, "the callback in %s%s must keep the order of its calls",
                               node_describe(step->scratch, callback),
                               at_line(step->scratch, callback->location));
}

static bool has_epilogue(const Plan *plan)
{
    return plan->keeps_last || plan->extrema.count || plan->folds.count;
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    Node *loop = plan->loop = step->nodes[0];
    plan->effects = region_effects(step->scratch, loop->body);
    if (!require_orderless(step, plan))
        return false;
    Table seen = {0};
    bool wants_witnesses = analysis_want_witnesses(step->analysis, false), is_legal = true;
    for_each (access, plan->effects.accesses) {
        if (!is_legal || !access_writes(access) || table_get(&seen, access->array) ||
            variable_is_inside(access->array, loop))
            continue;
        table_put(step->scratch, &seen, access->array, access);
        is_legal = plan_array(step, plan, access->array);
        analysis_want_witnesses(step->analysis, false);
    }
    analysis_want_witnesses(step->analysis, wants_witnesses);
    if (!is_legal)
        return false;
    if (!has_epilogue(plan) && !node_own_jump(loop))
        return true;
    return require_modest(step, &loop->ranges.items[0], 1) &&
           require_room(step, loop, plan->keeps_last, 3);
}

/* The last iteration runs after the others, on the arrays themselves. */
static void peel_last(Step *step, Node *loop)
{
    Arena *arena = step->graph->arena;
    Range *range = &loop->ranges.items[0];
    const Expr *runs = pieces_has_more_than(arena, range, 0);
    range->end = pieces_value_at(arena, range, index_offset(arena, range_count(arena, range), -1));
    Node *last = pieces_iteration(step->graph, loop, range->end, "last");
    node_insert_after(step->graph, loop, last);
    uses_note(step->uses, last);
    pieces_guard(step, last, runs);
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Graph *graph = step->graph;
    Node *loop = plan->loop;
    bool was_in_machine = loop->region->is_machine;
    for_each (array, plan->reduced)
        parallelize_make_updates(step, loop, *array);
    pieces_enclose_continues(graph, loop);
    if (has_epilogue(plan)) {
        pieces_isolate(graph, loop, 0);
        for_each (fold, plan->folds)
            extremum_gather_fold(graph, loop, fold);
        uses_forget(step->uses);
    }
    if (plan->keeps_last)
        peel_last(step, loop);
    for_each (private, plan->privates)
        parallelize_make_private(step, loop, private);

    /* A map is a compute node, so it lives in a state. */
    Node *place = node_create(graph, NODE_SCOPE, "place", loop->location);
    node_wrap(graph, loop, place);
    node_detach(graph, loop);
    loop->kind = NODE_MAP;
    loop->is_disjoint = !plan->reduced.count && !plan->folds.count;
    if (plan->extrema.count && loop->body->is_machine) {
        Region nothing = {0};
        region_move_to_end(graph, &nothing, loop->body);
    }
    node_replace(graph, place, loop);
    for_each (extremum, plan->extrema)
        extremum_keep_first_zero(graph, loop, extremum->element, extremum->op);
    if (plan->privates.count || plan->reduced.count || was_in_machine)
        uses_forget(step->uses);
    else
        uses_note(step->uses, loop);
}

const Transform parallelization = {
    .name = "parallelize",
    .summary = "turn a loop into a map",
    .description =
        "The map keeps the loop's label. A scalar or array from which no iteration reads what an "
        "earlier one wrote becomes private. If it is needed afterwards, the last iteration runs "
        "after the map as `x.last`. Reductions become updates: `s = s + v`, `-`, `*`, `& | ^`, min "
        "and max, also as `if v < s { s = v }` or a select, guarded or scattered. A floating sum or "
        "product needs `reassociate` first. A floating min or max keeps its bits: it passes over a "
        "NaN value as the loop did, and of -0 and +0 the first still wins. That choice is kept "
        "only for a fixed element, so a scattered one whose values may be -0 needs `reassociate`. "
        "So does `s = fmax(s, v)` or `fmin`, which is a reduction of a fixed element. A floating "
        "`s = max(s, v)` forgets `s` at a NaN, and is not one; `max(v, s)` is. A "
        "`continue` becomes a break out of `x.iteration`. Any other dependence is refused, and so "
        "are while loops, breaks, returns and callbacks.",
    .pattern = {{"loop", KIND(NODE_LOOP), LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .example_kernel = "kernel pairs(n: size, A: f64[2 * n]) {\n"
                      "  even: for i in 0:n { A[2 * i] = A[2 * i + 1] + 1 }\n"
                      "}\n",
    .example_script = "parallelize even",
};
