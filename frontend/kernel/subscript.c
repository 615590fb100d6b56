/* Elements, slices and whole arrays; points of fields, and levels of rings. */
#include "frontend/kernel/formula.h"
#include "graph/print.h"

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
    if (subscript->kind == SYNTAX_IN && site.is_target) {
        Variable *iterator = formula_declare_counter(formula, site, subscript)->range.iterator;
        return index_subtract(arena, index_symbol(arena, iterator), dimension.origin);
    }
    site.first_axis += extents->count;
    Operand operand = expression_read(formula, site, subscript);
    for_each (extent, operand.extents)
        vector_push(arena, extents, *extent);
    return index_subtract(arena,
                          expression_as_index(formula, operand, subscript->location, "a subscript"),
                          dimension.origin);
}

/* Whether subscripts from `first` on may be left out, because they are axes of the grid. */
static bool has_axes_from(const Layout *layout, int first)
{
    for (int d = first; d < layout->axes.count; d++)
        if (!layout->axes.items[d])
            return false;
    return first < layout->axes.count;
}

/* The positions have not wrapped around rings. */
static IndexList read_positions(Formula *formula, Site site, const Syntax *syntax, IndexList shape,
                                const Layout *layout, IndexList *extents)
{
    Arena *arena = formula->arena;
    bool is_bare = syntax->kind != SYNTAX_SUBSCRIPT;
    int given = is_bare ? 0 : syntax->children.count;
    bool is_on_grid = has_axes_from(layout, given) && !site.wants_array;
    if (!is_bare && shape.count == 0)
        builder_fail(formula->builder, syntax->location, "'%s' is not an array", syntax->text);
    if (!is_bare && !is_on_grid && given != shape.count)
        builder_fail(formula->builder, syntax->location,
                     "'%s' has %d dimension%s, but is given %d subscript%s", syntax->text,
                     shape.count, shape.count == 1 ? "" : "s", given, given == 1 ? "" : "s");
    IndexList positions = {0};
    for (int d = 0; d < shape.count; d++) {
        Dimension dimension = {layout->origin.count ? layout->origin.items[d]
                                                    : index_constant(arena, 0),
                               shape.items[d]};
        const Index *position;
        if (d >= given && is_on_grid) {
            Variable *symbol = grid_index(formula, layout->axes.items[d], syntax->location);
            position = index_subtract(arena, grid_shift(formula, index_symbol(arena, symbol)),
                                      dimension.origin);
        } else {
            position = read_position(formula, site, d < given ? syntax->children.items[d] : NULL,
                                     dimension, extents, syntax->location);
        }
        vector_push(arena, &positions, position);
        if (!(layout->rings >> d & 1))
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
                     .depth = formula->depth,
                     .point = formula->point};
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
    element.frame->positions = read_positions(formula, site, syntax, shape, &(Layout){0}, &extents);
    Operand operand = expression_read(formula, element, argument->argument);
    operand.extents = extents;
    return operand;
}

/* Refuses a second time level that the ring keeps in the same place as the first. */
static void note_level(Formula *formula, Level level, Location location)
{
    int64_t length = level.ring->shape[level.dimension]->constant, distance;
    for_each (other, formula->levels) {
        if (other->ring != level.ring || other->dimension != level.dimension)
            continue;
        if (index_equal(other->position, level.position))
            return;
        if (index_is_constant(index_subtract(formula->arena, other->position, level.position),
                              &distance) &&
            distance % length == 0)
            builder_fail(
                formula->builder, location,
                "ring '%s' is too short: it keeps %d level%s, but this statement reads both %s and %s",
                level.ring->name, (int)length, length == 1 ? "" : "s",
                index_text(formula->arena, NULL, other->position),
                index_text(formula->arena, NULL, level.position));
    }
    vector_push(formula->arena, &formula->levels, level);
}

/* A variable of a loop's body holds its value for just one value of the loop's index. */
static void refuse_if_local(const Formula *formula, const Variable *variable, Location location)
{
    for_each (shift, formula->point.shifts)
        if (variable->kind == VARIABLE_TRANSIENT && variable->serial > shift->symbol->serial)
            builder_fail(
                formula->builder, location,
                "'%s' is declared inside the loop over '%s', so a derivative cannot shift it\n"
                "make it a def, or declare it outside",
                variable->name, shift->symbol->name);
}

static bool is_slice(const Syntax *syntax, int dimension, bool has_extents)
{
    if (syntax->kind != SYNTAX_SUBSCRIPT)
        return has_extents;
    return dimension < syntax->children.count &&
           syntax->children.items[dimension]->kind == SYNTAX_SLICE;
}

static Operand read_variable(Formula *formula, Site site, const Syntax *syntax,
                             const Entity *entity)
{
    Arena *arena = formula->arena;
    Variable *variable = entity->variable;
    if (variable->kind == VARIABLE_CONSTANT)
        variable = constant_import(formula->builder, variable);
    refuse_if_local(formula, variable, syntax->location);
    Operand operand = {0};
    IndexList shape = {.items = variable->shape, .count = variable->rank};
    Element element = {
        variable, read_positions(formula, site, syntax, shape, &entity->layout, &operand.extents)};
    if (site.is_target) {
        formula->target = element;
    } else if (formula->unknown && equation_is_unknown(formula, element, syntax->location)) {
        operand.expr = expr_variable(arena, formula->unknown);
        return operand;
    }

    const Index *subscripts[RANK_LIMIT];
    for (int d = 0; d < variable->rank; d++) {
        subscripts[d] = element.positions.items[d];
        if (!(entity->layout.rings >> d & 1) || is_slice(syntax, d, operand.extents.count > 0))
            continue;
        if (!site.is_target)
            note_level(formula, (Level){variable, d, subscripts[d]}, syntax->location);
        subscripts[d] = index_modulo(arena, subscripts[d], variable->shape[d]);
    }
    operand.expr = expr_element(arena, variable, subscripts);

    /* An entry of an integer table may be an extent or an offset. */
    if (variable->kind == VARIABLE_CONSTANT && type_is(variable->type, CLASS_INTEGER)) {
        const Expr *literal = constant_fold(arena, operand.expr);
        operand.expr = literal ? literal : operand.expr;
    }
    return operand;
}

Operand subscript_read(Formula *formula, Site site, const Syntax *syntax, const Entity *entity)
{
    if (entity->kind == ENTITY_ARGUMENT)
        return read_from_argument(formula, site, syntax, entity);
    if (entity->kind != ENTITY_VARIABLE)
        builder_fail(formula->builder, syntax->location, "'%s' is not an array", syntax->text);
    return read_variable(formula, site, syntax, entity);
}

Operand subscript_read_target(Formula *formula, Site site, const Syntax *syntax)
{
    const Entity *entity = assignment_find_target(formula, site, syntax);
    site.is_target = true;
    return read_variable(formula, site, syntax, entity);
}
