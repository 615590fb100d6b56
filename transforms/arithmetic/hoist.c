/* hoist: compute what does not change in a loop or map before it. */
#include "graph/print.h"
#include "transforms/arithmetic/values.h"
#include "transforms/band.h"
#include "transforms/data/elements.h"
#include "transforms/data/prologue.h"
#include "transforms/uses.h"

/* A depth says where a value is computed: inside that many ranges of the node. */
typedef struct {
    AssignmentList assignments;
    const Expr *guard;
    bool has_guard;
} Prologue;

typedef struct {
    Node *tasklet;
    AssignmentList assignments;
} Change;

typedef struct {
    Step *step;
    Node *node;
    int inside;        /* the depth of the body */
    int least_guarded; /* the least depth for what may fault */
    Table writes;      /* from an array to the AccessList of its writes in the node */
    Table bound;       /* the symbols that are bound in the body */
    Table moved;       /* from a scalar whose assignment moved to its Prologue */
    Table known;       /* from the text of a hoisted value to its Assignment */
    Rewriter renaming; /* of locals that moved */
    Prologue prologues[RANK_LIMIT];
    VECTOR(Change) changes;
    Location location;
} Plan;

typedef struct {
    const Expr *expr;
    int depth; /* the least at which all that it uses is known */
    bool may_fault;
    bool is_certain; /* every iteration evaluates it */
} Part;

static int greater(int left, int right)
{
    return left > right ? left : right;
}

static int depth_of_variable(const Plan *plan, const Variable *variable)
{
    const Prologue *prologue = table_get(&plan->moved, variable);
    if (prologue)
        return (int)(prologue - plan->prologues);
    for (int k = 0; k < plan->inside; k++)
        if (plan->node->ranges.items[k].iterator == variable)
            return k + 1;
    bool varies = variable->kind == VARIABLE_LOCAL || table_get(&plan->bound, variable) ||
                  table_get(&plan->writes, variable) || variable_is_inside(variable, plan->node);
    return varies ? plan->inside : 0;
}

static int depth_of_index(const Plan *plan, const Index *index)
{
    VariableList variables = {0};
    index_collect_variables(plan->step->scratch, index, &variables);
    int depth = 0;
    for_each (variable, variables)
        depth = greater(depth, depth_of_variable(plan, *variable));
    return depth;
}

static int depth_of_element(const Plan *plan, const Expr *element)
{
    const Variable *array = element->variable;
    int depth = 0;
    for (int k = 0; k < array->rank; k++)
        depth = greater(depth, depth_of_index(plan, element->subscripts[k]));
    const AccessList *writes = table_get(&plan->writes, array);
    if (depth == plan->inside || !writes || !array->rank || element->kind == EXPR_ADDRESS ||
        variable_is_inside(array, plan->node))
        return greater(depth, depth_of_variable(plan, array));
    for_each (write, *writes)
        if (!proved(access_misses(plan->step, write, element)))
            return plan->inside;
    return depth;
}

/* Any other read may be out of bounds, find no value, or race in a map further out. */
static bool is_fixed_parameter(const Plan *plan, const Variable *variable)
{
    if (variable->kind != VARIABLE_VALUE)
        return false;
    Arena *arena = plan->step->scratch;
    NodeList users = uses_of(plan->step->uses, arena, variable);
    for_each (user, users) {
        Effects effects = node_own_effects(arena, *user);
        if (effects_write(&effects, variable) || ((*user)->region && (*user)->region->is_machine))
            return false;
    }
    return true;
}

/* Of the expression itself, given its operands. */
static bool may_fault(const Plan *plan, const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_INDEX:
        return !index_is_constant(expr->index, NULL) && !index_as_symbol(expr->index);
    case EXPR_ELEMENT:
        return !is_fixed_parameter(plan, expr->variable);
    default:
        return operation_may_fault(expr);
    }
}

static int destination(const Plan *plan, Part part)
{
    if (!part.may_fault)
        return part.depth;
    return part.is_certain ? greater(part.depth, plan->least_guarded) : plan->inside;
}

