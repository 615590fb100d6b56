/* rotate: keep only the last few slices of a transient.

   Slices may share memory modulo `size` if, once slice `a` is written, nothing touches a slice at
   or before `a - size` in the same column; or, for an array that is filled downward, at or after
   `a + size`. Each pair of accesses gives one such claim about two sets of free iterators. */
#include "transforms/data/elements.h"
#include "transforms/data/storage.h"

enum { DIMENSION, SIZE };
enum { SIZE_SEARCH_LIMIT = 64 };

static const Parameter params[] = {
    [DIMENSION] = {"dimension", PARAMETER_INTEGER, "which, from 0; by default the first that can",
                   .least = 0, .most = RANK_LIMIT - 1},
    [SIZE] = {"size", PARAMETER_INTEGER,
              "how many slices to keep; by default the least that is enough, up to 64", .least = 1,
              .most = 1 << 20},
    {0},
};

typedef struct {
    Effects effects;     /* of the array's region */
    AccessList accesses; /* in the order of the text */
    Rewriter twins;      /* spells an iterator as the later access sees it */
    int dimension;
    int64_t size;
} Plan;

/* The nodes between the array's declaration and an access, outermost first. */
static NodeList path_to(Step *step, const Access *access)
{
    NodeList all = node_ancestors(step->scratch, access->node), path = {0};
    for_each (node, all)
        if ((*node)->kind != NODE_STATE && region_contains(step->transient->region, *node))
            vector_push(step->scratch, &path, *node);
    return path;
}

/* What is known of the symbols there, leaving out whatever depends on data. */
static const Expr *domain_of(Step *step, const Access *access)
{
    Arena *arena = step->scratch;
    ExprList facts = {0};
    NodeList path = path_to(step, access);
    for_each (node, path) {
        for_each (range, (*node)->ranges)
            vector_push(arena, &facts,
                        range_membership(arena, range, index_symbol(arena, range->iterator)));
        for_each (binding, (*node)->bindings)
            vector_push(arena, &facts,
                        expr_relation(arena, index_symbol(arena, binding->symbol), OP_EQUAL,
                                      binding->value));
        const Expr *test = (*node)->condition;
        if ((*node)->kind == NODE_BRANCH)
            vector_push(arena, &facts,
                        region_contains((*node)->body, access->node) ? test
                                                                     : expr_not(arena, test));
    }
    vector_push(arena, &facts, access->condition);
    const Expr *domain = expr_bool(arena, true);
    for_each (fact, facts)
        if (!expr_reads_data(*fact))
            domain = expr_and(arena, domain, *fact);
    return domain;
}

/* When `later` may come after `write`, or at the same time. */
static const Expr *may_follow(Step *step, Plan *plan, const Access *write, const Access *later)
{
    Arena *arena = step->scratch;
    NodeList path = path_to(step, write);
    bool is_in_machine = step->transient->region->is_machine;
    const Expr *follows = expr_bool(arena, write < later);
    for (int k = path.count - 1; k >= 0 && !is_in_machine; k--) {
        const Node *node = path.items[k];
        if (!node_contains(node, later->node))
            continue;
        if ((node->kind == NODE_LOOP && !node->ranges.count) || node->body->is_machine ||
            (node->otherwise && node->otherwise->is_machine))
            follows = expr_bool(arena, true);
        for_each (range, node->ranges) {
            const Index *own = index_symbol(arena, range->iterator);
            const Index *twin = rewrite_index(&plan->twins, own);
            int64_t stride = 0;
            Operator order = OP_NOT_EQUAL;
            if (node->kind == NODE_LOOP && index_is_constant(range->step, &stride))
                order = stride > 0 ? OP_LESS : OP_GREATER;
            follows = expr_or(arena, expr_relation(arena, own, order, twin),
                              expr_and(arena, expr_relation(arena, own, OP_EQUAL, twin), follows));
        }
    }
    return is_in_machine ? expr_bool(arena, true) : follows;
}

static bool is_enough(Step *step, const Expr *premise, const Index *lag, int64_t size)
{
    Arena *arena = step->scratch;
    if (!lag || lag->has_value)
        return false;
    const Expr *claim = expr_or(arena, expr_not(arena, premise),
                                expr_relation(arena, lag, OP_LESS, index_constant(arena, size)));
    /* There are several questions for each pair of accesses. */
    bool was_hurried = analysis_hurry(step->analysis, true);
    bool holds = proved(analysis_holds_inside(step->analysis, step->transient->region, claim));
    analysis_hurry(step->analysis, was_hurried);
    return holds;
}

