/* Random subscripts and expressions. */
#include "tests/support/program_generator_parts.h"

/* i32 and i64 must not overflow, so their factors and all that they store are reduced by this. */
#define MODULUS 97

const Index *generate_extent_index(const Surroundings *here, Extent extent)
{
    return extent.size == NO_SIZE ? index_constant(here->arena, extent.pad)
                                  : index_offset(here->arena, here->sizes[extent.size], extent.pad);
}

Type generate_type(const Surroundings *here)
{
    static const Type common[] = {TYPE_F64, TYPE_F64, TYPE_F64, TYPE_F32,
                                  TYPE_F32, TYPE_I32, TYPE_I64, TYPE_U32};
    return one_in(here, 6) ? (Type)pick(here, TYPE_BOOL, TYPE_C128) : PICK_FROM(here, common);
}

void generate_add_stock(Surroundings *here, Stock stock)
{
    stock.root = stock.root ? stock.root : stock.array;
    if (here->stock_count < STOCK_LIMIT)
        here->stocks[here->stock_count++] = stock;
}

void generate_add_counter(Surroundings *here, Counter counter)
{
    if (here->counter_count < COUNTER_LIMIT)
        here->counters[here->counter_count++] = counter;
}

/* The newest is favoured, which makes chains of producers and consumers. */
Stock *generate_stock(Surroundings *here, unsigned uses, int free_dimensions)
{
    Stock *suitable[STOCK_LIMIT];
    int count = 0;
    for (Stock *stock = here->stocks; stock < here->stocks + here->stock_count; stock++) {
        int free_count = 0;
        for (int d = 0; d < stock->array->rank; d++)
            free_count += !stock->pinned[d];
        if ((uses >> stock->use & 1) && free_count >= free_dimensions)
            suitable[count++] = stock;
    }
    if (count == 0)
        return NULL;
    return suitable[uses == READABLE && one_in(here, 3) ? count - 1 : pick(here, 0, count - 1)];
}

/* ---- Subscripts */

static const Index *any_index(const Surroundings *here)
{
    const Index *index =
        here->counter_count && !one_in(here, 4)
            ? index_symbol(here->arena,
                           here->counters[pick(here, 0, here->counter_count - 1)].symbol)
            : here->sizes[pick(here, 0, SIZE_COUNT - 1)];
    if (one_in(here, 4))
        index = index_scale(here->arena, index, pick(here, -2, 3));
    index = index_offset(here->arena, index, pick(here, -2, 2));
    if (one_in(here, 6))
        index =
            index_floor_divide(here->arena, index, index_constant(here->arena, pick(here, 2, 3)));
    return index;
}

static const Index *counter_subscript(const Surroundings *here, Extent extent)
{
    for (int k = here->counter_count - 1; k >= 0; k--) {
        Counter counter = here->counters[k];
        bool fits = counter.bound.size == extent.size || counter.bound.size == NO_SIZE;
        if (!fits || counter.bound.pad > extent.pad || (k > 0 && one_in(here, 6)))
            continue;
        const Index *index = index_symbol(here->arena, counter.symbol);
        if (one_in(here, 16)) {
            const Index *bound = generate_extent_index(here, counter.bound);
            index = index_subtract(here->arena, index_offset(here->arena, bound, -1), index);
        }
        int slack = one_in(here, 2) ? extent.pad - counter.bound.pad : 0;
        return index_offset(here->arena, index, pick(here, 0, slack));
    }
    return NULL;
}

const Index *generate_subscript(Surroundings *here, Extent extent)
{
    const Index *index = counter_subscript(here, extent);
    if (extent.pad < 1 || (index && !one_in(here, 12)))
        return index;
    if (!one_in(here, 4))
        return index_constant(here->arena, pick(here, 0, extent.pad - 1));
    index = one_in(here, 2) ? any_index(here)
                            : index_from_expr(here->arena, generate_value(here, TYPE_I32, 0));
    return index_modulo(here->arena, index, generate_extent_index(here, extent));
}

