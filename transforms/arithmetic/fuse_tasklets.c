/* fuse_tasklets: make one tasklet of neighbours, and keep their scalars inside it. */
#include "transforms/arithmetic/values.h"
#include "transforms/uses.h"

/* A deeper value keeps its name, for the reader's sake and to bound the depth of the result. */
enum { SUBSTITUTION_DEPTH = 24, REPETITION_DEPTH = 4 };

enum { REPEAT };

static const Parameter params[] = {
    [REPEAT] = {"repeat", PARAMETER_BOOL, "also write out a short value that is read several times",
                .fallback = "false"},
    {0},
};

typedef struct {
    NodeList tasklets;
    Table members;  /* the same, as a set */
    Table confined; /* the scalars that become locals */
} Plan;

static bool is_confined(Step *step, const Plan *plan, const Variable *scalar)
{
    NodeList users = uses_of(step->uses, step->scratch, scalar);
    for_each (user, users)
        if (!table_get(&plan->members, *user))
            return false;
    return true;
}

/* A scalar qualifies if it is written first, always, and used nowhere else. */
static bool find_confined(Step *step, Plan *plan)
{
    Arena *arena = step->scratch;
    Table seen = {0};
    for_each (tasklet, plan->tasklets) {
        Effects effects = node_own_effects(arena, *tasklet);
        for_each (access, effects.accesses) {
            const Variable *scalar = access->array;
            if (scalar->rank || scalar->kind != VARIABLE_TRANSIENT)
                continue;
            if (!table_get(&seen, scalar) && access->kind == ACCESS_WRITE &&
                is_confined(step, plan, scalar))
                table_put(arena, &plan->confined, scalar, scalar);
            table_put(arena, &seen, scalar, scalar);
            bool needs_memory =
                access->is_exposed || (access_writes(access) && access->is_conditional) ||
                (access->update &&
                 expr_is_callback((*tasklet)->assignments.items[access->position].value));
            if (needs_memory)
                table_put(arena, &plan->confined, scalar, NULL);
        }
    }
    for_each (entry, plan->confined.entries)
        if (entry->value)
            return true;
    return false;
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    Node *first = step->nodes[0];
    if (!require_free_tasklet(step, first))
        return false;
    bool is_in_machine = node_region(first)->is_machine;
    for (Node *node = first; node && node->kind == NODE_TASKLET;
         node = is_in_machine ? node->next : statement_next(node)) {
        vector_push(step->scratch, &plan->tasklets, node);
        table_put(step->scratch, &plan->members, node, node);
    }
    return find_confined(step, plan) || plan->tasklets.count > 1 ||
           refuse(step, "no tasklet follows it, and it has no scalar to itself");
}

/* Each write of a confined scalar defines a new local. */
static AssignmentList gather(Step *step, const Plan *plan)
{
    Arena *arena = step->graph->arena;
    Rewriter rewriter = {.arena = arena, .scratch = step->scratch};
    AssignmentList gathered = {0};
    for_each (tasklet, plan->tasklets)
        for_each (original, (*tasklet)->assignments) {
            Assignment assignment = rewrite_assignment(&rewriter, *original);
            if (!assignment.location.line)
                assignment.location = (*tasklet)->location;
            const Variable *scalar = original->target ? original->target->variable : NULL;
            if (scalar && table_get(&plan->confined, scalar)) {
                const Expr *old = assignment.target;
                Variable *local =
                    variable_create(arena, VARIABLE_LOCAL, scalar->name, scalar->type, 0, NULL);
                if (assignment.update)
                    assignment.value =
                        expr_updated(arena, assignment.update, old, assignment.value);
                assignment.update = OP_NONE;
                assignment.target = expr_variable(arena, local);
                rewriter_rename(&rewriter, scalar, local);
            }
            vector_push(step->scratch, &gathered, assignment);
        }
    return gathered;
}

/* ---- Substituting the locals that are read once */

typedef struct {
    Arena *arena;
    Table reads;       /* from a local to an int */
    Table definitions; /* from a local to its Assignment */
    Table last_writes; /* from an array to an Assignment */
    const Assignment *since;
    bool may_repeat;
} Substitution;

static bool count_read(const Expr *expr, void *context)
{
    Substitution *substitution = context;
    if (expr->kind != EXPR_ELEMENT || expr->variable->kind != VARIABLE_LOCAL)
        return false;
    int *reads = table_get(&substitution->reads, expr->variable);
    if (!reads) {
        reads = arena_new(substitution->arena, int);
        table_put(substitution->arena, &substitution->reads, expr->variable, reads);
    }
    ++*reads;
    return false;
}

