/* factor: save multiplications and divisions, at the price of other rounding. */
#include "transforms/arithmetic/values.h"

#include <math.h>

/* Longer sums and products are taken in pieces, since their parts are compared in pairs. */
enum { SUMMAND_LIMIT = 96, FACTOR_LIMIT = 8 };

typedef struct {
    bool is_negative;
    ExprList factors;
} Summand;

typedef VECTOR(Summand) Sum;

typedef struct {
    Assignment *assignment;
    const Expr *value;
} Change;

typedef struct {
    Arena *arena, *scratch;
    const Node *loop; /* the innermost around the tasklet at hand, or NULL */
    Table varying;    /* what changes from one of its iterations to the next */
    VECTOR(Change) changes;
} Plan;

static bool is_operation(const Expr *expr, Operator op)
{
    return expr->kind == EXPR_OPERATION && expr->op == op;
}

static bool is_varying(const Expr *expr, void *context)
{
    const Plan *plan = context;
    if (expr->kind != EXPR_ELEMENT && expr->kind != EXPR_INDEX)
        return expr->kind == EXPR_ADDRESS;
    VariableList variables = {0};
    expr_collect_variables(plan->scratch, expr, &variables);
    for_each (variable, variables)
        if ((*variable)->kind == VARIABLE_LOCAL || table_get(&plan->varying, *variable))
            return true;
    return false;
}

static bool varies(Plan *plan, const Expr *expr)
{
    return expr_find(expr, is_varying, plan);
}

/* ---- Products */

static void add_factors(Plan *plan, Summand *summand, const Expr *expr, int depth)
{
    bool has_room = depth < FACTOR_LIMIT && summand->factors.count < FACTOR_LIMIT;
    if (has_room && is_operation(expr, OP_MULTIPLY)) {
        add_factors(plan, summand, expr->operands[0], depth + 1);
        add_factors(plan, summand, expr->operands[1], depth + 1);
        return;
    }
    if (has_room && is_operation(expr, OP_NEGATE)) {
        summand->is_negative = !summand->is_negative;
        add_factors(plan, summand, expr->operands[0], depth + 1);
        return;
    }
    if (expr->kind == EXPR_LITERAL && type_is(expr->type, CLASS_REAL) && expr->literal.real < 0) {
        summand->is_negative = !summand->is_negative;
        expr = expr_unary(plan->arena, OP_NEGATE, expr);
    }
    vector_push(plan->scratch, &summand->factors, expr);
}

/* The invariant factors come first and together, so that their product can leave the loop. */
static const Expr *multiply_out(Plan *plan, ExprList factors)
{
    const Expr *parts[2] = {NULL, NULL};
    for_each (factor, factors) {
        const Expr **part = &parts[!plan->loop || varies(plan, *factor)];
        *part = *part ? expr_binary(plan->arena, OP_MULTIPLY, *part, *factor) : *factor;
    }
    return parts[0] && parts[1] ? expr_binary(plan->arena, OP_MULTIPLY, parts[0], parts[1])
                                : parts[!parts[0]];
}

/* How many of the factors are invariant, where a product of invariants is one. */
static int count_invariants(Plan *plan, const Expr *expr, int depth)
{
    if (!varies(plan, expr))
        return 1;
    if (depth == FACTOR_LIMIT || !is_operation(expr, OP_MULTIPLY))
        return 0;
    return count_invariants(plan, expr->operands[0], depth + 1) +
           count_invariants(plan, expr->operands[1], depth + 1);
}

static const Expr *improve_product(Plan *plan, const Expr *product)
{
    if (!plan->loop || !is_operation(product, OP_MULTIPLY) ||
        count_invariants(plan, product, 0) < 2)
        return product;
    Summand summand = {0};
    add_factors(plan, &summand, product, 0);
    product = multiply_out(plan, summand.factors);
    return summand.is_negative ? expr_unary(plan->arena, OP_NEGATE, product) : product;
}

/* ---- Sums */

static bool is_sum(const Expr *expr)
{
    return is_operation(expr, OP_ADD) || is_operation(expr, OP_SUBTRACT);
}

