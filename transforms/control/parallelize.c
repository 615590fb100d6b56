/* parallelize: turn a loop into a map. Each array in which iterations meet must either be private
   to an iteration, or be touched only by updates that commute. */
#include "graph/print.h"
#include "transforms/band.h"
#include "transforms/control/extremum.h"
#include "transforms/control/pieces.h"
#include "transforms/private.h"
#include "transforms/update_form.h"

/* An array of which each iteration gets its own copy. */
typedef struct {
    Variable *array;
    bool is_kept[RANK_LIMIT]; /* the dimensions in which an iteration touches several elements */
    bool is_copied_in;        /* iterations also read values from before the loop */
} Private;

typedef struct {
    const Expr *element;
    Operator op;
} Extremum;

typedef struct {
    Node *loop;
    Effects effects; /* of its body */
    VECTOR(Private) privates;
    VariableList reduced;
    VECTOR(Extremum) extrema; /* in which the sign of a zero needs care */
    VECTOR(Fold) folds;
    bool keeps_last; /* a private array is read afterwards */
} Plan;

static Answer never_meet(Step *step, const Node *loop, const Variable *array, UpdateRule updates)
{
    const Expr *ordered =
        analysis_runs_before(step->analysis, step->scratch, &loop->ranges.items[0]);
    return analysis_no_conflict(
        step->analysis, &(Conflicts){loop, loop, loop, ordered, .updates = updates, .only = array});
}

/* ---- Private arrays */

static void find_kept_dimensions(Step *step, const Plan *plan, Private *private)
{
    const Access *first = NULL;
    for_each (access, plan->effects.accesses) {
        if (access->array != private->array)
            continue;
        first = first ? first : access;
        for (int k = 0; k < private->array->rank; k++)
        private->is_kept[k] |= private->is_copied_in || access->is_exposed || first->is_exposed ||
                               !index_equal(access->subscripts[k], first->subscripts[k]) ||
                               index_varies_inside(step, first->subscripts[k], plan->loop, 1);
    }
    /* A window may be passed on as an address, which needs the layout. */
    if (uses_call_naming(step->scratch, plan->loop, private->array))
        memset(private->is_kept, true, sizeof private->is_kept);
}

/* Whether an iteration has a write that runs over about as much as the whole array. */
static bool is_mostly_written(const Plan *plan, const Variable *array)
{
    for_each (access, plan->effects.accesses) {
        if (access->array != array || !access_writes(access) || access->is_exposed)
            continue;
        int swept = 0;
        for (int k = 0; k < array->rank; k++) {
            bool is_swept = index_is_constant(array->shape[k], NULL);
            for (const Node *outer = access->node; outer != plan->loop; outer = node_parent(outer))
                for_each (range, outer->ranges)
                    is_swept |= index_mentions(access->subscripts[k], range->iterator);
            swept += is_swept;
        }
        if (swept == array->rank)
            return true;
    }
    return false;
}

/* A copy reads the whole array, of which a map around the loop may be writing other parts. */
static bool may_copy_in(Step *step, const Plan *plan, const Variable *array)
{
    for (const Node *outer = node_parent(plan->loop); outer; outer = node_parent(outer))
        if (outer->kind == NODE_MAP && !variable_is_inside(array, outer))
            return false;
    return array->rank > 0 && is_mostly_written(plan, array) &&
           proved(analysis_iterations_afresh(step->analysis, plan->loop, array));
}

/* A ring of time levels, or a field that a wide stencil reads before anything writes it. Neither is
   scratch, and proving so takes long. */
static bool is_state(const Plan *plan, const Variable *array)
{
    enum { READ_LIMIT = 16 };
    int reads = 0;
    bool is_written = false;
    for_each (access, plan->effects.accesses) {
        if (access->array != array || access->is_exposed)
            continue;
        is_written |= access_writes(access);
        reads += !is_written;
        const Atom *atom = array->rank > 1 ? index_as_atom(access->subscripts[0]) : NULL;
        if (reads > READ_LIMIT ||
            (!is_written && atom && atom->kind == ATOM_MODULO &&
             index_mentions(atom->operands[0], plan->loop->ranges.items->iterator)))
            return true;
    }
    return false;
}

