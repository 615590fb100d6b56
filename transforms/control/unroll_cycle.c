/* unroll_cycle: unroll a loop by the period of the integers that it permutes or toggles. */
#include "analysis/cost.h"
#include "transforms/band.h"
#include "transforms/control/pieces.h"

enum { PERIOD_LIMIT = 6, SCALAR_LIMIT = 32 };

/* ---- Running an iteration on what is known */

/* A scalar, and the constant that it holds or NULL. */
typedef struct {
    Variable *scalar;
    const Expr *value;
} Fact;

typedef VECTOR(Fact) FactList;

typedef struct {
    Arena *arena;
    Table values; /* scalar -> constant, or NULL */
} Run;

static const Expr *fold_known(const Expr *expr, void *context)
{
    Run *run = context;
    if (expr->kind == EXPR_ELEMENT && table_get(&run->values, expr->variable))
        return table_get(&run->values, expr->variable);
    if (expr->kind != EXPR_OPERATION || type_is(expr_operand_type(expr), CLASS_FLOATING))
        return expr;
    Value operands[3] = {0}, result;
    for (int k = 0; k < expr->operand_count; k++)
        if (!expr_is_constant(expr->operands[k], &operands[k]))
            return expr;
    return operator_apply(expr->op, expr_operand_type(expr), operands, &result)
               ? expr_literal(run->arena, expr->type, result)
               : expr;
}

static const Expr *constant_of(Run *run, const Expr *expr)
{
    expr = rewrite_expr(&(Rewriter){.arena = run->arena, .on_value = fold_known, .context = run},
                        expr);
    return expr_is_constant(expr, NULL) ? expr : NULL;
}

static bool is_integer_scalar(const Variable *variable)
{
    return variable->rank == 0 && type_is(variable->type, CLASS_INTEGER | CLASS_BOOL);
}

static void run_assignment(Run *run, const Assignment *assignment)
{
    if (!is_integer_scalar(assignment->target->variable))
        return;
    const Expr *value = assignment->value;
    if (assignment->update != OP_NONE)
        value = expr_binary(run->arena, assignment->update, assignment->target, value);
    if (assignment->guard)
        value = expr_select(run->arena, assignment->guard, value, assignment->target);
    table_put(run->arena, &run->values, assignment->target->variable, constant_of(run, value));
}

static void run_region(Run *run, const Region *region);

/* The region that a scope or a branch surely runs from start to end, or NULL. */
static const Region *sure_region(Run *run, const Node *node)
{
    const Region *region = node->kind == NODE_SCOPE ? node->body : NULL;
    const Expr *test = node->kind == NODE_BRANCH ? constant_of(run, node->condition) : NULL;
    Value truth;
    if (test && expr_is_constant(test, &truth))
        region = truth.integer ? node->body : node->otherwise;
    return region && !region->is_machine && !node_own_jump(node) ? region : NULL;
}

static void run_statement(Run *run, const Node *node)
{
    const Region *region = sure_region(run, node);
    if (region) {
        run_region(run, region);
        return;
    }
    Effects effects = node_effects(run->arena, node);
    if (node->kind == NODE_TASKLET && !effects.callback) {
        for_each (assignment, node->assignments)
            run_assignment(run, assignment);
        return;
    }
    for_each (access, effects.accesses)
        if (access_writes(access) && table_get(&run->values, access->array))
            table_put(run->arena, &run->values, access->array, NULL);
}

static void run_region(Run *run, const Region *region)
{
    for_each_statement (node, region)
        run_statement(run, node);
}

static FactList after_iteration(Arena *arena, const Node *loop, FactList facts)
{
    Run run = {.arena = arena};
    FactList after = {0};
    for_each (fact, facts)
        table_put(arena, &run.values, fact->scalar, fact->value);
    run_region(&run, loop->body);
    for_each (fact, facts)
        vector_push(arena, &after, (Fact){fact->scalar, table_get(&run.values, fact->scalar)});
    return after;
}

