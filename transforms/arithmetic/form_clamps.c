/* form_clamps: write subscripts that are clamped by tests with min and max. */
#include "graph/linkage.h"
#include "transforms/transform.h"

enum { INDEX_SIZE_LIMIT = 24, MODEST_SIZE = 1 << 29 };

typedef struct {
    Assignment *place;
    Assignment replacement;
} Change;

typedef struct {
    VECTOR(Change) changes;
    VariableList modest; /* parameters that are taken to be at most MODEST_SIZE */
} Plan;

typedef struct {
    const Variable *scalar;
    const Index *value; /* NULL if it is not known */
} Fact;

/* A place in the nest. */
typedef struct {
    Step *step;
    const Node *where;
    VECTOR(Fact) facts; /* the last on a scalar holds */
} Walk;

static bool holds(const Walk *walk, const Expr *claim)
{
    return proved(analysis_holds(walk->step->analysis, walk->where, claim));
}

static bool is_exact(Type type)
{
    return type == TYPE_I32 || type == TYPE_I64;
}

static const Index *value_of(const Walk *walk, const Variable *scalar)
{
    for (int k = walk->facts.count - 1; k >= 0; k--)
        if (walk->facts.items[k].scalar == scalar)
            return walk->facts.items[k].value;
    return NULL;
}

static const Index *as_index(const Walk *walk, const Expr *expr);

/* The same test on symbols alone, or NULL. */
static const Expr *as_relation(const Walk *walk, const Expr *test)
{
    if (test->kind != EXPR_OPERATION || !operator_is_comparison(test->op))
        return NULL;
    const Index *left = as_index(walk, test->operands[0]);
    const Index *right = left ? as_index(walk, test->operands[1]) : NULL;
    return right ? expr_relation(walk->step->scratch, left, test->op, right) : NULL;
}

/* The min or max that the test amounts to here, or NULL. Any of the three may be NULL. */
static const Index *choose(const Walk *walk, const Expr *test, const Index *chosen,
                           const Index *other)
{
    Arena *arena = walk->step->scratch;
    for (AtomKind kind = ATOM_MIN; test && chosen && other && kind <= ATOM_MAX; kind++) {
        Operator wins = kind == ATOM_MIN ? OP_LESS_EQUAL : OP_GREATER_EQUAL;
        if (holds(walk,
                  expr_or(arena, expr_and(arena, test, expr_relation(arena, chosen, wins, other)),
                          expr_and(arena, expr_not(arena, test),
                                   expr_relation(arena, other, wins, chosen)))))
            return index_combine(arena, kind, chosen, other);
    }
    return NULL;
}

/* The i32 parameters that the index, or a range around it, depends on. */
static VariableList sizes_behind(const Walk *walk, const Index *index)
{
    VariableList sizes = {0};
    for_each (parameter, walk->step->graph->parameters) {
        bool matters = index_mentions(index, *parameter);
        for (const Node *outer = node_parent(walk->where); outer; outer = node_parent(outer))
            for_each (range, outer->ranges)
                matters |= range_mentions(range, *parameter);
        if (matters && (*parameter)->kind == VARIABLE_SYMBOL && (*parameter)->type == TYPE_I32)
            vector_push(walk->step->scratch, &sizes, *parameter);
    }
    return sizes;
}

static const Expr *lies_within(Arena *arena, const Index *index, int64_t most)
{
    return expr_and(arena,
                    expr_relation(arena, index, OP_GREATER_EQUAL, index_constant(arena, INT32_MIN)),
                    expr_relation(arena, index, OP_LESS_EQUAL, index_constant(arena, most)));
}

static bool fits_i32(const Walk *walk, const Index *index, VariableList sizes, int64_t largest_size)
{
    Arena *arena = walk->step->scratch;
    const Expr *claim = lies_within(arena, index, INT32_MAX);
    for_each (size, sizes)
        claim =
            expr_or(arena, claim,
                    expr_not(arena, lies_within(arena, index_symbol(arena, *size), largest_size)));
    return holds(walk, claim);
}

