/* `solve`: an equation that is linear in the target of its statement, rearranged for that target
   with at most one new division. Nothing is multiplied out, so the result is no larger. */
#include "frontend/kernel/formula.h"

/* A value whose sign is kept apart, so that it can be subtracted rather than negated. NULL is 0. */
typedef struct {
    const Expr *expr;
    bool is_negative;
} Signed;

/* `slope * unknown + rest` */
typedef struct {
    Signed slope, rest;
} Line;

typedef struct {
    const Formula *formula;
    Arena *arena;
    const Variable *unknown;
    Location location;
} Equation;

static bool varies_in_statement(const Formula *formula, const Index *position)
{
    for_each (counter, formula->counters)
        if (index_mentions(position, (*counter)->range.iterator))
            return true;
    return false;
}

static bool varies_in_parallel(const Formula *formula, const Index *position)
{
    for (const Region *region = formula->builder->place.region; region->owner;
         region = node_region(region->owner))
        for_each (range, region->owner->ranges)
            if (region->owner->kind == NODE_MAP && index_mentions(position, range->iterator))
                return true;
    return varies_in_statement(formula, position);
}

/* Whether the statement alone says which positions are written, as a range or as a face. */
static bool is_whole_subdomain(const Formula *formula, const Index *position)
{
    const Builder *builder = formula->builder;
    bool is_face = !position->has_value;
    for (int i = 0; i < builder->place.range_count; i++)
        is_face &= !index_mentions(position, builder->ranges.items[i].iterator);
    return is_face || varies_in_statement(formula, position);
}

/* The time level is the first subscript that is the same for all points. Another element is known
   if it is on another level, or outside the subdomain that is being written. */
bool equation_is_unknown(const Formula *formula, Element element, Location location)
{
    const Element *target = &formula->target;
    if (element.variable != target->variable)
        return false;
    if (indices_equal(element.positions.items, target->positions.items, target->positions.count))
        return true;
    bool has_met_level = false;
    for (int d = 0; d < target->positions.count; d++) {
        const Index *written = target->positions.items[d], *read = element.positions.items[d];
        bool is_level = !has_met_level && !varies_in_parallel(formula, written);
        has_met_level |= is_level;
        if (is_level
                ? !index_equal(written, read)
                : is_whole_subdomain(formula, written) && overlap_is_apart(formula, written, read))
            return false;
    }
    builder_fail(formula->builder, location,
                 "the level of '%s' that is solved for also appears at other points\n"
                 "that is an implicit scheme; 'solve' finds each point on its own",
                 target->variable->name);
}

static _Noreturn void refuse(const Equation *equation, const char *how)
{
    builder_fail(
        equation->formula->builder, equation->location,
        "this equation is not linear in the element of '%s' that it is solved for: that is %s",
        equation->formula->target.variable->name, how);
}

static bool is_one(const Expr *expr)
{
    return expr->kind == EXPR_LITERAL && expr->literal.real == 1 && expr->literal.imaginary == 0;
}

static Signed negate(Signed value)
{
    return (Signed){value.expr, !value.is_negative};
}

static Signed add(Arena *arena, Signed left, Signed right)
{
    if (!left.expr || !right.expr)
        return left.expr ? left : right;
    if (left.is_negative == right.is_negative)
        return (Signed){expr_binary(arena, OP_ADD, left.expr, right.expr), left.is_negative};
    return left.is_negative
               ? (Signed){expr_binary(arena, OP_SUBTRACT, right.expr, left.expr), false}
               : (Signed){expr_binary(arena, OP_SUBTRACT, left.expr, right.expr), false};
}

/* Multiplies or divides; a NULL factor is 1. */
static Signed scale(Arena *arena, Signed value, Operator op, const Expr *factor)
{
    if (value.expr && factor && !is_one(factor))
        value.expr = op == OP_MULTIPLY && is_one(value.expr)
                         ? factor
                         : expr_binary(arena, op, value.expr, factor);
    return value;
}

