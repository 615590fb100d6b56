/* Making value expressions, and converting between them and indices. */
#include "graph/expr.h"

static int index_depth(const Index *index)
{
    int depth = 0;
    for (int k = 0; index->has_value && k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        int inner = atom->value ? atom->value->depth : 0;
        for (int each = 0; each < atom->operand_count; each++) {
            int operand = index_depth(atom->operands[each]);
            inner = operand > inner ? operand : inner;
        }
        depth = inner > depth ? inner : depth;
    }
    return depth;
}

static const Expr *make(Arena *arena, Expr expr)
{
    for (int k = 0; k < expr.operand_count; k++)
        if (expr.operands[k]->depth > expr.depth)
            expr.depth = expr.operands[k]->depth;
    expr.depth++;
    if (expr.operand_count)
        expr.operands = arena_copy(arena, expr.operands, expr.operand_count, sizeof *expr.operands);
    return arena_copy(arena, &expr, 1, sizeof expr);
}

static const Expr *make_index(Arena *arena, const Index *index)
{
    return make(arena, (Expr){.kind = EXPR_INDEX, .type = TYPE_I64, .index = index});
}

const Expr *expr_literal(Arena *arena, Type type, Value value)
{
    if (type == TYPE_I64)
        return make_index(arena, index_constant(arena, value.integer));
    if (!type_is(type, CLASS_COMPLEX))
        value.imaginary = 0;
    return make(arena, (Expr){.kind = EXPR_LITERAL, .type = type, .literal = value});
}

const Expr *expr_integer(Arena *arena, Type type, int64_t number)
{
    Value value;
    value_convert((Value){.integer = number}, TYPE_I64, type, &value);
    return expr_literal(arena, type, value);
}

const Expr *expr_bool(Arena *arena, bool truth)
{
    return expr_integer(arena, TYPE_BOOL, truth);
}

static const Expr *make_reference(Arena *arena, ExprKind kind, Variable *array,
                                  const Index *const *subscripts)
{
    Expr expr = {.kind = kind, .type = array->type, .variable = array};
    if (array->rank)
        expr.subscripts = arena_copy(arena, subscripts, array->rank, sizeof *subscripts);
    for (int k = 0; k < array->rank; k++) {
        int depth = index_depth(subscripts[k]);
        expr.depth = depth > expr.depth ? depth : expr.depth;
    }
    return make(arena, expr);
}

const Expr *expr_element(Arena *arena, Variable *array, const Index *const *subscripts)
{
    return make_reference(arena, EXPR_ELEMENT, array, subscripts);
}

const Expr *expr_address(Arena *arena, Variable *array, const Index *const *subscripts)
{
    return make_reference(arena, EXPR_ADDRESS, array, subscripts);
}

const Expr *expr_variable(Arena *arena, Variable *variable)
{
    if (variable->kind == VARIABLE_SYMBOL)
        return make_index(arena, index_symbol(arena, variable));
    return make(arena, (Expr){.kind = EXPR_ELEMENT, .type = variable->type, .variable = variable});
}

const Expr *expr_cast(Arena *arena, Type type, const Expr *operand)
{
    if (operand->type == type)
        return operand;
    Value value;
    if (type != TYPE_VOID && expr_is_constant(operand, &value) &&
        value_convert(value, operand->type, type, &value))
        return expr_literal(arena, type, value);
    return make(arena,
                (Expr){.kind = EXPR_CAST, .type = type, .operand_count = 1, .operands = &operand});
}

Operator atom_operator(AtomKind kind)
{
    static const Operator operators[] = {
        [ATOM_PRODUCT] = OP_MULTIPLY, [ATOM_QUOTIENT] = OP_FLOOR_DIVIDE,
        [ATOM_MODULO] = OP_MODULO,    [ATOM_MIN] = OP_MIN,
        [ATOM_MAX] = OP_MAX,
    };
    return operators[kind];
}