static int find_factor(const Summand *summand, const Expr *factor)
{
    for (int k = 0; summand->factors.count > 1 && k < summand->factors.count; k++)
        if (expr_equal(summand->factors.items[k], factor))
            return k;
    return -1;
}

/* The factor that most summands have, if two do. */
static const Expr *commonest_factor(Sum sum)
{
    const Expr *best = NULL;
    int best_count = 1;
    for (int first = 0; first + best_count < sum.count; first++)
        for_each (factor, sum.items[first].factors) {
            int count = 0;
            for (int k = first; k < sum.count; k++)
                count += find_factor(&sum.items[k], *factor) >= 0;
            if (count > best_count) {
                best = *factor;
                best_count = count;
            }
        }
    return best;
}

static const Expr *add_up(Plan *plan, Sum sum)
{
    const Expr *total = NULL;
    for_each (summand, sum) {
        const Expr *product = multiply_out(plan, summand->factors);
        if (total)
            total = expr_binary(plan->arena, summand->is_negative ? OP_SUBTRACT : OP_ADD, total,
                                product);
        else
            total = summand->is_negative ? expr_unary(plan->arena, OP_NEGATE, product) : product;
    }
    return total;
}

/* What is left of `c * (a + b)` joins the others as two summands, which may share more with them.
 */
static void add_rest(Plan *plan, Sum *sum, Summand summand)
{
    const Expr *only = summand.factors.count == 1 ? summand.factors.items[0] : NULL;
    if (!only || !is_sum(only) || only->depth > SUMMAND_LIMIT || sum->count >= SUMMAND_LIMIT) {
        vector_push(plan->scratch, sum, summand);
        return;
    }
    for (int k = 0; k < 2; k++) {
        Summand part = {.is_negative = summand.is_negative != (k == 1 && only->op == OP_SUBTRACT)};
        add_factors(plan, &part, only->operands[k], 0);
        add_rest(plan, sum, part);
    }
}

static const Expr *factor_sum(Plan *plan, Sum sum)
{
    for (const Expr *common; (common = commonest_factor(sum));) {
        Sum inner = {0}, rest = {0};
        int place = 0;
        for_each (summand, sum) {
            int position = find_factor(summand, common);
            if (position >= 0 && inner.count == 0) {
                place = rest.count;
                vector_push(plan->scratch, &rest, (Summand){.is_negative = summand->is_negative});
            }
            if (position < 0) {
                vector_push(plan->scratch, &rest, *summand);
                continue;
            }
            vector_remove(&summand->factors, position);
            summand->is_negative ^= rest.items[place].is_negative;
            add_rest(plan, &inner, *summand);
        }
        vector_push(plan->scratch, &rest.items[place].factors, common);
        vector_push(plan->scratch, &rest.items[place].factors, factor_sum(plan, inner));
        sum = rest;
    }
    return add_up(plan, sum);
}

static const Expr *improve(Plan *plan, const Expr *expr);

/* Returns the same sum of improved summands. `room` is how many more times it may be split. */
static const Expr *add_summands(Plan *plan, Sum *sum, const Expr *expr, bool is_negative, int *room)
{
    if (!is_sum(expr) || *room == 0) {
        Summand summand = {.is_negative = is_negative};
        expr = improve(plan, expr);
        add_factors(plan, &summand, expr, 0);
        vector_push(plan->scratch, sum, summand);
        return expr;
    }
    --*room;
    const Expr *left = add_summands(plan, sum, expr->operands[0], is_negative, room);
    const Expr *right =
        add_summands(plan, sum, expr->operands[1], is_negative != (expr->op == OP_SUBTRACT), room);
    return left == expr->operands[0] && right == expr->operands[1]
               ? expr
               : expr_binary(plan->arena, expr->op, left, right);
}

/* ---- Quotients */

static const Expr *improve_quotient(Plan *plan, const Expr *quotient)
{
    Arena *arena = plan->arena;
    const Expr *dividend = quotient->operands[0], *divisor = quotient->operands[1];
    const Expr *one = expr_integer(arena, quotient->type, 1);
    if (divisor->kind == EXPR_LITERAL) {
        Value inverse;
        operator_apply(OP_DIVIDE, one->type, (Value[]){one->literal, divisor->literal}, &inverse);
        bool is_usable =
            one->type == TYPE_F32 ? isnormal((float)inverse.real) : isnormal(inverse.real);
        return is_usable ? expr_binary(arena, OP_MULTIPLY, dividend,
                                       expr_literal(arena, one->type, inverse))
                         : quotient;
    }
    if (!plan->loop || varies(plan, divisor) || !varies(plan, dividend))
        return quotient;
    return expr_binary(arena, OP_MULTIPLY, dividend, expr_binary(arena, OP_DIVIDE, one, divisor));
}