/* `x + 2` fits an int only if the width is not the largest int, which a guard can test. */
static const Index *converted(const Walk *walk, const Expr *cast)
{
    const Index *index = as_index(walk, cast->operands[0]);
    if (!index || type_holds(cast->type, cast->operands[0]->type))
        return index;
    VariableList sizes = sizes_behind(walk, index);
    if (fits_i32(walk, index, sizes, INT32_MAX))
        return index;
    const Linkage *linkage = walk->step->graph->linkage;
    if (!linkage || !linkage->general || !fits_i32(walk, index, sizes, MODEST_SIZE))
        return NULL;
    Plan *plan = walk->step->plan;
    for_each (size, sizes)
        if (!variable_list_has(plan->modest, *size))
            vector_push(walk->step->scratch, &plan->modest, *size);
    return index;
}

static const Index *computed(const Walk *walk, const Expr *operation)
{
    Arena *arena = walk->step->scratch;
    const Expr *const *operands = operation->operands;
    Operator op = operation->op;
    if (op == OP_SELECT) {
        const Expr *test = as_relation(walk, operands[0]);
        return test ? choose(walk, test, as_index(walk, operands[1]), as_index(walk, operands[2]))
                    : NULL;
    }
    if (op != OP_ADD && op != OP_SUBTRACT && op != OP_MULTIPLY && op != OP_MIN && op != OP_MAX)
        return NULL;
    const Index *left = as_index(walk, operands[0]),
                *right = left ? as_index(walk, operands[1]) : NULL;
    return right ? index_from_expr(arena, expr_binary(arena, op, expr_from_index(arena, left),
                                                      expr_from_index(arena, right)))
                 : NULL;
}

/* An index that reads no data and has the value of the expression, or NULL. */
static const Index *as_index(const Walk *walk, const Expr *expr)
{
    if (!is_exact(expr->type))
        return NULL;
    const Index *index = expr->kind == EXPR_ELEMENT ? value_of(walk, expr->variable)
                         : expr->kind == EXPR_CAST  ? converted(walk, expr)
                         : expr->kind == EXPR_OPERATION
                             ? computed(walk, expr)
                             : index_from_expr(walk->step->scratch, expr);
    return index && !index->has_value && !index->overflowed && index->size <= INDEX_SIZE_LIMIT
               ? index
               : NULL;
}

static const Expr *clamp_element(const Expr *element, void *context)
{
    const Walk *walk = context;
    Arena *arena = walk->step->graph->arena;
    const Index *subscripts[RANK_LIMIT];
    bool has_changed = false;
    for (int k = 0; element->kind == EXPR_ELEMENT && k < element->variable->rank; k++) {
        const Index *own = element->subscripts[k];
        const Index *plain =
            own->has_value ? as_index(walk, expr_from_index(walk->step->scratch, own)) : NULL;
        subscripts[k] = plain ? index_copy(arena, plain) : own;
        has_changed |= plain != NULL;
    }
    return has_changed ? expr_element(arena, element->variable, subscripts) : element;
}

static void note(Walk *walk, const Variable *scalar, const Index *value)
{
    if (!scalar->rank && is_exact(scalar->type))
        vector_push(walk->step->scratch, &walk->facts, (Fact){scalar, value});
}

static void forget_writes(Walk *walk, const Node *node)
{
    Effects effects = node_effects(walk->step->scratch, node);
    for_each (access, effects.accesses)
        if (access_writes(access) && value_of(walk, access->array))
            note(walk, access->array, NULL);
}

static bool is_own_scalar(const Expr *target)
{
    return target && !target->variable->rank && is_exact(target->type) &&
           (target->variable->kind == VARIABLE_TRANSIENT ||
            target->variable->kind == VARIABLE_LOCAL);
}

/* What an assignment to an integer scalar leaves in it, or NULL. */
static const Index *assigned(const Walk *walk, const Assignment *assignment)
{
    Arena *arena = walk->step->scratch;
    const Expr *target = assignment->target, *value = assignment->value;
    if (assignment->update)
        value = expr_binary(arena, assignment->update, target, value);
    return as_index(walk, assignment->guard ? expr_select(arena, assignment->guard, value, target)
                                            : value);
}

