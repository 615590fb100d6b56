/* The grid: its axes, the dimensions of fields, and the point that an expression is about. */
#include "frontend/kernel/formula.h"

#define HALO_LIMIT 1000
#define RING_LIMIT 1000

static const char *option_names[GRID_OPTION_COUNT] = {"spacing", "origin", "accuracy", "halo"};

const GridAxis *grid_find_axis(const Builder *builder, const char *name)
{
    for_each (axis, builder->reader->axes)
        if (strcmp((*axis)->name, name) == 0)
            return *axis;
    return NULL;
}

static bool has_range(const GridAxis *axis)
{
    return axis->declaration->kind == SYNTAX_IN;
}

/* A list gives each axis a value of its own. */
static void set_option(Builder *builder, GridAxis *axes, int count, const Syntax *option)
{
    int which = 0;
    while (which < GRID_OPTION_COUNT && strcmp(option->text, option_names[which]) != 0)
        which++;
    if (which == GRID_OPTION_COUNT)
        builder_fail(
            builder, option->location,
            "a grid has no option '%s'\nits options are spacing, origin, accuracy and halo",
            option->text);
    if (axes[0].options[which])
        builder_fail(builder, option->location, "option '%s' is given twice", option->text);
    const Syntax *value = option->children.items[0];
    if (value->kind == SYNTAX_LIST && value->children.count != count)
        builder_fail(builder, value->location,
                     "'%s' needs one value, or a list of %d: one for each axis", option->text,
                     count);
    for (int i = 0; i < count; i++)
        axes[i].options[which] = value->kind == SYNTAX_LIST ? value->children.items[i] : value;
}

void grid_declare(Builder *builder, const Statement *grid)
{
    GridAxis *axes = arena_array(builder->arena, GridAxis, grid->indices.count);
    builder->reader->grid = grid;
    int count = 0;
    bool has_option = false;
    for_each (entry, grid->indices) {
        const Syntax *item = *entry;
        if (item->kind == SYNTAX_OPTION && count > 0) {
            set_option(builder, axes, count, item);
            has_option = true;
            continue;
        }
        if (has_option || (item->kind != SYNTAX_NAME && item->kind != SYNTAX_IN) ||
            syntax_is_keyword(item->text))
            builder_fail(
                builder, item->location,
                "a grid lists its axes and then its options, as in 'grid x in 0:n, spacing = h'");
        const GridAxis *earlier = grid_find_axis(builder, item->text);
        if (earlier)
            builder_fail(builder, item->location, "axis '%s' is already declared on line %d",
                         item->text, earlier->declaration->location.line);
        if (builder->reader->axes.count == RANK_LIMIT)
            builder_fail(builder, item->location, "a grid has at most %d axes", RANK_LIMIT);
        axes[count] = (GridAxis){.name = item->text, .declaration = item};
        vector_push(builder->arena, &builder->reader->axes, &axes[count]);
        count++;
    }
}

GridAxisList grid_space(const Builder *builder, const Syntax *user)
{
    GridAxisList space = {0};
    for_each (axis, builder->reader->axes)
        if (has_range(*axis))
            vector_push(builder->arena, &space, *axis);
    if (space.count == 0)
        builder_fail(builder, user->location,
                     "'%s' needs a grid, as in 'grid x in 0:nx, y in 0:ny'", user->text);
    return space;
}

Site grid_site(Formula *formula)
{
    Reader *reader = formula->builder->reader;
    Scope *scope = scope_create(formula->arena, &reader->globals);
    scope->def = reader->grid;
    scope->caller = &reader->globals;
    return formula_site(formula, scope);
}

int grid_read_count(Formula *formula, Site site, const Syntax *syntax, const char *role, int least,
                    int most)
{
    int64_t count;
    if (!index_is_constant(expression_read_index(formula, site, syntax, role), &count) ||
        count < least || count > most)
        builder_fail(formula->builder, syntax->location, "%s must be a constant from %d to %d",
                     role, least, most);
    return (int)count;
}

Operand grid_read_length(Formula *formula, Site site, const Syntax *syntax, const char *role)
{
    Operand length = expression_read_scalar(formula, site, syntax, role);
    if (type_is(length.expr->type, CLASS_COMPLEX))
        builder_fail(formula->builder, syntax->location, "%s must be real, but this is %s", role,
                     type_name(length.expr->type));
    if (!type_is(length.expr->type, CLASS_REAL))
        length =
            (Operand){.expr = expr_cast(formula->arena, TYPE_F64, length.expr), .is_untyped = true};
    return length;
}

/* Ranges and halos are read apart from the statement, so that they cannot use its indices. */
static Range read_box_range(Builder *builder, Scope *scope, const Syntax *syntax)
{
    Formula formula = formula_start(builder, false);
    Range range = {.step = index_constant(builder->arena, 1)};
    formula_read_range(&formula, formula_site(&formula, scope), syntax, &range);
    if (!index_is(range.step, 1) || range.begin->has_value || range.end->has_value)
        builder_fail(builder, syntax->location,
                     "the range of axis '%s' must be made of sizes and constants, with a step of 1",
                     syntax->text);
    return range;
}