const Expr *generate_element(Surroundings *here, const Stock *stock)
{
    if (!stock)
        return NULL;
    const Index *subscripts[DIMENSION_LIMIT];
    for (int d = 0; d < stock->array->rank; d++) {
        subscripts[d] =
            stock->pinned[d] ? stock->pinned[d] : generate_subscript(here, stock->extents[d]);
        if (!subscripts[d])
            return NULL;
    }
    return expr_element(here->arena, stock->array, subscripts);
}

/* ---- Values */

static bool can_overflow(Type type)
{
    return type == TYPE_I32 || type == TYPE_I64;
}

static const Expr *reduced(const Surroundings *here, const Expr *value)
{
    return expr_binary(here->arena, OP_MODULO, value,
                       expr_integer(here->arena, value->type, MODULUS));
}

static const Expr *literal(const Surroundings *here, Type type)
{
    if (!type_is(type, CLASS_FLOATING))
        return expr_integer(here->arena, type, pick(here, type != TYPE_BOOL, 5));
    Value value;
    value_convert((Value){.real = pick(here, 1, 9) / 10.0}, TYPE_F64, type, &value);
    return expr_literal(here->arena, type, value);
}

/* A floating value may be anything, so it becomes an integer only through a comparison. */
static const Expr *converted(const Surroundings *here, const Expr *value, Type type)
{
    Arena *arena = here->arena;
    if (value->type == type)
        return value;
    if (type_is(value->type, CLASS_COMPLEX) && !type_is(type, CLASS_COMPLEX))
        value = expr_unary(arena, one_in(here, 2) ? OP_REAL : OP_IMAGINARY, value);
    if (type_is(value->type, CLASS_REAL) && !type_is(type, CLASS_FLOATING))
        value = expr_binary(arena, OP_GREATER, value, expr_integer(arena, value->type, 1));
    else if (type_is(value->type, CLASS_INTEGER) && type_size(value->type) > 1)
        value = reduced(here, value);
    return value->type == type ? value : expr_cast(arena, type, value);
}

static const Expr *leaf(Surroundings *here, Type type)
{
    if (one_in(here, 10))
        return converted(here, expr_from_index(here->arena, any_index(here)), type);
    const Expr *element = generate_element(here, generate_stock(here, READABLE, one_in(here, 2)));
    return element ? converted(here, element, type) : literal(here, type);
}

static const Expr *binary(Surroundings *here, Operator op, Type type, int depth)
{
    const Expr *left = generate_value(here, type, depth - 1);
    const Expr *right = generate_value(here, type, depth - 1);
    if (op == OP_MULTIPLY && can_overflow(type))
        return expr_binary(here->arena, op, reduced(here, left), reduced(here, right));
    return expr_binary(here->arena, op, left, right);
}

static const Expr *integer_value(Surroundings *here, Type type, int depth)
{
    static const Operator with_values[] = {OP_ADD, OP_ADD,     OP_SUBTRACT, OP_MULTIPLY, OP_MIN,
                                           OP_MAX, OP_BIT_AND, OP_BIT_OR,   OP_BIT_XOR};
    static const Operator with_literals[] = {OP_FLOOR_DIVIDE, OP_MODULO,     OP_QUOTIENT,
                                             OP_REMAINDER,    OP_SHIFT_LEFT, OP_SHIFT_RIGHT};
    if (!one_in(here, 3))
        return binary(here, PICK_FROM(here, with_values), type, depth);
    const Expr *operand = generate_value(here, type, depth - 1);
    if (one_in(here, 4))
        return expr_unary(here->arena, OP_BIT_NOT, operand);
    Operator op = PICK_FROM(here, with_literals);
    return expr_binary(here->arena, op, operand, literal(here, type));
}

