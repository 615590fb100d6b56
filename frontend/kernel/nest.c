/* Builds the maps and loops of a formula, with each step as far out as it can be: the sum in
   `B[i, j] = A[i, j] / sum(k, A[i, k])` is computed once for each row. */
#include "frontend/kernel/formula.h"

static const Range *range_at(const Nest *nest, int position)
{
    return &nest->counters.items[position]->range;
}

/* Whether the step may run even where the statement would not have. */
static bool is_harmless(const Formula *formula, const Step *step)
{
    Arena *arena = formula->arena;
    for (int i = step->first_limit; i < step->end_limit; i++) {
        Limit limit = formula->limits.items[i];
        const Index *room =
            index_subtract(arena, limit.extent, index_offset(arena, limit.position, 1));
        if (!proof_nonnegative(formula->builder, box_bound(formula, limit.position, BOUND_LOWER)) ||
            !proof_nonnegative(formula->builder, box_bound(formula, room, BOUND_LOWER)))
            return false;
    }
    return !step->may_divide_by_zero;
}

/* Whether the ranges from `level` on can all be evaluated before the first of them is entered. */
static bool is_rectangular_from(const Nest *nest, int level)
{
    for (int i = level; i < nest->counters.count; i++) {
        const Range *range = range_at(nest, i);
        if (range->begin->has_value || range->end->has_value || range->step->has_value)
            return false;
        for (int j = level; j < i; j++)
            if (range_mentions(range, range_at(nest, j)->iterator))
                return false;
    }
    return true;
}

static bool is_in_a_range(const Nest *nest, const Step *step)
{
    for_each (counter, nest->counters)
        if (step->result && range_mentions(&(*counter)->range, step->result))
            return true;
    return false;
}

static int least_level(const Nest *nest, int position)
{
    const Step *step = nest->steps.items[position];
    int level = nest->counters.count;
    while (level > 0 && !step_mentions(step, range_at(nest, level - 1)->iterator))
        level--;
    for (int i = 0; i < position; i++) {
        const Step *earlier = nest->steps.items[i];
        if (earlier->level > level && earlier->result && step_mentions(step, earlier->result))
            level = earlier->level;
    }
    return level;
}

/* Callbacks run once for each value of the named counters, and no step moves past one. */
static int callback_level(const Nest *nest)
{
    bool has_callback = false;
    int level = 0;
    for_each (step, nest->steps) {
        if (is_in_a_range(nest, *step))
            continue;
        has_callback |= (*step)->has_callback;
        level = (*step)->level > level ? (*step)->level : level;
    }
    for (int i = level; i < nest->counters.count; i++)
        if (nest->counters.items[i]->kind != COUNTER_AXIS)
            level = i + 1;
    return has_callback ? level : -1;
}

void nest_plan(const Formula *formula, Nest *nest)
{
    int count = nest->counters.count;
    for (int i = 0; i < nest->steps.count; i++)
        nest->steps.items[i]->level = least_level(nest, i);
    int shared_level = callback_level(nest);
    for (int i = 0; i < nest->steps.count; i++) {
        Step *step = nest->steps.items[i];
        step->needs_guard = false;
        if (is_in_a_range(nest, step)) {
            for (int r = 0; r < step->level; r++)
                if (range_mentions(range_at(nest, r), step->result))
                    builder_fail(formula->builder, step->location,
                                 "these ranges depend on each other");
        } else if (shared_level >= 0) {
            step->level = shared_level;
        } else {
            step->level = least_level(nest, i);
            if (step->level == count || is_harmless(formula, step))
                continue;
            step->needs_guard = is_rectangular_from(nest, step->level);
            step->level = step->needs_guard ? step->level : count;
        }
    }
}

static void build_step(Formula *formula, const Step *step, Label *label);

static void declare_result(Builder *builder, const Step *step)
{
    if (step->result)
        transient_move(builder->graph, step->result, builder->place.region);
}

static void build_steps(Formula *formula, StepList steps, const Label *owner)
{
    for_each (step, steps) {
        declare_result(formula->builder, *step);
        build_step(formula, *step, label_for_helper(formula->builder, owner, (*step)->name));
    }
}

static void build_part(Formula *formula, const Step *step, Part part, Label *label)
{
    build_steps(formula, part.steps, label);
    const Expr *target = step->result ? expr_variable(formula->arena, step->result) : NULL;
    builder_assign(formula->builder, label,
                   (Assignment){.target = target, .value = part.value, .location = step->location});
}

static void build_choice(Formula *formula, const Step *step, Label *label)
{
    Builder *builder = formula->builder;
    build_steps(formula, step->parts[0].steps, label);
    Node *branch = builder_append(
        builder, branch_create(builder->graph, NULL, step->location, step->parts[0].value), label);
    Place place = builder->place;
    builder->place.region = branch->body;
    build_part(formula, step, step->parts[1], label_for_helper(builder, label, "yes"));
    builder->place.region = branch->otherwise;
    build_part(formula, step, step->parts[2], label_for_helper(builder, label, "no"));
    builder->place = place;
}

