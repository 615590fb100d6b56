/* `var`, and `const` inside a kernel. */
#include "frontend/kernel/formula.h"
#include "graph/print.h"

static void check_extent(const Builder *builder, const char *name, const Index *extent,
                         Location location)
{
    if (extent->has_value)
        builder_fail(builder, location,
                     "the shape of '%s' depends on data, through '%s'\n"
                     "a shape is made of sizes, indices and constants with + - * // %% min max",
                     name, index_text(builder->arena, NULL, extent));
}

IndexList declaration_shape(Builder *builder, Scope *scope, const Statement *owner,
                            const char *name, const TypeSyntax *type, Layout *layout)
{
    if (type->is_array && (type->shape.count == 0 || type->shape.count > RANK_LIMIT))
        builder_fail(builder, owner->location, "array '%s' needs 1 to %d extents", name,
                     RANK_LIMIT);
    Formula formula = formula_start(builder, false);
    IndexList shape = {0};
    for_each (syntax, type->shape) {
        Site site = formula_site(&formula, scope);
        const Index *extent = layout ? grid_read_dimension(&formula, site, *syntax, layout) : NULL;
        if (!extent)
            extent = expression_read_index(&formula, site, *syntax, "an extent");
        check_extent(builder, name, extent, (*syntax)->location);
        if (index_is_constant(extent, NULL) && extent->constant < 0)
            builder_fail(builder, (*syntax)->location, "an extent cannot be negative");
        vector_push(builder->arena, &shape, extent);
    }
    if (layout) {
        for_each (origin, layout->origin)
            check_extent(builder, name, *origin, owner->location);
        grid_close_layout(layout);
    }
    return shape;
}

static Entity create_variable(Builder *builder, const Statement *statement, Type type,
                              IndexList shape)
{
    Variable *variable = transient_create(builder->graph, builder->place.region, statement->name,
                                          type, shape.count, shape.items);
    variable->location = statement->location;
    if (statement->kind == STATEMENT_CONST)
        table_put(builder->arena, &builder->fixed, variable, variable);
    return (Entity){.kind = ENTITY_VARIABLE,
                    .location = statement->location,
                    .variable = variable,
                    .immutable = statement->kind == STATEMENT_CONST ? "a constant" : NULL};
}

static void fill_with_zeros(Builder *builder, Variable *variable, Label *label)
{
    Formula formula = formula_start(builder, false);
    Site site = formula_site(&formula, builder->place.scope);
    if (variable->rank > 0)
        formula_axis(&formula, site, variable->rank - 1, variable->location);
    frame_close(site.frame, (IndexList){.items = variable->shape, .count = variable->rank});
    nest_assign(
        &formula, (Nest){.counters = site.frame->axes, .location = variable->location}, label,
        (Assignment){.target = expr_element(builder->arena, variable, site.frame->positions.items),
                     .value = expr_integer(builder->arena, variable->type, 0),
                     .location = variable->location});
}

static Label *zero_label(Builder *builder, const char *name)
{
    return label_for_helper(builder, NULL, arena_format(builder->arena, "%s.zero", name));
}

static Entity declare_zeros(Builder *builder, const Statement *statement)
{
    if (statement->type.type == TYPE_VOID)
        builder_fail(builder, statement->location,
                     "cannot infer the type of '%s': it has neither a type nor a value",
                     statement->name);
    Layout layout = {0};
    Entity entity = create_variable(builder, statement, statement->type.type,
                                    declaration_shape(builder, builder->place.scope, statement,
                                                      statement->name, &statement->type, &layout));
    entity.layout = layout;
    fill_with_zeros(builder, entity.variable,
                    statement->label ? label_for_statement(builder, statement, LABEL_MAP, NULL)
                                     : zero_label(builder, statement->name));
    return entity;
}

/* The value as a plain name for it, if it needs no memory; or a NULL expression. */
static Operand as_substitution(Formula *formula, const Statement *statement, Operand value)
{
    Builder *builder = formula->builder;
    if (formula->counters.count > 0 || formula->steps.count > 0 || statement->type.is_array)
        return (Operand){0};
    if (statement->type.type != TYPE_VOID)
        value = (Operand){
            .expr = typing_convert(formula, value, statement->type.type, statement->location)};
    const Expr *literal = constant_fold(formula->arena, value.expr);
    if (statement->kind == STATEMENT_CONST && literal)
        return (Operand){.expr = literal, .is_untyped = value.is_untyped};
    bool is_fixed =
        statement->kind == STATEMENT_CONST || !table_get_text(&builder->assigned, statement->name);
    if (is_fixed && literal && type_is(literal->type, CLASS_INTEGER))
        return (Operand){.expr = literal};
    return (Operand){.expr = is_fixed && value.expr->kind == EXPR_INDEX ? value.expr : NULL};
}