/* `note` gets the reason if only the array's last values or its length stand in the way. */
static bool plan_private(Step *step, Plan *plan, Variable *array, const char **note)
{
    Private private = {.array = array};
    if (step->is_sweep && is_state(plan, array))
        return false;
    if (!proved(analysis_region_defines(step->analysis, plan->loop->body, array))) {
        if (!may_copy_in(step, plan, array))
            return false;
        private.is_copied_in = true;
    }
    bool is_dead = (array->kind != VARIABLE_ARGUMENT && !private.is_copied_in &&
                    uses_confined(step->uses, array, plan->loop, NULL) &&
                    !range_mentions(&plan->loop->ranges.items[0], array)) ||
                   proved(analysis_dead_after(step->analysis, plan->loop, array));
    if (!is_dead) {
        if (!proved(analysis_last_iteration_covers(step->analysis, plan->loop, array))) {
            *note = arena_format(
                step->scratch,
                "'%s' is needed after the loop, and the last iteration may not write all of it",
                array->name);
            return false;
        }
        plan->keeps_last = true;
    }
    find_kept_dimensions(step, plan, &private);
    for (int k = 0; k < array->rank; k++)
        if (private.is_kept[k] && variable_is_open_in(array, k)) {
            *note = arena_format(
                step->scratch, "each iteration would need its own '%s', whose length is not known",
                array->name);
            return false;
        }
    vector_push(step->scratch, &plan->privates, private);
    return true;
}

static void copy_in(Graph *graph, Node *loop, Variable *own, Variable *shared)
{
    Arena *arena = graph->arena;
    Range ranges[RANK_LIMIT];
    const Index *subscripts[RANK_LIMIT];
    for (int k = 0; k < shared->rank; k++) {
        ranges[k] = range_create(arena, arena_format(arena, "d%d", k), index_constant(arena, 0),
                                 shared->shape[k]);
        subscripts[k] = index_symbol(arena, ranges[k].iterator);
    }
    const char *label = arena_format(arena, "%s.%s", loop->label, shared->name);
    Node *map = map_create(graph, label, loop->location, ranges, shared->rank);
    Assignment copy = {.target = expr_element(arena, own, subscripts),
                       .value = expr_element(arena, shared, subscripts),
                       .location = loop->location};
    region_append(graph, map->body,
                  tasklet_create(graph, arena_format(arena, "%s.body", map->label), copy));
    region_prepend(graph, loop->body, map);
}

static void make_private(Step *step, Node *loop, const Private *private)
{
    Graph *graph = step->graph;
    Variable *array = private->array;
    Window window = window_whole(step->scratch, array);
    const Index *shape[RANK_LIMIT], *subscripts[RANK_LIMIT];
    int rank = 0;
    for (int k = 0; k < array->rank; k++)
        if (private->is_kept[k]) {
            shape[rank] = array->shape[k];
            subscripts[rank++] = window.element->subscripts[k];
        }
    Variable *own = transient_create(graph, loop->body, array->name, array->type, rank, shape);
    own->location = array->location;
    Rewriter rewriter = {.arena = graph->arena, .scratch = step->scratch};
    if (rank == array->rank) {
        if (array->strides)
            own->strides = arena_copy(graph->arena, array->strides, rank, sizeof *array->strides);
        rewriter_rename(&rewriter, array, own);
    } else {
        window.element = expr_element(graph->arena, own, subscripts);
        rewriter_redirect(&rewriter, array, window);
    }
    rewrite_region(&rewriter, loop->body);
    if (private->is_copied_in)
        copy_in(graph, loop, own, array);
    else
        drop_if_unused(step, array);
}

/* ---- Reductions */

/* Rewrites the assignments to `array` that are updates. A branch that became part of one is left
   with the condition `true`. */
static void form_updates(Arena *arena, Node *loop, const Variable *array, bool may_round)
{
    for_each_node (node, loop->body)
        for_each (assignment, node->assignments) {
            if (!assignment->target || assignment->target->variable != array || assignment->update)
                continue;
            Node *parent = node_parent(node);
            if (node_region(node) == parent->body &&
                update_from_branch(arena, parent, may_round, assignment))
                parent->condition = expr_bool(arena, true);
            else
                update_from_assignment(arena, *assignment, may_round, assignment);
        }
}

/* The attempt as it would be if the assignments to `array` were updates: on a copy of the loop. */
static Step with_updates(const Step *step, const Variable *array, bool may_round)
{
    Step trial = *step;
    trial.graph = graph_create(step->scratch, step->graph->name);
    trial.graph->parameters = step->graph->parameters;
    trial.nodes[0] = block_stand_in(trial.graph, step->nodes[0]);
    form_updates(step->scratch, trial.nodes[0], array, may_round);
    return trial;
}

static void make_updates(Step *step, Node *loop, const Variable *array)
{
    Graph *graph = step->graph;
    form_updates(graph->arena, loop, array, graph->may_reassociate);
    NodeList nodes = region_nodes(step->scratch, loop->body);
    for_each (node, nodes) {
        Value truth;
        Node *only = (*node)->kind == NODE_BRANCH ? region_only_statement((*node)->body) : NULL;
        if (only && only->kind == NODE_TASKLET && !(*node)->body->transients.count &&
            expr_is_constant((*node)->condition, &truth) && truth.bits)
            node_replace(graph, *node, only);
    }
}

static bool has_extremum(const Plan *plan, const Expr *element)
{
    for_each (extremum, plan->extrema)
        if (expr_equal(extremum->element, element))
            return true;
    return false;
}