static void move(Plan *plan, Part part, Assignment assignment)
{
    Step *step = plan->step;
    int depth = destination(plan, part);
    Prologue *prologue = &plan->prologues[depth];
    if (part.may_fault && !prologue->has_guard) {
        prologue->guard = prologue_guard(step, plan->node, depth);
        prologue->has_guard = true;
    }
    if (part.may_fault)
        assignment.guard = expr_and(step->graph->arena, prologue->guard, assignment.guard);
    vector_push(step->scratch, &prologue->assignments, assignment);
    table_put(step->scratch, &plan->moved, assignment.target->variable, prologue);
}

/* The part as it is used at `depth`: a scalar, if it can be computed further out. */
static const Expr *settle(Plan *plan, Part part, int depth)
{
    if (destination(plan, part) >= depth || !expr_is_worth_keeping(part.expr))
        return part.expr;
    Arena *arena = plan->step->graph->arena, *scratch = plan->step->scratch;
    const char *text = expr_text(scratch, NULL, part.expr);
    Assignment *known = table_get_text(&plan->known, text);
    if (known && expr_equal(known->value, part.expr))
        return known->target;
    known = arena_new(scratch, Assignment);
    *known = (Assignment){
        .target = expr_variable(arena, scalar_for(arena, VARIABLE_TRANSIENT, part.expr)),
        .value = part.expr,
        .location = plan->location};
    table_put_text(scratch, &plan->known, text, known);
    move(plan, part, *known);
    return known->target;
}

static Part lift(Plan *plan, const Expr *expr, bool is_certain)
{
    Part whole = {expr, 0, false, is_certain};
    if (expr->kind == EXPR_INDEX)
        whole.depth = depth_of_index(plan, expr->index);
    else if (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS)
        whole.depth = depth_of_element(plan, expr);
    else if (expr_is_callback(expr))
        whole.depth = plan->inside;
    whole.may_fault = whole.depth == plan->inside || may_fault(plan, expr);

    Arena *scratch = plan->step->scratch;
    Part *parts = arena_array(scratch, Part, expr->operand_count);
    const Expr **operands = arena_array(scratch, const Expr *, expr->operand_count);
    for (int k = 0; k < expr->operand_count; k++) {
        parts[k] = lift(plan, expr->operands[k], is_certain && !operand_is_lazy(expr, k));
        whole.depth = greater(whole.depth, parts[k].depth);
        whole.may_fault |= parts[k].may_fault;
    }
    bool has_changed = false;
    for (int k = 0; k < expr->operand_count; k++) {
        operands[k] = settle(plan, parts[k], destination(plan, whole));
        has_changed |= operands[k] != expr->operands[k];
    }
    if (has_changed)
        whole.expr = expr_with_operands(plan->step->graph->arena, expr, operands);
    return whole;
}

/* Whether it gives a scalar of the body the only value that it ever has. */
static bool is_definition(const Plan *plan, const Assignment *assignment)
{
    if (!assignment->target || assignment->update || assignment->target->variable->rank)
        return false;
    const Variable *scalar = assignment->target->variable;
    const AccessList *writes = table_get(&plan->writes, scalar);
    return scalar->kind == VARIABLE_LOCAL ||
           (variable_is_inside(scalar, plan->node) && writes->count == 1);
}

/* Returns whether the assignment stays. */
static bool lift_assignment(Plan *plan, Assignment *assignment, bool is_certain)
{
    Arena *arena = plan->step->graph->arena;
    *assignment = rewrite_assignment(&plan->renaming, *assignment);
    plan->location = assignment->location;
    Part guard = assignment->guard ? lift(plan, assignment->guard, is_certain) : (Part){0};
    Part value = lift(plan, assignment->value, is_certain && !assignment->guard);
    Part whole = {NULL, greater(guard.depth, value.depth), guard.may_fault || value.may_fault,
                  is_certain};
    int depth = is_definition(plan, assignment) ? destination(plan, whole) : plan->inside;
    assignment->guard = guard.expr ? settle(plan, guard, depth) : NULL;
    assignment->value = settle(plan, value, depth);
    if (depth == plan->inside)
        return true;
    const Variable *scalar = assignment->target->variable;
    if (scalar->kind == VARIABLE_LOCAL) {
        Variable *lasting = variable_copy(arena, scalar);
        lasting->kind = VARIABLE_TRANSIENT;
        rewriter_rename(&plan->renaming, scalar, lasting);
        assignment->target = expr_variable(arena, lasting);
    }
    move(plan, whole, *assignment);
    return false;
}