static const Expr *as_expr(Arena *arena, Signed value, Type type)
{
    if (!value.expr)
        return expr_integer(arena, type, 0);
    return value.is_negative ? expr_unary(arena, OP_NEGATE, value.expr) : value.expr;
}

static Signed convert(Arena *arena, Signed value, Type type)
{
    return (Signed){value.expr ? expr_cast(arena, type, value.expr) : NULL, value.is_negative};
}

static Signed choose(Arena *arena, const Expr *select, Signed chosen, Signed other)
{
    if (!chosen.expr && !other.expr)
        return chosen;
    return (Signed){expr_select(arena, select->operands[0], as_expr(arena, chosen, select->type),
                                as_expr(arena, other, select->type)),
                    false};
}

static Line split(const Equation *equation, const Expr *expr);

static Line split_product(const Equation *equation, const Expr *product)
{
    Operator op = product->op;
    bool is_right = expr_mentions(product->operands[1], equation->unknown);
    if (is_right && op == OP_DIVIDE)
        refuse(equation, "in a divisor");
    if (is_right && expr_mentions(product->operands[0], equation->unknown))
        refuse(equation, "in both factors of a product");
    Line line = split(equation, product->operands[is_right]);
    const Expr *factor = product->operands[!is_right];
    return (Line){scale(equation->arena, line.slope, op, factor),
                  scale(equation->arena, line.rest, op, factor)};
}

static Line split(const Equation *equation, const Expr *expr)
{
    Arena *arena = equation->arena;
    if (!expr_mentions(expr, equation->unknown))
        return (Line){.rest.expr = expr};
    if (expr->kind == EXPR_ELEMENT && expr->variable == equation->unknown)
        return (Line){.slope.expr = expr_integer(arena, expr->type, 1)};
    if (expr->kind == EXPR_CAST && type_is(expr->type, CLASS_FLOATING)) {
        Line line = split(equation, expr->operands[0]);
        return (Line){convert(arena, line.slope, expr->type),
                      convert(arena, line.rest, expr->type)};
    }
    if (expr->kind != EXPR_OPERATION)
        refuse(equation, "in a subscript, a conversion or a call");
    if (expr->op == OP_MULTIPLY || expr->op == OP_DIVIDE)
        return split_product(equation, expr);
    if (expr->op == OP_SELECT && !expr_mentions(expr->operands[0], equation->unknown)) {
        Line chosen = split(equation, expr->operands[1]),
             other = split(equation, expr->operands[2]);
        return (Line){choose(arena, expr, chosen.slope, other.slope),
                      choose(arena, expr, chosen.rest, other.rest)};
    }
    if (expr->op != OP_ADD && expr->op != OP_SUBTRACT && expr->op != OP_NEGATE)
        refuse(equation, expr->op == OP_SELECT ? "in a condition"
                                               : arena_format(arena, "an operand of '%s'",
                                                              operator_info(expr->op)->name));
    Line left = expr->op == OP_NEGATE ? (Line){0} : split(equation, expr->operands[0]);
    Line right = split(equation, expr->operands[expr->operand_count - 1]);
    if (expr->op != OP_ADD)
        right = (Line){negate(right.slope), negate(right.rest)};
    return (Line){add(arena, left.slope, right.slope), add(arena, left.rest, right.rest)};
}

/* `left * factor = right`, with the unknown in `left`. A NULL factor is 1. */
typedef struct {
    const Expr *left, *factor;
    Signed right;
} Balance;

/* Dividing by the reciprocal of a spacing is multiplying by that spacing. */
static void move_factor(const Equation *equation, Balance *balance, const Expr *factor)
{
    for_each (known, equation->formula->builder->reciprocals) {
        if (expr_equal(known->value, factor)) {
            balance->right = scale(equation->arena, balance->right, OP_MULTIPLY, known->divisor);
            return;
        }
    }
    balance->factor =
        scale(equation->arena, (Signed){factor, false}, OP_MULTIPLY, balance->factor).expr;
}

