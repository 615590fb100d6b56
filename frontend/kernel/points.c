/* `inject` and `interpolate`: between the grid and points that lie off it.

   Each is one map over the points. Its body finds the point's cell and fractions from the
   coordinates alone, and then visits each corner of the cell under a test that it is on the grid.
 */
#include "frontend/kernel/formula.h"

/* A cell has two corners along each axis. */
#define SPACE_LIMIT 8

/* Where the point lies along one axis. */
typedef struct {
    Range range;
    const Expr *position; /* in units of the spacing */
    Variable *scaled, *cell, *fraction;
} Coordinate;

typedef struct {
    const Expr *target; /* of an injection */
    Part part;
} Corner;

typedef struct {
    const Statement *statement;
    bool is_injection;
    Formula formula;
    Site site;
    VECTOR(Coordinate) coordinates;
    VECTOR(Corner) corners; /* bit `count - 1 - d` of a position says which side it is on along d */
    const Expr *target;     /* of an interpolation */
    Label *label;
} Points;

Operand points_refuse_operand(Formula *formula, Site site, const Syntax *call)
{
    (void)site;
    builder_fail(formula->builder, call->location, "'%s' must be the whole right side, as in '%s'",
                 call->text,
                 strcmp(call->text, "inject") == 0 ? "u += inject(source[p], at[p, :])"
                                                   : "trace[p] = interpolate(u, at[p, :])");
}

/* One item of a list, or one element of an array with an element for each axis. */
static Operand read_coordinate(Points *points, int axis, int axis_count)
{
    Formula *formula = &points->formula;
    const Syntax *syntax = points->statement->value->children.items[1];
    Operand coordinate = {0};
    if (syntax->kind == SYNTAX_LIST && syntax->children.count == axis_count)
        return expression_read_scalar(formula, points->site, syntax->children.items[axis],
                                      "a coordinate");
    if (syntax->kind != SYNTAX_LIST) {
        Site site = formula_site(formula, points->site.scope);
        vector_push(formula->arena, &site.frame->positions, index_constant(formula->arena, axis));
        coordinate = expression_read(formula, site, syntax);
    }
    if (coordinate.extents.count != 1 || !index_is(coordinate.extents.items[0], axis_count))
        builder_fail(
            formula->builder, syntax->location,
            "a point on this grid has %d coordinate%s\n"
            "give a row of that length, as in 'at[p, :]', or a list, as in '[xs[p], ys[p]]'",
            axis_count, axis_count == 1 ? "" : "s");
    coordinate.extents = (IndexList){0};
    return coordinate;
}

/* Like the result of a step, it joins a region when it is built. */
static Variable *create_scalar(Arena *arena, const char *role, const GridAxis *axis, Type type)
{
    return variable_create(arena, VARIABLE_TRANSIENT,
                           arena_format(arena, "%s_%s", role, axis->name), type, 0, NULL);
}

static Coordinate locate(Points *points, const GridAxis *axis, Operand position)
{
    Formula *formula = &points->formula;
    Arena *arena = formula->arena;
    Location location = points->statement->value->children.items[1]->location;
    if (type_is(position.expr->type, CLASS_COMPLEX))
        builder_fail(formula->builder, location, "a coordinate must be real, but this is %s",
                     type_name(position.expr->type));
    if (!type_is(position.expr->type, CLASS_REAL))
        position = (Operand){.expr = expr_cast(arena, TYPE_F64, position.expr)};
    const Syntax *origin = axis->options[GRID_ORIGIN], *spacing = axis->options[GRID_SPACING];
    if (origin)
        position =
            typing_operate(formula, OP_SUBTRACT,
                           (Operand[]){position, grid_read_length(formula, grid_site(formula),
                                                                  origin, "an origin")},
                           location);
    if (spacing)
        position =
            typing_operate(formula, OP_DIVIDE,
                           (Operand[]){position, grid_read_length(formula, grid_site(formula),
                                                                  spacing, "a spacing")},
                           location);
    Coordinate coordinate = {.range.iterator = symbol_create(arena, axis->name),
                             .position = position.expr,
                             .scaled = create_scalar(arena, "position", axis, position.expr->type),
                             .cell = create_scalar(arena, "cell", axis, TYPE_I64),
                             .fraction =
                                 create_scalar(arena, "fraction", axis, position.expr->type)};
    grid_read_range(formula, &coordinate.range);
    return coordinate;
}

