/* Follows integer scalars through tests, to the subscripts that use them. */
#include "analysis/clamps.h"

#include "graph/linkage.h"
#include "graph/rewrite.h"

enum { INDEX_SIZE_LIMIT = 24, MODEST_SIZE = 1 << 29 };

typedef struct {
    Assignment *place;
    Assignment replacement;
} Change;

typedef struct {
    Node *branch;
    const Expr *condition;
} Test;

struct Clamps {
    Graph *graph;
    Analysis *analysis;
    Arena *scratch;
    VECTOR(Change) changes;
    VECTOR(Test) tests;
    VariableList modest; /* parameters that are taken to be at most MODEST_SIZE */
};

typedef struct {
    const Variable *scalar;
    const Index *value; /* NULL if it is not known */
} Fact;

/* A place in the nest. */
typedef struct {
    Clamps *found;
    const Node *where;
    VECTOR(Fact) facts; /* the last on a scalar holds */
} Walk;

static bool holds(const Walk *walk, const Expr *claim)
{
    return proved(analysis_holds(walk->found->analysis, walk->where, claim));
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
    return right ? expr_relation(walk->found->scratch, left, test->op, right) : NULL;
}

static const Expr *lies_below(Arena *arena, const Index *index, const Index *end)
{
    return expr_and(arena, expr_relation(arena, index, OP_GREATER_EQUAL, index_constant(arena, 0)),
                    expr_relation(arena, index, OP_LESS, end));
}

/* Whether the test chooses between `edge`, where `inner` has left 0:period by at most one period,
   and `inner` itself. `turn` is 1 for the lower end and -1 for the upper. */
static bool wraps(const Walk *walk, const Expr *test, const Index *edge, const Index *inner,
                  const Index *period, int turn)
{
    Arena *arena = walk->found->scratch;
    const Index *moved = index_add(arena, inner, index_scale(arena, period, turn));
    const Expr *at_edge = expr_and(arena, expr_relation(arena, edge, OP_EQUAL, moved),
                                   lies_below(arena, edge, period));
    return holds(walk,
                 expr_or(arena, expr_and(arena, test, at_edge),
                         expr_and(arena, expr_not(arena, test), lies_below(arena, inner, period))));
}

/* `n - 1 if i == 0 else i - 1` is `(i - 1) % n`. The period is the end of a range around. */
static const Index *wrap(const Walk *walk, const Expr *test, const Index *edge, const Index *inner)
{
    for (const Node *outer = node_parent(walk->where); outer; outer = node_parent(outer))
        for_each (range, outer->ranges)
            if (index_mentions(inner, range->iterator) && !range->end->has_value &&
                (wraps(walk, test, edge, inner, range->end, 1) ||
                 wraps(walk, test, edge, inner, range->end, -1)))
                return index_modulo(walk->found->scratch, inner, range->end);
    return NULL;
}

/* The min, max or modulo that the test amounts to here, or NULL. Any of the three may be NULL. */
static const Index *choose(const Walk *walk, const Expr *test, const Index *chosen,
                           const Index *other)
{
    Arena *arena = walk->found->scratch;
    if (!test || !chosen || !other)
        return NULL;
    for (AtomKind kind = ATOM_MIN; kind <= ATOM_MAX; kind++) {
        Operator wins = kind == ATOM_MIN ? OP_LESS_EQUAL : OP_GREATER_EQUAL;
        if (holds(walk,
                  expr_or(arena, expr_and(arena, test, expr_relation(arena, chosen, wins, other)),
                          expr_and(arena, expr_not(arena, test),
                                   expr_relation(arena, other, wins, chosen)))))
            return index_combine(arena, kind, chosen, other);
    }
    const Index *wrapped = wrap(walk, test, chosen, other);
    return wrapped ? wrapped : wrap(walk, expr_not(arena, test), other, chosen);
}

