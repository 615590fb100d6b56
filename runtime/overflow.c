/* Interval arithmetic on indices, in a type that is wider than they are. */
#include "runtime/overflow.h"

#include "graph/print.h"
#include "runtime/lower.h"

#include <math.h>

/* Both ends are included. They are NaN if data decides. */
typedef struct {
    long double low, high;
} Interval;

#define UNKNOWN ((Interval){NAN, NAN})

typedef struct {
    Arena *arena;
    Table spans; /* of symbols */
    Location location;
    const Index *culprit;
    Location culprit_location;
} Search;

static void set_symbol(Search *search, const Variable *symbol, Interval span)
{
    table_put(search->arena, &search->spans, symbol,
              arena_copy(search->arena, &span, 1, sizeof span));
}

static Interval hull(long double a, long double b, long double c, long double d)
{
    return (Interval){fminl(fminl(a, b), fminl(c, d)), fmaxl(fmaxl(a, b), fmaxl(c, d))};
}

static Interval product(Interval left, Interval right)
{
    return hull(left.low * right.low, left.low * right.high, left.high * right.low,
                left.high * right.high);
}

static Interval combine(AtomKind kind, Interval left, Interval right)
{
    if (isnan(left.low) || isnan(right.low))
        return UNKNOWN;
    if (kind == ATOM_PRODUCT)
        return product(left, right);
    if (kind == ATOM_MIN)
        return (Interval){fminl(left.low, right.low), fminl(left.high, right.high)};
    if (kind == ATOM_MAX)
        return (Interval){fmaxl(left.low, right.low), fmaxl(left.high, right.high)};
    if (right.low <= 0)
        return UNKNOWN;
    if (kind == ATOM_MODULO)
        return (Interval){0, left.low < 0 ? right.high - 1 : fminl(left.high, right.high - 1)};
    return hull(floorl(left.low / right.low), floorl(left.low / right.high),
                floorl(left.high / right.low), floorl(left.high / right.high));
}

static Interval checked(Search *search, const Index *index, Interval span)
{
    if (!search->culprit && (span.low < INT64_MIN || span.high > INT64_MAX)) {
        search->culprit = index;
        search->culprit_location = search->location;
    }
    return span;
}

static Interval index_span(Search *search, const Index *index);

static Interval atom_span(Search *search, const Atom *atom)
{
    if (atom->kind == ATOM_SYMBOL || atom->kind == ATOM_VALUE) {
        const Interval *known = atom->symbol ? table_get(&search->spans, atom->symbol) : NULL;
        return known ? *known : UNKNOWN;
    }
    Interval span = index_span(search, atom->operands[0]);
    for (int k = 1; k < atom->operand_count; k++)
        span = combine(atom->kind, span, index_span(search, atom->operands[k]));
    return span;
}

static Interval index_span(Search *search, const Index *index)
{
    Interval sum = {index->constant, index->constant};
    for (int k = 0; k < index->term_count; k++) {
        const Term *term = &index->terms[k];
        Interval factor = {term->coefficient, term->coefficient};
        Interval part = checked(search, index, product(factor, atom_span(search, term->atom)));
        sum = (Interval){sum.low + part.low, sum.high + part.high};
    }
    return checked(search, index, sum);
}

static void visit_expr(Search *search, const Expr *expr)
{
    if (!expr)
        return;
    if (expr->kind == EXPR_INDEX)
        index_span(search, expr->index);
    if (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS)
        for (int d = 0; d < expr->variable->rank; d++)
            index_span(search, expr->subscripts[d]);
    bool is_lazy = expr->kind == EXPR_OPERATION &&
                   (expr->op == OP_SELECT || expr->op == OP_AND || expr->op == OP_OR);
    for (int k = 0; k < (is_lazy ? 1 : expr->operand_count); k++)
        visit_expr(search, expr->operands[k]);
}

/* Returns false if the range is empty. */
static bool enter_range(Search *search, const Range *range, bool may_stop_early)
{
    Interval begin = index_span(search, range->begin), end = index_span(search, range->end);
    Interval step = index_span(search, range->step), values = UNKNOWN;
    if (!isnan(begin.low + end.low) && (step.low > 0 || step.high < 0))
        values = step.low > 0 ? (Interval){begin.low, end.high - 1}
                              : (Interval){end.low + 1, begin.high};
    set_symbol(search, range->iterator, may_stop_early ? UNKNOWN : values);
    return values.low <= values.high;
}

static void visit_region(Search *search, const Region *region);

static void visit_statement(Search *search, const Node *node)
{
    search->location = node->location;
    visit_expr(search, node->condition);
    if (node->condition)
        return;
    bool may_stop_early =
        node->kind == NODE_LOOP && (node_own_jump(node) || node_escaping_jump(node));
    for_each (range, node->ranges)
        if (!enter_range(search, range, may_stop_early))
            return;
    for_each (binding, node->bindings)
        set_symbol(search, binding->symbol, index_span(search, binding->value));
    for_each (assignment, node->assignments) {
        visit_expr(search, assignment->guard ? assignment->guard : assignment->value);
        visit_expr(search, assignment->guard ? NULL : assignment->target);
    }
    if (node->body)
        visit_region(search, node->body);
}

static void visit_region(Search *search, const Region *region)
{
    for_each (transient, region->transients) {
        search->location = (*transient)->location;
        for (int d = 0; d < (*transient)->rank; d++)
            index_span(search, (*transient)->shape[d]);
    }
    if (region->is_machine)
        return;
    for_each_statement (statement, region) {
        visit_statement(search, statement);
        if (node_escaping_jump(statement))
            return;
    }
}

bool overflow_check(Arena *arena, const Graph *graph, const Arguments *arguments,
                    Diagnostics *diagnostics)
{
    Search search = {.arena = arena_create(arena)};
    const Graph *flat = lower_flattened(search.arena, graph);
    for (int k = 0; k < arguments->count; k++) {
        const Variable *parameter = flat->parameters.items[k];
        if (parameter->kind != VARIABLE_SYMBOL || !arguments->buffers[k].data)
            continue;
        int64_t value = value_load(parameter->type, arguments->buffers[k].data).integer;
        set_symbol(&search, parameter, (Interval){value, value});
    }
    visit_region(&search, flat->body);
    if (search.culprit) {
        const char *sizes = arguments_sizes_text(search.arena, arguments);
        report_error(diagnostics, search.culprit_location, "%s overflows 64 bits%s%s",
                     index_text(search.arena, NULL, search.culprit), *sizes ? " with " : "", sizes);
    }
    arena_destroy(search.arena);
    return !search.culprit;
}
