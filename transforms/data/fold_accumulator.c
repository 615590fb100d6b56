/* fold_accumulator: accumulate in the element that receives the result. */
#include "graph/print.h"
#include "transforms/data/elements.h"
#include "transforms/private.h"

/* One life of the scalar, from an assignment that starts it to one that stores it. */
typedef struct {
    Node *start, *store; /* tasklets of one chain */
    int start_position, store_position;
    const Expr *element;
    bool is_added, is_negated; /* the store is `element += scalar`, or `+= -scalar` */
} Life;

typedef VECTOR(Life) LifeList;

static bool starts(const Assignment *assignment, const Variable *scalar)
{
    return assignment->target && assignment->target->variable == scalar && !assignment->guard &&
           !assignment->update && !expr_mentions(assignment->value, scalar);
}

static bool stores(const Assignment *assignment, const Variable *scalar)
{
    const Expr *target = assignment->target;
    return target && target->type == scalar->type && !assignment->guard && !assignment->update &&
           (target->variable->rank || target->variable->kind == VARIABLE_ARGUMENT) &&
           expr_mentions(assignment->value, scalar) && !expr_mentions(target, scalar);
}

static bool is_negation(const Expr *expr)
{
    return expr->kind == EXPR_OPERATION && expr->op == OP_NEGATE;
}

static bool adds(const Assignment *assignment, const Variable *scalar)
{
    const Expr *value = assignment->value;
    Assignment plain = *assignment;
    plain.update = OP_NONE;
    return assignment->update == OP_ADD && type_is(scalar->type, CLASS_FLOATING) &&
           stores(&plain, scalar) &&
           (is_negation(value) ? value->operands[0] : value)->kind == EXPR_ELEMENT &&
           (is_negation(value) ? value->operands[0] : value)->variable == scalar;
}

static bool find_start(Life *life, const Variable *scalar)
{
    for (Node *node = life->store; node; node = statement_previous(node)) {
        int count = node == life->store ? life->store_position : node->assignments.count;
        for (int k = count - 1; k >= 0; k--)
            if (starts(&node->assignments.items[k], scalar)) {
                life->start = node;
                life->start_position = k;
                return true;
            }
    }
    return false;
}

/* What happens after the first value is computed and before the result is written. */
static Effects effects_during(Arena *arena, const Life *life)
{
    Effects during = {0};
    for (Node *node = life->start; node != statement_next(life->store);
         node = statement_next(node)) {
        Effects effects = node_effects(arena, node);
        for_each (access, effects.accesses) {
            bool is_before = node == life->start && access->position <= life->start_position;
            bool is_result = access->position == life->store_position && access_writes(access) &&
                             !access->is_exposed;
            bool is_after =
                node == life->store && (access->position > life->store_position || is_result);
            if (!is_before && !is_after)
                vector_push(arena, &during.accesses, *access);
        }
    }
    return during;
}

/* Asks about a write of the scalar in the place of the store, before the rest of its tasklet. */
static bool require_dead(Step *step, const Life *life)
{
    Variable *scalar = step->transient;
    const Node *store = life->store;
    for (int k = life->store_position + 1; k < store->assignments.count; k++) {
        const Assignment *later = &store->assignments.items[k];
        if (starts(later, scalar))
            return true;
        if (expr_mentions(later->value, scalar) || expr_mentions(later->guard, scalar) ||
            expr_mentions(later->target, scalar))
            return refuse(step, "'%s' uses it again after storing it", store->label);
    }
    Assignment write = {.target = expr_variable(step->scratch, scalar),
                        .value = expr_integer(step->scratch, scalar->type, 0)};
    Node probe = *store;
    probe.assignments = (AssignmentList){&write, 1, 1};
    return require(step, analysis_dead_after(step->analysis, &probe, scalar));
}

/* A term can get its sign only in the graph itself, and a callback stays the whole value. */
static bool is_plain_term(const Step *step, const Life *life, const Access *access)
{
    const Node *node = access->node;
    if (access->update != OP_ADD || node->kind != NODE_TASKLET || node == life->start)
        return false;
    return !life->is_negated ||
           (graph_find(step->graph, node->label) == node &&
            !expr_is_callback(node->assignments.items[access->position].value));
}

/* Then its terms can be added to the element one by one. */
static bool require_plain_sum(Step *step, const Life *life, const Effects *during)
{
    const Variable *scalar = step->transient;
    const Expr *first = life->start->assignments.items[life->start_position].value;
    bool is_plain = expr_equal(first, expr_integer(step->scratch, scalar->type, 0));
    for_each (access, during->accesses)
        if (access->array == scalar && access->node != life->store)
            is_plain &= is_plain_term(step, life, access);
    for (int k = 0; k < life->store_position; k++) {
        const Assignment *earlier = &life->store->assignments.items[k];
        is_plain &= !expr_mentions(earlier->target, scalar) &&
                    !expr_mentions(earlier->value, scalar) &&
                    !expr_mentions(earlier->guard, scalar);
    }
    return is_plain || refuse(step, "it is added to an element, but is not just a sum from zero");
}