/* The i32 parameters that the index, or a range around it, depends on. */
static VariableList sizes_behind(const Walk *walk, const Index *index)
{
    VariableList sizes = {0};
    for_each (parameter, walk->found->graph->parameters) {
        bool matters = index_mentions(index, *parameter);
        for (const Node *outer = node_parent(walk->where); outer; outer = node_parent(outer))
            for_each (range, outer->ranges)
                matters |= range_mentions(range, *parameter);
        if (matters && (*parameter)->kind == VARIABLE_SYMBOL && (*parameter)->type == TYPE_I32)
            vector_push(walk->found->scratch, &sizes, *parameter);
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
    Arena *arena = walk->found->scratch;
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
    const Linkage *linkage = walk->found->graph->linkage;
    if (!linkage || !linkage->general || !fits_i32(walk, index, sizes, MODEST_SIZE))
        return NULL;
    for_each (size, sizes)
        if (!variable_list_has(walk->found->modest, *size))
            vector_push(walk->found->scratch, &walk->found->modest, *size);
    return index;
}

static const Index *remainder_of(const Walk *walk, const Index *dividend, const Index *divisor)
{
    Arena *arena = walk->found->scratch;
    const Index *zero = index_constant(arena, 0);
    const Expr *agrees = expr_and(arena, expr_relation(arena, dividend, OP_GREATER_EQUAL, zero),
                                  expr_relation(arena, divisor, OP_GREATER, zero));
    return holds(walk, agrees) ? index_modulo(arena, dividend, divisor) : NULL;
}

static const Index *computed(const Walk *walk, const Expr *operation)
{
    Arena *arena = walk->found->scratch;
    const Expr *const *operands = operation->operands;
    Operator op = operation->op;
    if (op == OP_SELECT) {
        const Expr *test = as_relation(walk, operands[0]);
        return test ? choose(walk, test, as_index(walk, operands[1]), as_index(walk, operands[2]))
                    : NULL;
    }
    if (op != OP_ADD && op != OP_SUBTRACT && op != OP_MULTIPLY && op != OP_MIN && op != OP_MAX &&
        op != OP_REMAINDER)
        return NULL;
    const Index *left = as_index(walk, operands[0]),
                *right = left ? as_index(walk, operands[1]) : NULL;
    if (right && op == OP_REMAINDER)
        return remainder_of(walk, left, right);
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
                             : index_from_expr(walk->found->scratch, expr);
    return index && !index->has_value && !index->overflowed && index->size <= INDEX_SIZE_LIMIT
               ? index
               : NULL;
}

static const Expr *clamp_element(const Expr *element, void *context)
{
    const Walk *walk = context;
    Arena *arena = walk->found->graph->arena;
    const Index *subscripts[RANK_LIMIT];
    bool has_changed = false;
    for (int k = 0; element->kind == EXPR_ELEMENT && k < element->variable->rank; k++) {
        const Index *own = element->subscripts[k];
        const Index *plain =
            own->has_value ? as_index(walk, expr_from_index(walk->found->scratch, own)) : NULL;
        subscripts[k] = plain ? index_copy(arena, plain) : own;
        has_changed |= plain != NULL;
    }
    return has_changed ? expr_element(arena, element->variable, subscripts) : element;
}

static void note(Walk *walk, const Variable *scalar, const Index *value)
{
    if (!scalar->rank && is_exact(scalar->type))
        vector_push(walk->found->scratch, &walk->facts, (Fact){scalar, value});
}

static void forget_writes(Walk *walk, const Node *node)
{
    Effects effects = node_effects(walk->found->scratch, node);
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
    Arena *arena = walk->found->scratch;
    const Expr *target = assignment->target, *value = assignment->value;
    if (assignment->update)
        value = expr_binary(arena, assignment->update, target, value);
    return as_index(walk, assignment->guard ? expr_select(arena, assignment->guard, value, target)
                                            : value);
}

static void visit_tasklet(Walk *walk, Node *tasklet)
{
    Clamps *found = walk->found;
    Rewriter rewriter = {
        .arena = found->graph->arena, .on_element = clamp_element, .context = walk};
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
            vector_push(found->scratch, &found->changes, (Change){assignment, clamped});
        if (is_own_scalar(assignment->target))
            note(walk, assignment->target->variable, assigned(walk, assignment));
    }
}

static void visit_test(Walk *walk, Node *branch)
{
    Clamps *found = walk->found;
    Rewriter rewriter = {
        .arena = found->graph->arena, .on_element = clamp_element, .context = walk};
    const Expr *clamped = rewrite_expr(&rewriter, branch->condition);
    if (!expr_equal(clamped, branch->condition))
        vector_push(found->scratch, &found->tests, (Test){branch, clamped});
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
        if (statement->kind == NODE_BRANCH)
            visit_test(&walk, statement);
        const Expr *target = NULL, *value = value_after(walk.found->scratch, statement, &target);
        const Index *index = value ? as_index(&walk, value) : NULL;
        if (walk.facts.count)
            forget_writes(&walk, statement);
        visit_region(walk, statement->body);
        visit_region(walk, statement->otherwise);
        if (index)
            note(&walk, target->variable, index);
    }
}

static bool has_computed_subscript(Arena *arena, const Region *region)
{
    Effects effects = region_effects(arena, region);
    for_each (access, effects.accesses)
        for (int k = 0; !access->is_exposed && k < access->array->rank; k++)
            if (access->subscripts[k]->has_value)
                return true;
    return false;
}

Clamps *clamps_find(Analysis *analysis, Arena *scratch, Graph *graph, const Region *region)
{
    Clamps *found = arena_new(scratch, Clamps);
    *found = (Clamps){.graph = graph, .analysis = analysis, .scratch = scratch};
    bool wanted = analysis_want_witnesses(analysis, false);
    if (has_computed_subscript(scratch, region))
        visit_region((Walk){.found = found}, region);
    analysis_want_witnesses(analysis, wanted);
    return found->changes.count || found->tests.count ? found : NULL;
}

void clamps_write(const Clamps *found)
{
    Arena *arena = found->graph->arena;
    for_each (size, found->modest)
        linkage_require(found->graph,
                        expr_relation(arena, index_symbol(arena, *size), OP_LESS_EQUAL,
                                      index_constant(arena, MODEST_SIZE)));
    for_each (change, found->changes)
        *change->place = change->replacement;
    for_each (test, found->tests)
        test->branch->condition = test->condition;
}
