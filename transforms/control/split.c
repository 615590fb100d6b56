/* split: cut a range into consecutive parts, and drop from each the tests that it decides. */
#include "analysis/faults.h"
#include "graph/parse.h"
#include "transforms/control/decided.h"
#include "transforms/control/pieces.h"
#include "transforms/private.h"

enum { AT, ALONG };

/* Each test may double the parts, so `all` leaves a range with more tests than this alone. */
enum { SWEEP_TEST_LIMIT = 4 };

static const Parameter params[] = {
    [AT] = {"at", PARAMETER_TEXT, "where the second part starts; by default, where a test flips",
            .fallback = NULL},
    [ALONG] = {"along", PARAMETER_NAME, "the iterator; by default the first that suits",
               .fallback = NULL},
    {0},
};

/* One range of a loop or map, and indices that are known not to be negative throughout it. */
typedef struct {
    Step *step;
    Node *node;
    int dimension;
    IndexList facts;
} Part;

/* The test `margin >= 0`, or `margin == 0`. */
typedef struct {
    const Index *margin;
    bool is_equality;
} Test;

typedef struct {
    Part whole;
    const Index *at;
    VECTOR(Test) tests; /* that flip; without `at`, the first is used */
} Plan;

static const Range *part_range(const Part *part)
{
    return &part->node->ranges.items[part->dimension];
}

/* `margin >= 0` is false exactly when this is not negative. */
static const Index *opposite(Arena *arena, const Index *margin)
{
    return index_offset(arena, index_scale(arena, margin, -1), -1);
}

static bool never_negative(const Part *part, const Index *margin)
{
    Arena *arena = part->step->scratch;
    for_each (fact, part->facts) {
        int64_t excess;
        if (index_is_constant(index_subtract(arena, margin, *fact), &excess) && excess >= 0)
            return true;
    }
    const Expr *inside = NULL;
    for (const Range *range = part->node->ranges.items; range <= part_range(part); range++)
        if (!range->begin->has_value && !range->end->has_value && !range->step->has_value)
            inside = expr_and(arena, inside,
                              range_membership(arena, range, index_symbol(arena, range->iterator)));
    const Expr *claim =
        expr_or(arena, inside ? expr_not(arena, inside) : NULL,
                expr_relation(arena, margin, OP_GREATER_EQUAL, index_constant(arena, 0)));
    Analysis *analysis = part->step->analysis;
    bool wanted = analysis_want_witnesses(analysis, false);
    bool holds = proved(analysis_holds(analysis, part->node, claim));
    analysis_want_witnesses(analysis, wanted);
    return holds;
}

/* Proved if the test holds throughout the part, and refuted if it fails throughout. */
static Verdict decide(const Part *part, Test test)
{
    Arena *arena = part->step->scratch;
    if (test.margin->has_value || test.margin->overflowed ||
        !index_mentions(test.margin, part_range(part)->iterator))
        return VERDICT_UNKNOWN;
    if (never_negative(part, opposite(arena, test.margin)) ||
        (test.is_equality && never_negative(part, index_offset(arena, test.margin, -1))))
        return VERDICT_REFUTED;
    bool holds = never_negative(part, test.margin) &&
                 (!test.is_equality || never_negative(part, index_scale(arena, test.margin, -1)));
    return holds ? VERDICT_PROVED : VERDICT_UNKNOWN;
}

/* For `!=`, gives the test for `==`. */
static bool test_of_comparison(Arena *arena, const Expr *expr, Test *test)
{
    if (expr->kind != EXPR_OPERATION || !operator_is_comparison(expr->op) ||
        !type_is(expr_operand_type(expr), CLASS_SIGNED))
        return false;
    const Index *excess = index_subtract(arena, index_from_expr(arena, expr->operands[0]),
                                         index_from_expr(arena, expr->operands[1]));
    if (expr->op == OP_LESS || expr->op == OP_LESS_EQUAL)
        excess = index_scale(arena, excess, -1);
    test->margin =
        index_offset(arena, excess, expr->op == OP_LESS || expr->op == OP_GREATER ? -1 : 0);
    test->is_equality = expr->op == OP_EQUAL || expr->op == OP_NOT_EQUAL;
    return true;
}

/* The test for whether operand `k` of a min or max is at least as good as operand `other`. */
static Test test_of_choice(Arena *arena, const Atom *atom, int k, int other)
{
    const Index *excess = index_subtract(arena, atom->operands[k], atom->operands[other]);
    return (Test){index_scale(arena, excess, atom->kind == ATOM_MIN ? -1 : 1), false};
}

static bool is_choice(const Atom *atom)
{
    return atom->kind == ATOM_MIN || atom->kind == ATOM_MAX;
}

