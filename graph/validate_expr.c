/* The rules for types, indices and value expressions. */
#include "graph/print.h"
#include "graph/validator.h"

const char *operation_fault(Arena *arena, Operator op, const Expr *const *operands)
{
    const OperatorInfo *info = operator_info(op);
    if (op == OP_SELECT && operands[0]->type != TYPE_BOOL)
        return arena_format(arena, "the condition of a select is %s, not bool",
                            type_name(operands[0]->type));
    Type type = operands[info->arity - 1]->type;
    for (int k = op == OP_SELECT; k < info->arity; k++)
        if (operands[k]->type != type)
            return arena_format(arena,
                                "the operands of '%s' have different types, %s and %s; cast one",
                                info->name, type_name(operands[k]->type), type_name(type));
    if (!type_is(type, info->classes))
        return arena_format(arena, "'%s' does not take %s operands", info->name, type_name(type));
    return NULL;
}

static bool check_visible(Validator *validator, const Variable *variable)
{
    return table_get(&validator->visible, variable) == variable ||
           validator_fail(validator, "'%s' is not declared where it is used", variable->name);
}

bool validate_operations(Validator *validator, int64_t count)
{
    validator->summary->operations += count;
    validator->is_past_limit = validator->summary->operations > OPERATION_LIMIT;
    return !validator->is_past_limit ||
           validator_fail(
               validator,
               "with its nested graphs expanded, '%s' has more than %d operators and operands",
               validator->graph->name, OPERATION_LIMIT);
}

bool validate_index(Validator *validator, const Index *index)
{
    if (!index)
        return validator_fail(validator, "an index is missing");
    if (!validate_operations(validator, index->term_count))
        return false;
    validator->is_past_limit = index->overflowed;
    if (index->overflowed)
        return validator_fail(
            validator, "an index is too large: it does not fit 64 bits, or has too many terms");
    for (int k = 0; k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        if (atom->symbol && atom->symbol->kind != VARIABLE_SYMBOL)
            return validator_fail(validator, "'%s' is not a symbol", atom->symbol->name);
        if ((atom->symbol && !check_visible(validator, atom->symbol)) ||
            (atom->value && !validate_typed(validator, atom->value, TYPE_I64, "an index")))
            return false;
        for (int each = 0; each < atom->operand_count; each++)
            if (!validate_index(validator, atom->operands[each]))
                return false;
    }
    return true;
}

bool validate_place(Validator *validator, const Expr *place)
{
    const Variable *array = place->variable;
    if (!check_visible(validator, array))
        return false;
    if (array->kind == VARIABLE_SYMBOL)
        return validator_fail(validator, "the symbol '%s' is not stored, and cannot change",
                              array->name);
    if (place->type != array->type || (array->rank && !place->subscripts))
        return validator_fail(validator, "an element of '%s' does not match its declaration",
                              array->name);
    for (int k = 0; k < array->rank; k++)
        if (!validate_index(validator, place->subscripts[k]))
            return false;
    return true;
}

bool validate_call(Validator *validator, const Expr *call)
{
    const Function *function = call->function;
    if (!table_get(&validator->visible, function))
        return validator_fail(validator, "the function '%s' is not declared", function->name);
    if (call->operand_count != function->parameters.count)
        return validator_fail(validator, "'%s' takes %d arguments, not %d", function->name,
                              function->parameters.count, call->operand_count);
    for (int k = 0; k < call->operand_count; k++) {
        const Expr *argument = call->operands[k];
        FunctionParameter parameter = function->parameters.items[k];
        bool is_address = argument->kind == EXPR_ADDRESS;
        if (argument->type != parameter.type || is_address != parameter.is_pointer)
            return validator_fail(validator, "argument %d of '%s' must be %s%s", k + 1,
                                  function->name,
                                  parameter.is_pointer ? "the address of an element of type " : "",
                                  type_name(parameter.type));
        if (is_address && argument->variable->kind == VARIABLE_LOCAL)
            return validator_fail(validator, "the local '%s' has no address",
                                  argument->variable->name);
        if (is_address)
            validator_note_parameter(validator, &validator->summary->exposed, argument->variable);
        if (!(is_address ? validate_place(validator, argument)
                         : validate_expr(validator, argument)))
            return false;
    }
    return true;
}

bool validate_expr(Validator *validator, const Expr *expr)
{
    if (!validate_operations(validator, 1))
        return false;
    validator->is_past_limit = expr->depth > EXPR_DEPTH_LIMIT;
    if (validator->is_past_limit)
        return validator_fail(validator, "an expression is nested more than %d deep",
                              EXPR_DEPTH_LIMIT);
    switch (expr->kind) {
    case EXPR_LITERAL:
        return true;
    case EXPR_INDEX:
        return validate_index(validator, expr->index);
    case EXPR_ELEMENT:
        return validate_place(validator, expr);
    case EXPR_ADDRESS:
        return validator_fail(validator, "an address may only be the argument of a call");
    case EXPR_CALL:
        if (!expr->function->is_pure)
            return validator_fail(validator,
                                  "the callback '%s' must be the whole value of an assignment",
                                  expr->function->name);
        return validate_call(validator, expr);
    default:
        break;
    }
    for (int k = 0; k < expr->operand_count; k++)
        if (!validate_expr(validator, expr->operands[k]))
            return false;
    const char *fault = expr->kind == EXPR_OPERATION
                            ? operation_fault(validator->arena, expr->op, expr->operands)
                            : NULL;
    return !fault || validator_fail(validator, "%s", fault);
}

bool validate_typed(Validator *validator, const Expr *expr, Type type, const char *role)
{
    if (!expr)
        return validator_fail(validator, "%s is missing", role);
    return validate_expr(validator, expr) &&
           (expr->type == type ||
            validator_fail(validator, "%s must be %s, but '%s' is %s", role, type_name(type),
                           expr_text(validator->arena, NULL, expr), type_name(expr->type)));
}