/* Undoes the outermost operation on the left, if the unknown is in only one of its operands. This
   turns `(next - u) / dt = f` into `next = u + f * dt`. */
static bool peel(const Equation *equation, Balance *balance)
{
    Arena *arena = equation->arena;
    const Expr *left = balance->left;
    if (left->kind != EXPR_OPERATION || left->operand_count != 2)
        return false;
    bool is_second = expr_mentions(left->operands[1], equation->unknown);
    const Expr *other = left->operands[!is_second];
    if (expr_mentions(other, equation->unknown))
        return false;
    if (left->op == OP_MULTIPLY) {
        move_factor(equation, balance, other);
    } else if (left->op == OP_DIVIDE && !is_second) {
        balance->right = scale(arena, balance->right, OP_MULTIPLY, other);
    } else if (left->op == OP_ADD || left->op == OP_SUBTRACT) {
        if (balance->factor && !is_one(split(equation, left).slope.expr))
            return false;
        Signed right = scale(arena, balance->right, OP_DIVIDE, balance->factor);
        right = add(arena, (Signed){other, left->op == OP_ADD || is_second}, right);
        balance->right = left->op == OP_SUBTRACT && is_second ? negate(right) : right;
        balance->factor = NULL;
    } else {
        return false;
    }
    balance->left = left->operands[is_second];
    return true;
}

static const Expr *rearrange(const Equation *equation, const Expr *residual)
{
    Arena *arena = equation->arena;
    Balance balance = {.left = residual};
    while (peel(equation, &balance))
        continue;
    Line line = split(equation, balance.left);
    Signed slope = scale(arena, line.slope, OP_MULTIPLY, balance.factor);
    const Expr *constant = constant_fold(arena, slope.expr);
    if (constant && constant->literal.real == 0 && constant->literal.imaginary == 0)
        builder_fail(equation->formula->builder, equation->location,
                     "the element of '%s' that is solved for cancels out of this equation",
                     equation->formula->target.variable->name);
    Signed right =
        add(arena, balance.right, negate(scale(arena, line.rest, OP_MULTIPLY, balance.factor)));
    right = scale(arena, slope.is_negative ? negate(right) : right, OP_DIVIDE, slope.expr);
    return as_expr(arena, right, residual->type);
}

Operand equation_solve(Formula *formula, Site site, const Syntax *call)
{
    Builder *builder = formula->builder;
    const Variable *target = formula->target.variable;
    function_check_count(builder, call, 1);
    if (!target || formula->unknown || formula->point.shifts.count > 0 || formula->depth > 0)
        builder_fail(
            builder, call->location,
            "'solve' gives the value of an assignment's target, as in 'u[t + 1] = solve(a == b)'");
    if (!type_is(target->type, CLASS_FLOATING))
        builder_fail(builder, call->location, "'solve' needs a floating target, but '%s' is %s",
                     target->name, type_name(target->type));
    Variable *unknown =
        variable_create(formula->arena, VARIABLE_TRANSIENT, "unknown", target->type, 0, NULL);
    Equation equation = {formula, formula->arena, unknown, call->location};
    int first_step = formula->steps.count;
    formula->unknown = unknown;
    Operand residual = expression_read(formula, site, call->children.items[0]);
    formula->unknown = NULL;

    const Expr *sides = residual.expr;
    if (sides->kind == EXPR_OPERATION && sides->op == OP_EQUAL)
        residual.expr = expr_operation(formula->arena, OP_SUBTRACT, sides->operands);
    for (int i = first_step; i < formula->steps.count; i++)
        if (step_mentions(formula->steps.items[i], unknown))
            builder_fail(
                builder, formula->steps.items[i]->location,
                "the element of '%s' that is solved for cannot be inside a reduction or a callback",
                target->name);
    if (!expr_mentions(residual.expr, unknown))
        builder_fail(builder, call->location,
                     "the element of '%s' that is assigned does not appear in this equation",
                     target->name);
    residual.expr = rearrange(&equation, residual.expr);
    return residual;
}
