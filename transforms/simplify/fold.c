/* Computing the parts of an expression that are known before it runs. Only what every C compiler
   and library must agree on is computed, and no algebra is done on floating values unless the graph
   allows reassociation. */
#include "transforms/simplify/fold.h"

#include "transforms/control/decided.h"

#include <math.h>

/* The most atoms in an index that is copied to its uses; chains of them could grow without end. */
#define ATOM_LIMIT 24

static const Expr *fold_constant_element(Arena *arena, const Expr *element)
{
    const Variable *table = element->variable;
    int64_t position = 0;
    for (int d = 0; d < table->rank; d++) {
        int64_t subscript, extent;
        if (!index_is_constant(element->subscripts[d], &subscript) ||
            !index_is_constant(table->shape[d], &extent) || subscript < 0 || subscript >= extent)
            return element;
        position = position * extent + subscript;
    }
    return expr_literal(arena, table->type, table->data[position]);
}

static bool is_exactly_specified(Operator op, Type type)
{
    if (type_is(type, CLASS_COMPLEX) && (op == OP_MULTIPLY || op == OP_DIVIDE || op == OP_ABS))
        return false;
    return !operator_is_library_function(op);
}

/* Machines differ in the sign and payload of the NaN that they make. */
static bool is_nan(Type type, Value value)
{
    return type_is(type, CLASS_FLOATING) &&
           (isnan(value.real) || (type_is(type, CLASS_COMPLEX) && isnan(value.imaginary)));
}

/* Two indices whose difference is a constant compare as that does with zero. */
static bool reduce_comparison(Arena *scratch, const Expr *expr, Value *operands)
{
    if (!operator_is_comparison(expr->op) || expr->operands[0]->kind != EXPR_INDEX ||
        expr->operands[1]->kind != EXPR_INDEX)
        return false;
    const Index *difference =
        index_subtract(scratch, expr->operands[0]->index, expr->operands[1]->index);
    operands[1].integer = 0;
    return !difference->overflowed && index_is_constant(difference, &operands[0].integer);
}

/* x ** -1.5 and the like, as a root and products. NULL for any other power. They are taken in f64,
   so that an f32 power is still rounded once. */
static const Expr *power_by_root(Arena *arena, const Expr *power)
{
    enum { BASE_DEPTH_LIMIT = 6 };
    const Expr *base = power->operands[0];
    Value exponent;
    if (!type_is(power->type, CLASS_REAL) || base->depth > BASE_DEPTH_LIMIT ||
        !expr_is_constant(power->operands[1], &exponent))
        return NULL;
    double size = fabs(exponent.real);
    if (size != 0.5 && size != 1.5)
        return NULL;
    if (base->type != TYPE_F64)
        base = expr_cast(arena, TYPE_F64, base);
    const Expr *value = expr_unary(arena, OP_SQRT, base);
    if (size == 1.5)
        value = expr_binary(arena, OP_MULTIPLY, base, value);
    if (exponent.real < 0)
        value = expr_binary(arena, OP_DIVIDE, expr_integer(arena, TYPE_F64, 1), value);
    return power->type == TYPE_F64 ? value : expr_cast(arena, power->type, value);
}

static const Expr *fold_operation(Folder *folder, const Expr *expr)
{
    Value operands[3] = {0}, result;
    const Graph *graph = folder->simplifier->graph;
    if (expr->op == OP_AND || expr->op == OP_OR || expr->op == OP_SELECT)
        return decided_fold(expr, graph->arena);
    const Expr *root =
        expr->op == OP_POW && graph->may_reassociate ? power_by_root(graph->arena, expr) : NULL;
    if (root)
        return root;

    bool is_known = true;
    for (int o = 0; o < expr->operand_count; o++)
        is_known = is_known && expr_is_constant(expr->operands[o], &operands[o]);
    if (!is_known && !reduce_comparison(folder->simplifier->scratch, expr, operands))
        return expr;
    Type type = expr_operand_type(expr);
    if (!is_exactly_specified(expr->op, type) ||
        !operator_apply(expr->op, type, operands, &result) || is_nan(expr->type, result))
        return expr;
    return expr_literal(folder->simplifier->graph->arena, expr->type, result);
}