static void visit_tasklet(Walk *walk, Node *tasklet)
{
    Step *step = walk->step;
    Rewriter rewriter = {.arena = step->graph->arena, .on_element = clamp_element, .context = walk};
    for_each (assignment, tasklet->assignments) {
        if (expr_is_callback(assignment->value)) {
            forget_writes(walk, tasklet);
            return;
        }
        Assignment clamped = *assignment;
        clamped.guard = assignment->guard ? rewrite_expr(&rewriter, assignment->guard) : NULL;
        clamped.value = rewrite_expr(&rewriter, assignment->value);
        clamped.target = clamp_element(assignment->target, walk);
        if (!expr_equal(clamped.guard, assignment->guard) ||
            !expr_equal(clamped.value, assignment->value) ||
            !expr_equal(clamped.target, assignment->target))
            vector_push(step->scratch, &((Plan *)step->plan)->changes,
                        (Change){assignment, clamped});
        if (is_own_scalar(assignment->target))
            note(walk, assignment->target->variable, assigned(walk, assignment));
    }
}

/* For a branch, or a chain of them, that does nothing but set one integer scalar: the value that it
   leaves, as an expression. Else NULL. */
static const Expr *value_after(Arena *arena, const Node *statement, const Expr **target)
{
    if (statement && statement->kind == NODE_BRANCH) {
        const Region *otherwise = statement->otherwise;
        const Expr *chosen = value_after(arena, region_only_statement(statement->body), target);
        const Expr *other = !chosen ? NULL
                            : otherwise->first
                                ? value_after(arena, region_only_statement(otherwise), target)
                                : *target;
        return other ? expr_select(arena, statement->condition, chosen, other) : NULL;
    }
    const Assignment *only =
        statement && statement->assignments.count == 1 ? statement->assignments.items : NULL;
    if (!only || only->guard || only->update || !is_own_scalar(only->target) ||
        (*target && !expr_equal(*target, only->target)))
        return NULL;
    *target = only->target;
    return only->value;
}

/* `walk` is a copy, so what is learnt inside is dropped afterwards. */
static void visit_region(Walk walk, const Region *region)
{
    if (!region || region->is_machine)
        return;
    for_each_statement (statement, region) {
        walk.where = statement;
        if (statement->kind == NODE_TASKLET) {
            visit_tasklet(&walk, statement);
            continue;
        }
        const Expr *target = NULL, *value = value_after(walk.step->scratch, statement, &target);
        const Index *index = value ? as_index(&walk, value) : NULL;
        if (walk.facts.count)
            forget_writes(&walk, statement);
        visit_region(walk, statement->body);
        visit_region(walk, statement->otherwise);
        if (index)
            note(&walk, target->variable, index);
    }
}

static bool has_computed_subscript(Arena *arena, const Node *nest)
{
    Effects effects = node_effects(arena, nest);
    for_each (access, effects.accesses)
        for (int k = 0; !access->is_exposed && k < access->array->rank; k++)
            if (access->subscripts[k]->has_value)
                return true;
    return false;
}

static bool check(Step *step)
{
    const Plan *plan = step->plan = arena_new(step->scratch, Plan);
    bool wanted = analysis_want_witnesses(step->analysis, false);
    if (has_computed_subscript(step->scratch, step->nodes[0]))
        visit_region((Walk){.step = step}, step->nodes[0]->body);
    analysis_want_witnesses(step->analysis, wanted);
    return plan->changes.count || refuse(step, "no subscript in it is a clamp that tests compute");
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Arena *arena = step->graph->arena;
    for_each (size, plan->modest)
        linkage_require(step->graph, expr_relation(arena, index_symbol(arena, *size), OP_LESS_EQUAL,
                                                   index_constant(arena, MODEST_SIZE)));
    for_each (change, plan->changes)
        *change->place = change->replacement;
}

const Transform clamp_forming = {
    .name = "form_clamps",
    .summary = "write subscripts that tests keep inside an array with min and max",
    .description =
        "At any depth of the target, a subscript that selects, guards or branches compute from "
        "iterators and sizes, also through scalars, becomes a `min` or `max` where that is proved to "
        "have the same value. Then `split` can take off the edges, and the analysis knows which "
        "elements are touched. Where an `int` of a C function might overflow, its guard comes to require "
        "sizes of at most 2^29.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel lag(n: size, x: f64[n], y: f64[n]) {\n"
                      "  shift: map i in 0:n {\n"
                      "    var k = i - 1\n"
                      "    if k < 0 { k = 0 }\n"
                      "    y[i] = x[k]\n"
                      "  }\n"
                      "}\n",
    .example_script = "form_clamps shift",
};