static int corner_side(const Points *points, int corner, int axis)
{
    return corner >> (points->coordinates.count - 1 - axis) & 1;
}

static const Index *corner_index(const Points *points, int corner, int axis)
{
    Arena *arena = points->formula.arena;
    const Expr *cell = expr_variable(arena, points->coordinates.items[axis].cell);
    return index_offset(arena, index_from_expr(arena, cell), corner_side(points, corner, axis));
}

static const Expr *read_target(Points *points)
{
    const Syntax *syntax = points->statement->target;
    Formula *formula = &points->formula;
    Site site = formula_site(formula, points->site.scope);
    int index_count = formula->point.indices.count;
    Operand target = subscript_read_target(formula, site, syntax);
    if (target.extents.count > 0 ||
        (points->is_injection && formula->point.indices.count > index_count))
        builder_fail(
            formula->builder, syntax->location,
            "the target of '%s' must be one element for each point, with no slice or range",
            points->statement->value->text);
    formula->target = (Element){0};
    return target.expr;
}

/* Reads the value, and an injection's target, with each axis standing for the corner's index. */
static void read_corners(Points *points)
{
    Formula *formula = &points->formula;
    Arena *arena = formula->arena;
    const Syntax *call = points->statement->value;
    for_each (coordinate, points->coordinates) {
        Entity *index = arena_new(arena, Entity);
        *index = (Entity){.kind = ENTITY_VALUE,
                          .value.expr = expr_variable(arena, coordinate->range.iterator),
                          .immutable = "an index",
                          .is_index = true};
        vector_push(arena, &formula->point.indices, index);
        grid_open_shift(formula, coordinate->range.iterator);
    }
    for (int c = 0; c < 1 << points->coordinates.count; c++) {
        for (int d = 0; d < points->coordinates.count; d++)
            formula->point.shifts.items[d].value = corner_index(points, c, d);
        int first_step = formula->steps.count;
        Corner corner = {.target = points->is_injection ? read_target(points) : points->target};
        for_each (shift, formula->point.shifts)
            if (points->is_injection && shift->uses == 0)
                builder_fail(
                    formula->builder, points->statement->target->location,
                    "the target of 'inject' must be a field over the grid, but this does not depend on '%s'",
                    shift->symbol->name);
        Operand value =
            expression_read_scalar(formula, points->site, call->children.items[0],
                                   arena_format(arena, "the value of '%s'", call->text));
        if (!type_is(corner.target->type, CLASS_FLOATING))
            builder_fail(formula->builder, points->statement->target->location,
                         "'%s' needs a floating target, but '%s' is %s", call->text,
                         corner.target->variable->name, type_name(corner.target->type));
        const Expr *converted = typing_convert(formula, value, corner.target->type, call->location);
        corner.part = (Part){formula_take_steps(formula, first_step), converted};
        vector_push(arena, &points->corners, corner);
    }
}

typedef struct {
    const Formula *formula;
    const Expr *target;
} Search;

static bool may_be_written(const Expr *expr, void *context)
{
    const Search *search = context;
    return expr->kind == EXPR_ELEMENT &&
           builder_may_overlap(search->formula->builder, expr->variable,
                               search->target->variable) &&
           (expr->variable != search->target->variable ||
            !overlap_is_disjoint(search->formula, expr, search->target));
}

/* The points run in any order, so none may read what another writes; nor can they make callbacks.
 */