/* Mostly weighted sums, so that repeating them seldom reaches infinity, which would hide faults. */
static const Expr *floating_value(Surroundings *here, Type type, int depth)
{
    static const Operator on_reals[] = {OP_MIN, OP_MAX, OP_MULTIPLY, OP_SUBTRACT};
    Arena *arena = here->arena;
    int choice = type_is(type, CLASS_REAL) ? pick(here, 0, 11) : pick(here, 5, 11);
    if (choice < 2)
        return binary(here, PICK_FROM(here, on_reals), type, depth);
    const Expr *first = generate_value(here, type, depth - 1);
    if (choice == 2)
        return expr_unary(arena, OP_SQRT, expr_unary(arena, OP_ABS, first));
    if (choice == 3)
        return expr_binary(arena, OP_DIVIDE, first, expr_integer(arena, type, 3));
    if (choice == 5)
        return expr_unary(arena, OP_NEGATE, first);
    const Expr *second = generate_value(here, type, depth - 1);
    if (choice == 4 && type == TYPE_F64)
        return expr_call(arena, generate_function(here, "fdim"), (const Expr *[]){first, second},
                         2);
    return expr_binary(arena, choice % 4 ? OP_ADD : OP_SUBTRACT,
                       expr_binary(arena, OP_MULTIPLY, first, literal(here, type)), second);
}

const Expr *generate_value(Surroundings *here, Type type, int depth)
{
    if (depth <= 0 || one_in(here, 6))
        return leaf(here, type);
    if (type == TYPE_BOOL)
        return generate_condition(here, depth - 1);
    if (one_in(here, 12)) {
        const Expr *condition = generate_condition(here, 0);
        const Expr *chosen = generate_value(here, type, depth - 1);
        return expr_select(here->arena, condition, chosen, generate_value(here, type, depth - 1));
    }
    return type_is(type, CLASS_INTEGER) ? integer_value(here, type, depth)
                                        : floating_value(here, type, depth);
}

const Expr *generate_condition(Surroundings *here, int depth)
{
    if (depth > 0 && one_in(here, 3)) {
        const Expr *left = generate_condition(here, depth - 1);
        const Expr *right = generate_condition(here, depth - 1);
        if (one_in(here, 3))
            right = expr_not(here->arena, right);
        return one_in(here, 2) ? expr_and(here->arena, left, right)
                               : expr_or(here->arena, left, right);
    }
    if (one_in(here, 2)) {
        Operator op = (Operator)pick(here, OP_LESS, OP_NOT_EQUAL);
        const Index *left = any_index(here);
        return expr_relation(here->arena, left, op, any_index(here));
    }
    Operator op = (Operator)pick(here, OP_LESS, OP_GREATER_EQUAL);
    return binary(here, op, TYPE_F64, 1);
}

Operator generate_exact_update(const Surroundings *here, Type type)
{
    static const Operator on_integers[] = {OP_ADD, OP_ADD,     OP_ADD,    OP_MULTIPLY, OP_MIN,
                                           OP_MAX, OP_BIT_AND, OP_BIT_OR, OP_BIT_XOR};
    if (type_is(type, CLASS_REAL))
        return one_in(here, 2) ? OP_MIN : OP_MAX;
    if (!type_is(type, CLASS_INTEGER))
        return OP_NONE;
    Operator op = PICK_FROM(here, on_integers);
    return op == OP_MULTIPLY && can_overflow(type) ? OP_ADD : op;
}

const Expr *generate_stored_value(Surroundings *here, Type type, Operator update)
{
    const Expr *value = generate_value(here, type, pick(here, 0, 4) ? 2 : 0);
    if (can_overflow(type))
        return reduced(here, value);
    if (!type_is(type, CLASS_REAL) || update == OP_NONE)
        return value;
    if (update == OP_ADD)
        return expr_binary(here->arena, OP_MULTIPLY, value, literal(here, type));
    /* Never zero: the order of the updates would choose between 0.0 and -0.0. */
    return expr_binary(here->arena, OP_ADD, expr_unary(here->arena, OP_ABS, value),
                       literal(here, type));
}