static const char *zero_order_note(Step *step, const Variable *array)
{
    return arena_format(step->scratch,
                        "the order of the updates of '%s' decides between -0 and +0; "
                        "the step 'reassociate' allows either",
                        array->name);
}

/* Two matrices meet in the update, as in a min-plus product. Its other ranges give it lanes, and
   tracking zeros would only hide its form. */
static bool combines_matrices(Step *step, const Node *loop, const Assignment *update)
{
    int matrices = 0, ranges = 0;
    AccessList reads = expr_reads(step->scratch, update->value, loop);
    for_each (read, reads)
        matrices += read->array->rank > 1 &&
                    expr_mentions(expr_element(step->scratch, read->array, read->subscripts),
                                  loop->ranges.items[0].iterator);
    for (const Node *outer = node_parent(loop); outer; outer = node_parent(outer))
        ranges += outer->ranges.count;
    return matrices > 1 && ranges > 1;
}

/* `step` comes from `with_updates`. */
static bool plan_extrema(Step *step, Plan *plan, const Variable *array, const char **note)
{
    const Node *loop = step->nodes[0];
    Effects effects = region_effects(step->scratch, loop->body);
    for_each (access, effects.accesses) {
        if (access->array != array || access->kind != ACCESS_UPDATE ||
            !type_is(array->type, CLASS_REAL) ||
            (access->update != OP_MIN && access->update != OP_MAX))
            continue;
        const Assignment *update =
            access->is_on_transition ? NULL : &access->node->assignments.items[access->position];
        if (update && (!update_orders_zeros(update) || has_extremum(plan, update->target)))
            continue;
        if (!update || !extremum_is_alone(step, loop, &effects, access) ||
            (step->is_sweep && combines_matrices(step, loop, update))) {
            *note = zero_order_note(step, array);
            return false;
        }
        vector_push(step->scratch, &plan->extrema, (Extremum){update->target, update->update});
    }
    return true;
}

static bool plan_fold(Step *step, Plan *plan, const Variable *array, const char **note)
{
    Fold fold;
    if (!extremum_find_fold(step, plan->loop, &plan->effects, array, &fold))
        return false;
    if (fold.orders_zeros && !step->graph->may_reassociate) {
        *note = zero_order_note(step, array);
        return false;
    }
    vector_push(step->scratch, &plan->folds, fold);
    return true;
}

/* `min(s, x)` and `fmin(s, x)` look like updates of a floating `s`, but treat NaN otherwise. */
static const char *near_miss(Step *step, const Node *loop, const Variable *array)
{
    for_each_node (node, loop->body)
        for_each (assignment, node->assignments) {
            const Expr *value = assignment->value;
            if (assignment->update || !assignment->target ||
                assignment->target->variable != array || value->kind != EXPR_OPERATION ||
                !type_is(value->type, CLASS_REAL) || !expr_mentions(value, array))
                continue;
            bool is_least = value->op == OP_MIN || value->op == OP_FMIN;
            if (is_least || value->op == OP_MAX || value->op == OP_FMAX)
                return arena_format(step->scratch, "'%s'%s does not treat NaN as '%s=' would",
                                    operator_info(value->op)->name,
                                    at_line(step->scratch, assignment->location),
                                    is_least ? "min" : "max");
        }
    return NULL;
}

static bool plan_reduction(Step *step, Plan *plan, Variable *array, const char **note)
{
    bool may_round = step->graph->may_reassociate;
    Step trial = with_updates(step, array, may_round);
    bool commutes = proved(never_meet(step, trial.nodes[0], array, step_update_rule(step)));
    bool is_legal = commutes && (may_round || plan_extrema(&trial, plan, array, note));
    if (is_legal)
        vector_push(step->scratch, &plan->reduced, array);
    if (commutes || step->is_sweep || !type_is(array->type, CLASS_FLOATING))
        return is_legal;

    trial = with_updates(step, array, true);
    const char *hint = near_miss(step, trial.nodes[0], array);
    if (proved(never_meet(step, trial.nodes[0], array, UPDATES_COMMUTE)))
        hint = arena_format(step->scratch,
                            "'%s' is a reduction, but another order would change rounding; the "
                            "step 'reassociate' allows that",
                            array->name);
    *note = hint ? hint : *note;
    return false;
}

/* ---- The step */

static bool plan_array(Step *step, Plan *plan, Variable *array)
{
    const char *note = NULL;
    if (proved(never_meet(step, plan->loop, array, UPDATES_CONFLICT)) ||
        plan_private(step, plan, array, &note) || plan_reduction(step, plan, array, &note) ||
        plan_fold(step, plan, array, &note))
        return true;
    if (step->is_sweep)
        return refuse(step, "its iterations meet in '%s'", array->name);
    analysis_want_witnesses(step->analysis, true);
    Answer answer = never_meet(step, plan->loop, array, UPDATES_CONFLICT);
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
        make_updates(step, loop, *array);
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
        make_private(step, loop, private);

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
