/* Infers ranges: the largest box in which every access stays inside its array.

   Counters are settled from the inside out. One takes its range from every limit whose other
   counters are settled, for all values of those. So in `sum(k, w[k] * x[i + k])`, k follows from w,
   and then i from x. */
#include "frontend/kernel/formula.h"

/* How many times min, max and `//` are taken apart for one limit. */
#define UNFOLDING_LIMIT 64

typedef struct {
    const Formula *formula;
    Variable *symbol;
    const Index *begin, *end; /* so far; NULL is unbounded */
    IndexList scaled;         /* conditions in which a symbol multiplies the counter */
    int unfoldings_left;
} Solver;

/* Bounds the index over all counters but the one at `kept` and the ranges written around it. */
static const Index *eliminate(const Formula *formula, const Index *index, BoundSide side, int kept)
{
    Arena *arena = formula->arena;
    for (int i = formula->counters.count - 1; i >= 0 && index; i--) {
        const Counter *counter = formula->counters.items[i];
        const Range *range = &counter->range;
        if (i == kept || (i < kept && counter->kind == COUNTER_RANGED) ||
            !index_mentions(index, range->iterator))
            continue;
        if (!range->end)
            return NULL;
        index = index_bound(arena, index, side, range->iterator, range_lowest(arena, range),
                            range_highest(arena, range));
    }
    return index && !formula_uses_step(index) ? index : NULL;
}

const Index *box_bound(const Formula *formula, const Index *index, BoundSide side)
{
    return eliminate(formula, index, side, -1);
}

static void raise_begin(Solver *solver, const Index *begin)
{
    solver->begin =
        solver->begin ? proof_max(solver->formula->builder, solver->begin, begin) : begin;
}

static void lower_end(Solver *solver, const Index *last)
{
    const Index *end = index_offset(solver->formula->arena, last, 1);
    solver->end = solver->end ? proof_min(solver->formula->builder, solver->end, end) : end;
}

static void require(Solver *solver, const Index *condition);

/* For `c * (a // d) + rest >= 0` with the counter only in `a`, requires the same of `a`. */
static bool require_of_dividend(Solver *solver, const Index *condition)
{
    Arena *arena = solver->formula->arena;
    for (int t = 0; t < condition->term_count; t++) {
        Term term = condition->terms[t];
        if (term.atom->kind != ATOM_QUOTIENT || term.coefficient == INT64_MIN)
            continue;
        const Index *dividend = term.atom->operands[0], *divisor = term.atom->operands[1];
        const Index *rest =
            index_subtract(arena, condition,
                           index_scale(arena, index_of_atom(arena, term.atom), term.coefficient));
        if (index_mentions(rest, solver->symbol) || index_mentions(divisor, solver->symbol) ||
            !proof_nonnegative_as_declared(solver->formula->builder, divisor))
            continue;
        int64_t size = term.coefficient > 0 ? term.coefficient : -term.coefficient;
        const Index *slack = index_floor_divide(arena, rest, index_constant(arena, size));
        const Index *room = index_multiply(arena, divisor, slack);
        if (term.coefficient > 0)
            require(solver, index_add(arena, dividend, room));
        else
            require(solver, index_subtract(arena, index_add(arena, room, divisor),
                                           index_offset(arena, dividend, 1)));
        return true;
    }
    return false;
}

/* Narrows the range to where `condition >= 0`, if it can be solved for the counter. */
static void require(Solver *solver, const Index *condition)
{
    Arena *arena = solver->formula->arena;
    int64_t factor;
    if (!index_mentions(condition, solver->symbol) || --solver->unfoldings_left < 0)
        return;
    if (index_is_linear_in(condition, solver->symbol, &factor) && factor != INT64_MIN) {
        const Index *rest =
            index_substitute(arena, condition, solver->symbol, index_constant(arena, 0));
        const Index *slack =
            index_floor_divide(arena, rest, index_constant(arena, factor > 0 ? factor : -factor));
        if (factor > 0)
            raise_begin(solver, index_scale(arena, slack, -1));
        else
            lower_end(solver, slack);
        return;
    }
    bool is_least = false;
    IndexList cases = proof_split(arena, condition, &is_least);
    if (is_least) {
        for_each (one, cases)
            require(solver, *one);
    } else if (!require_of_dividend(solver, condition) && !condition->has_value) {
        vector_push(arena, &solver->scaled, condition);
    }
}

/* For `stride * counter + rest >= 0`. This comes last, because in `x[i * m + j]` the other limits
   usually imply it, and a division by `m` would only hide that. */