/* Whether it means the same on indices as on signed values. */
static bool is_index_operator(Operator op)
{
    for (AtomKind kind = ATOM_PRODUCT; kind <= ATOM_MAX; kind++)
        if (op == atom_operator(kind))
            return true;
    return op == OP_NEGATE || op == OP_ADD || op == OP_SUBTRACT;
}

static const Index *apply_to_indices(Arena *arena, Operator op, const Index *left,
                                     const Index *right)
{
    for (AtomKind kind = ATOM_PRODUCT; kind <= ATOM_MAX; kind++)
        if (op == atom_operator(kind))
            return index_combine(arena, kind, left, right);
    if (op == OP_NEGATE)
        return index_scale(arena, left, -1);
    return op == OP_ADD ? index_add(arena, left, right) : index_subtract(arena, left, right);
}

const Expr *expr_operation(Arena *arena, Operator op, const Expr *const *operands)
{
    int arity = operator_info(op)->arity;
    const Expr *first = operands[0], *last = operands[arity - 1];
    if (first->kind == EXPR_INDEX && last->kind == EXPR_INDEX && is_index_operator(op)) {
        const Index *index = apply_to_indices(arena, op, first->index, last->index);
        if (!index->overflowed)
            return make_index(arena, index);
    }
    Value negated;
    if (op == OP_NEGATE && first->kind == EXPR_LITERAL &&
        operator_apply(op, first->type, &first->literal, &negated))
        return expr_literal(arena, first->type, negated);
    if (op == OP_COMPLEX && first->kind == EXPR_LITERAL && last->kind == EXPR_LITERAL &&
        first->type == last->type && type_is(first->type, CLASS_REAL))
        return expr_literal(arena, operator_result_type(op, first->type),
                            (Value){.real = first->literal.real, .imaginary = last->literal.real});
    return make(arena, (Expr){.kind = EXPR_OPERATION,
                              .type = operator_result_type(op, last->type),
                              .operand_count = arity,
                              .operands = operands,
                              .op = op});
}

const Expr *expr_unary(Arena *arena, Operator op, const Expr *operand)
{
    return expr_operation(arena, op, &operand);
}

const Expr *expr_binary(Arena *arena, Operator op, const Expr *left, const Expr *right)
{
    return expr_operation(arena, op, (const Expr *[]){left, right});
}

const Expr *expr_updated(Arena *arena, Operator update, const Expr *old, const Expr *value)
{
    bool is_extremum = update == OP_MIN || update == OP_MAX;
    return expr_binary(arena, update, is_extremum ? value : old, is_extremum ? old : value);
}

const Expr *expr_select(Arena *arena, const Expr *condition, const Expr *chosen, const Expr *other)
{
    return expr_operation(arena, OP_SELECT, (const Expr *[]){condition, chosen, other});
}

const Expr *expr_call(Arena *arena, Function *function, const Expr *const *arguments, int count)
{
    return make(arena, (Expr){.kind = EXPR_CALL,
                              .type = function->result,
                              .operand_count = count,
                              .operands = count ? arguments : NULL,
                              .function = function});
}

const Expr *expr_with_operands(Arena *arena, const Expr *expr, const Expr *const *operands)
{
    if (expr->kind == EXPR_CAST)
        return expr_cast(arena, expr->type, operands[0]);
    if (expr->kind == EXPR_CALL)
        return expr_call(arena, expr->function, operands, expr->operand_count);
    return expr->kind == EXPR_OPERATION ? expr_operation(arena, expr->op, operands) : expr;
}

const Expr *expr_relation(Arena *arena, const Index *left, Operator op, const Index *right)
{
    return expr_binary(arena, op, expr_from_index(arena, left), expr_from_index(arena, right));
}

const Expr *expr_and(Arena *arena, const Expr *left, const Expr *right)
{
    return !left ? right : !right ? left : expr_binary(arena, OP_AND, left, right);
}

const Expr *expr_or(Arena *arena, const Expr *left, const Expr *right)
{
    return !left ? right : !right ? left : expr_binary(arena, OP_OR, left, right);
}