/* Shows the rewriter all that runs for one value of the part's range. */
static void rewrite_inside(Rewriter *rewriter, const Part *part)
{
    rewriter->arena = part->step->graph->arena;
    rewriter->scratch = part->step->scratch;
    RangeList ranges = part->node->ranges;
    for (int k = part->dimension + 1; k < ranges.count; k++)
        ranges.items[k] = rewrite_range(rewriter, ranges.items[k]);
    rewrite_region(rewriter, part->node->body);
}

/* ---- Finding the tests that flip */

static void consider(Plan *plan, Test test)
{
    const Part *whole = &plan->whole;
    Arena *arena = whole->step->scratch;
    int64_t slope;
    if (plan->tests.count > SWEEP_TEST_LIMIT || !index_is_pure(test.margin) ||
        !index_is_linear_in(test.margin, part_range(whole)->iterator, &slope) || slope == 0 ||
        index_scale(arena, test.margin, 16)->overflowed ||
        index_varies_inside(whole->step, test.margin, whole->node, whole->dimension + 1))
        return;
    for_each (known, plan->tests)
        if (index_equal(known->margin, test.margin) ||
            index_equal(known->margin, opposite(arena, test.margin)))
            return;
    if (decide(whole, test) == VERDICT_UNKNOWN)
        vector_push(arena, &plan->tests, test);
}

static const Expr *notice_comparison(const Expr *expr, void *context)
{
    Plan *plan = context;
    Test test;
    if (test_of_comparison(plan->whole.step->scratch, expr, &test))
        consider(plan, test);
    return expr;
}

static const Index *notice_choice(const Index *index, void *context)
{
    Plan *plan = context;
    Arena *arena = plan->whole.step->scratch;
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        if (!is_choice(atom) || atom->operand_count != 2)
            continue;
        /* A tie goes to the operand that moves, so that a tile that just fits counts as full. */
        int moving = !index_mentions(atom->operands[0], part_range(&plan->whole)->iterator);
        if (decide(&plan->whole, test_of_choice(arena, atom, 1 - moving, moving)) != VERDICT_PROVED)
            consider(plan, test_of_choice(arena, atom, moving, 1 - moving));
    }
    return index;
}

/* The tests for whether a modulo leaves its dividend as it is. */
static Test test_of_wrap(Arena *arena, const Atom *atom, BoundSide side)
{
    const Index *dividend = atom->operands[0];
    return (Test){side == BOUND_LOWER
                      ? dividend
                      : index_offset(arena, index_subtract(arena, atom->operands[1], dividend), -1),
                  false};
}

/* Only a periodic boundary counts: there the dividend leaves one period by a few steps at most. */
static const Index *notice_wrap(const Index *index, void *context)
{
    enum { WIDEST_HALO = 16 };
    Plan *plan = context;
    Arena *arena = plan->whole.step->scratch;
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        int64_t period;
        if (atom->kind != ATOM_MODULO ||
            (index_is_constant(atom->operands[1], &period) && period <= WIDEST_HALO))
            continue;
        Test tests[] = {test_of_wrap(arena, atom, BOUND_LOWER),
                        test_of_wrap(arena, atom, BOUND_UPPER)};
        bool is_near = index_mentions(atom->operands[0], part_range(&plan->whole)->iterator);
        for (int k = 0; is_near && k < COUNT_OF(tests); k++)
            is_near =
                index_is_pure(tests[k].margin) &&
                never_negative(&plan->whole, index_offset(arena, tests[k].margin, WIDEST_HALO));
        for (int k = 0; is_near && k < COUNT_OF(tests); k++)
            consider(plan, tests[k]);
    }
    return index;
}

static bool find_tests(Step *step, Plan *plan)
{
    Part *whole = &plan->whole;
    int limit = step->settings[ALONG].is_set ? whole->dimension + 1 : whole->node->ranges.count;
    for (; whole->dimension < limit; whole->dimension++) {
        if (!index_is_constant(part_range(whole)->step, NULL) ||
            index_is(part_range(whole)->step, 0))
            continue;
        rewrite_inside(&(Rewriter){.on_value = notice_comparison, .context = plan}, whole);
        rewrite_inside(&(Rewriter){.on_index = notice_choice, .context = plan}, whole);
        rewrite_inside(&(Rewriter){.on_index = notice_wrap, .context = plan}, whole);
        if (plan->tests.count)
            return !step->is_sweep || plan->tests.count <= SWEEP_TEST_LIMIT ||
                   refuse(step, "too many tests flip in it");
    }
    return refuse(step, "no test in it flips at one point of a range with a constant step; say "
                        "where with at=");
}