/* The array that holds one element for each value of the counters. */
static Entity create_over_box(Formula *formula, const Statement *statement, CounterList counters,
                              Type type)
{
    Builder *builder = formula->builder;
    Layout layout = {0};
    IndexList shape = {0};
    for_each (counter, counters) {
        const Range *range = &(*counter)->range;
        const Index *extent = range_count(formula->arena, range);
        bool is_box = index_is(range->step, 1);
        for_each (other, counters)
            is_box &= !range_mentions(range, (*other)->range.iterator);
        if (!is_box)
            builder_fail(builder, statement->location,
                         "the ranges of '%s' must form a box with steps of 1", statement->name);
        check_extent(builder, statement->name, range->begin, statement->location);
        check_extent(builder, statement->name, extent, statement->location);
        vector_push(formula->arena, &layout.origin, range->begin);
        vector_push(formula->arena, &layout.axes,
                    (*counter)->kind == COUNTER_AXIS
                        ? NULL
                        : grid_find_axis(builder, range->iterator->name));
        vector_push(formula->arena, &shape, extent);
    }
    Entity entity = create_variable(builder, statement, type, shape);
    entity.layout = layout;
    return entity;
}

/* With a declared shape, the named indices are limited by it, and the axes match the rest. */
static IndexList fit_to_shape(Formula *formula, Site site, const Statement *statement,
                              CounterList named, IndexList shape, IndexList extents)
{
    if (named.count > shape.count)
        builder_fail(formula->builder, statement->location, "'%s' has more indices than dimensions",
                     statement->name);
    for (int d = 0; d < named.count; d++)
        vector_push(
            formula->arena, &formula->limits,
            (Limit){index_symbol(formula->arena, named.items[d]->range.iterator), shape.items[d]});
    IndexList rest = {.items = shape.items + named.count, .count = shape.count - named.count};
    if (rest.count > 0)
        formula_axis(formula, site, rest.count - 1, statement->location);
    return assignment_extents(formula, rest, extents, statement->location);
}

static void initialize(Formula *formula, const Statement *statement, const Entity *entity,
                       CounterList counters, Operand value)
{
    Builder *builder = formula->builder;
    Arena *arena = formula->arena;
    Variable *variable = entity->variable;
    const Index *subscripts[RANK_LIMIT];
    bool is_covered = true;
    for (int d = 0; d < counters.count; d++) {
        const Range *range = &counters.items[d]->range;
        subscripts[d] = index_symbol(arena, range->iterator);
        if (entity->layout.origin.count > 0)
            subscripts[d] = index_subtract(arena, subscripts[d], entity->layout.origin.items[d]);
        else
            is_covered &= index_is(range->begin, 0) && index_is(range->step, 1) &&
                          index_equal(range->end, variable->shape[d]);
    }
    if (!is_covered)
        fill_with_zeros(builder, variable, zero_label(builder, variable->name));

    Nest nest = {.counters = formula_outer_counters(formula, statement->location),
                 .steps = formula->steps,
                 .location = statement->location};
    nest_plan(formula, &nest);
    builder_note_write(builder, variable);
    nest_assign(
        formula, nest, nest_label(builder, &nest, statement, variable->name),
        (Assignment){.target = expr_element(arena, variable, subscripts),
                     .value = typing_convert(formula, value, variable->type, statement->location),
                     .location = statement->location});
}

static Entity declare_with_value(Builder *builder, const Statement *statement)
{
    Formula formula = formula_start(builder, true);
    Site site = formula_site(&formula, formula.unbound);
    CounterList counters = {0};
    for_each (index, statement->indices)
        vector_push(builder->arena, &counters, formula_declare_counter(&formula, site, *index));
    Operand value = expression_read(&formula, site, statement->value);
    Operand substitution = as_substitution(&formula, statement, value);
    if (substitution.expr)
        return (Entity){.kind = ENTITY_VALUE,
                        .location = statement->location,
                        .value = substitution,
                        .immutable = "a constant"};

    const TypeSyntax *declared = &statement->type;
    Layout layout = {0};
    IndexList shape = declaration_shape(builder, builder->place.scope, statement, statement->name,
                                        declared, &layout);
    if (layout.axes.count > 0)
        builder_fail(builder, statement->location,
                     "a field with a declared shape starts as zeros\n"
                     "assign to '%s' afterwards, or give it indices, as in 'var %s[x, y] = ...'",
                     statement->name, statement->name);
    frame_close(site.frame, declared->is_array ? fit_to_shape(&formula, site, statement, counters,
                                                              shape, value.extents)
                                               : value.extents);
    box_infer(&formula);
    for_each (counter, formula.counters)
        if ((*counter)->is_unbound)
            assignment_refuse_index(&formula, *counter);
    for_each (axis, site.frame->axes)
        vector_push(builder->arena, &counters, *axis);
    if (counters.count > RANK_LIMIT)
        builder_fail(builder, statement->location, "an array has at most %d dimensions",
                     RANK_LIMIT);

    Type type = declared->type != TYPE_VOID ? declared->type : value.expr->type;
    Entity entity = declared->is_array ? create_variable(builder, statement, type, shape)
                                       : create_over_box(&formula, statement, counters, type);
    entity.has_guessed_type =
        declared->type == TYPE_VOID && value.is_untyped && type_is(type, CLASS_INTEGER);
    initialize(&formula, statement, &entity, counters, value);
    return entity;
}

void declaration_build(Builder *builder, const Statement *statement)
{
    Entity entity;
    if (!statement->value)
        entity = declare_zeros(builder, statement);
    else if (statement->kind == STATEMENT_CONST && statement->value->kind == SYNTAX_LIST)
        entity = constant_evaluate(builder, builder->place.scope, statement);
    else
        entity = declare_with_value(builder, statement);
    scope_declare(builder, builder->place.scope, statement->name, entity);
}