const Expr *expr_not(Arena *arena, const Expr *condition)
{
    static const Operator inverses[OP_COUNT] = {
        [OP_LESS] = OP_GREATER_EQUAL, [OP_LESS_EQUAL] = OP_GREATER, [OP_GREATER] = OP_LESS_EQUAL,
        [OP_GREATER_EQUAL] = OP_LESS, [OP_EQUAL] = OP_NOT_EQUAL,    [OP_NOT_EQUAL] = OP_EQUAL,
    };
    if (condition->kind == EXPR_LITERAL)
        return expr_bool(arena, !condition->literal.bits);
    if (condition->kind == EXPR_OPERATION && condition->op == OP_NOT)
        return condition->operands[0];
    /* With a NaN, `not a < b` is not `a >= b`. */
    if (condition->kind == EXPR_OPERATION && inverses[condition->op] &&
        !type_is(expr_operand_type(condition), CLASS_FLOATING))
        return expr_operation(arena, inverses[condition->op], condition->operands);
    return expr_unary(arena, OP_NOT, condition);
}

static const Expr *expr_from_atom(Arena *arena, const Atom *atom)
{
    if (atom->kind == ATOM_VALUE)
        return atom->value;
    const Expr *result = expr_from_index(arena, atom->operands[0]);
    for (int k = 1; k < atom->operand_count; k++)
        result = expr_binary(arena, atom_operator(atom->kind), result,
                             expr_from_index(arena, atom->operands[k]));
    return result;
}

const Expr *expr_from_index(Arena *arena, const Index *index)
{
    if (!index->has_value)
        return make_index(arena, index);
    const Expr *sum = NULL;
    const Index *rest = index_constant(arena, index->constant);
    for (int k = 0; k < index->term_count; k++) {
        const Index *atom = index_of_atom(arena, index->terms[k].atom);
        int64_t factor = index->terms[k].coefficient;
        if (!atom->has_value) {
            rest = index_add(arena, rest, index_scale(arena, atom, factor));
            continue;
        }
        bool subtracts = sum && factor < 0;
        factor = subtracts ? -factor : factor;
        const Expr *term = expr_from_atom(arena, index->terms[k].atom);
        if (factor != 1)
            term = expr_binary(arena, OP_MULTIPLY, expr_integer(arena, TYPE_I64, factor), term);
        sum = sum ? expr_binary(arena, subtracts ? OP_SUBTRACT : OP_ADD, sum, term) : term;
    }
    return index_is(rest, 0) ? sum : expr_binary(arena, OP_ADD, sum, make_index(arena, rest));
}

static bool cast_keeps_value(const Expr *cast)
{
    const Expr *operand = cast->operands[0];
    const Variable *symbol = operand->kind == EXPR_INDEX ? index_as_symbol(operand->index) : NULL;
    return type_holds(cast->type, symbol ? symbol->type : operand->type);
}

const Index *index_from_expr(Arena *arena, const Expr *expr)
{
    if (expr->kind == EXPR_INDEX)
        return expr->index;
    if (expr->kind == EXPR_CAST && cast_keeps_value(expr))
        return index_from_expr(arena, expr->operands[0]);
    bool is_exact = expr->type == TYPE_I32 || expr->type == TYPE_I64;
    if (expr->kind == EXPR_OPERATION && is_exact && is_index_operator(expr->op)) {
        const Index *left = index_from_expr(arena, expr->operands[0]);
        const Index *right =
            expr->operand_count > 1 ? index_from_expr(arena, expr->operands[1]) : left;
        const Index *index = apply_to_indices(arena, expr->op, left, right);
        if (!index->overflowed)
            return index;
    }
    const Expr *wide = expr_cast(arena, TYPE_I64, expr);
    if (wide->kind == EXPR_INDEX)
        return wide->index;
    return index_of_atom(arena, &(Atom){.kind = ATOM_VALUE, .value = wide});
}