static const Expr *improve(Plan *plan, const Expr *expr)
{
    if (expr->operand_count == 0 || expr_is_abrupt(expr))
        return expr;
    if (is_sum(expr)) {
        Sum sum = {0};
        int room = SUMMAND_LIMIT;
        expr = add_summands(plan, &sum, expr, false, &room);
        return commonest_factor(sum) ? factor_sum(plan, sum) : expr;
    }
    const Expr *operands[3];
    bool has_changed = false;
    for (int k = 0; k < expr->operand_count; k++) {
        operands[k] = improve(plan, expr->operands[k]);
        has_changed |= operands[k] != expr->operands[k];
    }
    if (has_changed)
        expr = expr_with_operands(plan->arena, expr, operands);
    if (is_operation(expr, OP_DIVIDE) && type_is(expr->type, CLASS_REAL))
        expr = improve_quotient(plan, expr);
    return improve_product(plan, expr);
}

static void enter_loop_around(Plan *plan, const Node *tasklet)
{
    const Node *loop = node_parent(tasklet);
    while (loop && loop->kind != NODE_LOOP && loop->ranges.count == 0)
        loop = node_parent(loop);
    if (loop == plan->loop)
        return;
    plan->loop = loop;
    plan->varying = (Table){0};
    if (!loop)
        return;
    Arena *arena = plan->scratch;
    if (loop->ranges.count)
        table_put(arena, &plan->varying, loop->ranges.items[loop->ranges.count - 1].iterator, loop);
    for_each_node (node, loop->body)
        for_each (binding, node->bindings)
            table_put(arena, &plan->varying, binding->symbol, loop);
    Effects effects = node_effects(arena, loop);
    for_each (access, effects.accesses)
        if (access_writes(access))
            table_put(arena, &plan->varying, access->array, loop);
}

static bool check(Step *step)
{
    if (!step->graph->may_reassociate)
        return refuse(step, "it changes rounding; allow that with the step 'reassociate' or -O3");
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    *plan = (Plan){.arena = step->graph->arena, .scratch = step->scratch};
    NodeList nodes = node_subtree(step->scratch, step->nodes[0]);
    for_each (node, nodes)
        for_each (assignment, (*node)->assignments) {
            enter_loop_around(plan, *node);
            const Expr *value = improve(plan, assignment->value);
            if (value != assignment->value && value->depth <= EXPR_DEPTH_LIMIT)
                vector_push(step->scratch, &plan->changes, (Change){assignment, value});
        }
    return plan->changes.count > 0 ||
           refuse(step, "no floating-point sum has a common factor, and no divisor is invariant");
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    for_each (change, plan->changes)
        change->assignment->value = change->value;
}

const Transform factoring = {
    .name = "factor",
    .summary = "pull common factors out of sums, and multiply by reciprocals",
    .description =
        "In every tasklet of the target, `c * a + c * b` becomes `c * (a + b)`, and `a / d` becomes "
        "`a * (1 / d)` if `d` is the same throughout the innermost range. The factors of a product "
        "that are so come together, as in `(dt * dt * (1 / h)) * a`; `hoist` then computes them once. Conditions, subscripts and the operands of rounding functions are left "
        "alone. It changes rounding, so it is refused without `reassociate` or -O3.",
    .pattern = {{"code", KIND(NODE_TASKLET) | KIND_ITERATION | KIND(NODE_LIBRARY), LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .keeps_uses = true,
    .may_not_pay = true,
    .example_kernel = "kernel slope(n: size, h: f64, x: f64[n], y: f64[n]) {\n"
                      "  edge: y[i] = x[i + 1] / h - x[i - 1] / h\n"
                      "}\n",
    .example_script = "reassociate\nfactor edge",
};