static void lift_region(Plan *plan, const Region *region, bool is_certain)
{
    if (!region || region->is_machine)
        return;
    for_each_statement (statement, region) {
        if (statement->kind == NODE_TASKLET) {
            Change change = {.tasklet = statement};
            for_each (assignment, statement->assignments) {
                Assignment rest = *assignment;
                if (lift_assignment(plan, &rest, is_certain))
                    vector_push(plan->step->scratch, &change.assignments, rest);
            }
            vector_push(plan->step->scratch, &plan->changes, change);
        } else if (statement->kind != NODE_LIBRARY) {
            lift_region(plan, statement->body, false);
            lift_region(plan, statement->otherwise, false);
            is_certain = is_certain && !node_escaping_jump(statement);
        }
    }
}

static void survey(Plan *plan)
{
    Arena *arena = plan->step->scratch;
    Effects effects = node_effects(arena, plan->node);
    plan->least_guarded = prologue_least_depth(plan->node, &effects);
    for_each (access, effects.accesses) {
        if (!access_writes(access))
            continue;
        AccessList *writes = table_get(&plan->writes, access->array);
        if (!writes)
            table_put(arena, &plan->writes, access->array, writes = arena_new(arena, AccessList));
        vector_push(arena, writes, *access);
    }
    for_each_node (node, plan->node->body) {
        for_each (range, node->ranges)
            table_put(arena, &plan->bound, range->iterator, node);
        for_each (binding, node->bindings)
            table_put(arena, &plan->bound, binding->symbol, node);
    }
}

static bool check(Step *step)
{
    Node *node = step->nodes[0];
    if (node->ranges.count == 0)
        return require_counted(step, node);
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    *plan = (Plan){.step = step,
                   .node = node,
                   .inside = node->ranges.count,
                   .renaming = {.arena = step->graph->arena, .scratch = step->scratch}};
    analysis_want_witnesses(step->analysis, false);
    survey(plan);
    lift_region(plan, node->body, true);
    return plan->moved.entries.count > 0 ||
           refuse(step, "all that it computes changes between iterations, or runs only under a "
                        "condition and may fault without it");
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Graph *graph = step->graph;
    for_each (change, plan->changes) {
        change->tasklet->assignments.count = 0;
        for_each (assignment, change->assignments)
            vector_push(graph->arena, &change->tasklet->assignments, *assignment);
        if (change->assignments.count == 0)
            node_delete(graph, change->tasklet);
    }
    for (int depth = plan->inside - 1; depth >= 0; depth--) {
        AssignmentList assignments = plan->prologues[depth].assignments;
        if (assignments.count == 0)
            continue;
        Node *tasklet = prologue_tasklet(step, plan->node, "invariant", assignments);
        node_insert_before(graph, prologue_split(step, plan->node, depth), tasklet);
        for_each (assignment, assignments)
            transient_move(graph, assignment->target->variable, node_region(tasklet));
        uses_note(step->uses, tasklet);
    }
    uses_note(step->uses, plan->node);
}

const Transform hoisting = {
    .name = "hoist",
    .summary = "compute what does not change in a loop or map before it",
    .description =
        "Invariant values and definitions of scalars move to a tasklet `x.invariant`. What changes "
        "only with the first ranges of a map moves out of the later ones, which become the map "
        "`x.<iterator>`. Anything that may fault moves only if every iteration evaluates it, and is "
        "then guarded by a test that there is an iteration.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .example_kernel = "kernel damp(n: size, m: size, dt: f64, d: f64[n], A: f64[n, m]) {\n"
                      "  decay: A[i, j] = A[i, j] * exp(-d[i] * sqrt(dt))\n"
                      "}\n",
    .example_script = "hoist decay",
};