static bool read_point(Step *step, Plan *plan)
{
    Names names = {.arena = step->scratch};
    for_each (parameter, step->graph->parameters)
        names_declare(&names, *parameter);
    NodeList around = node_ancestors(step->scratch, plan->whole.node);
    for_each (outer, around) {
        for_each (range, (*outer)->ranges)
            names_declare(&names, range->iterator);
        for_each (binding, (*outer)->bindings)
            names_declare(&names, binding->symbol);
    }
    for (int k = 0; k < plan->whole.dimension; k++)
        names_declare(&names, plan->whole.node->ranges.items[k].iterator);
    Diagnostics faults = {.arena = step->scratch};
    const char *text = step->settings[AT].text;
    plan->at = parse_index(&(Parser){step->graph->arena, &names, &faults}, text, NOWHERE);
    if (!plan->at)
        return refuse(step, "in at=%s: %s", text, faults.list.items[0].message);
    Range before = *part_range(&plan->whole);
    before.end = plan->at;
    return index_is_pure(plan->at)
               ? require_modest(step, &before, 1)
               : refuse(step, "at=%s must read no data, and divide only by constants", text);
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    Node *node = step->nodes[0];
    if (!require_unbroken(step, node))
        return false;
    plan->whole = (Part){.step = step,
                         .node = node,
                         .dimension = pieces_find_range(step, node, &step->settings[ALONG], 0)};
    if (plan->whole.dimension < 0)
        return false;
    if (step->settings[AT].is_set && step->is_sweep)
        return refuse(step, "at= needs a label or a glob");
    return (step->settings[AT].is_set ? read_point(step, plan) : find_tests(step, plan)) &&
           require_modest(step, part_range(&plan->whole), 1) && require_room(step, node, 2, 2);
}

/* ---- Cutting */

static const Expr *settle_comparison(const Expr *expr, void *context)
{
    const Part *part = context;
    Test test;
    Verdict verdict =
        test_of_comparison(part->step->scratch, expr, &test) ? decide(part, test) : VERDICT_UNKNOWN;
    return verdict == VERDICT_UNKNOWN
               ? expr
               : expr_bool(part->step->graph->arena,
                           (verdict == VERDICT_PROVED) != (expr->op == OP_NOT_EQUAL));
}

static const Index *settle_choice(const Index *index, void *context)
{
    const Part *part = context;
    Arena *arena = part->step->graph->arena;
    const Index *result = index;
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        for (int k = 0; is_choice(atom) && k < atom->operand_count; k++) {
            bool wins = true;
            for (int other = 0; wins && other < atom->operand_count; other++)
                wins = other == k || decide(part, test_of_choice(part->step->scratch, atom, k,
                                                                 other)) == VERDICT_PROVED;
            if (!wins)
                continue;
            result = index_replace_term(arena, result, &index->terms[t], atom->operands[k]);
            break;
        }
    }
    return result;
}

static const Index *settle_wrap(const Index *index, void *context)
{
    const Part *part = context;
    Arena *arena = part->step->graph->arena, *scratch = part->step->scratch;
    const Index *result = index;
    for (int t = 0; t < index->term_count; t++) {
        const Atom *atom = index->terms[t].atom;
        if (atom->kind != ATOM_MODULO ||
            decide(part, test_of_wrap(scratch, atom, BOUND_LOWER)) != VERDICT_PROVED ||
            decide(part, test_of_wrap(scratch, atom, BOUND_UPPER)) != VERDICT_PROVED)
            continue;
        result = index_replace_term(arena, result, &index->terms[t], atom->operands[0]);
    }
    return result;
}

/* The min or max of two indices, or just the one that it always is where the node starts. */
static const Index *choose(Step *step, const Node *node, AtomKind kind, const Index *first,
                           const Index *second)
{
    Operator op = kind == ATOM_MIN ? OP_LESS_EQUAL : OP_GREATER_EQUAL;
    if (proved(
            analysis_holds(step->analysis, node, expr_relation(step->scratch, first, op, second))))
        return first;
    if (proved(
            analysis_holds(step->analysis, node, expr_relation(step->scratch, second, op, first))))
        return second;
    return index_combine(step->graph->arena, kind, first, second);
}