static bool is_stale(const Expr *expr, void *context)
{
    const Substitution *substitution = context;
    if (expr->kind != EXPR_ELEMENT && expr->kind != EXPR_ADDRESS)
        return false;
    const Assignment *write = table_get(&substitution->last_writes, expr->variable);
    return write && write > substitution->since;
}

/* Counts the definition itself as a read. A definition that is used up loses its value. */
static const Expr *substitute(const Expr *expr, void *context)
{
    Substitution *substitution = context;
    Assignment *definition =
        expr->kind == EXPR_ELEMENT ? table_get(&substitution->definitions, expr->variable) : NULL;
    if (!definition)
        return expr;
    int *reads = table_get(&substitution->reads, expr->variable);
    const Expr *value = definition->value;
    if (*reads != 2 && !(substitution->may_repeat && value->depth <= REPETITION_DEPTH))
        return expr;
    substitution->since = definition;
    if (expr_is_callback(value) || value->depth > SUBSTITUTION_DEPTH ||
        expr_find(value, is_stale, substitution))
        return expr;
    if (--*reads == 1)
        definition->value = NULL;
    return value;
}

static void note_callback(Substitution *substitution, const Assignment *assignment)
{
    const Expr *value = assignment->value;
    for (int k = 0; expr_is_callback(value) && k < value->operand_count; k++)
        if (value->operands[k]->kind == EXPR_ADDRESS)
            table_put(substitution->arena, &substitution->last_writes, value->operands[k]->variable,
                      assignment);
}

static void note_target(Substitution *substitution, const Assignment *assignment)
{
    const Expr *target = assignment->target;
    if (target)
        table_put(substitution->arena,
                  target->variable->kind == VARIABLE_LOCAL ? &substitution->definitions
                                                           : &substitution->last_writes,
                  target->variable, assignment);
}

static bool has_room(const Expr *expr)
{
    return !expr || expr->depth < EXPR_DEPTH_LIMIT - 2 * SUBSTITUTION_DEPTH;
}

static void substitute_locals(Step *step, AssignmentList assignments)
{
    Substitution substitution = {.arena = step->scratch,
                                 .may_repeat = step->settings[REPEAT].integer};
    for_each (assignment, assignments) {
        expr_find(assignment->guard, count_read, &substitution);
        expr_find(assignment->value, count_read, &substitution);
        expr_find(assignment->target, count_read, &substitution);
    }
    Rewriter rewriter = {
        .arena = step->graph->arena, .on_value = substitute, .context = &substitution};
    for_each (assignment, assignments) {
        bool fits = has_room(assignment->guard) && has_room(assignment->value) &&
                    has_room(assignment->target);
        if (fits) {
            assignment->guard = rewrite_expr(&rewriter, assignment->guard);
            assignment->value = rewrite_expr(&rewriter, assignment->value);
        }
        /* The subscripts of the target are evaluated after a callback. */
        note_callback(&substitution, assignment);
        if (fits)
            assignment->target =
                rewrite_assignment(&rewriter, (Assignment){.target = assignment->target}).target;
        note_target(&substitution, assignment);
    }
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Node *first = step->nodes[0];
    AssignmentList assignments = gather(step, plan);
    substitute_locals(step, assignments);
    first->assignments = (AssignmentList){0};
    for_each (assignment, assignments)
        if (assignment->value)
            vector_push(step->graph->arena, &first->assignments, *assignment);
    for (int k = 1; k < plan->tasklets.count; k++)
        node_delete(step->graph, plan->tasklets.items[k]);
    /* The last declaration is the cheapest to remove. */
    for (int k = plan->confined.entries.count - 1; k >= 0; k--)
        if (plan->confined.entries.items[k].value)
            transient_move(step->graph, plan->confined.entries.items[k].value, NULL);
    uses_note(step->uses, first);
}

const Transform tasklet_fusion = {
    .name = "fuse_tasklets",
    .summary = "merge a tasklet with the tasklets that follow it",
    .description =
        "The whole run of tasklets becomes one, with the label of the first. A scalar that is set "
        "there and used nowhere else becomes a local, and a local that is read once is replaced by "
        "its value unless a write lies in between.",
    .pattern = {{"first", KIND(NODE_TASKLET), LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .example_kernel = "kernel bend(n: size, x: f64[n]) {\n"
                      "  map i in 0:n {\n"
                      "    first: var t = x[i] + 1\n"
                      "    var u = t * t\n"
                      "    x[i] = sqrt(u)\n"
                      "  }\n"
                      "}\n",
    .example_script = "fuse_tasklets first",
};