static void build_reduction(Formula *formula, const Step *step, Label *label)
{
    Arena *arena = formula->arena;
    Type type = step->result->type;
    Assignment assignment = {
        .target = expr_variable(arena, step->result),
        .value = step->op == OP_ADD ? expr_integer(arena, type, 0)
                                    : expr_literal(arena, type, operator_identity(step->op, type)),
        .location = step->location};
    builder_assign(formula->builder, label_for_helper(formula->builder, label, "start"),
                   assignment);

    Nest nest = {
        .counters = step->counters, .steps = step->parts[0].steps, .location = step->location};
    nest_plan(formula, &nest);
    assignment.update = step->op;
    assignment.value = step->parts[0].value;
    nest_assign(formula, nest, label, assignment);
}

static void build_step(Formula *formula, const Step *step, Label *label)
{
    if (step->kind == STEP_REDUCTION)
        build_reduction(formula, step, label);
    else if (step->kind == STEP_CHOICE)
        build_choice(formula, step, label);
    else
        build_part(formula, step, step->parts[0], label);
}

static void open_guard(Formula *formula, const Nest *nest, const Step *step, const Label *owner)
{
    Builder *builder = formula->builder;
    Arena *arena = formula->arena;
    const Expr *condition = NULL;
    for (int i = step->level; i < nest->counters.count; i++) {
        const Index *count = range_count(arena, range_at(nest, i));
        if (!proof_nonnegative(builder, index_offset(arena, count, -1)))
            condition = expr_and(arena, condition,
                                 expr_relation(arena, count, OP_GREATER, index_constant(arena, 0)));
    }
    if (condition)
        builder->place.region =
            builder_append(builder, branch_create(builder->graph, NULL, step->location, condition),
                           label_for_helper(builder, owner, "needed"))
                ->body;
}

/* Builds the steps of one level and removes them. */
static void build_level(Formula *formula, Nest *nest, int level, const Label *owner)
{
    Builder *builder = formula->builder;
    StepList later = {0};
    for_each (entry, nest->steps) {
        Step *step = *entry;
        if (step->level > level) {
            vector_push(formula->arena, &later, step);
            continue;
        }
        Place place = builder->place;
        declare_result(builder, step);
        if (step->needs_guard)
            open_guard(formula, nest, step, owner);
        build_step(formula, step, label_for_helper(builder, owner, step->name));
        builder->place = place;
    }
    nest->steps = later;
}

void nest_build_outer_steps(Formula *formula, Nest *nest, const Label *owner)
{
    build_level(formula, nest, 0, owner);
}

/* Opens a loop over one range, or a map over all ranges up to the next step. Returns how many. */
static int open_ranges(Formula *formula, const Nest *nest, int level, Label *label)
{
    Builder *builder = formula->builder;
    bool is_sequential = nest->is_sequential;
    int end = nest->counters.count;
    for_each (step, nest->steps) {
        is_sequential |= (*step)->has_callback;
        end = (*step)->level < end ? (*step)->level : end;
    }
    RangeList ranges = {0};
    for (int i = level; i < (is_sequential ? level + 1 : end); i++)
        vector_push(formula->arena, &ranges, *range_at(nest, i));
    Node *node = is_sequential
                     ? loop_create(builder->graph, NULL, nest->location, *range_at(nest, level))
                     : map_create(builder->graph, NULL, nest->location, ranges.items, ranges.count);
    builder->place.region = builder_append(builder, node, label)->body;
    builder->place.is_parallel |= !is_sequential;
    return ranges.count;
}

/* A statement such as `total = sum(x)`, or a lone callback, is known by that one step. */
static bool is_one_step(const Nest *nest)
{
    return nest->counters.count == 0 && nest->steps.count == 1 &&
           (nest->steps.items[0]->kind == STEP_REDUCTION || !nest->steps.items[0]->result);
}

Label *nest_open(Formula *formula, Nest nest, Label *label)
{
    Builder *builder = formula->builder;
    if (is_one_step(&nest)) {
        declare_result(builder, nest.steps.items[0]);
        build_step(formula, nest.steps.items[0], label);
        return label_for_helper(builder, label, "store");
    }
    build_level(formula, &nest, 0, label);
    for (int level = 0; level < nest.counters.count;) {
        const char *name = range_at(&nest, level)->iterator->name;
        level += open_ranges(formula, &nest, level,
                             level == 0 ? label : label_for_helper(builder, label, name));
        build_level(formula, &nest, level, label);
    }
    return nest.counters.count > 0 ? label_for_helper(builder, label, "body") : label;
}

void nest_assign(Formula *formula, Nest nest, Label *label, Assignment assignment)
{
    Place place = formula->builder->place;
    builder_assign(formula->builder, nest_open(formula, nest, label), assignment);
    formula->builder->place = place;
}

void nest_build_steps(Formula *formula, const Label *owner)
{
    build_steps(formula, formula_take_steps(formula, 0), owner);
}

Label *nest_label(Builder *builder, const Nest *nest, const Statement *statement, const char *name)
{
    bool is_map = nest->counters.count > 0 || is_one_step(nest);
    return label_for_statement(builder, statement, is_map ? LABEL_MAP : LABEL_OTHER, name);
}
