/* A statement reads its whole right side before it writes. Most do so in place; this finds those
   that need a temporary, and builds them. */
#include "frontend/kernel/formula.h"

typedef struct {
    const Formula *formula;
    const Nest *nest;
    const Expr *target;
    VariableList iterators;
    int level; /* how many of the nest's counters are bound at the read */
} Search;

static bool is_below(const Formula *formula, const Index *left, const Index *right)
{
    const Index *highest = box_bound(formula, left, BOUND_UPPER);
    const Index *lowest = box_bound(formula, right, BOUND_LOWER);
    return highest && lowest &&
           proof_nonnegative(
               formula->builder,
               index_subtract(formula->arena, lowest, index_offset(formula->arena, highest, 1)));
}

/* As in `(t + 1) % 3` and `t % 3`, for a `t` that is the same throughout the statement. */
static bool are_other_slots(const Formula *formula, const Index *first, const Index *second)
{
    const Atom *left = index_as_atom(first), *right = index_as_atom(second);
    int64_t length, distance;
    if (!left || !right || left->kind != ATOM_MODULO || right->kind != ATOM_MODULO ||
        formula_uses_step(first) || !index_is_constant(left->operands[1], &length) || length < 2 ||
        !index_is(right->operands[1], length))
        return false;
    for_each (counter, formula->counters)
        if (index_mentions(first, (*counter)->range.iterator))
            return false;
    return index_is_constant(index_subtract(formula->arena, left->operands[0], right->operands[0]),
                             &distance) &&
           distance % length != 0;
}

bool overlap_is_apart(const Formula *formula, const Index *first, const Index *second)
{
    return are_other_slots(formula, first, second) || is_below(formula, first, second) ||
           is_below(formula, second, first);
}

bool overlap_is_disjoint(const Formula *formula, const Expr *first, const Expr *second)
{
    for (int d = 0; d < first->variable->rank; d++)
        if (overlap_is_apart(formula, first->subscripts[d], second->subscripts[d]))
            return true;
    return false;
}

/* The one iterator outside the set `known` that the value of a subscript reveals, as a set. */
static uint64_t revealed_iterator(VariableList iterators, const Index *subscript, uint64_t known)
{
    uint64_t revealed = 0;
    if (formula_uses_step(subscript))
        return 0;
    for (int i = 0; i < iterators.count; i++) {
        int64_t factor;
        if ((known >> i & 1) || !index_mentions(subscript, iterators.items[i]))
            continue;
        if (revealed || !index_is_linear_in(subscript, iterators.items[i], &factor))
            return 0;
        revealed = (uint64_t)1 << i;
    }
    return revealed;
}

bool overlap_is_private(VariableList iterators, int count, const Expr *first, const Expr *second)
{
    if (iterators.count >= 64)
        return false;
    uint64_t known = 0, before, needed = ((uint64_t)1 << count) - 1;
    do {
        before = known;
        for (int d = 0; d < first->variable->rank; d++)
            if (index_equal(first->subscripts[d], second->subscripts[d]))
                known |= revealed_iterator(iterators, first->subscripts[d], known);
    } while (known != before);
    return (known & needed) == needed;
}

static bool touches_target(const Expr *expr, void *context)
{
    const Search *search = context;
    return (expr->kind == EXPR_ELEMENT || expr->kind == EXPR_ADDRESS) &&
           builder_may_overlap(search->formula->builder, expr->variable, search->target->variable);
}

static bool conflicts(const Expr *expr, void *context)
{
    const Search *search = context;
    if (!touches_target(expr, context))
        return false;
    if (expr->kind == EXPR_ADDRESS || expr->variable != search->target->variable)
        return true;
    return !overlap_is_private(search->iterators, search->level, expr, search->target) &&
           !overlap_is_disjoint(search->formula, expr, search->target);
}

static bool range_conflicts(Search *search, const Range *range)
{
    return index_find(range->begin, conflicts, search) ||
           index_find(range->end, conflicts, search) || index_find(range->step, conflicts, search);
}

static bool step_conflicts(Search *search, const Step *step)
{
    for_each (counter, step->counters)
        if (range_conflicts(search, &(*counter)->range))
            return true;
    for (int p = 0; p < COUNT_OF(step->parts); p++) {
        if (expr_find(step->parts[p].value, conflicts, search))
            return true;
        for_each (inner, step->parts[p].steps)
            if (step_conflicts(search, *inner))
                return true;
    }
    return false;
}

bool overlap_exists(const Formula *formula, const Nest *nest, const Assignment *assignment)
{
    if (nest->counters.count == 0)
        return false;
    Search search = {formula, nest, assignment->target, .level = nest->counters.count};
    for_each (counter, nest->counters)
        vector_push(formula->arena, &search.iterators, (*counter)->range.iterator);
    if (expr_find(assignment->value, conflicts, &search))
        return true;
    for (int d = 0; d < assignment->target->variable->rank; d++)
        if (index_find(assignment->target->subscripts[d], conflicts, &search))
            return true;
    for (int i = 1; i < nest->counters.count; i++)
        if (range_conflicts(&search, &nest->counters.items[i]->range))
            return true;
    for_each (step, nest->steps) {
        search.level = (*step)->level;
        if (search.level > 0 && step_conflicts(&search, *step))
            return true;
    }
    return false;
}

