/* Assignments and updates, of one element or of many. */
#include "frontend/kernel/formula.h"
#include "graph/print.h"

/* An assignment while it is read. */
typedef struct {
    const Statement *statement;
    Formula formula;
    Operand target, value;
    Mark right_side;
    CounterList kept, reduced; /* the counters that the target uses, and the others */
} Sides;

void assignment_refuse_index(const Formula *formula, const Counter *counter)
{
    const Builder *builder = formula->builder;
    const Variable *symbol = counter->range.iterator;
    builder_fail(
        builder, symbol->location,
        "index '%s' is only on the right side%s\nto add over it, write sum(%s, ...)", symbol->name,
        strlen(symbol->name) > 1 ? scope_suggest(builder, builder->place.scope, symbol->name) : "",
        symbol->name);
}

IndexList assignment_extents(Formula *formula, IndexList target, IndexList value, Location location)
{
    if (target.count == 0 && value.count > 0)
        builder_fail(formula->builder, location,
                     "cannot assign an array of shape [%s] to a scalar\n"
                     "sum, prod, maximum and minimum reduce an array",
                     indices_text(formula->arena, NULL, value.items, value.count));
    return expression_join_extents(formula, target, value, location);
}

const Entity *assignment_find_target(Formula *formula, Site site, const Syntax *target)
{
    Builder *builder = formula->builder;
    if (target->kind != SYNTAX_NAME && target->kind != SYNTAX_SUBSCRIPT)
        builder_fail(builder, target->location,
                     "only a variable, an element or a slice can be assigned");
    const Entity *entity = expression_resolve(formula, site, target->text);
    if (!entity)
        builder_fail(builder, target->location, "unknown name '%s'%s\n'var' declares a variable",
                     target->text, scope_suggest(builder, site.scope, target->text));
    if (entity->immutable || entity->kind != ENTITY_VARIABLE)
        builder_fail(builder, target->location, "cannot assign to '%s', which is %s", target->text,
                     entity->immutable ? entity->immutable : "not a variable");
    return entity;
}

static void read_sides(Sides *sides)
{
    const Statement *statement = sides->statement;
    Formula *formula = &sides->formula;
    Site site = formula_site(formula, formula->unbound);
    const Entity *entity = assignment_find_target(formula, site, statement->target);
    sides->target = subscript_read_target(formula, site, statement->target);
    uint64_t first_on_right = arena_next_serial(formula->arena);
    sides->right_side = formula_mark(formula);
    sides->value = expression_read(formula, site, statement->value);

    bool may_reduce = operator_is_update(statement->op) || statement->op == OP_SUBTRACT ||
                      statement->op == OP_DIVIDE;
    frame_close(site.frame,
                (may_reduce ? expression_join_extents : assignment_extents)(
                    formula, sides->target.extents, sides->value.extents, statement->location));
    box_infer(formula);
    CounterList counters = formula_outer_counters(formula, statement->location);
    for_each (counter, counters) {
        bool is_kept = (*counter)->range.iterator->serial < first_on_right;
        if (!is_kept && !may_reduce)
            assignment_refuse_index(formula, *counter);
        if (is_kept)
            vector_push(formula->arena, &sides->kept, *counter);
        else
            vector_push(formula->arena, &sides->reduced, *counter);
    }
    for_each (reduced, sides->reduced)
        for_each (kept, sides->kept)
            if (range_mentions(&(*kept)->range, (*reduced)->range.iterator))
                assignment_refuse_index(formula, *reduced);
    if (entity->has_guessed_type && type_is(sides->value.expr->type, CLASS_FLOATING))
        builder_fail(formula->builder, statement->location,
                     "'%s' is an integer, because of its first value on line %d, but this is %s\n"
                     "declare its type, or start it from a real such as 0.0",
                     statement->target->text, entity->location.line,
                     type_name(sides->value.expr->type));
}

/* Makes the right side a reduction over the counters that only it uses. */
static void reduce_first(Sides *sides, Operator op, Type type)
{
    Formula *formula = &sides->formula;
    Location location = sides->statement->location;
    Step step = {.kind = STEP_REDUCTION,
                 .location = location,
                 .name = "total",
                 .op = op,
                 .counters = sides->reduced};
    step.parts[0] = (Part){formula_take_steps(formula, sides->right_side.steps),
                           typing_convert(formula, sides->value, type, location)};
    sides->value =
        (Operand){.expr = formula_add_step(formula, step, sides->right_side, type, (IndexList){0})};
    sides->reduced = (CounterList){0};
}