static void refuse_conflicts(const Points *points)
{
    const Formula *formula = &points->formula;
    const Syntax *call = points->statement->value;
    Search search = {formula, points->corners.items[0].target};
    Variable *array = search.target->variable;
    bool is_read = false, has_callback = false;
    for_each (coordinate, points->coordinates)
        is_read |= expr_find(coordinate->position, may_be_written, &search) != NULL;
    for_each (corner, points->corners) {
        is_read |= expr_find(corner->part.value, may_be_written, &search) != NULL;
        for_each (step, corner->part.steps) {
            is_read |= step_mentions(*step, array);
            has_callback |= (*step)->has_callback;
        }
    }
    if (has_callback)
        builder_fail(formula->builder, call->location, "the value of '%s' cannot make a callback",
                     call->text);
    if (is_read)
        builder_fail(
            formula->builder, call->location,
            "'%s' may read elements of '%s' that it also writes\ncopy them to a variable first",
            call->text, array->name);
}

static const Expr *assign(Points *points, Variable *scalar, const Expr *value)
{
    Builder *builder = points->formula.builder;
    const Expr *target = expr_variable(builder->arena, scalar);
    scalar->location = points->statement->location;
    transient_move(builder->graph, scalar, builder->place.region);
    builder_assign(builder, label_for_helper(builder, points->label, scalar->name),
                   (Assignment){.target = target, .value = value, .location = scalar->location});
    return target;
}

/* A position that is far away or NaN is never converted: it gets a cell with no corner inside. */
static void build_cell(Points *points, const Coordinate *coordinate)
{
    Arena *arena = points->formula.arena;
    const Range *range = &coordinate->range;
    const Expr *position = assign(points, coordinate->scaled, coordinate->position);
    const Expr *low = expr_cast(arena, position->type,
                                expr_from_index(arena, index_offset(arena, range->begin, -1)));
    const Expr *high = expr_cast(arena, position->type, expr_from_index(arena, range->end));
    const Expr *is_near = expr_and(arena, expr_binary(arena, OP_GREATER, position, low),
                                   expr_binary(arena, OP_LESS, position, high));
    const Expr *whole = expr_unary(arena, OP_FLOOR, position);
    assign(points, coordinate->cell,
           expr_select(arena, is_near, expr_cast(arena, TYPE_I64, whole),
                       expr_from_index(arena, index_offset(arena, range->begin, -2))));
    assign(points, coordinate->fraction, expr_binary(arena, OP_SUBTRACT, position, whole));
}

/* Adds the corner's share to `sum`, or for an injection to the corner's own element. */
static void build_corner(Points *points, int number, const Expr *sum)
{
    Formula *formula = &points->formula;
    Builder *builder = formula->builder;
    Arena *arena = formula->arena;
    Location location = points->statement->location;
    const Corner *corner = &points->corners.items[number];
    Type type = corner->target->type;
    const Expr *is_inside = NULL, *weight = NULL;
    for (int d = 0; d < points->coordinates.count; d++) {
        const Coordinate *coordinate = &points->coordinates.items[d];
        const Index *index = corner_index(points, number, d);
        is_inside =
            expr_and(arena, is_inside,
                     expr_relation(arena, index, OP_GREATER_EQUAL, coordinate->range.begin));
        is_inside =
            expr_and(arena, is_inside, expr_relation(arena, index, OP_LESS, coordinate->range.end));
        const Expr *share =
            expr_cast(arena, type_component(type), expr_variable(arena, coordinate->fraction));
        if (!corner_side(points, number, d))
            share = expr_binary(arena, OP_SUBTRACT, expr_integer(arena, share->type, 1), share);
        weight = weight ? expr_binary(arena, OP_MULTIPLY, weight, share) : share;
    }
    const Expr *value =
        expr_binary(arena, OP_MULTIPLY, expr_cast(arena, type, weight), corner->part.value);
    if (points->statement->op == OP_SUBTRACT)
        value = expr_unary(arena, OP_NEGATE, value);

    Place place = builder->place;
    Label *label =
        label_for_helper(builder, points->label, arena_format(arena, "corner%d", number));
    builder->place.region =
        builder_append(builder, branch_create(builder->graph, NULL, location, is_inside), label)
            ->body;
    formula->steps = corner->part.steps;
    nest_build_steps(formula, label);
    builder_assign(builder, label_for_helper(builder, label, "add"),
                   (Assignment){.target = sum ? sum : corner->target,
                                .update = OP_ADD,
                                .value = value,
                                .location = location});
    builder->place = place;
}