static bool mentions_counter(const Nest *nest, const Index *index)
{
    for_each (counter, nest->counters)
        if (index_mentions(index, (*counter)->range.iterator))
            return true;
    return false;
}

static _Noreturn void refuse(const Search *search)
{
    builder_fail(search->formula->builder, search->nest->location,
                 "this statement may overwrite what it reads, and the size of a temporary for it "
                 "depends on data\ncompute the right side in a variable first");
}

/* An end or the step of a range that keeps its value while the target is written. */
static const Index *snapshot(Search *search, const Index *end, const Label *owner)
{
    Builder *builder = search->formula->builder;
    Arena *arena = builder->arena;
    if (formula_uses_step(end))
        refuse(search);
    if (!index_find(end, touches_target, search))
        return end;
    if (mentions_counter(search->nest, end))
        refuse(search);
    const Expr *copy = expr_variable(
        arena, transient_create(builder->graph, builder->place.region, "bound", TYPE_I64, 0, NULL));
    builder_assign(builder, label_for_helper(builder, owner, "bound"),
                   (Assignment){.target = copy,
                                .value = expr_from_index(arena, end),
                                .location = search->nest->location});
    return index_from_expr(arena, copy);
}

/* No less than the length of the range, and free of data and of the other counters. */
static const Index *temporary_extent(const Search *search, const Range *range)
{
    const Formula *formula = search->formula;
    const Index *count = box_bound(formula, range_count(formula->arena, range), BOUND_UPPER);
    if (count && !count->has_value)
        return count;
    for_each (limit, formula->limits) {
        int64_t factor;
        if (index_mentions(limit->position, range->iterator) &&
            index_is_linear_in(limit->position, range->iterator, &factor) &&
            !limit->extent->has_value && !mentions_counter(search->nest, limit->extent))
            return limit->extent;
    }
    refuse(search);
}

/* The same ranges with new iterators. */
static Nest copy_nest(Formula *formula, const Nest *nest, Rewriter *rewriter)
{
    Nest copy = {.location = nest->location};
    for_each (original, nest->counters) {
        Counter *counter = arena_copy(formula->arena, *original, 1, sizeof(Counter));
        counter->range = rewrite_range(rewriter, counter->range);
        counter->range.iterator = variable_copy(formula->arena, counter->range.iterator);
        rewriter_rename(rewriter, (*original)->range.iterator, counter->range.iterator);
        vector_push(formula->arena, &copy.counters, counter);
    }
    return copy;
}

void overlap_assign(Formula *formula, Nest nest, Label *label, Assignment assignment)
{
    Builder *builder = formula->builder;
    Arena *arena = formula->arena;
    Variable *array = assignment.target->variable;
    Search search = {.formula = formula, .nest = &nest, .target = assignment.target};
    nest_build_outer_steps(formula, &nest, label);

    int rank = nest.counters.count;
    const Index *shape[RANK_LIMIT], *position[RANK_LIMIT], *subscripts[RANK_LIMIT];
    for (int i = 0; i < rank; i++) {
        Range *range = &nest.counters.items[i]->range;
        range->begin = snapshot(&search, range->begin, label);
        range->end = snapshot(&search, range->end, label);
        range->step = snapshot(&search, range->step, label);
        shape[i] = temporary_extent(&search, range);
        position[i] = index_floor_divide(
            arena, index_subtract(arena, index_symbol(arena, range->iterator), range->begin),
            range->step);
    }

    /* Subscripts that the writes could change are kept beside the values. */
    AssignmentList saves = {0};
    for (int d = 0; d <= array->rank; d++) {
        bool is_value = d == array->rank;
        if (!is_value) {
            subscripts[d] = assignment.target->subscripts[d];
            if (!formula_uses_step(subscripts[d]) &&
                !index_find(subscripts[d], touches_target, &search))
                continue;
        }
        const Expr *value = is_value ? assignment.value : expr_from_index(arena, subscripts[d]);
        Variable *temporary =
            transient_create(builder->graph, builder->place.region,
                             arena_format(arena, "%s_%s", array->name, is_value ? "new" : "at"),
                             value->type, rank, shape);
        temporary->location = assignment.location;
        const Expr *saved = expr_element(arena, temporary, position);
        vector_push(arena, &saves,
                    (Assignment){.target = saved, .value = value, .location = assignment.location});
        if (is_value)
            assignment.value = saved;
        else
            subscripts[d] = index_from_expr(arena, saved);
    }
    Place place = builder->place;
    Label *inner = nest_open(formula, nest, label);
    for (int i = 0; i < saves.count; i++)
        builder_assign(builder,
                       i == saves.count - 1 ? inner : label_for_helper(builder, label, "at"),
                       saves.items[i]);
    builder->place = place;

    Rewriter rewriter = {.arena = arena};
    Nest copy = copy_nest(formula, &nest, &rewriter);
    assignment.target = expr_element(arena, array, subscripts);
    nest_assign(formula, copy, label_for_helper(builder, label, "copy"),
                rewrite_assignment(&rewriter, assignment));
}
