/* Elements, slices and whole arrays. */
#include "frontend/kernel/formula.h"

/* One dimension of what is subscripted. */
typedef struct {
    const Index *origin, *extent;
} Dimension;

static const Index *read_slice(Formula *formula, Site site, const Syntax *slice,
                               Dimension dimension, IndexList *extents)
{
    Arena *arena = formula->arena;
    const Index *parts[3] = {NULL, NULL, index_constant(arena, 1)};
    for (int i = 0; i < 3; i++)
        if (slice->children.items[i])
            parts[i] = expression_read_index(formula, site, slice->children.items[i],
                                             i == 2 ? "a step" : "an end of a slice");
    Range range = {.begin = parts[0], .end = parts[1], .step = parts[2]};
    if (index_is(range.step, 0))
        builder_fail(formula->builder, slice->location, "a step cannot be zero");

    if (!range.begin || !range.end) {
        bool is_upward = proof_nonnegative_as_declared(formula->builder, range.step);
        if (!is_upward &&
            !proof_nonnegative_as_declared(formula->builder, index_scale(arena, range.step, -1)))
            builder_fail(formula->builder, slice->location,
                         "this slice needs both its ends, because its step may have either sign");
        const Index *low = dimension.origin, *high = index_add(arena, low, dimension.extent);
        if (!range.begin)
            range.begin = is_upward ? low : index_offset(arena, high, -1);
        if (!range.end)
            range.end = is_upward ? high : index_offset(arena, low, -1);
    }

    const Index *axis = formula_axis(formula, site, extents->count, slice->location);
    const Index *count = range_count(arena, &range);
    bool is_negative = index_is_constant(count, NULL) && count->constant < 0;
    vector_push(arena, extents, is_negative ? index_constant(arena, 0) : count);
    return index_add(arena, range.begin, index_multiply(arena, range.step, axis));
}

/* The position from 0 that a subscript picks; NULL takes the whole dimension. A slice, or an array
   of subscripts, adds to the extents. */
static const Index *read_position(Formula *formula, Site site, const Syntax *subscript,
                                  Dimension dimension, IndexList *extents, Location location)
{
    Arena *arena = formula->arena;
    if (!subscript) {
        vector_push(arena, extents, dimension.extent);
        return formula_axis(formula, site, extents->count - 1, location);
    }
    if (subscript->kind == SYNTAX_SLICE)
        return index_subtract(arena, read_slice(formula, site, subscript, dimension, extents),
                              dimension.origin);
    site.first_axis += extents->count;
    Operand operand = expression_read(formula, site, subscript);
    for_each (extent, operand.extents)
        vector_push(arena, extents, *extent);
    return index_subtract(arena,
                          expression_as_index(formula, operand, subscript->location, "a subscript"),
                          dimension.origin);
}

static IndexList read_positions(Formula *formula, Site site, const Syntax *syntax, IndexList shape,
                                IndexList origin, IndexList *extents)
{
    Arena *arena = formula->arena;
    bool is_whole = syntax->kind != SYNTAX_SUBSCRIPT;
    if (!is_whole && shape.count == 0)
        builder_fail(formula->builder, syntax->location, "'%s' is not an array", syntax->text);
    if (!is_whole && syntax->children.count != shape.count)
        builder_fail(formula->builder, syntax->location,
                     "'%s' has %d dimension%s, but is given %d subscript%s", syntax->text,
                     shape.count, shape.count == 1 ? "" : "s", syntax->children.count,
                     syntax->children.count == 1 ? "" : "s");
    IndexList positions = {0};
    for (int d = 0; d < shape.count; d++) {
        Dimension dimension = {origin.count ? origin.items[d] : index_constant(arena, 0),
                               shape.items[d]};
        const Index *position =
            read_position(formula, site, is_whole ? NULL : syntax->children.items[d], dimension,
                          extents, syntax->location);
        vector_push(arena, &positions, position);
        vector_push(arena, &formula->limits, (Limit){position, dimension.extent});
    }
    return positions;
}

/* Subscripts the argument of a def, such as `A[1:n, j]` or `x + y`. It is read once for its shape
   alone, and then again as the element that was asked for. */
static Operand read_from_argument(Formula *formula, Site site, const Syntax *syntax,
                                  const Entity *argument)
{
    Formula trial = {.builder = formula->builder,
                     .arena = formula->arena,
                     .unbound = formula->unbound,
                     .depth = formula->depth};
    IndexList shape =
        expression_read(&trial, formula_site(&trial, argument->scope), argument->argument).extents;
    for_each (counter, trial.counters)
        if ((*counter)->is_unbound)
            vector_push(formula->arena, &formula->counters, *counter);
    for_each (extent, shape)
        if (formula_uses_step(*extent))
            builder_fail(formula->builder, argument->argument->location,
                         "put the ends of this slice in variables, so that a def can subscript it");

    IndexList extents = {0};
    Site element = formula_site(formula, argument->scope);
    element.frame->positions =
        read_positions(formula, site, syntax, shape, (IndexList){0}, &extents);
    Operand operand = expression_read(formula, element, argument->argument);
    operand.extents = extents;
    return operand;
}

Operand subscript_read(Formula *formula, Site site, const Syntax *syntax, const Entity *entity)
{
    if (entity->kind == ENTITY_ARGUMENT)
        return read_from_argument(formula, site, syntax, entity);
    if (entity->kind != ENTITY_VARIABLE)
        builder_fail(formula->builder, syntax->location, "'%s' is not an array", syntax->text);
    Variable *variable = entity->variable;
    if (variable->kind == VARIABLE_CONSTANT)
        variable = constant_import(formula->builder, variable);
    Operand operand = {0};
    IndexList shape = {.items = variable->shape, .count = variable->rank};
    IndexList positions =
        read_positions(formula, site, syntax, shape, entity->origin, &operand.extents);
    operand.expr = expr_element(formula->arena, variable, positions.items);

    /* An entry of an integer table may be an extent or an offset. */
    if (variable->kind == VARIABLE_CONSTANT && type_is(variable->type, CLASS_INTEGER)) {
        const Expr *literal = constant_fold(formula->arena, operand.expr);
        operand.expr = literal ? literal : operand.expr;
    }
    return operand;
}
