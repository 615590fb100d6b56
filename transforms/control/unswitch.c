/* unswitch: test an invariant condition once, around two copies of a loop or map. */
#include "analysis/faults.h"
#include "transforms/arithmetic/values.h"
#include "transforms/control/decided.h"
#include "transforms/control/pieces.h"
#include "transforms/private.h"

/* Each condition doubles the code, so `all` leaves a nest with more than this alone. */
enum { SWEEP_CONDITION_LIMIT = 3 };

typedef struct {
    Step *step;
    Node *nest;
    Effects effects;
    ExprList conditions; /* that can be hoisted; the first is */
    const Expr *runs;    /* what must hold before the first is tested, or NULL */
    bool has_risky;      /* another is invariant, but cannot be tested early */
} Plan;

static bool may_fault(const Expr *expr, void *context)
{
    (void)context;
    switch (expr->kind) {
    case EXPR_INDEX:
        return !index_is_pure(expr->index);
    case EXPR_ELEMENT:
        /* A transient may not have been written where the nest would not have read it. */
        return expr->variable->rank > 0 || expr->variable->kind == VARIABLE_TRANSIENT;
    default:
        return operation_may_fault(expr);
    }
}

static bool is_invariant(const Plan *plan, const Expr *condition)
{
    Arena *arena = plan->step->scratch;
    VariableList variables = {0};
    expr_collect_variables(arena, condition, &variables);
    for_each (variable, variables)
        if ((*variable)->kind == VARIABLE_SYMBOL
                ? index_varies_inside(plan->step, index_symbol(arena, *variable), plan->nest, 0)
                : (*variable)->kind == VARIABLE_LOCAL || variable_is_inside(*variable, plan->nest))
            return false;
    return variables.count && !effects_change_expr(&plan->effects, condition);
}

/* A read that the nest might not have made could race in a map around it. */
static bool may_race(const Plan *plan, const Expr *condition)
{
    Arena *arena = plan->step->scratch;
    AccessList reads = expr_reads(arena, condition, plan->nest);
    for (const Node *outer = node_parent(plan->nest); outer; outer = node_parent(outer))
        for_each (read, reads)
            if (outer->kind == NODE_MAP && !variable_is_inside(read->array, outer)) {
                Effects effects = node_effects(arena, outer);
                if (effects_write(&effects, read->array))
                    return true;
            }
    return false;
}

/* The condition that the body runs at least once, or NULL if that cannot be said beforehand. */
static const Expr *runs_at_all(const Plan *plan)
{
    Arena *arena = plan->step->graph->arena;
    const Expr *runs = plan->nest->condition;
    for_each (range, plan->nest->ranges) {
        for_each (other, plan->nest->ranges)
            if (range_mentions(range, other->iterator))
                return NULL;
        runs = expr_and(arena, runs, pieces_has_more_than(arena, range, 0));
    }
    return runs;
}

/* `is_certain` says that the first iteration evaluates the expression. */
static void search(Plan *plan, const Expr *expr, bool is_condition, bool is_certain)
{
    if (!expr || plan->conditions.count > SWEEP_CONDITION_LIMIT)
        return;
    if (is_condition && is_invariant(plan, expr)) {
        bool is_safe = !expr_find(expr, may_fault, NULL) && !may_race(plan, expr);
        const Expr *runs = is_safe || !is_certain ? NULL : runs_at_all(plan);
        if (is_safe || runs) {
            for_each (known, plan->conditions)
                if (expr_equal(*known, expr))
                    return;
            plan->runs = plan->conditions.count ? plan->runs : runs;
            vector_push(plan->step->scratch, &plan->conditions, expr);
            return;
        }
        plan->has_risky = true;
    }
    Operator op = expr->kind == EXPR_OPERATION ? expr->op : OP_NONE;
    bool is_logic = op == OP_AND || op == OP_OR || op == OP_NOT;
    for (int k = 0; k < expr->operand_count; k++)
        search(plan, expr->operands[k], is_logic || (op == OP_SELECT && k == 0),
               is_certain && (k == 0 || (!is_logic && op != OP_SELECT)));
}

static bool check(Step *step)
{
    Node *nest = step->nodes[0];
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    *plan = (Plan){.step = step, .nest = nest, .effects = node_effects(step->scratch, nest)};
    bool may_be_skipped = nest->body->is_machine || plan->effects.callback;
    for_each_node (node, nest->body) {
        bool is_certain = !may_be_skipped && node_region(node) == nest->body;
        search(plan, node->condition, node->kind == NODE_BRANCH, is_certain);
        for_each (assignment, node->assignments) {
            search(plan, assignment->guard, true, is_certain);
            search(plan, assignment->value, false, is_certain && !assignment->guard);
        }
        may_be_skipped |= node->kind == NODE_JUMP || node->condition;
    }
    if (plan->conditions.count == 0)
        return refuse(step, plan->has_risky
                                ? "its invariant condition is not always tested, and testing it "
                                  "beforehand could fault"
                                : "no condition in it is the same in every iteration");
    if (step->is_sweep && plan->conditions.count > SWEEP_CONDITION_LIMIT)
        return refuse(step, "it has too many invariant conditions");
    return require_room(step, nest, 1, 2);
}

typedef struct {
    const Expr *condition, *truth;
} Assumption;

static const Expr *substitute(const Expr *expr, void *context)
{
    const Assumption *assumption = context;
    return expr_equal(expr, assumption->condition) ? assumption->truth : expr;
}

static void assume(Step *step, Node *nest, const Expr *condition, bool truth)
{
    Assumption assumption = {condition, expr_bool(step->graph->arena, truth)};
    Rewriter rewriter = {.arena = step->graph->arena,
                         .scratch = step->scratch,
                         .on_value = substitute,
                         .context = &assumption};
    rewrite_region(&rewriter, nest->body);
    decided_prune(step, nest->body);
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Graph *graph = step->graph;
    Node *nest = plan->nest, *other = pieces_copy(graph, nest, "else");
    const Expr *condition = plan->conditions.items[0];
    Node *branch = branch_create(graph, derived_label(step, nest, "switch"), nest->location,
                                 expr_and(graph->arena, plan->runs, condition));
    node_wrap(graph, nest, branch);
    region_append(graph, branch->otherwise, other);
    assume(step, nest, condition, true);
    assume(step, other, condition, false);
}

const Transform unswitching = {
    .name = "unswitch",
    .summary = "test an invariant condition once, around two copies of a loop or map",
    .description =
        "It takes the first condition of a branch, guard or select, or part of one, that is the "
        "same in every iteration. The branch `x.switch` then chooses between `x`, in which that "
        "holds, and `x.else`. A condition that may fault, as by reading an array, is taken only if "
        "the first iteration is certain to test it, and is tested only if there is one.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel scale(n: size, a: f64, x: f64[n]) {\n"
                      "  each: map i in 0:n { if a == 0 { x[i] = 0 } else { x[i] *= a } }\n"
                      "}\n",
    .example_script = "unswitch each",
};
