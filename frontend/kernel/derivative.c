/* `diff` and `laplace`. The operand's text is read once for each tap, with the index shifted, so it
   may be any expression: another derivative, a def or a reduction. */
#include "frontend/kernel/formula.h"
#include "frontend/kernel/stencil.h"
#include "graph/edit.h"

#include <math.h>

/* The arguments of a call. An option that is left out is NULL. */
typedef struct {
    const Syntax *call;
    SyntaxList plain;
    const Syntax *accuracy, *side, *taps, *spacing;
} Arguments;

/* A derivative along one index. */
typedef struct {
    Variable *symbol;
    Stencil stencil;
    Operand spacing;
    bool may_fault; /* the spacing holds an integer division */
} Direction;

typedef struct {
    Weight weight;
    Operand value;
} Tap;

typedef VECTOR(Tap) TapList;

static Arguments sort_arguments(const Formula *formula, const Syntax *call)
{
    Arguments arguments = {.call = call};
    for_each (entry, call->children) {
        const Syntax *argument = *entry;
        if (argument->kind != SYNTAX_OPTION) {
            vector_push(formula->arena, &arguments.plain, argument);
            continue;
        }
        const char *name = argument->text;
        const Syntax **slot = strcmp(name, "accuracy") == 0  ? &arguments.accuracy
                              : strcmp(name, "side") == 0    ? &arguments.side
                              : strcmp(name, "taps") == 0    ? &arguments.taps
                              : strcmp(name, "spacing") == 0 ? &arguments.spacing
                                                             : NULL;
        if (!slot)
            builder_fail(
                formula->builder, argument->location,
                "'%s' has no option '%s'\nits options are accuracy, side, taps and spacing",
                call->text, name);
        if (*slot)
            builder_fail(formula->builder, argument->location, "option '%s' is given twice", name);
        *slot = argument->children.items[0];
    }
    if (arguments.taps && (arguments.accuracy || arguments.side))
        builder_fail(formula->builder, arguments.taps->location,
                     "'taps' decides the accuracy and the side, so give neither with it");
    return arguments;
}

static _Noreturn void refuse_index(const Formula *formula, const Syntax *syntax)
{
    builder_fail(
        formula->builder, syntax->location,
        "expected an index such as 'x', or 'x + 1/2' or 'x - 1/2' for a staggered derivative");
}

/* Reads `x`, `x + 1/2` or `x - 1/2`. */
static Direction read_direction(Formula *formula, Site site, const Syntax *syntax)
{
    while (syntax->kind == SYNTAX_NAME) {
        const Entity *entity = expression_resolve(formula, site, syntax->text);
        if (!entity || entity->kind != ENTITY_ARGUMENT)
            break;
        syntax = entity->argument;
        site.scope = entity->scope;
    }
    Direction direction = {0};
    const Syntax *name = syntax;
    if (syntax->kind == SYNTAX_OPERATION && (syntax->op == OP_ADD || syntax->op == OP_SUBTRACT)) {
        name = syntax->children.items[0];
        const Expr *offset = constant_fold(
            formula->arena,
            grid_read_length(formula, site, syntax->children.items[1], "an offset").expr);
        if (!offset || fabs(offset->literal.real) != 0.5)
            refuse_index(formula, syntax);
        direction.stencil.halves = (offset->literal.real > 0) == (syntax->op == OP_ADD) ? 1 : -1;
    }
    if (name->kind != SYNTAX_NAME)
        refuse_index(formula, syntax);

    expression_read(formula, site, name); /* declares it, if it is unbound */
    const Entity *index = expression_resolve(formula, site, name->text);
    if (!index || !index->is_index)
        refuse_index(formula, syntax);
    direction.symbol = index_as_symbol(index->value.expr->index);
    return direction;
}

