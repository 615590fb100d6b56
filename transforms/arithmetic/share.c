/* share: compute a repeated value once, by numbering the values of straight-line code. */
#include "base/text.h"
#include "transforms/arithmetic/values.h"
#include "transforms/uses.h"

#include <inttypes.h>

typedef struct Occurrence Occurrence;

/* All the expressions that have the same form and read the same versions of their arrays. */
typedef struct {
    int number;
    const Occurrence *first; /* that is sure to be evaluated */
    const Node *tasklet;     /* that holds it */
    bool is_repeated, leaves_tasklet;
    const Expr *scalar;
} Number;

struct Occurrence {
    const Expr *expr;
    Number *number;
    Occurrence **operands;
};

typedef struct {
    Step *step;
    NodeList tasklets;
    Table numbers;                    /* by a text that describes the value */
    Table versions;                   /* from an array to a Number that its last write took */
    VECTOR(Occurrence *) occurrences; /* the guard and the value of each assignment */
    int count;
    bool has_repeat;
} Plan;

static Number *fresh_number(Plan *plan)
{
    Number *number = arena_new(plan->step->scratch, Number);
    number->number = ++plan->count;
    return number;
}

static Occurrence *number_expr(Plan *plan, const Expr *expr);

static void describe_index(Plan *plan, Text *key, const Index *index)
{
    text_format(key, "(%" PRId64, index->constant);
    for_each_term (term, index) {
        const Atom *atom = term->atom;
        text_format(key, " %" PRId64 "*%d:%" PRIu64 ":%d", term->coefficient, (int)atom->kind,
                    atom->symbol ? atom->symbol->serial : 0,
                    atom->value ? number_expr(plan, atom->value)->number->number : 0);
        for (int k = 0; k < atom->operand_count; k++)
            describe_index(plan, key, atom->operands[k]);
    }
    text_append(key, ")");
}

static void describe_head(Plan *plan, Text *key, const Expr *expr)
{
    text_format(key, "%d %d ", (int)expr->kind, (int)expr->type);
    if (expr->kind == EXPR_LITERAL) {
        unsigned char bytes[sizeof(Value)] = {0};
        value_store(expr->type, expr->literal, bytes);
        for (int k = 0; k < type_size(expr->type); k++)
            text_format(key, "%02x", bytes[k]);
    } else if (expr->kind == EXPR_INDEX) {
        describe_index(plan, key, expr->index);
    } else if (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS) {
        const Number *version = table_get(&plan->versions, expr->variable);
        text_format(key, "%" PRIu64 "@%d", expr->variable->serial, version ? version->number : 0);
        for (int k = 0; k < expr->variable->rank; k++)
            describe_index(plan, key, expr->subscripts[k]);
    } else if (expr->kind == EXPR_OPERATION) {
        text_format(key, "%d", (int)expr->op);
    } else if (expr->kind == EXPR_CALL) {
        text_format(key, "%" PRIu64, expr->function->serial);
    }
}

static Occurrence *number_expr(Plan *plan, const Expr *expr)
{
    Arena *arena = plan->step->scratch;
    Occurrence *occurrence = arena_new(arena, Occurrence);
    occurrence->expr = expr;
    occurrence->operands = arena_array(arena, Occurrence *, expr->operand_count);
    Text key = {.arena = arena};
    describe_head(plan, &key, expr);
    for (int k = 0; k < expr->operand_count; k++) {
        occurrence->operands[k] = number_expr(plan, expr->operands[k]);
        text_format(&key, ",%d", occurrence->operands[k]->number->number);
    }
    occurrence->number = table_get_text(&plan->numbers, text_string(&key));
    if (!occurrence->number) {
        occurrence->number = fresh_number(plan);
        table_put_text(arena, &plan->numbers, text_string(&key), occurrence->number);
    }
    return occurrence;
}

/* The parts of a repeated value are not repeats themselves. */
static void find_repeats(Plan *plan, const Node *tasklet, const Occurrence *occurrence,
                         bool is_certain)
{
    Number *number = occurrence->number;
    const Expr *expr = occurrence->expr;
    if (number->first) {
        number->is_repeated = plan->has_repeat = true;
        number->leaves_tasklet |= number->tasklet != tasklet;
        return;
    }
    for (int k = 0; k < expr->operand_count; k++)
        find_repeats(plan, tasklet, occurrence->operands[k],
                     is_certain && !operand_is_lazy(expr, k));
    if (is_certain && expr_is_worth_keeping(expr)) {
        number->first = occurrence;
        number->tasklet = tasklet;
    }
}

