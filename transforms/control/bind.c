/* bind: read the integers that steer a range once, before it. */
#include "analysis/faults.h"
#include "transforms/data/elements.h"
#include "transforms/data/prologue.h"
#include "transforms/private.h"

typedef struct {
    const Variable *iterator;
    ExprList elements, values; /* what is read, and what replaces it */
    IndexList wraps, symbols;  /* likewise, for periodic subscripts */
} Plan;

typedef struct {
    const Variable *iterator, *array;
} Pair;

/* Whether it is a short comparison of the two, or an element whose subscripts use both. */
static bool joins(const Expr *expr, void *context)
{
    const Pair *pair = context;
    bool compares = expr->kind == EXPR_OPERATION && operator_is_comparison(expr->op) &&
                    expr->depth <= 4 && type_is(expr_operand_type(expr), CLASS_SIGNED);
    return (compares || (expr->kind == EXPR_ELEMENT && expr->variable != pair->array)) &&
           expr_mentions(expr, pair->array) && expr_mentions(expr, pair->iterator);
}

static bool steers(const Node *statement, Pair pair)
{
    bool is_so = expr_find(statement->condition, joins, &pair);
    for_each (assignment, statement->assignments)
        is_so = is_so || expr_find(assignment->guard, joins, &pair) ||
                expr_find(assignment->target, joins, &pair) ||
                expr_find(assignment->value, joins, &pair);
    return is_so;
}

static int position_of(const Plan *plan, const Expr *element)
{
    for (int k = 0; k < plan->elements.count; k++)
        if (expr_equal(plan->elements.items[k], element))
            return k;
    return -1;
}

/* Every iteration makes the read, and finds the same value. */
static bool is_steady(Step *step, const Access *access, const Effects *effects)
{
    const Node *nest = step->nodes[0];
    const Variable *array = access->array;
    if (access->kind != ACCESS_READ || access->is_exposed || access->is_conditional ||
        access->condition || !type_is(array->type, CLASS_INTEGER) || array->type == TYPE_U64 ||
        effects_write(effects, array) || variable_is_inside(array, nest))
        return false;
    for (int k = 0; k < array->rank; k++)
        if (index_varies_inside(step, access->subscripts[k], nest, nest->ranges.count - 1))
            return false;
    return true;
}

static int position_of_wrap(const Plan *plan, const Index *wrap)
{
    for (int k = 0; k < plan->wraps.count; k++)
        if (index_equal(plan->wraps.items[k], wrap))
            return k;
    return -1;
}

/* A modulo by a size, that stays the same and cannot divide by zero if there is an iteration. */
static void find_wraps(Step *step, Plan *plan, const Index *subscript)
{
    const Node *nest = step->nodes[0], *first = region_first_statement(nest->body);
    for (int t = 0; !subscript->has_value && t < subscript->term_count; t++) {
        const Atom *atom = subscript->terms[t].atom;
        for (int k = 0; atom->kind == ATOM_PRODUCT && k < atom->operand_count; k++)
            find_wraps(step, plan, atom->operands[k]);
        if (atom->kind != ATOM_MODULO || !index_as_symbol(atom->operands[1]) ||
            index_may_fault(atom->operands[0]))
            continue;
        const Index *wrap = index_of_atom(step->graph->arena, atom);
        const Expr *is_safe = expr_relation(step->scratch, atom->operands[1], OP_GREATER,
                                            index_constant(step->scratch, 0));
        if (position_of_wrap(plan, wrap) < 0 &&
            !index_varies_inside(step, wrap, nest, nest->ranges.count - 1) &&
            proved(analysis_holds(step->analysis, first, is_safe)))
            vector_push(step->scratch, &plan->wraps, wrap);
    }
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
            if (statement->callee || !is_steady(step, access, &effects))
                continue;
            const Expr *element =
                expr_element(step->graph->arena, access->array, access->subscripts);
            if (position_of(plan, element) < 0 &&
                steers(statement, (Pair){plan->iterator, access->array}))
                vector_push(step->scratch, &plan->elements, element);
        }
        /* What follows a jump or a while loop may never run. */
        if (statement->kind != NODE_TASKLET)
            break;
    }
    Effects inside = region_effects(step->scratch, nest->body);
    for_each (access, inside.accesses)
        for (int k = 0; !access->is_exposed && k < access->array->rank; k++)
            find_wraps(step, plan, access->subscripts[k]);
    return plan->elements.count || plan->wraps.count ||
           refuse(
               step,
               "not every iteration compares '%s' with, or adds it to, an integer that stays the same",
               plan->iterator->name);
}