bool grid_read_range(Formula *formula, Range *range)
{
    const GridAxis *axis = grid_find_axis(formula->builder, range->iterator->name);
    if (!axis || !has_range(axis))
        return false;
    Range ends = read_box_range(formula->builder, grid_site(formula).scope, axis->declaration);
    range->begin = ends.begin;
    range->end = ends.end;
    return true;
}

/* The axis that a name in a shape stands for, unless the user has given it another meaning. */
static const GridAxis *find_dimension(Formula *formula, Site site, const Syntax *name)
{
    if (name->kind != SYNTAX_NAME && name->kind != SYNTAX_IN)
        return NULL;
    const GridAxis *axis = grid_find_axis(formula->builder, name->text);
    const Entity *entity = axis ? scope_find(formula->builder, site.scope, name->text) : NULL;
    return !entity || entity->is_index ? axis : NULL;
}

static Range read_range_with_halo(Formula *formula, const GridAxis *axis, Location location)
{
    if (!has_range(axis))
        builder_fail(
            formula->builder, location,
            "axis '%s' has no range\nkeep a ring, as in '%s %% 3', or a history, as in '%s in 0:n'",
            axis->name, axis->name, axis->name);
    Site site = grid_site(formula);
    Range range = read_box_range(formula->builder, site.scope, axis->declaration);
    const Syntax *option = axis->options[GRID_HALO];
    int halo = option ? grid_read_count(formula, site, option, "a halo", 0, HALO_LIMIT) : 0;
    range.begin = index_offset(formula->arena, range.begin, -halo);
    range.end = index_offset(formula->arena, range.end, halo);
    return range;
}

const Index *grid_read_dimension(Formula *formula, Site site, const Syntax *syntax, Layout *layout)
{
    Arena *arena = formula->arena;
    bool is_ring = syntax->kind == SYNTAX_OPERATION && syntax->op == OP_MODULO;
    const GridAxis *axis =
        find_dimension(formula, site, is_ring ? syntax->children.items[0] : syntax);
    Range range = {.begin = index_constant(arena, 0)};
    if (axis && is_ring) {
        layout->rings |= 1U << layout->axes.count;
        range.end = index_constant(arena, grid_read_count(formula, site, syntax->children.items[1],
                                                          "the length of a ring", 1, RING_LIMIT));
    } else if (axis) {
        range = syntax->kind == SYNTAX_IN ? read_box_range(formula->builder, site.scope, syntax)
                                          : read_range_with_halo(formula, axis, syntax->location);
    }
    vector_push(arena, &layout->axes, axis);
    vector_push(arena, &layout->origin, range.begin);
    return axis ? index_subtract(arena, range.end, range.begin) : NULL;
}

void grid_close_layout(Layout *layout)
{
    for_each (axis, layout->axes)
        if (*axis)
            return;
    *layout = (Layout){0};
}

static Entity *find_around_statement(const Formula *formula, const char *name)
{
    Builder *builder = formula->builder;
    return scope_find(builder, formula->unbound ? formula->unbound : builder->place.scope, name);
}

Entity *grid_find_index(const Formula *formula, const GridAxis *axis)
{
    for (int i = formula->point.indices.count - 1; i >= 0; i--) {
        Entity *index = formula->point.indices.items[i];
        if (strcmp(index_as_symbol(index->value.expr->index)->name, axis->name) == 0)
            return index;
    }
    Entity *entity = find_around_statement(formula, axis->name);
    return entity && entity->is_index ? entity : NULL;
}

Variable *grid_index(Formula *formula, const GridAxis *axis, Location location)
{
    const Entity *index = grid_find_index(formula, axis);
    const Entity *other = index ? NULL : find_around_statement(formula, axis->name);
    if (other)
        builder_fail(formula->builder, location,
                     "this needs axis '%s', but line %d gives that name another meaning",
                     axis->name, other->location.line);
    if (!index && !formula->unbound)
        builder_fail(
            formula->builder, location,
            "this needs a value of axis '%s', but no loop, map or reduction runs over it here",
            axis->name);
    if (!index)
        index = formula_declare_unbound(formula, axis->name, location);
    return index_as_symbol(index->value.expr->index);
}

int grid_open_shift(Formula *formula, Variable *symbol)
{
    for (int i = 0; i < formula->point.shifts.count; i++)
        if (formula->point.shifts.items[i].symbol == symbol)
            return i;
    vector_push(formula->arena, &formula->point.shifts,
                (Shift){.symbol = symbol, .value = index_symbol(formula->arena, symbol)});
    return formula->point.shifts.count - 1;
}

const Index *grid_shift(Formula *formula, const Index *index)
{
    for_each (shift, formula->point.shifts) {
        if (!index_mentions(index, shift->symbol))
            continue;
        shift->uses++;
        index = index_as_symbol(index)
                    ? shift->value
                    : index_substitute(formula->arena, index, shift->symbol, shift->value);
    }
    return index;
}