static bool require_foldable(Step *step, Life *life)
{
    const Variable *scalar = step->transient;
    const char *element = expr_text(step->scratch, NULL, life->element);
    if (node_region(life->store)->is_machine || !find_start(life, scalar))
        return refuse(step, "it does not get its first value in the chain that stores it to %s",
                      element);
    for (Node *node = life->start; node != life->store; node = statement_next(node))
        if (node_escaping_jump(node))
            return refuse(step, "a jump may skip the store to %s", element);
    Effects during = effects_during(step->scratch, life);
    if (life->is_added && !require_plain_sum(step, life, &during))
        return false;
    bool accumulates = false;
    for_each (access, during.accesses) {
        if (access->array != scalar)
            continue;
        if (access->is_exposed)
            return refuse(step, "its address is passed to a function");
        accumulates |=
            access_writes(access) && node_region(access->node) != node_region(life->store);
    }
    if (!accumulates)
        return refuse(step, "no loop or map accumulates it before it is stored to %s", element);
    if (!element_is_steady(life->element, &during))
        return refuse(step, "which element %s is, is not known when it starts", element);
    for_each (access, during.accesses)
        if (!require_misses(step, access, life->element))
            return false;
    return require_dead(step, life);
}

static bool check(Step *step)
{
    LifeList *lives = step->plan = arena_new(step->scratch, LifeList);
    const Variable *scalar = step->transient;
    if (scalar->rank)
        return refuse(step, "'%s' is an array, not a scalar", scalar->name);
    NodeList users = uses_of(step->uses, step->scratch, scalar);
    for_each (user, users)
        for (int k = 0; k < (*user)->assignments.count; k++) {
            const Assignment *assignment = &(*user)->assignments.items[k];
            Life life = {.store = *user, .store_position = k, .element = assignment->target};
            life.is_added = step->graph->may_reassociate && adds(assignment, scalar);
            life.is_negated = life.is_added && is_negation(assignment->value);
            if ((life.is_added || stores(assignment, scalar)) && require_foldable(step, &life))
                vector_push(step->scratch, lives, life);
        }
    if (!lives->count && !step->refusal)
        return refuse(step, "no plain assignment stores it to an element of its own type");
    return lives->count > 0;
}

/* Gives the terms their sign, and leaves idle copies at both ends. */
static void prepare_sum(Step *step, const Life *life)
{
    Arena *arena = step->graph->arena;
    const Expr *scalar = expr_variable(arena, step->transient);
    for (Node *node = statement_next(life->start); life->is_negated && node != life->store;
         node = statement_next(node)) {
        NodeList inside = node_subtree(step->scratch, node);
        for_each (inner, inside)
            for_each (term, (*inner)->assignments)
                if (expr_equal(term->target, scalar))
                    term->value = expr_unary(arena, OP_NEGATE, term->value);
    }
    Assignment *store = &life->store->assignments.items[life->store_position];
    life->start->assignments.items[life->start_position].value = store->value = scalar;
    store->update = OP_NONE;
}

static void fold(Step *step, const Life *life)
{
    if (life->is_added)
        prepare_sum(step, life);
    Rewriter rewriter = {.arena = step->graph->arena, .scratch = step->scratch};
    rewriter_redirect(&rewriter, step->transient, (Window){.element = life->element});
    for (Node *node = life->start; node != statement_next(life->store);
         node = statement_next(node)) {
        int first = node == life->start ? life->start_position : 0;
        int last = node == life->store ? life->store_position : node->assignments.count - 1;
        for (int k = first; k <= last; k++)
            node->assignments.items[k] = rewrite_assignment(&rewriter, node->assignments.items[k]);
        if (node->kind != NODE_TASKLET)
            rewrite_node(&rewriter, node);
        uses_note(step->uses, node);
    }
}

static void drop_idle_copies(Graph *graph, Node *tasklet)
{
    for (int k = tasklet->assignments.count - 1; k >= 0; k--) {
        const Assignment *assignment = &tasklet->assignments.items[k];
        if (!assignment->update && expr_equal(assignment->target, assignment->value))
            vector_remove(&tasklet->assignments, k);
    }
    if (!tasklet->assignments.count && node_is_attached(graph, tasklet))
        node_delete(graph, tasklet);
}

static void apply(Step *step)
{
    const LifeList *lives = step->plan;
    for_each (life, *lives)
        fold(step, life);
    for_each (life, *lives) {
        drop_idle_copies(step->graph, life->start);
        drop_idle_copies(step->graph, life->store);
    }
    drop_if_unused(step, step->transient);
}

const Transform accumulator_folding = {
    .name = "fold_accumulator",
    .summary = "accumulate in the element that receives the result, not in a scalar",
    .description =
        "A scalar that is given a first value, accumulated in a loop or map, and then stored to one "
        "element is replaced by that element, so that the loops around it can be split and "
        "reordered. Each such life of the scalar is folded on its own. A life is left alone if "
        "something else touches the element meanwhile, or if the scalar is read after the store. "
        "After `reassociate`, a sum from zero that is then added to an element is folded too.",
    .pattern = {{"scalar", KIND_TRANSIENT, LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .keeps_uses = true,
    .example_kernel = "kernel solve(n: size, L: f64[n, n], x: f64[n]) {\n"
                      "  for i in 0:n {\n"
                      "    var w = x[i]\n"
                      "    for j in 0:i { w -= L[i, j] * x[j] }\n"
                      "    x[i] = w / L[i, i]\n"
                      "  }\n"
                      "}\n",
    .example_script = "fold_accumulator w",
};