static const Expr *replace(const Expr *expr, void *context)
{
    const Plan *plan = context;
    int position = expr->kind == EXPR_ELEMENT ? position_of(plan, expr) : -1;
    return position < 0 ? expr : plan->values.items[position];
}

static const Index *replace_wraps(const Index *index, void *context)
{
    const Step *step = context;
    const Plan *plan = step->plan;
    Arena *arena = step->graph->arena;
    const Index *result = index;
    for (int t = 0; t < index->term_count; t++) {
        const Term *term = &index->terms[t];
        const Index *wrap =
            term->atom->kind == ATOM_MODULO ? index_of_atom(arena, term->atom) : NULL;
        int position = wrap ? position_of_wrap(plan, wrap) : -1;
        if (position >= 0)
            result = index_replace_term(arena, result, term, plan->symbols.items[position]);
    }
    return result;
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    int depth = step->nodes[0]->ranges.count - 1;
    const Expr *runs = prologue_guard(step, step->nodes[0], depth);
    Node *nest = prologue_split(step, step->nodes[0], depth);
    Node *scope =
        node_create(graph, NODE_SCOPE, derived_label(step, nest, "bound"), nest->location);
    for_each (element, plan->elements) {
        Variable *symbol =
            symbol_create(arena, arena_format(arena, "%s_value", (*element)->variable->name));
        symbol->type = (*element)->type;
        vector_push(arena, &scope->bindings, (Binding){symbol, index_from_expr(arena, *element)});
        vector_push(step->scratch, &plan->values,
                    expr_cast(arena, symbol->type, expr_variable(arena, symbol)));
    }
    Rewriter rewriter = {
        .arena = arena, .scratch = step->scratch, .on_value = replace, .context = plan};
    rewrite_region(&rewriter, nest->body);
    for_each (wrap, plan->wraps) {
        Variable *symbol = symbol_create(arena, "wrapped");
        vector_push(arena, &scope->bindings, (Binding){symbol, index_copy(arena, *wrap)});
        vector_push(step->scratch, &plan->symbols, index_symbol(arena, symbol));
    }
    rewrite_region(
        &(Rewriter){
            .arena = arena, .scratch = step->scratch, .on_index = replace_wraps, .context = step},
        nest->body);
    node_wrap(graph, nest, scope);
    if (runs)
        node_wrap(graph, scope,
                  branch_create(graph, derived_label(step, nest, "runs"), nest->location, runs));
}

const Transform steady_binding = {
    .name = "bind",
    .summary = "read the integers that steer a range once, before it",
    .description =
        "Takes the integers that every iteration reads from the same place and compares with the "
        "last iterator, or uses in subscripts beside it, and the periodic subscripts such as "
        "`(i + 1) % n` that do not change with it. The scope `x.bound` computes them once, under "
        "a branch `x.runs` unless the range is known to have a value. `split` can then cut the range "
        "at a threshold, and a row that data chooses vectorizes. The last range of a map with "
        "several becomes the map `x.<iterator>`.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel mask(n: size, m: size, length: i32[n], x: f32[n, m]) {\n"
                      "  rows: map i in 0:n, j in 0:m {\n"
                      "    if j >= length[i] { x[i, j] = 0 }\n"
                      "  }\n"
                      "}\n",
    .example_script = "bind rows",
};
