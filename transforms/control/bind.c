/* bind: read a threshold once, before the range that is compared with it. */
#include "transforms/data/elements.h"
#include "transforms/data/prologue.h"
#include "transforms/private.h"

typedef struct {
    const Expr *element;
    const Variable *iterator;
    const Expr *value; /* that replaces the element */
} Plan;

static bool compares(const Expr *expr, void *context)
{
    const Plan *plan = context;
    return expr->kind == EXPR_OPERATION && operator_is_comparison(expr->op) &&
           expr->operands[0]->depth <= 3 && expr->operands[1]->depth <= 3 &&
           type_is(expr_operand_type(expr), CLASS_SIGNED) &&
           expr_mentions(expr, plan->element->variable) && expr_mentions(expr, plan->iterator);
}

static bool is_compared(const Node *statement, Plan *plan)
{
    bool is_so = expr_find(statement->condition, compares, plan);
    for_each (assignment, statement->assignments)
        is_so = is_so || expr_find(assignment->guard, compares, plan) ||
                expr_find(assignment->value, compares, plan);
    return is_so;
}

/* Every iteration makes the read, and finds the same value. */
static bool is_threshold(Step *step, const Access *access, const Effects *effects)
{
    const Node *nest = step->nodes[0];
    const Variable *array = access->array;
    if (access->kind != ACCESS_READ || access->is_exposed || access->is_conditional ||
        access->condition || !type_is(array->type, CLASS_SIGNED) || effects_write(effects, array) ||
        variable_is_inside(array, nest))
        return false;
    for (int k = 0; k < array->rank; k++)
        if (index_varies_inside(step, access->subscripts[k], nest, nest->ranges.count - 1))
            return false;
    return true;
}

static bool check(Step *step)
{
    const Node *nest = step->nodes[0];
    Effects effects = node_effects(step->scratch, nest);
    if (!nest->ranges.count || nest->body->is_machine || effects.callback ||
        prologue_least_depth(nest, &effects) >= nest->ranges.count)
        return refuse(step, "whether it has an iteration is not known before it starts");
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    plan->iterator = nest->ranges.items[nest->ranges.count - 1].iterator;
    for_each_statement (statement, nest->body) {
        Effects own = node_own_effects(step->scratch, statement);
        for_each (access, own.accesses) {
            if (statement->callee || !is_threshold(step, access, &effects))
                continue;
            plan->element = expr_element(step->graph->arena, access->array, access->subscripts);
            if (is_compared(statement, plan))
                return true;
        }
        /* What follows a jump or a while loop may never run. */
        if (statement->kind != NODE_TASKLET)
            break;
    }
    return refuse(step, "it does not begin by comparing '%s' with an integer that stays the same",
                  plan->iterator->name);
}

static const Expr *replace(const Expr *expr, void *context)
{
    const Plan *plan = context;
    return expr_equal(expr, plan->element) ? plan->value : expr;
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    int depth = step->nodes[0]->ranges.count - 1;
    const Expr *runs = prologue_guard(step, step->nodes[0], depth);
    Node *nest = prologue_split(step, step->nodes[0], depth);
    Variable *symbol =
        symbol_create(arena, arena_format(arena, "%s_value", plan->element->variable->name));
    symbol->type = plan->element->type;
    plan->value = expr_cast(arena, symbol->type, expr_variable(arena, symbol));
    Rewriter rewriter = {
        .arena = arena, .scratch = step->scratch, .on_value = replace, .context = plan};
    rewrite_region(&rewriter, nest->body);
    Node *scope =
        node_create(graph, NODE_SCOPE, derived_label(step, nest, "bound"), nest->location);
    vector_push(arena, &scope->bindings, (Binding){symbol, index_from_expr(arena, plan->element)});
    node_wrap(graph, nest, scope);
    if (runs)
        node_wrap(graph, scope,
                  branch_create(graph, derived_label(step, nest, "runs"), nest->location, runs));
}

const Transform threshold_binding = {
    .name = "bind",
    .summary = "read a threshold once, before the range that is compared with it",
    .description =
        "If every iteration compares the last iterator with the same signed integer from memory, "
        "the scope `x.bound` reads that once, under a branch `x.runs` unless the range is known to "
        "have a value. `split` can then cut the range there. The last range of a map with several "
        "becomes the map `x.<iterator>`.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .check = check,
    .apply = apply,
    .sweeps_once = true,
    .example_kernel = "kernel mask(n: size, m: size, length: i32[n], x: f32[n, m]) {\n"
                      "  rows: map i in 0:n, j in 0:m {\n"
                      "    if j >= length[i] { x[i, j] = 0 }\n"
                      "  }\n"
                      "}\n",
    .example_script = "bind rows",
};