static bool is_at_least(Folder *folder, const Index *index, int64_t low)
{
    Arena *scratch = folder->simplifier->scratch;
    const Index *excess = index_offset(scratch, index, -low);
    const Expr *claim =
        expr_relation(scratch, excess, OP_GREATER_EQUAL, index_constant(scratch, 0));
    return !excess->overflowed &&
           (index_is_nonnegative(excess) ||
            proved(analysis_holds(folder->simplifier->analysis, folder->where, claim)));
}

static bool fits(Folder *folder, const Index *index, Type type)
{
    int bits = 8 * type_size(type) - type_is(type, CLASS_SIGNED);
    if (bits >= 63)
        return type == TYPE_I64 || is_at_least(folder, index, 0);
    int64_t most = (INT64_C(1) << bits) - 1;
    return is_at_least(folder, index, type_is(type, CLASS_SIGNED) ? -most - 1 : 0) &&
           is_at_least(folder, index_scale(folder->simplifier->scratch, index, -1), -most);
}

static const Index *exact_index(Folder *folder, const Expr *expr);

/* For i32 and i64, whose arithmetic does not wrap. */
static const Index *operation_to_index(Folder *folder, const Expr *expr)
{
    Arena *arena = folder->simplifier->graph->arena;
    const Index *left = exact_index(folder, expr->operands[0]);
    if (left && expr->op == OP_NEGATE)
        return index_scale(arena, left, -1);
    const Index *right =
        left && expr->operand_count == 2 ? exact_index(folder, expr->operands[1]) : NULL;
    if (!right)
        return NULL;
    Operator op = expr->op;
    if (op == OP_QUOTIENT || op == OP_REMAINDER) {
        if (!is_at_least(folder, right, 1) || !is_at_least(folder, left, 0))
            return NULL;
        op = op == OP_QUOTIENT ? OP_FLOOR_DIVIDE : OP_MODULO;
    }
    const Expr *wide =
        expr_binary(arena, op, expr_from_index(arena, left), expr_from_index(arena, right));
    return wide->kind == EXPR_INDEX ? wide->index : NULL;
}

/* The value of an integer expression as an index of symbols alone, or NULL. */
static const Index *exact_index(Folder *folder, const Expr *expr)
{
    if (table_get(&folder->exact, expr))
        return table_get(&folder->exact, expr);
    if (expr->kind == EXPR_INDEX)
        return expr->index;
    if (!type_is(expr->type, CLASS_INTEGER))
        return NULL;
    if (expr->kind == EXPR_LITERAL && (expr->type != TYPE_U64 || expr->literal.integer >= 0))
        return index_constant(folder->simplifier->graph->arena, expr->literal.integer);
    if (expr->kind == EXPR_OPERATION && (expr->type == TYPE_I32 || expr->type == TYPE_I64))
        return operation_to_index(folder, expr);
    if (expr->kind != EXPR_CAST)
        return NULL;
    const Expr *operand = expr->operands[0];
    const Index *index = exact_index(folder, operand);
    bool is_exact =
        index && (type_holds(expr->type, operand->type) || fits(folder, index, expr->type));
    return is_exact ? index : NULL;
}

const Expr *fold_expr(Folder *folder, const Expr *expr)
{
    Arena *arena = folder->simplifier->graph->arena;
    if (expr->kind == EXPR_ELEMENT && expr->variable->kind == VARIABLE_CONSTANT)
        return fold_constant_element(arena, expr);
    if (expr->kind == EXPR_OPERATION)
        expr = fold_operation(folder, expr);
    if (expr->type != TYPE_I64 || expr->kind == EXPR_INDEX)
        return expr;
    const Index *index = exact_index(folder, expr);
    return index && !index->overflowed ? expr_from_index(arena, index) : expr;
}

bool fold_is_small(const Index *index)
{
    return !index->has_value && !index->overflowed && index->size <= ATOM_LIMIT;
}

const Expr *fold_to_symbols(Folder *folder, const Expr *expr)
{
    Arena *arena = folder->simplifier->graph->arena;
    const Index *index = exact_index(folder, expr);
    if (!index || !fold_is_small(index))
        return NULL;
    if (expr->type == TYPE_I64)
        return expr_from_index(arena, index);
    const Expr *cast = expr_cast(arena, expr->type, expr_from_index(arena, index));
    if (cast->kind == EXPR_CAST)
        table_put(folder->simplifier->scratch, &folder->exact, cast, index);
    return cast;
}