static void read_taps(Formula *formula, Site site, const Syntax *taps, Stencil *stencil)
{
    Syntax *const *parts = taps->children.items;
    if (taps->kind != SYNTAX_SLICE || !parts[0] || !parts[1] || parts[2])
        builder_fail(formula->builder, taps->location,
                     "expected a range of offsets, as in 'taps = -1:3'");
    stencil->first =
        grid_read_count(formula, site, parts[0], "the start of the taps", -STENCIL_REACH, 1);
    stencil->count =
        grid_read_count(formula, site, parts[1], "the end of the taps", 0, STENCIL_REACH + 1) -
        stencil->first;
    if (stencil->count <= stencil->order)
        builder_fail(formula->builder, taps->location,
                     "a derivative of order %d needs at least %d taps", stencil->order,
                     stencil->order + 1);
}

/* The fewest taps that reach an accuracy. Symmetry gains one order. */
static void place_taps(Stencil *stencil, int accuracy, int side)
{
    stencil->count = stencil->order + accuracy;
    if (side != 0) {
        int nearest = side == stencil->halves ? side : 0;
        stencil->first = side > 0 ? nearest : nearest + 1 - stencil->count;
        return;
    }
    bool needs_even_count = stencil->halves != 0;
    stencil->count -= (stencil->count % 2 == 0) != needs_even_count;
    stencil->first = (stencil->halves + 1 - stencil->count) / 2;
}

/* Settles the taps and the spacing, from the call's options or else from the grid's. */
static void complete(Formula *formula, Site site, const Arguments *arguments, Direction *direction)
{
    Location location = arguments->call->location;
    const GridAxis *axis = grid_find_axis(formula->builder, direction->symbol->name);
    Stencil *stencil = &direction->stencil;
    if (arguments->taps) {
        read_taps(formula, site, arguments->taps, stencil);
    } else {
        const Syntax *given = arguments->accuracy ? arguments->accuracy
                              : axis              ? axis->options[GRID_ACCURACY]
                                                  : NULL;
        int accuracy =
            given ? grid_read_count(formula, arguments->accuracy ? site : grid_site(formula), given,
                                    "an accuracy", 1, STENCIL_REACH)
                  : 2;
        int side =
            arguments->side ? grid_read_count(formula, site, arguments->side, "a side", -1, 1) : 0;
        if (side == 0 && accuracy % 2 != 0)
            builder_fail(formula->builder, location,
                         "a centred derivative has an even accuracy, not %d\n"
                         "'side = 1' or 'side = -1' makes it one-sided",
                         accuracy);
        place_taps(stencil, accuracy, side);
    }
    if (stencil->count > STENCIL_TAP_LIMIT)
        builder_fail(formula->builder, location,
                     "this derivative needs %d taps, but the limit is %d", stencil->count,
                     STENCIL_TAP_LIMIT);

    const Syntax *spacing = arguments->spacing ? arguments->spacing
                            : axis             ? axis->options[GRID_SPACING]
                                               : NULL;
    int divisions = formula->division_count;
    if (spacing)
        direction->spacing = grid_read_length(
            formula, arguments->spacing ? site : grid_site(formula), spacing, "a spacing");
    direction->may_fault = formula->division_count > divisions;
}

/* The weight at offset 0 is taken `centres` times. */
static const Weight *find_weights(const Formula *formula, Stencil stencil, int centres)
{
    Table *known = &formula->builder->reader->stencils;
    const char *key = arena_format(formula->arena, "%d %d %d %d %d", stencil.order, stencil.halves,
                                   stencil.first, stencil.count, centres);
    Weight *weights = table_get_text(known, key);
    if (weights)
        return weights;
    weights = arena_array(formula->arena, Weight, stencil.count);
    for (int i = 0; i < stencil.count; i++)
        weights[i] = stencil_weight(stencil, i, stencil.first + i == 0 ? centres : 1);
    table_put_text(formula->arena, known, key, weights);
    return weights;
}

static void add_taps(Formula *formula, Site site, const Syntax *operand, const Direction *direction,
                     int centres, TapList *taps)
{
    Stencil stencil = direction->stencil;
    const Weight *weights = find_weights(formula, stencil, centres);
    int shift_count = formula->point.shifts.count,
        slot = grid_open_shift(formula, direction->symbol);
    Shift before = formula->point.shifts.items[slot];
    for (int i = 0; i < stencil.count; i++) {
        if (weights[i].as_f64 == 0)
            continue;
        formula->point.shifts.items[slot].value =
            index_offset(formula->arena, before.value, stencil.first + i);
        vector_push(formula->arena, taps,
                    (Tap){weights[i], expression_read(formula, site, operand)});
        if (formula->point.shifts.items[slot].uses == before.uses)
            builder_fail(formula->builder, operand->location,
                         "this does not depend on '%s', so it has no derivative along it\n"
                         "an array needs subscripts, unless its shape names axes of the grid",
                         direction->symbol->name);
    }
    formula->point.shifts.items[slot].value = before.value;
    formula->point.shifts.count = shift_count;
}