/* ---- Finding the cycle */

/* The constant that the last write before `node` surely leaves in the scalar, or NULL. */
static const Expr *value_before(Arena *arena, const Node *node, const Variable *scalar)
{
    while (!node_region(node)->is_machine) {
        const Node *previous = statement_previous(node);
        node = previous ? previous : node_parent(node);
        if (!previous && !(node && (node->kind == NODE_SCOPE || node->kind == NODE_BRANCH)))
            return NULL;
        Effects effects = previous ? node_effects(arena, node) : (Effects){0};
        if (!effects_write(&effects, scalar))
            continue;
        Run run = {.arena = arena};
        if (node->kind == NODE_TASKLET)
            run_statement(&run, node);
        return table_get(&run.values, scalar);
    }
    return NULL;
}

/* Of the integers that pass from one iteration to the next. */
static FactList facts_on_entry(Arena *arena, const Node *loop)
{
    Effects effects = region_effects(arena, loop->body);
    VariableList seen = {0};
    FactList facts = {0};
    for_each (access, effects.accesses)
        if (access->is_exposed && is_integer_scalar(access->array))
            vector_push(arena, &seen, access->array);
    for_each (access, effects.accesses) {
        Variable *scalar = access->array;
        if (!access_writes(access) || !is_integer_scalar(scalar) || seen.count >= SCALAR_LIMIT ||
            scalar->kind != VARIABLE_TRANSIENT || variable_is_inside(scalar, loop) ||
            variable_list_has(seen, scalar))
            continue;
        vector_push(arena, &seen, scalar);
        const Expr *value = value_before(arena, loop, scalar);
        if (value)
            vector_push(arena, &facts, (Fact){scalar, value});
    }
    return facts;
}

typedef struct {
    int period;
    FactList phases[PERIOD_LIMIT + 1]; /* before each iteration of a round, and after the last */
} Cycle;

/* Follows the most facts that bring each other back after that many iterations. */
static Cycle cycle_of(Arena *arena, const Node *loop, FactList facts, int period)
{
    Cycle cycle = {period, {facts}};
    for (int k = 0; k < period && facts.count; k++)
        cycle.phases[k + 1] = after_iteration(arena, loop, cycle.phases[k]);
    FactList kept = {0};
    for (int k = 0; k < facts.count; k++)
        if (expr_equal(facts.items[k].value, cycle.phases[period].items[k].value))
            vector_push(arena, &kept, facts.items[k]);
    return kept.count == facts.count ? cycle : cycle_of(arena, loop, kept, period);
}

static bool check(Step *step)
{
    Arena *arena = step->scratch;
    const Node *loop = step->nodes[0];
    if (!require_counted(step, loop))
        return false;
    if (loop->body->is_machine)
        return refuse(step, "its body is a state machine; try 'structure all'");
    if (step->is_sweep && !region_has_iteration(loop->body))
        return refuse(step, "it holds no loop or map");
    FactList facts = facts_on_entry(arena, loop);
    if (facts.count == 0)
        return refuse(step, "it changes no integer that is a constant before it");
    Cycle *best = step->plan = arena_new(arena, Cycle);
    for (int period = 1; period <= PERIOD_LIMIT && best->phases[0].count < facts.count; period++) {
        Cycle cycle = cycle_of(arena, loop, facts, period);
        if (cycle.phases[0].count > best->phases[0].count)
            *best = cycle;
    }
    if (best->period < 2)
        return refuse(step,
                      "no integer, such as '%s', surely goes through a cycle of 2 to %d values",
                      facts.items->scalar->name, PERIOD_LIMIT);
    return require_modest(step, loop->ranges.items, best->period) &&
           require_room(step, loop, 2 * best->period - 1, 3);
}

/* ---- Unrolling */