static void build(Points *points, Nest nest)
{
    Formula *formula = &points->formula;
    Builder *builder = formula->builder;
    const Statement *statement = points->statement;
    const Expr *target = points->corners.items[0].target, *sum = NULL;
    builder_note_write(builder, target->variable);
    points->label = label_for_statement(builder, statement, LABEL_MAP, statement->value->text);
    Place place = builder->place;
    Label *inner = nest_open(formula, nest, points->label);
    for_each (coordinate, points->coordinates)
        build_cell(points, coordinate);
    if (!points->is_injection)
        sum = assign(
            points,
            variable_create(formula->arena, VARIABLE_TRANSIENT, "sum", target->type, 0, NULL),
            expr_integer(formula->arena, target->type, 0));
    for (int c = 0; c < points->corners.count; c++)
        build_corner(points, c, sum);
    if (sum)
        builder_assign(builder, inner,
                       (Assignment){.target = target,
                                    .update = statement->op == OP_NONE ? OP_NONE : OP_ADD,
                                    .value = sum,
                                    .location = statement->location});
    builder->place = place;
}

static void check_form(const Points *points, int axis_count)
{
    const Builder *builder = points->formula.builder;
    const Statement *statement = points->statement;
    const Syntax *call = statement->value;
    function_check_count(builder, call, 2);
    if (statement->op != OP_ADD && statement->op != OP_SUBTRACT &&
        (points->is_injection || statement->op != OP_NONE))
        builder_fail(builder, statement->location, "'%s' goes with %s'+=' or '-='", call->text,
                     points->is_injection ? "" : "'=', ");
    if (axis_count > SPACE_LIMIT)
        builder_fail(builder, call->location, "'%s' takes a grid of at most %d axes", call->text,
                     SPACE_LIMIT);
}

bool points_build(Builder *builder, const Statement *statement)
{
    const Syntax *call = statement->value;
    if (call->kind != SYNTAX_CALL ||
        (strcmp(call->text, "inject") != 0 && strcmp(call->text, "interpolate") != 0) ||
        scope_find_callable(builder->place.scope, call->text))
        return false;
    Points points = {.statement = statement,
                     .is_injection = strcmp(call->text, "inject") == 0,
                     .formula = formula_start(builder, true)};
    Formula *formula = &points.formula;
    points.site = formula_site(formula, formula->unbound);
    GridAxisList axes = grid_space(builder, call);
    check_form(&points, axes.count);
    if (!points.is_injection)
        points.target = read_target(&points);
    int target_counters = formula->counters.count;
    for (int d = 0; d < axes.count; d++)
        vector_push(builder->arena, &points.coordinates,
                    locate(&points, axes.items[d], read_coordinate(&points, d, axes.count)));
    read_corners(&points);
    for (int i = target_counters; i < formula->counters.count; i++)
        if (statement->op == OP_NONE && formula->counters.items[i]->depth == 0)
            assignment_refuse_index(formula, formula->counters.items[i]);
    box_infer(formula);
    refuse_conflicts(&points);
    Nest nest = {.counters = formula_outer_counters(formula, statement->location),
                 .steps = formula->steps,
                 .location = statement->location};
    nest_plan(formula, &nest);
    build(&points, nest);
    return true;
}
