/* Indices, integer expressions and conditions as isl values and sets. */
#include "analysis/interval.h"
#include "analysis/model.h"

static isl_pw_aff *translate_value(Model *model, Place place, const Expr *expr);

static isl_pw_aff *number(Model *model, int64_t constant)
{
    return model_constant(model, isl_val_int_from_si(model->isl, constant));
}

static isl_pw_aff *opaque(Model *model, Place place, const Expr *expr)
{
    return model_value(model, model_opaque(model, place, expr));
}

static isl_pw_aff *choose(isl_set *condition, isl_pw_aff *chosen, isl_pw_aff *other)
{
    other = isl_pw_aff_intersect_params(other, isl_set_complement(isl_set_copy(condition)));
    return isl_pw_aff_union_add(isl_pw_aff_intersect_params(chosen, condition), other);
}

bool translate_is_constant(__isl_keep isl_pw_aff *value, int64_t *constant)
{
    if (isl_pw_aff_is_cst(value) != isl_bool_true || isl_pw_aff_isa_aff(value) != isl_bool_true)
        return false;
    isl_aff *piece = isl_pw_aff_as_aff(isl_pw_aff_copy(value));
    isl_val *exact = isl_aff_get_constant_val(piece);
    bool fits = isl_val_is_int(exact) == isl_bool_true && isl_val_cmp_si(exact, INT64_MIN) > 0 &&
                isl_val_cmp_si(exact, INT64_MAX) <= 0;
    if (fits)
        *constant = isl_val_get_num_si(exact);
    isl_val_free(exact);
    isl_aff_free(piece);
    return fits;
}

/* Whether the operation on these two is affine. */
static bool is_affine(Operator op, __isl_keep isl_pw_aff *left, __isl_keep isl_pw_aff *right)
{
    int64_t constant = 0;
    switch (op) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MIN:
    case OP_MAX:
        return true;
    case OP_MULTIPLY:
        return translate_is_constant(left, &constant) || translate_is_constant(right, &constant);
    case OP_FLOOR_DIVIDE:
    case OP_MODULO:
    case OP_QUOTIENT:
    case OP_REMAINDER:
        return translate_is_constant(right, &constant) && constant != 0;
    default:
        return false;
    }
}

static isl_pw_aff *combine(Operator op, isl_pw_aff *left, isl_pw_aff *right)
{
    switch (op) {
    case OP_ADD:
        return isl_pw_aff_add(left, right);
    case OP_SUBTRACT:
        return isl_pw_aff_sub(left, right);
    case OP_MIN:
        return isl_pw_aff_min(left, right);
    case OP_MAX:
        return isl_pw_aff_max(left, right);
    case OP_MULTIPLY:
        return isl_pw_aff_mul(left, right);
    case OP_FLOOR_DIVIDE:
        return isl_pw_aff_floor(isl_pw_aff_div(left, right));
    case OP_QUOTIENT: {
        isl_pw_aff *ratio = isl_pw_aff_div(left, right);
        isl_set *is_nonnegative = isl_pw_aff_nonneg_set(isl_pw_aff_copy(ratio));
        isl_pw_aff *down = isl_pw_aff_floor(isl_pw_aff_copy(ratio));
        return choose(is_nonnegative, down, isl_pw_aff_ceil(ratio));
    }
    default: {
        isl_pw_aff *quotient = combine(op == OP_MODULO ? OP_FLOOR_DIVIDE : OP_QUOTIENT,
                                       isl_pw_aff_copy(left), isl_pw_aff_copy(right));
        return isl_pw_aff_sub(left, isl_pw_aff_mul(quotient, right));
    }
    }
}

static isl_pw_aff *translate_atom(Model *model, Place place, const Atom *atom)
{
    if (atom->kind == ATOM_SYMBOL)
        return model_symbol(model, atom->symbol, place.side);
    if (atom->kind == ATOM_VALUE)
        return translate_value(model, place, atom->value);
    isl_pw_aff *result = translate_index(model, place, atom->operands[0]);
    for (int k = 1; k < atom->operand_count; k++) {
        isl_pw_aff *operand = translate_index(model, place, atom->operands[k]);
        if (!is_affine(atom_operator(atom->kind), result, operand)) {
            isl_pw_aff_free(result);
            isl_pw_aff_free(operand);
            const Index *whole = index_of_atom(model->arena, atom);
            return opaque(model, place, expr_from_index(model->arena, whole));
        }
        result = combine(atom_operator(atom->kind), result, operand);
    }
    return result;
}

