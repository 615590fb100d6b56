/* The bookkeeping of a formula: its counters, frames and steps. */
#include "frontend/kernel/formula.h"

/* Planning a nest compares its steps in pairs. */
#define STEP_LIMIT 1000
#define COUNTER_LIMIT 2000

Formula formula_start(Builder *builder, bool takes_unbound)
{
    Formula formula = {.builder = builder, .arena = builder->arena};
    if (takes_unbound)
        formula.unbound = scope_create(builder->arena, builder->place.scope);
    return formula;
}

Site formula_site(Formula *formula, Scope *scope)
{
    Frame *frame = arena_new(formula->arena, Frame);
    frame->depth = formula->depth;
    return (Site){.scope = scope, .frame = frame};
}

Mark formula_mark(const Formula *formula)
{
    return (Mark){formula->steps.count, formula->limits.count, formula->division_count};
}

static Counter *add_counter(Formula *formula, CounterKind kind, const char *name, int depth,
                            Location location)
{
    Arena *arena = formula->arena;
    if (formula->counters.count == COUNTER_LIMIT)
        builder_fail(formula->builder, location, "a statement has at most %d indices",
                     COUNTER_LIMIT);
    Counter *counter = arena_new(arena, Counter);
    *counter = (Counter){.kind = kind, .depth = depth};
    counter->range = (Range){.iterator = symbol_create(arena, name),
                             .begin = kind == COUNTER_AXIS ? index_constant(arena, 0) : NULL,
                             .step = index_constant(arena, 1)};
    counter->range.iterator->location = location;
    vector_push(arena, &formula->counters, counter);
    return counter;
}

void formula_read_range(Formula *formula, Site site, const Syntax *syntax, Range *range)
{
    const Syntax *slice = syntax->children.items[0];
    if (slice->kind != SYNTAX_SLICE || !slice->children.items[1])
        builder_fail(formula->builder, syntax->location,
                     "the range of '%s' needs an end, as in '%s in 0:n'", syntax->text,
                     syntax->text);
    Syntax *const *parts = slice->children.items;
    range->begin = parts[0] ? expression_read_index(formula, site, parts[0], "the start of a range")
                            : index_constant(formula->arena, 0);
    range->end = expression_read_index(formula, site, parts[1], "the end of a range");
    if (parts[2])
        range->step = expression_read_index(formula, site, parts[2], "a step");
    if (index_is(range->step, 0))
        builder_fail(formula->builder, syntax->location, "a step cannot be zero");
}

static Entity *declare_index(Formula *formula, Scope *scope, const Counter *counter)
{
    Entity *entity =
        scope_declare_symbol(formula->builder, scope, counter->range.iterator, "an index");
    entity->is_index = true;
    return entity;
}

Entity *formula_declare_unbound(Formula *formula, const char *name, Location location)
{
    Counter *counter = add_counter(formula, COUNTER_INFERRED, name, 0, location);
    counter->is_unbound = true;
    if (grid_read_range(formula, &counter->range))
        counter->kind = COUNTER_RANGED;
    return declare_index(formula, formula->unbound, counter);
}

Counter *formula_declare_counter(Formula *formula, Site site, const Syntax *syntax)
{
    bool has_range = syntax->kind == SYNTAX_IN;
    if ((!has_range && syntax->kind != SYNTAX_NAME) || syntax_is_keyword(syntax->text))
        builder_fail(formula->builder, syntax->location,
                     "expected an index, as in 'i' or 'i in 0:n'");
    Counter *counter = add_counter(formula, has_range ? COUNTER_RANGED : COUNTER_INFERRED,
                                   syntax->text, formula->depth, syntax->location);
    if (has_range)
        formula_read_range(formula, site, syntax, &counter->range);
    else if (grid_read_range(formula, &counter->range))
        counter->kind = COUNTER_RANGED;
    vector_push(formula->arena, &formula->point.indices,
                declare_index(formula, site.scope, counter));
    return counter;
}

const Index *formula_axis(Formula *formula, Site site, int axis, Location location)
{
    Frame *frame = site.frame;
    axis += site.first_axis;
    if (axis >= RANK_LIMIT)
        builder_fail(formula->builder, location, "an array has at most %d dimensions", RANK_LIMIT);
    while (frame->positions.count <= axis) {
        const char name[] = {(char)('i' + frame->positions.count), '\0'};
        Counter *counter = add_counter(formula, COUNTER_AXIS, arena_string(formula->arena, name),
                                       frame->depth, location);
        vector_push(formula->arena, &frame->axes, counter);
        vector_push(formula->arena, &frame->positions,
                    index_symbol(formula->arena, counter->range.iterator));
    }
    return frame->positions.items[axis];
}