static void require_scaled(Solver *solver, const Index *condition)
{
    const Builder *builder = solver->formula->builder;
    Arena *arena = builder->arena;
    Variable *symbol = solver->symbol;
    const Index *one = index_constant(arena, 1);
    const Index *rest = index_substitute(arena, condition, symbol, index_constant(arena, 0));
    const Index *stride =
        index_subtract(arena, index_substitute(arena, condition, symbol, one), rest);
    const Index *scaled = index_multiply(arena, stride, index_symbol(arena, symbol));
    if (!index_equal(condition, index_add(arena, scaled, rest)))
        return;

    bool rises = proof_nonnegative_as_declared(builder, stride);
    const Index *size = rises ? stride : index_scale(arena, stride, -1);
    if (!proof_nonnegative_as_declared(builder, size))
        return;
    const Index *extreme = rises ? solver->begin : solver->end;
    if (extreme && !rises)
        extreme = index_offset(arena, extreme, -1);
    if (extreme && proof_nonnegative(builder, index_substitute(arena, condition, symbol, extreme)))
        return;
    const Index *slack = index_floor_divide(arena, rest, proof_max(builder, size, one));
    if (rises)
        raise_begin(solver, index_scale(arena, slack, -1));
    else
        lower_end(solver, slack);
}

static bool try_to_settle(Formula *formula, int position)
{
    Arena *arena = formula->arena;
    Range *range = &formula->counters.items[position]->range;
    Solver solver = {.formula = formula, .symbol = range->iterator};
    const Step *reduction = formula->counters.items[position]->reduction;
    int end = reduction ? reduction->end_limit : formula->limits.count;
    for (int i = reduction ? reduction->first_limit : 0; i < end; i++) {
        const Limit *limit = &formula->limits.items[i];
        const Index *sides[] = {
            limit->position,
            index_subtract(arena, limit->extent, index_offset(arena, limit->position, 1))};
        for (int side = 0; side < 2; side++) {
            const Index *condition = eliminate(formula, sides[side], BOUND_LOWER, position);
            solver.unfoldings_left = UNFOLDING_LIMIT;
            if (condition)
                require(&solver, condition);
        }
    }
    for_each (condition, solver.scaled)
        require_scaled(&solver, *condition);
    if (!solver.begin || !solver.end)
        return false;
    range->begin = solver.begin;
    range->end = solver.end;
    return true;
}

static bool is_in_a_subscript(const Formula *formula, const Variable *symbol)
{
    for_each (limit, formula->limits)
        if (index_mentions(limit->position, symbol))
            return true;
    return false;
}

static _Noreturn void refuse(const Formula *formula, const Counter *counter)
{
    const Builder *builder = formula->builder;
    const Variable *symbol = counter->range.iterator;
    builder_fail(builder, symbol->location,
                 "cannot infer the range of '%s'%s\n"
                 "no array limits it on both sides; give it one, as in '%s in 0:n'",
                 symbol->name,
                 counter->is_unbound ? scope_suggest(builder, builder->place.scope, symbol->name)
                                     : "",
                 symbol->name);
}

/* An axis lies inside the named counters of its depth, which the ends of a slice may use. */
static int nesting(const Counter *counter)
{
    return 2 * counter->depth + (counter->kind == COUNTER_AXIS);
}

static void sort_outermost_first(CounterList counters)
{
    for (int i = 1; i < counters.count; i++) {
        Counter *moved = counters.items[i];
        int j = i;
        for (; j > 0 && nesting(counters.items[j - 1]) > nesting(moved); j--)
            counters.items[j] = counters.items[j - 1];
        counters.items[j] = moved;
    }
}

void box_infer(Formula *formula)
{
    const Builder *builder = formula->builder;
    CounterList counters = formula->counters;
    for_each (counter, counters) {
        const Variable *symbol = (*counter)->range.iterator;
        if ((*counter)->is_unbound && !(*counter)->range.end && !is_in_a_subscript(formula, symbol))
            builder_fail(builder, symbol->location, "unknown name '%s'%s", symbol->name,
                         scope_suggest(builder, builder->place.scope, symbol->name));
    }
    sort_outermost_first(counters);
    for (int i = counters.count - 1; i >= 0; i--)
        if (!counters.items[i]->range.end && try_to_settle(formula, i))
            i = counters.count;
    for_each (counter, counters)
        if (!(*counter)->range.end)
            refuse(formula, *counter);
}