static Operand apply(Formula *formula, Operand left, Operator op, Operand right, Location location)
{
    return left.expr ? typing_operate(formula, op, (Operand[]){left, right}, location) : right;
}

static Operand weigh(Formula *formula, Weight weight, Operand value, Location location)
{
    Type type = type_component(value.expr->type);
    if (fabs(weight.as_f64) == 1)
        return value;
    Value size = {.real = fabs(type == TYPE_F32 ? weight.as_f32 : weight.as_f64)};
    return apply(formula,
                 (Operand){.expr = expr_literal(formula->arena, type, size), .is_untyped = true},
                 OP_MULTIPLY, value, location);
}

/* Taps whose weights have one size share a product. What is added comes before what is taken away,
   so that nothing needs negating. */
static Operand sum_taps(Formula *formula, TapList taps, Location location)
{
    for_each (tap, taps)
        if (!type_is(tap->value.expr->type, CLASS_FLOATING))
            tap->value = (Operand){expr_cast(formula->arena, TYPE_F64, tap->value.expr),
                                   tap->value.extents, true};
    Operand total = {0};
    for (int sign = 1; sign >= -1; sign -= 2) {
        for_each (leader, taps) {
            double weight = leader->weight.as_f64;
            if (weight * sign <= 0)
                continue;
            Weight shared = leader->weight;
            Operand group = {0};
            for (int like = 1; like >= -1; like -= 2)
                for_each (tap, taps)
                    if (tap->weight.as_f64 == like * weight) {
                        group = apply(formula, group, like > 0 ? OP_ADD : OP_SUBTRACT, tap->value,
                                      location);
                        tap->weight = (Weight){0};
                    }
            total = apply(formula, total, sign > 0 ? OP_ADD : OP_SUBTRACT,
                          weigh(formula, shared, group, location), location);
        }
    }
    return total;
}

/* Whether it is made of parameters that keep their values. */
static bool is_fixed(const Builder *builder, const Expr *expr)
{
    VariableList variables = {0};
    expr_collect_variables(builder->arena, expr, &variables);
    for_each (variable, variables) {
        bool is_parameter = false;
        for_each (parameter, builder->graph->parameters)
            is_parameter |= *parameter == *variable;
        if (!is_parameter || (*variable)->rank > 0 ||
            table_get_text(&builder->assigned, (*variable)->name))
            return false;
    }
    return true;
}

/* A scalar that gets its value when the kernel starts. */
static const Expr *compute_first(Builder *builder, const char *name, const Expr *value,
                                 Location location)
{
    Graph *graph = builder->graph;
    const Expr *scalar = expr_variable(
        builder->arena, transient_create(graph, graph->body, name, value->type, 0, NULL));
    Node *state = node_create(graph, NODE_STATE, NULL, location);
    Node *tasklet = tasklet_create(
        graph, NULL, (Assignment){.target = scalar, .value = value, .location = location});
    region_prepend(graph, graph->body, state);
    state_append(graph, state, tasklet);
    label_for_helper(builder, NULL, name)->node = tasklet;
    return scalar;
}