void frame_close(Frame *frame, IndexList extents)
{
    for (int d = 0; d < extents.count; d++)
        frame->axes.items[d]->range.end = extents.items[d];
}

static bool uses_any(const Counter *counter, CounterList others)
{
    for_each (other, others)
        if (range_mentions(&counter->range, (*other)->range.iterator))
            return true;
    return false;
}

CounterList formula_outer_counters(const Formula *formula, Location location)
{
    CounterList waiting = {0}, ordered = {0};
    for_each (counter, formula->counters)
        if ((*counter)->depth == 0)
            vector_push(formula->arena, &waiting, *counter);
    if (waiting.count > RANK_LIMIT)
        builder_fail(formula->builder, location, "a statement runs over at most %d ranges",
                     RANK_LIMIT);
    while (waiting.count > 0) {
        /* The first to be written comes first, which follows the layout of the target. */
        int best = -1;
        for (int i = 0; i < waiting.count; i++)
            if (!uses_any(waiting.items[i], waiting) &&
                (best < 0 || waiting.items[i]->range.iterator->serial <
                                 waiting.items[best]->range.iterator->serial))
                best = i;
        if (best < 0)
            builder_fail(formula->builder, location, "these ranges depend on each other");
        vector_push(formula->arena, &ordered, waiting.items[best]);
        vector_remove(&waiting, best);
    }
    return ordered;
}

StepList formula_take_steps(Formula *formula, int first)
{
    StepList taken = {0};
    for (int i = first; i < formula->steps.count; i++)
        vector_push(formula->arena, &taken, formula->steps.items[i]);
    formula->steps.count = first;
    return taken;
}

/* Whether the index uses something that exists only inside the step. */
static bool escapes(const Step *step, const Index *index)
{
    for_each (counter, step->counters)
        if (index_mentions(index, (*counter)->range.iterator))
            return true;
    for (int p = 0; p < COUNT_OF(step->parts); p++)
        for_each (inner, step->parts[p].steps)
            if (index_mentions(index, (*inner)->result))
                return true;
    return false;
}

const Expr *formula_add_step(Formula *formula, Step step, Mark mark, Type type, IndexList extents)
{
    Arena *arena = formula->arena;
    if (formula->steps.count == STEP_LIMIT)
        builder_fail(formula->builder, step.location,
                     "an expression has at most %d reductions and callbacks", STEP_LIMIT);
    for_each (extent, extents)
        if (escapes(&step, *extent))
            builder_fail(
                formula->builder, step.location,
                "the length of a slice changes inside this '%s', so its result has no shape",
                step.name);
    step.first_limit = mark.limits;
    step.end_limit = formula->limits.count;
    step.may_divide_by_zero = formula->division_count > mark.divisions;
    step.has_callback = step.kind == STEP_CALLBACK;
    for (int p = 0; p < COUNT_OF(step.parts); p++)
        for_each (inner, step.parts[p].steps)
            step.has_callback |= (*inner)->has_callback;
    if (type != TYPE_VOID) {
        const char *name =
            step.kind == STEP_CALLBACK ? arena_format(arena, "%s_result", step.name) : step.name;
        step.result = variable_create(arena, VARIABLE_TRANSIENT, name, type, 0, NULL);
        step.result->location = step.location;
    }
    Step *added = arena_copy(arena, &step, 1, sizeof step);
    for_each (counter, step.counters)
        (*counter)->reduction = added;
    vector_push(arena, &formula->steps, added);
    return step.result ? expr_variable(arena, step.result) : NULL;
}

/* The result of a step is declared in no region until the step is built. */
bool formula_is_variable(const Expr *expr)
{
    return expr->kind == EXPR_ELEMENT &&
           (expr->variable->kind != VARIABLE_TRANSIENT || expr->variable->region);
}

static bool is_step_result(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_ELEMENT && !formula_is_variable(expr);
}

bool formula_uses_step(const Index *index)
{
    return index->has_value && index_find(index, is_step_result, NULL);
}

bool step_mentions(const Step *step, const Variable *variable)
{
    for_each (counter, step->counters)
        if ((*counter)->range.end && range_mentions(&(*counter)->range, variable))
            return true;
    for (int p = 0; p < COUNT_OF(step->parts); p++) {
        if (expr_mentions(step->parts[p].value, variable))
            return true;
        for_each (inner, step->parts[p].steps)
            if (step_mentions(*inner, variable))
                return true;
    }
    return false;
}