/* Whether other iterations of a map, here or in a caller, may update the same element. */
static bool may_be_shared(const Sides *sides)
{
    const Builder *builder = sides->formula.builder;
    const Expr *target = sides->target.expr;
    if (builder->reader->active.count > 1 && target->variable->kind == VARIABLE_ARGUMENT)
        return true;
    VariableList iterators = {0};
    RangeList loops = {0};
    for_each (counter, sides->kept)
        vector_push(builder->arena, &iterators, (*counter)->range.iterator);
    for (const Region *region = builder->place.region;
         region->owner && region != target->variable->region; region = node_region(region->owner))
        for_each (range, region->owner->ranges)
            if (region->owner->kind == NODE_MAP)
                vector_push(builder->arena, &iterators, range->iterator);
            else
                vector_push(builder->arena, &loops, *range);
    int parallel_count = iterators.count;
    for_each (range, loops)
        vector_push(builder->arena, &iterators, range->iterator);
    for (int d = 0; d < target->variable->rank; d++)
        if (parallel_count > 0 && target->subscripts[d]->has_value)
            return true;
    return !overlap_is_private(iterators, parallel_count, target, target);
}

/* The operator with which `x op= v` is an update in the type of x; OP_NONE for `x = x op v`. */
static Operator choose_update(const Sides *sides)
{
    Operator op = sides->statement->op == OP_SUBTRACT ? OP_ADD : sides->statement->op;
    Type type = sides->target.expr->type, common = typing_common(sides->target, sides->value);
    if (!operator_is_update(op) || !type_is(type, operator_info(op)->classes) ||
        type_is(type, CLASS_FLOATING) != type_is(common, CLASS_FLOATING))
        return OP_NONE;
    bool wraps_alike = type_is(type, CLASS_INTEGER) && op != OP_MIN && op != OP_MAX;
    return type == common || wraps_alike || may_be_shared(sides) ? op : OP_NONE;
}

static Assignment make_assignment(Sides *sides)
{
    Formula *formula = &sides->formula;
    Location location = sides->statement->location;
    Operator op = sides->statement->op;
    Assignment assignment = {
        .target = sides->target.expr, .update = choose_update(sides), .location = location};
    if (op != OP_NONE && assignment.update == OP_NONE) {
        if (sides->reduced.count > 0) {
            Operator folded = op == OP_DIVIDE ? OP_MULTIPLY : op == OP_SUBTRACT ? OP_ADD : op;
            Operand both[] = {sides->target, sides->value};
            reduce_first(sides, folded, typing_operate(formula, op, both, location).expr->type);
        }
        bool is_extremum = op == OP_MIN || op == OP_MAX;
        Operand both[] = {is_extremum ? sides->value : sides->target,
                          is_extremum ? sides->target : sides->value};
        Operand combined = typing_operate(formula, op, both, location);
        assignment.value = typing_convert(formula, combined, assignment.target->type, location);
        return assignment;
    }
    Type type = assignment.target->type;
    if ((op == OP_MIN || op == OP_MAX) && type_is(type, CLASS_INTEGER) &&
        typing_common(sides->target, sides->value) != type) {
        /* A value that would lose anyway must not wrap around and win. */
        Operand loser = {.expr = expr_literal(formula->arena, type, operator_identity(op, type))};
        sides->value = typing_operate(formula, op, (Operand[]){sides->value, loser}, location);
    }
    assignment.value = typing_convert(formula, sides->value, type, location);
    if (op == OP_SUBTRACT)
        assignment.value = expr_unary(formula->arena, OP_NEGATE, assignment.value);
    return assignment;
}

static Nest plan(Sides *sides)
{
    Nest nest = {.steps = sides->formula.steps, .location = sides->statement->location};
    for_each (counter, sides->kept)
        vector_push(sides->formula.arena, &nest.counters, *counter);
    for_each (counter, sides->reduced)
        vector_push(sides->formula.arena, &nest.counters, *counter);
    nest_plan(&sides->formula, &nest);
    return nest;
}

void assignment_build(Builder *builder, const Statement *statement)
{
    if (points_build(builder, statement))
        return;
    Sides sides = {.statement = statement, .formula = formula_start(builder, true)};
    Formula *formula = &sides.formula;
    read_sides(&sides);
    Assignment assignment = make_assignment(&sides);
    Nest nest = plan(&sides);
    bool overlaps = overlap_exists(formula, &nest, &assignment);
    if (overlaps && sides.reduced.count > 0) {
        /* The temporary then has only the size of what is written. */
        sides.value = (Operand){.expr = assignment.value};
        reduce_first(&sides, assignment.update, assignment.value->type);
        assignment.value = sides.value.expr;
        nest = plan(&sides);
        overlaps = overlap_exists(formula, &nest, &assignment);
    }
    Variable *variable = assignment.target->variable;
    builder_note_write(builder, variable);
    Label *label = nest_label(builder, &nest, statement, variable->name);
    (overlaps ? overlap_assign : nest_assign)(formula, nest, label, assignment);
}