isl_pw_aff *translate_index(Model *model, Place place, const Index *index)
{
    if (index->overflowed) {
        Unknown huge = {.side = place.side, .maker = place.node, .doubt = "an index is too large"};
        return model_value(model, model_unknown(model, huge));
    }
    isl_pw_aff *sum = number(model, index->constant);
    for (int t = 0; sum && t < index->term_count; t++) {
        isl_val *factor = isl_val_int_from_si(model->isl, index->terms[t].coefficient);
        isl_pw_aff *atom = translate_atom(model, place, index->terms[t].atom);
        sum = isl_pw_aff_add(sum, isl_pw_aff_scale_val(atom, factor));
    }
    return sum;
}

/* The value of `expr`, which is `exact` unless that does not fit its type. */
static isl_pw_aff *wrap(Model *model, Place place, const Expr *expr, isl_pw_aff *exact)
{
    model->may_wrap = true;
    bool is_signed = type_is(expr->type, CLASS_SIGNED);
    isl_val *bits = isl_val_int_from_si(model->isl, 8L * type_size(expr->type) - is_signed);
    isl_pw_aff *limit = model_constant(model, isl_val_2exp(bits));
    isl_pw_aff *least = is_signed ? isl_pw_aff_neg(isl_pw_aff_copy(limit)) : number(model, 0);
    isl_set *sides[2] = {isl_pw_aff_le_set(least, isl_pw_aff_copy(exact)),
                         isl_pw_aff_lt_set(isl_pw_aff_copy(exact), limit)};
    /* `i32(n - 2)` can leave its type only downward, and each side that is tested is a case. */
    const Expr *operand = expr->operands[0];
    if (expr->kind == EXPR_CAST && operand->kind == EXPR_INDEX) {
        const Index *index = operand->index;
        const Variable *symbol = index->term_count == 1 && index->terms->coefficient == 1
                                     ? index->terms->atom->symbol
                                     : NULL;
        if (symbol && type_holds(expr->type, symbol->type)) {
            isl_set_free(sides[index->constant <= 0]);
            sides[index->constant <= 0] = model_all(model);
        }
    }
    isl_set *fits = isl_set_intersect(sides[0], sides[1]);
    return choose(fits, exact, opaque(model, place, expr));
}

static isl_pw_aff *translate_operation(Model *model, Place place, const Expr *expr)
{
    const Expr *const *operands = expr->operands;
    if (expr->op == OP_SELECT) {
        isl_set *condition = translate_condition(model, place, operands[0]);
        isl_pw_aff *chosen = translate_value(model, place, operands[1]);
        return choose(condition, chosen, translate_value(model, place, operands[2]));
    }
    Operator op = expr->op;
    isl_pw_aff *left = translate_value(model, place, operands[0]);
    isl_pw_aff *right = NULL;
    if (op == OP_NEGATE) {
        op = OP_MULTIPLY;
        right = number(model, -1);
    } else if (op == OP_ABS) {
        op = OP_MAX;
        right = isl_pw_aff_neg(isl_pw_aff_copy(left));
    } else if (expr->operand_count == 2) {
        right = translate_value(model, place, operands[1]);
    }
    if (!is_affine(op, left, right)) {
        isl_pw_aff_free(left);
        isl_pw_aff_free(right);
        return opaque(model, place, expr);
    }
    isl_pw_aff *exact = combine(op, left, right);
    bool never_wraps = expr->type == TYPE_I32 || expr->type == TYPE_I64;
    return never_wraps ? exact : wrap(model, place, expr, exact);
}

static bool is_whole(Type type)
{
    return type_is(type, CLASS_INTEGER | CLASS_BOOL);
}

static isl_pw_aff *value_in_cases(Model *model, Place place, const Expr *expr)
{
    if (expr->type == TYPE_BOOL)
        return choose(translate_condition(model, place, expr), number(model, 1), number(model, 0));
    if (expr->kind == EXPR_INDEX)
        return translate_index(model, place, expr->index);
    if (expr->kind == EXPR_LITERAL && expr->type == TYPE_U64)
        return model_constant(model, isl_val_int_from_ui(model->isl, expr->literal.bits));
    if (expr->kind == EXPR_LITERAL)
        return number(model, expr->literal.integer);
    if (expr->kind == EXPR_CAST && is_whole(expr->operands[0]->type)) {
        isl_pw_aff *exact = translate_value(model, place, expr->operands[0]);
        return type_holds(expr->type, expr->operands[0]->type) ? exact
                                                               : wrap(model, place, expr, exact);
    }
    if (expr->kind == EXPR_OPERATION && is_whole(expr_operand_type(expr)))
        return translate_operation(model, place, expr);
    return opaque(model, place, expr);
}