/* A detached iteration, which starts by stating what is known there. */
static Node *informed_iteration(Step *step, const Node *loop, const Index *first, int phase,
                                const char *suffix)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    const Index *value =
        pieces_value_at(arena, loop->ranges.items, index_offset(arena, first, phase));
    Node *piece =
        pieces_iteration(graph, loop, value, arena_format(step->scratch, "%s%d", suffix, phase));
    Node *known =
        node_create(graph, NODE_TASKLET, derived_label(step, piece, "known"), loop->location);
    for_each (fact, ((const Cycle *)step->plan)->phases[phase]) {
        Value constant;
        if (fact->value && expr_is_constant(fact->value, &constant))
            vector_push(arena, &known->assignments,
                        (Assignment){.target = expr_variable(arena, fact->scalar),
                                     .value = expr_literal(arena, fact->scalar->type, constant),
                                     .location = loop->location});
    }
    region_prepend(graph, piece->body, known);
    if (known->assignments.count == 0)
        node_delete(graph, known);
    return piece;
}

/* A round leaves the scalars as it found them, so it works on copies of its own. */
static Node *build_rounds(Step *step, const Node *loop, const Index *rounds)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    const Cycle *cycle = step->plan;
    const char *name = arena_format(step->scratch, "%s_round", loop->ranges.items->iterator->name);
    Range range = range_create(arena, name, index_constant(arena, 0), rounds);
    Node *holder = loop_create(graph, derived_label(step, loop, "rounds"), loop->location, range);
    const Index *first = index_scale(arena, index_symbol(arena, range.iterator), cycle->period);
    for (int phase = 0; phase < cycle->period; phase++) {
        Node *piece = informed_iteration(step, loop, first, phase, "u");
        region_append(graph, holder->body, piece);
        pieces_dissolve(graph, piece);
    }
    Rewriter copies = {.arena = arena, .scratch = step->scratch};
    for_each (fact, cycle->phases[0])
        rewriter_rename(
            &copies, fact->scalar,
            transient_create(graph, holder->body, fact->scalar->name, fact->scalar->type, 0, NULL));
    rewrite_region(&copies, holder->body);
    return holder;
}

static void apply(Step *step)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    int period = ((const Cycle *)step->plan)->period;
    Node *loop = pieces_isolate(graph, step->nodes[0], 0);
    const Index *count = pieces_length(step, loop);
    const Index *rounds = index_floor_divide(arena, count, index_constant(arena, period));
    const Index *covered = index_scale(arena, rounds, period);
    for (int phase = period - 2; phase >= 0; phase--) {
        Node *piece = informed_iteration(step, loop, covered, phase, "rest");
        node_insert_after(graph, loop, piece);
        pieces_guard(step, piece,
                     expr_relation(arena, index_offset(arena, covered, phase), OP_LESS, count));
    }
    Node *holder = build_rounds(step, loop, rounds);
    node_replace(graph, loop, holder);
    node_set_label(graph, holder, loop->label);
}

const Transform cycle_unrolling = {
    .name = "unroll_cycle",
    .summary = "unroll a loop by the period of the integers that it permutes or toggles",
    .description =
        "Takes integers that are constants before the loop, and have those values again after every "
        "2 to 6 iterations: `now = 1 - now`, ring indices that are rotated by hand, or the buffers "
        "of C pointers that are swapped. `x` then counts rounds of that many iterations, in each of "
        "which the values are known, so that `simplify` leaves plain subscripts and one side of "
        "each test. Labels in the copies start with `x.u0.`, `x.u1.`, ..., and the iterations that "
        "are left over are `x.rest0`, ... A loop that a jump may cut short is refused, and `all` "
        "takes only loops that hold others.",
    .pattern = {{"loop", KIND(NODE_LOOP), LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel =
        "kernel smooth(n: size, steps: size, u: f64[2, n + 2]) {\n"
        "  var now = 0\n"
        "  time: for t in 0:steps {\n"
        "    map i in 1:n + 1 { u[1 - now, i] = 0.5 * (u[now, i - 1] + u[now, i + 1]) }\n"
        "    now = 1 - now\n"
        "  }\n"
        "}\n",
    .example_script = "unroll_cycle time",
};
