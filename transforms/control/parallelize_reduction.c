/* Arrays that the iterations of a loop touch only by updates that commute. */
#include "transforms/control/parallelize.h"
#include "transforms/update_form.h"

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

void parallelize_make_updates(Step *step, Node *loop, const Variable *array)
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

bool parallelize_plan_fold(Step *step, Plan *plan, const Variable *array, const char **note)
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

bool parallelize_plan_reduction(Step *step, Plan *plan, Variable *array, const char **note)
{
    bool may_round = step->graph->may_reassociate;
    Step trial = with_updates(step, array, may_round);
    /* `plan_extrema` sees to the sign of a zero. */
    UpdateRule rule = may_round ? UPDATES_COMMUTE : UPDATES_COMMUTE_EXACT;
    bool commutes = proved(parallelize_never_meet(step, trial.nodes[0], array, rule));
    bool is_legal = commutes && (may_round || plan_extrema(&trial, plan, array, note));
    if (is_legal)
        vector_push(step->scratch, &plan->reduced, array);
    if (commutes || step->is_sweep || !type_is(array->type, CLASS_FLOATING))
        return is_legal;

    trial = with_updates(step, array, true);
    const char *hint = near_miss(step, trial.nodes[0], array);
    if (proved(parallelize_never_meet(step, trial.nodes[0], array, UPDATES_COMMUTE)))
        hint = arena_format(step->scratch,
                            "'%s' is a reduction, but another order would change rounding; the "
                            "step 'reassociate' allows that",
                            array->name);
    *note = hint ? hint : *note;
    return false;
}