/* `1 / spacing ** order` in a type; NULL if that is 1. */
static const Expr *spacing_factor(Formula *formula, const Direction *direction, Type type,
                                  Location location)
{
    Builder *builder = formula->builder;
    Arena *arena = formula->arena;
    int order = direction->stencil.order;
    const Expr *spacing = direction->spacing.expr, *power = spacing;
    if (!spacing || order == 0)
        return NULL;
    for (int i = 1; i < order; i++)
        power = expr_binary(arena, OP_MULTIPLY, power, spacing);
    const Expr *divisor = expr_cast(arena, type, power);
    for_each (known, builder->reciprocals)
        if (expr_equal(known->divisor, divisor))
            return known->value;

    const Expr *value = expr_cast(
        arena, type, expr_binary(arena, OP_DIVIDE, expr_integer(arena, power->type, 1), power));
    const Expr *literal = constant_fold(arena, value);
    if (literal && !isfinite(literal->literal.real))
        builder_fail(builder, location, "the spacing of '%s' is zero, or too small for %s",
                     direction->symbol->name, type_name(type));
    if (literal && literal->literal.real == 1)
        return NULL;
    if (!literal && (direction->may_fault || !is_fixed(builder, power)))
        return value;
    const char *name =
        arena_format(arena, "per_%s%.0d", direction->symbol->name, order > 1 ? order : 0);
    value = literal ? literal : compute_first(builder, name, value, location);
    vector_push(arena, &builder->reciprocals, (Reciprocal){value, divisor});
    return value;
}

/* The sum of the derivatives along directions that have one stencil and one spacing. */
static Operand expand(Formula *formula, Site site, const Arguments *arguments,
                      const Direction *directions, int count)
{
    Location location = arguments->call->location;
    TapList taps = {0};
    for (int i = 0; i < count; i++)
        add_taps(formula, site, arguments->plain.items[0], &directions[i], i == 0 ? count : 0,
                 &taps);
    Operand sum = sum_taps(formula, taps, location);
    const Expr *factor =
        spacing_factor(formula, directions, type_component(sum.expr->type), location);
    if (!factor)
        return sum;
    return apply(formula, sum, OP_MULTIPLY, (Operand){.expr = factor, .is_untyped = sum.is_untyped},
                 location);
}

Operand derivative_read(Formula *formula, Site site, const Syntax *call)
{
    Arguments arguments = sort_arguments(formula, call);
    SyntaxList plain = arguments.plain;
    if (plain.count != 2 && plain.count != 3)
        builder_fail(formula->builder, call->location,
                     "'diff' takes a value, an index and perhaps an order, as in 'diff(u, x, 2)'");
    Direction direction = read_direction(formula, site, plain.items[1]);
    direction.stencil.order =
        plain.count == 2 ? 1
                         : grid_read_count(formula, site, plain.items[2],
                                           "the order of a derivative", 0, STENCIL_ORDER_LIMIT);
    complete(formula, site, &arguments, &direction);
    return expand(formula, site, &arguments, &direction, 1);
}

static bool are_alike(const Direction *first, const Direction *second)
{
    return memcmp(&first->stencil, &second->stencil, sizeof(Stencil)) == 0 &&
           expr_equal(first->spacing.expr, second->spacing.expr);
}

Operand derivative_read_laplacian(Formula *formula, Site site, const Syntax *call)
{
    Arguments arguments = sort_arguments(formula, call);
    if (arguments.plain.count == 0 || arguments.plain.count > RANK_LIMIT + 1)
        builder_fail(
            formula->builder, call->location,
            "'laplace' takes a value and up to %d indices, as in 'laplace(u)' or 'laplace(u, x, y)'",
            RANK_LIMIT);
    VECTOR(Direction) directions = {0};
    for (int i = 1; i < arguments.plain.count; i++)
        vector_push(formula->arena, &directions,
                    read_direction(formula, site, arguments.plain.items[i]));
    GridAxisList axes =
        directions.count == 0 ? grid_space(formula->builder, call) : (GridAxisList){0};
    for_each (axis, axes)
        vector_push(formula->arena, &directions,
                    (Direction){.symbol = grid_index(formula, *axis, call->location)});
    for_each (direction, directions) {
        direction->stencil.order = 2;
        complete(formula, site, &arguments, direction);
    }
    Operand total = {0};
    for (int first = 0, end = 0; first < directions.count; first = end) {
        while (end < directions.count &&
               are_alike(&directions.items[first], &directions.items[end]))
            end++;
        total = apply(formula, total, OP_ADD,
                      expand(formula, site, &arguments, &directions.items[first], end - first),
                      call->location);
    }
    return total;
}