static void visit(Plan *plan, const Node *tasklet, const Expr *expr, bool is_certain)
{
    if (!expr)
        return;
    Occurrence *occurrence = number_expr(plan, expr);
    vector_push(plan->step->scratch, &plan->occurrences, occurrence);
    find_repeats(plan, tasklet, occurrence, is_certain);
}

static void visit_statement(Plan *plan, Node *statement)
{
    Arena *arena = plan->step->scratch;
    Effects effects = node_effects(arena, statement);
    int next = 0;
    for (int k = 0; k < statement->assignments.count || k == 0; k++) {
        bool is_assignment = k < statement->assignments.count;
        if (is_assignment) {
            const Assignment *assignment = &statement->assignments.items[k];
            visit(plan, statement, assignment->guard, true);
            visit(plan, statement, assignment->value, !assignment->guard);
        }
        for (; next < effects.accesses.count; next++) {
            const Access *access = &effects.accesses.items[next];
            if (is_assignment && access->position > k)
                break;
            if (access_writes(access))
                table_put(arena, &plan->versions, access->array, fresh_number(plan));
        }
    }
    if (statement->kind == NODE_TASKLET)
        vector_push(arena, &plan->tasklets, statement);
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    plan->step = step;
    Node *node = step->nodes[0];
    if (node->kind == NODE_TASKLET) {
        if (!require_free_tasklet(step, node))
            return false;
        visit_statement(plan, node);
    } else if (node->body->is_machine) {
        return refuse(step, "its body is a state machine, not straight-line code");
    } else {
        for_each_statement (statement, node->body)
            visit_statement(plan, statement);
    }
    return plan->has_repeat ||
           refuse(step, "no value that is sure to be computed is needed again before a write "
                        "changes what it reads");
}

/* Appends to the tasklet the definitions that the result needs. */
static const Expr *rebuild(Graph *graph, Node *tasklet, const Occurrence *occurrence,
                           Location location)
{
    Number *number = occurrence->number;
    if (number->scalar)
        return number->scalar;
    Arena *arena = graph->arena;
    const Expr *expr = occurrence->expr;
    const Expr **operands = arena_array(arena, const Expr *, expr->operand_count);
    for (int k = 0; k < expr->operand_count; k++)
        operands[k] = rebuild(graph, tasklet, occurrence->operands[k], location);
    expr = expr_with_operands(arena, expr, operands);
    if (number->first != occurrence || !number->is_repeated)
        return expr;
    Variable *scalar =
        scalar_for(arena, number->leaves_tasklet ? VARIABLE_TRANSIENT : VARIABLE_LOCAL, expr);
    if (number->leaves_tasklet)
        transient_move(graph, scalar, node_region(tasklet));
    number->scalar = expr_variable(arena, scalar);
    vector_push(arena, &tasklet->assignments,
                (Assignment){.target = number->scalar, .value = expr, .location = location});
    return number->scalar;
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Occurrence **next = plan->occurrences.items;
    for_each (tasklet, plan->tasklets) {
        AssignmentList old = (*tasklet)->assignments;
        (*tasklet)->assignments = (AssignmentList){0};
        for_each (assignment, old) {
            if (assignment->guard)
                assignment->guard = rebuild(step->graph, *tasklet, *next++, assignment->location);
            assignment->value = rebuild(step->graph, *tasklet, *next++, assignment->location);
            vector_push(step->graph->arena, &(*tasklet)->assignments, *assignment);
        }
        uses_note(step->uses, *tasklet);
    }
}

const Transform value_sharing = {
    .name = "share",
    .summary = "compute a repeated value once",
    .description =
        "Works on one tasklet, or on the tasklets that lie directly in the body of a loop, map, "
        "branch or scope. A value is kept until an array that it reads is written. One that is "
        "only computed under a condition is never computed without it.",
    .pattern = {{"code", KIND(NODE_TASKLET) | KIND_ITERATION | KIND(NODE_BRANCH) | KIND(NODE_SCOPE),
                 LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .example_kernel = "kernel turn(n: size, a: f64[n], x: f64[n], y: f64[n]) {\n"
                      "  both: map i in 0:n {\n"
                      "    x[i] = x[i] * sin(a[i])\n"
                      "    y[i] = y[i] / sin(a[i])\n"
                      "  }\n"
                      "}\n",
    .example_script = "share both",
};
