/* stride: step over the iterations that a test of parity skips. */
#include "analysis/faults.h"
#include "transforms/control/decided.h"
#include "transforms/control/pieces.h"
#include "transforms/private.h"

enum { PERIOD_LIMIT = 1024 };

typedef struct {
    const Expr **test;
    bool is_inverted; /* the work is done where the test fails */
    const Index *gap; /* from the first value to the first that works */
    int64_t period;
} Plan;

/* Finds the test under which all the work of the body happens. */
static void find_test(const Node *nest, Plan *plan)
{
    Node *only = nest->body->is_machine ? NULL : region_only_statement(nest->body);
    if (only && only->kind == NODE_BRANCH && (!only->body->first || !only->otherwise->first)) {
        plan->test = &only->condition;
        plan->is_inverted = !only->body->first;
    } else if (only && only->kind == NODE_TASKLET && only->assignments.count == 1 &&
               only->assignments.items->guard) {
        plan->test = &only->assignments.items->guard;
    }
}

static const Index *symbolic_operand(Arena *arena, const Expr *test, int side)
{
    const Expr *operand = test->operands[side];
    while (operand->kind == EXPR_CAST && type_is(operand->operands[0]->type, CLASS_INTEGER) &&
           type_holds(operand->type, operand->operands[0]->type))
        operand = operand->operands[0];
    if (!type_is(operand->type, CLASS_SIGNED))
        return NULL;
    const Index *index = index_from_expr(arena, operand);
    return index_is_pure(index) ? index : NULL;
}

/* For `(iterator + offset) % period == residue`, with the modulo on that side. */
static bool solve(Step *step, Plan *plan, const Expr *test, int side)
{
    Arena *arena = step->graph->arena;
    const Node *nest = step->nodes[0];
    int last = nest->ranges.count - 1;
    const Range *range = &nest->ranges.items[last];
    const Index *phase = symbolic_operand(arena, test, side);
    const Index *residue = symbolic_operand(arena, test, 1 - side);
    const Atom *modulo = phase && residue ? index_as_atom(phase) : NULL;
    int64_t slope;
    if (!modulo || modulo->kind != ATOM_MODULO ||
        !index_is_constant(modulo->operands[1], &plan->period) || plan->period < 2 ||
        plan->period > PERIOD_LIMIT || (test->op == OP_NOT_EQUAL && plan->period != 2) ||
        !index_is_linear_in(modulo->operands[0], range->iterator, &slope) || slope != 1 ||
        index_mentions(residue, range->iterator))
        return false;
    const Expr *is_residue =
        expr_and(arena, expr_relation(arena, residue, OP_GREATER_EQUAL, index_constant(arena, 0)),
                 expr_relation(arena, residue, OP_LESS, modulo->operands[1]));
    if (!proved(analysis_holds(step->analysis, region_first_statement(nest->body), is_residue)))
        return false;
    const Index *first =
        index_substitute(arena, modulo->operands[0], range->iterator, range->begin);
    const Index *distance = index_subtract(arena, residue, first);
    plan->gap = index_modulo(arena, index_offset(arena, distance, test->op == OP_NOT_EQUAL),
                             modulo->operands[1]);
    return !plan->gap->overflowed;
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    const Node *nest = step->nodes[0];
    if (!nest->ranges.count)
        return refuse(step, "it does not run over a range");
    const Range *range = &nest->ranges.items[nest->ranges.count - 1];
    if (!index_is(range->step, 1) || !index_is_pure(range->begin))
        return refuse(step, "'%s' must count up by 1, from a start that reads no data",
                      range->iterator->name);
    find_test(nest, plan);
    if (!plan->test)
        return refuse(step, "its work is not all under one test");
    const Expr *test = plan->is_inverted ? expr_not(step->scratch, *plan->test) : *plan->test;
    bool compares =
        test->kind == EXPR_OPERATION && (test->op == OP_EQUAL || test->op == OP_NOT_EQUAL);
    if (!compares || (!solve(step, plan, test, 0) && !solve(step, plan, test, 1)))
        return refuse(step, "its test does not pick values of '%s' at a constant distance",
                      range->iterator->name);
    return require_modest(step, range, PERIOD_LIMIT);
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Arena *arena = step->graph->arena;
    Node *nest = step->nodes[0];
    Range *range = &nest->ranges.items[nest->ranges.count - 1];
    range->begin = index_add(arena, range->begin, plan->gap);
    range->step = index_constant(arena, plan->period);
    range->iterator->type = TYPE_I64;
    *plan->test = expr_bool(arena, !plan->is_inverted);
    decided_prune(step, nest->body);
}

const Transform striding = {
    .name = "stride",
    .summary = "step over the iterations that a test of parity skips",
    .description =
        "If all the work of the body is under one test such as `(i + j) % 2 == color`, as in a "
        "red-black sweep, the last range starts at the first value that passes and steps by the "
        "period. The test is dropped. It is refused unless the period is a constant, and what the "
        "modulo is compared with is proved to lie below it and not below 0.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel red(n: size, m: size, u: f64[n, m]) {\n"
                      "  cells: map i in 0:n, j in 0:m {\n"
                      "    if (i + j) % 2 == 0 { u[i, j] *= 2 }\n"
                      "  }\n"
                      "}\n",
    .example_script = "stride cells",
};
