/* form_updates: write `s = s + x` and its relatives as updates. */
#include "transforms/transform.h"
#include "transforms/update_form.h"
#include "transforms/uses.h"

#include <math.h>

typedef struct {
    Node *tasklet;
    int position;
    Node *branch; /* whose condition became part of the update, or NULL */
    Assignment update;
} Change;

typedef VECTOR(Change) ChangeList;

/* An update pays only where a loop may come back to its element. */
static bool may_repeat(const Node *tasklet, const Expr *target)
{
    for (const Node *outer = node_parent(tasklet); outer; outer = node_parent(outer)) {
        if (variable_is_inside(target->variable, outer))
            return false;
        if (outer->kind == NODE_LOOP)
            return true;
    }
    return false;
}

/* The `v` of `s = fmax(s, v)` or `s = fmin(v, s)`, or NULL. */
static const Expr *extremum_operand(const Assignment *assignment)
{
    const Expr *value = assignment->value;
    if (assignment->update || value->kind != EXPR_OPERATION ||
        (value->op != OP_FMAX && value->op != OP_FMIN))
        return NULL;
    for (int side = 0; side < 2; side++)
        if (expr_equal(value->operands[side], assignment->target))
            return value->operands[1 - side];
    return NULL;
}

/* Whether a scalar only ever gets constants that are numbers, and extrema of itself. */
static bool is_never_nan(Step *step, const Variable *scalar)
{
    if (scalar->kind != VARIABLE_TRANSIENT || scalar->rank)
        return false;
    NodeList users = uses_of(step->uses, step->scratch, scalar);
    for_each (user, users) {
        if ((*user)->callee || ((*user)->region && (*user)->region->is_machine))
            return false;
        Effects effects = node_own_effects(step->scratch, *user);
        for_each (access, effects.accesses) {
            if (access->array != scalar || !access_writes(access))
                continue;
            if (access->is_exposed)
                return false;
            const Assignment *write = &(*user)->assignments.items[access->position];
            Value constant;
            bool is_number = !write->update && expr_is_constant(write->value, &constant) &&
                             !isnan(constant.real);
            if (!is_number && write->update != OP_MIN && write->update != OP_MAX &&
                !extremum_operand(write))
                return false;
        }
    }
    return true;
}

/* On a number, fmax and fmin pass over NaN as an update does. Only the sign of a zero may differ.
 */
static bool update_from_library_extremum(Step *step, Assignment assignment, Assignment *update)
{
    const Expr *operand = extremum_operand(&assignment);
    if (!operand || !step->graph->may_reassociate ||
        !is_never_nan(step, assignment.target->variable))
        return false;
    *update = assignment;
    update->update = assignment.value->op == OP_FMAX ? OP_MAX : OP_MIN;
    update->value = operand;
    return true;
}

static bool find_change(Step *step, Change *change)
{
    Node *tasklet = change->tasklet, *parent = node_parent(tasklet);
    Assignment assignment = tasklet->assignments.items[change->position];
    Arena *arena = step->graph->arena;
    bool may_round = step->graph->may_reassociate;
    if (assignment.update || !assignment.target || !may_repeat(tasklet, assignment.target))
        return false;
    if (parent != step->nodes[0] && node_region(tasklet) == parent->body &&
        !parent->body->is_machine && !node_region(parent)->is_machine &&
        update_from_branch(arena, parent, may_round, &change->update))
        change->branch = parent;
    return change->branch ||
           update_from_assignment(arena, assignment, may_round, &change->update) ||
           update_from_library_extremum(step, assignment, &change->update);
}

static bool check(Step *step)
{
    ChangeList *changes = step->plan = arena_new(step->scratch, ChangeList);
    for_each_node (node, step->nodes[0]->body)
        for (int k = 0; k < node->assignments.count; k++) {
            Change change = {.tasklet = node, .position = k};
            if (find_change(step, &change))
                vector_push(step->scratch, changes, change);
        }
    return changes->count ||
           refuse(step, "no assignment in it combines an element with a value, time after time");
}

static void apply(Step *step)
{
    const ChangeList *changes = step->plan;
    for_each (change, *changes) {
        change->tasklet->assignments.items[change->position] = change->update;
        if (change->branch)
            node_replace(step->graph, change->branch, change->tasklet);
    }
}

const Transform update_forming = {
    .name = "form_updates",
    .summary = "write `s = s + x` and its relatives as updates",
    .description =
        "At any depth of the target, `s = s + v`, `-`, `*`, `& | ^`, min and max become updates, "
        "also as `if v < s { s = v }` or a select, wherever a loop may come back to the element. "
        "Other steps can then reorder them. The bits stay. Only after `reassociate` does a floating "
        "`s = s + a + b` become `s += a + b`, and `s = fmax(s, v)` an update, if `s` starts from a "
        "constant and so is never NaN.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel least(n: size, x: i32[n], best: i32[1]) {\n"
                      "  scan: for i in 0:n {\n"
                      "    if x[i] < best[0] { best[0] = x[i] }\n"
                      "  }\n"
                      "}\n",
    .example_script = "form_updates scan",
};