/* Raises the size until it is enough for this pair, or refuses. */
static bool make_room(Step *step, Plan *plan, const Access *write, const Access *later,
                      int direction)
{
    Arena *arena = step->scratch;
    const Expr *premise =
        expr_and(arena, domain_of(step, write), rewrite_expr(&plan->twins, domain_of(step, later)));
    premise = expr_and(arena, premise, may_follow(step, plan, write, later));
    const Index *lag = NULL;
    for (int k = 0; k < step->transient->rank; k++) {
        const Index *own = write->subscripts[k];
        const Index *other = rewrite_index(&plan->twins, later->subscripts[k]);
        /* Data that both read cancels in the lag, so it must be the same at both times. */
        if (k == plan->dimension && index_is_steady(own, &plan->effects))
            lag = index_scale(arena, index_subtract(arena, own, other), direction);
        else if (k != plan->dimension && !own->has_value && !other->has_value)
            premise = expr_and(arena, premise, expr_relation(arena, own, OP_EQUAL, other));
    }
    const Setting *given = &step->settings[SIZE];
    int64_t most = given->is_set ? given->integer : SIZE_SEARCH_LIMIT;
    if (is_enough(step, premise, lag, plan->size))
        return true;
    if (plan->size == most || !is_enough(step, premise, lag, most))
        return refuse(step, "%d slices of dimension %d may be too few: %s, and after that %s",
                      (int)most, plan->dimension, access_describe(arena, write),
                      access_describe(arena, later));
    for (int64_t too_few = plan->size; most - too_few > 1;) {
        int64_t middle = (too_few + most) / 2;
        *(is_enough(step, premise, lag, middle) ? &most : &too_few) = middle;
    }
    plan->size = most;
    return true;
}

static bool find_size(Step *step, Plan *plan, int direction)
{
    plan->size = step->settings[SIZE].is_set ? step->settings[SIZE].integer : 1;
    int64_t extent;
    if (!index_is_constant(step->transient->shape[plan->dimension], &extent))
        extent = INT64_MAX;
    for_each (write, plan->accesses)
        for_each (later, plan->accesses) {
            if (plan->size < extent && access_writes(write) &&
                !make_room(step, plan, write, later, direction))
                return false;
        }
    return plan->size < extent ||
           refuse(step, "dimension %d would not get shorter", plan->dimension);
}

static bool survey(Step *step, Plan *plan)
{
    Arena *arena = step->scratch;
    const Variable *array = step->transient;
    for_each_node (node, array->region) {
        for (int k = 0; node->callee && k < node->callee->parameters.count; k++)
            if (expr_mentions(node->arguments[k].window.element, array))
                return refuse(step, "the nested graph '%s' uses it; inline that first",
                              node->label);
        for_each (range, node->ranges)
            rewriter_rename(&plan->twins, range->iterator, variable_copy(arena, range->iterator));
        for_each (binding, node->bindings)
            rewriter_rename(&plan->twins, binding->symbol, variable_copy(arena, binding->symbol));
    }
    plan->effects = region_effects(arena, array->region);
    for_each (access, plan->effects.accesses) {
        if (access->array != array)
            continue;
        if (access->node->kind != NODE_TASKLET && access->node->kind != NODE_BRANCH)
            return refuse(step, "%s; only tasklets and branches may",
                          access_describe(arena, access));
        vector_push(arena, &plan->accesses, *access);
    }
    return plan->accesses.count > 0 || refuse(step, "nothing uses it");
}

static bool check(Step *step)
{
    const Setting *dimension = &step->settings[DIMENSION];
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    plan->twins.arena = step->scratch;
    if (!require_reshapable(step) || !require_dimension(step, dimension->integer) ||
        !survey(step, plan))
        return false;
    analysis_want_witnesses(step->analysis, false);
    const char *first_refusal = NULL;
    int last = dimension->is_set ? (int)dimension->integer : step->transient->rank - 1;
    for (plan->dimension = (int)dimension->integer; plan->dimension <= last; plan->dimension++)
        for (int direction = 1; direction >= -1; direction -= 2) {
            if (find_size(step, plan, direction))
                return true;
            first_refusal = first_refusal ? first_refusal : step->refusal;
        }
    step->refusal = first_refusal;
    return false;
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Variable *array = step->transient;
    /* With one slice, the window's element may be used as it is, so it must outlive the step. */
    Arena *arena = step->graph->arena;
    storage_redirect(step, storage_ring_window(arena, array, plan->dimension, plan->size));
    array->shape[plan->dimension] = index_constant(arena, plan->size);
}

const Transform rotation = {
    .name = "rotate",
    .summary = "fold a dimension of a transient into a rotating buffer",
    .description =
        "The subscript is taken modulo the number of slices that are alive at once. It is refused "
        "if an old slice may still be touched after the one that would replace it is written, as "
        "when a map runs over that dimension or the whole array is filled first.",
    .pattern = {{"array", KIND_TRANSIENT, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .keeps_uses = true,
    .example_kernel = "kernel drift(n: size, m: size, A: f64[n, m]) {\n"
                      "  var T: f64[n, m]\n"
                      "  for t in 0:n {\n"
                      "    T[t, :] = exp(A[t, :])\n"
                      "    if t > 0 { A[t, :] = T[t, :] - T[t - 1, :] }\n"
                      "  }\n"
                      "}\n",
    .example_script = "simplify\nrotate T",
};