/* Ends the part's first range before `at`, and returns a new part with the rest. */
static Part cut(Part *part, const Index *at, const char *suffix)
{
    Step *step = part->step;
    Arena *arena = step->graph->arena;
    Node *node = part->node;
    Part rest = {.step = step, .node = pieces_copy(step->graph, node, suffix)};
    node_insert_after(step->graph, node, rest.node);
    Range *head = &node->ranges.items[0], *tail = &rest.node->ranges.items[0];
    for_each (fact, part->facts)
        vector_push(step->scratch, &rest.facts,
                    index_substitute(step->scratch, *fact, head->iterator,
                                     index_symbol(step->scratch, tail->iterator)));
    const Index *before = range_count(arena, &(Range){NULL, head->begin, at, head->step});
    tail->begin = pieces_value_at(arena, head,
                                  choose(step, node, ATOM_MAX, before, index_constant(arena, 0)));
    int64_t stride = 0;
    if (!index_is_constant(head->step, &stride))
        head->end =
            pieces_value_at(arena, head, index_min(arena, before, range_count(arena, head)));
    else
        head->end = choose(step, node, stride > 0 ? ATOM_MIN : ATOM_MAX, head->end, at);
    if (index_is(head->step, 1) || index_is(head->step, -1))
        tail->begin = choose(step, node, stride > 0 ? ATOM_MAX : ATOM_MIN, head->begin, at);
    return rest;
}

/* `margin` falls along the range: cuts where it turns negative. */
static Part cut_where_negative(Part *part, const Index *margin, const char *suffix)
{
    Arena *arena = part->step->graph->arena;
    Variable *iterator = part_range(part)->iterator;
    margin = index_copy(arena, margin);
    int64_t slope;
    index_is_linear_in(margin, iterator, &slope);
    int64_t direction = slope < 0 ? 1 : -1;
    const Index *level = index_substitute(arena, margin, iterator, index_constant(arena, 0));
    const Index *last = index_floor_divide(arena, level, index_constant(arena, -slope * direction));
    Part rest = cut(part, index_scale(arena, index_offset(arena, last, 1), direction), suffix);
    vector_push(part->step->scratch, &part->facts, margin);
    margin =
        index_substitute(arena, margin, iterator, index_symbol(arena, part_range(&rest)->iterator));
    vector_push(part->step->scratch, &rest.facts, opposite(arena, margin));
    return rest;
}

static int cut_at_test(Part *parts, Test test)
{
    Arena *arena = parts->step->scratch;
    const Range *range = part_range(parts);
    int64_t slope;
    index_is_linear_in(test.margin, range->iterator, &slope);
    bool falls = (slope < 0) == (range->step->constant > 0);
    if (!test.is_equality) {
        parts[1] =
            cut_where_negative(parts, falls ? test.margin : opposite(arena, test.margin), "rest");
        return 2;
    }
    const Index *margin = index_scale(arena, test.margin, falls ? 1 : -1);
    parts[2] = cut_where_negative(parts, margin, "rest");
    parts[1] = cut_where_negative(parts, index_offset(arena, margin, -1), "at");
    return 3;
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Part parts[3] = {
        {.step = step,
         .node = pieces_isolate(step->graph, plan->whole.node, plan->whole.dimension)}};
    int count = 2;
    if (plan->at)
        parts[1] = cut(parts, plan->at, "rest");
    else
        count = cut_at_test(parts, plan->tests.items[0]);
    for (Part *part = parts; part < parts + count; part++) {
        const Expr *runs = pieces_has_more_than(step->scratch, part_range(part), 0);
        if (proved(analysis_holds(step->analysis, part->node, expr_not(step->scratch, runs)))) {
            node_delete(step->graph, part->node);
            continue;
        }
        rewrite_inside(&(Rewriter){.on_value = settle_comparison, .context = part}, part);
        rewrite_inside(&(Rewriter){.on_index = settle_choice, .context = part}, part);
        rewrite_inside(&(Rewriter){.on_index = settle_wrap, .context = part}, part);
        decided_prune(step, part->node->body);
    }
}

const Transform range_splitting = {
    .name = "split",
    .summary = "cut a range in two, and drop from each part the tests that it decides",
    .description =
        "`x` runs up to `at`, and `x.rest` from there; `at` may lie outside the range, and may use "
        "sizes and the iterators around. With no `at`, the cut is where the first test on the "
        "iterator flips: a comparison in a guard, branch or select, a `min` or `max` in a range or "
        "subscript, or the `%` of a periodic boundary. That clears the guards of a shifted fusion, takes the edges off a stencil, "
        "and on `x.tile` separates the full tiles. A test for equality gives a third part, `x.at`, "
        "between the two. A part that is always empty is left out. The ranges of a map before the "
        "one that is cut stay around it all as `x.outer`. A loop with a break is refused.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .example_kernel = "kernel pad(n: size, m: size, x: f64[m], y: f64[n]) {\n"
                      "  fill: map i in 0:n { y[i] = x[i] if i < m else 0 }\n"
                      "}\n",
    .example_script = "split fill",
};