/* Selects and arithmetic that may wrap multiply the cases, and isl's time with them. */
enum { CASE_LIMIT = 4 };

static isl_pw_aff *translate_value(Model *model, Place place, const Expr *expr)
{
    isl_pw_aff *value = value_in_cases(model, place, expr);
    if (expr->kind == EXPR_INDEX || isl_pw_aff_n_piece(value) <= CASE_LIMIT)
        return value;
    isl_pw_aff_free(value);
    return opaque(model, place, expr);
}

/* `i < min(a, b)` becomes two constraints, not two cases, so that tiled nests stay convex. */
static isl_set *translate_nonnegative(Model *model, Place place, const Index *index)
{
    for (int t = 0; !index->overflowed && t < index->term_count; t++) {
        const Term *term = &index->terms[t];
        if (!interval_needs_all(term))
            continue;
        isl_set *all = model_all(model);
        for (int k = 0; all && k < term->atom->operand_count; k++) {
            const Index *choice =
                index_replace_term(model->arena, index, term, term->atom->operands[k]);
            all = isl_set_intersect(all, translate_nonnegative(model, place, choice));
        }
        return all;
    }
    return isl_pw_aff_nonneg_set(translate_index(model, place, index));
}

isl_set *translate_order(Model *model, Place place, const Index *low, const Index *high)
{
    return translate_nonnegative(model, place, index_subtract(model->arena, high, low));
}

static isl_set *translate_comparison(Model *model, Place place, const Expr *comparison)
{
    Operator op = comparison->op;
    bool is_reversed = op == OP_GREATER || op == OP_GREATER_EQUAL;
    bool is_strict = op == OP_GREATER || op == OP_LESS;
    const Expr *low = comparison->operands[is_reversed];
    const Expr *high = comparison->operands[!is_reversed];
    if (op != OP_EQUAL && op != OP_NOT_EQUAL && low->kind == EXPR_INDEX && high->kind == EXPR_INDEX)
        return translate_order(model, place, index_offset(model->arena, low->index, is_strict),
                               high->index);
    isl_pw_aff *left = translate_value(model, place, low);
    isl_pw_aff *right = translate_value(model, place, high);
    if (op == OP_EQUAL)
        return isl_pw_aff_eq_set(left, right);
    if (op == OP_NOT_EQUAL)
        return isl_pw_aff_ne_set(left, right);
    return is_strict ? isl_pw_aff_lt_set(left, right) : isl_pw_aff_le_set(left, right);
}

static isl_set *condition_in_cases(Model *model, Place place, const Expr *condition)
{
    const Expr *const *operands = condition->operands;
    if (condition->kind == EXPR_LITERAL)
        return condition->literal.integer ? model_all(model) : model_none(model);
    if (condition->kind == EXPR_CAST && is_whole(operands[0]->type))
        return isl_pw_aff_non_zero_set(translate_value(model, place, operands[0]));
    Operator op = condition->kind == EXPR_OPERATION ? condition->op : OP_NONE;
    if (op == OP_NOT)
        return isl_set_complement(translate_condition(model, place, operands[0]));
    if (op == OP_AND || op == OP_OR) {
        isl_set *left = translate_condition(model, place, operands[0]);
        isl_set *right = translate_condition(model, place, operands[1]);
        return op == OP_AND ? isl_set_intersect(left, right) : isl_set_union(left, right);
    }
    if (op != OP_NONE && operator_is_comparison(op) && is_whole(operands[0]->type))
        return translate_comparison(model, place, condition);
    return isl_pw_aff_pos_set(opaque(model, place, condition));
}

static bool is_narrow_or_data(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_ELEMENT || expr->kind == EXPR_CAST;
}

isl_set *translate_condition(Model *model, Place place, const Expr *condition)
{
    isl_set *truth = condition_in_cases(model, place, condition);
    if (isl_set_n_basic_set(truth) <= CASE_LIMIT / 2 ||
        !expr_find(condition, is_narrow_or_data, NULL))
        return truth;
    isl_set_free(truth);
    return isl_pw_aff_pos_set(opaque(model, place, condition));
}
