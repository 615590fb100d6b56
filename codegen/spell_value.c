/* Value expressions as C, with exactly the meaning of graph/operator.h.

   The code for a type narrower than int may have type int, but always has a value of the narrow
   type. The code for any other type has that type, except a constant index, which may be an int. */
#include "codegen/denormals.h"
#include "codegen/spell.h"
#include "graph/print.h"

#include <inttypes.h>
#include <math.h>

static const struct {
    const char *symbol;
    Level level, left, right;
} infixes[OP_COUNT] = {
    [OP_ADD] = {"+", LEVEL_SUM, LEVEL_SUM, LEVEL_PRODUCT},
    [OP_SUBTRACT] = {"-", LEVEL_SUM, LEVEL_SUM, LEVEL_PRODUCT},
    [OP_MULTIPLY] = {"*", LEVEL_PRODUCT, LEVEL_PRODUCT, LEVEL_PREFIX},
    [OP_DIVIDE] = {"/", LEVEL_PRODUCT, LEVEL_PRODUCT, LEVEL_PREFIX},
    [OP_QUOTIENT] = {"/", LEVEL_PRODUCT, LEVEL_PRODUCT, LEVEL_PREFIX},
    [OP_REMAINDER] = {"%", LEVEL_PRODUCT, LEVEL_PRODUCT, LEVEL_PREFIX},
    [OP_SHIFT_LEFT] = {"<<", LEVEL_BITS, LEVEL_PREFIX, LEVEL_PREFIX},
    [OP_SHIFT_RIGHT] = {">>", LEVEL_BITS, LEVEL_PREFIX, LEVEL_PREFIX},
    [OP_BIT_AND] = {"&", LEVEL_BITS, LEVEL_PREFIX, LEVEL_PREFIX},
    [OP_BIT_OR] = {"|", LEVEL_BITS, LEVEL_PREFIX, LEVEL_PREFIX},
    [OP_BIT_XOR] = {"^", LEVEL_BITS, LEVEL_PREFIX, LEVEL_PREFIX},
    [OP_LESS] = {"<", LEVEL_COMPARE, LEVEL_SUM, LEVEL_SUM},
    [OP_LESS_EQUAL] = {"<=", LEVEL_COMPARE, LEVEL_SUM, LEVEL_SUM},
    [OP_GREATER] = {">", LEVEL_COMPARE, LEVEL_SUM, LEVEL_SUM},
    [OP_GREATER_EQUAL] = {">=", LEVEL_COMPARE, LEVEL_SUM, LEVEL_SUM},
    [OP_EQUAL] = {"==", LEVEL_COMPARE, LEVEL_SUM, LEVEL_SUM},
    [OP_NOT_EQUAL] = {"!=", LEVEL_COMPARE, LEVEL_SUM, LEVEL_SUM},
    [OP_AND] = {"&&", LEVEL_AND, LEVEL_COMPARE, LEVEL_COMPARE},
    [OP_OR] = {"||", LEVEL_OR, LEVEL_COMPARE, LEVEL_COMPARE},
};

const char *spell_infix_symbol(Operator op)
{
    return infixes[op].symbol;
}

Code spell_infix(Speller *speller, Operator op, Code left, Code right)
{
    bool is_chain = (op == OP_AND || op == OP_OR) && left.level == infixes[op].level;
    return spell_code(speller, infixes[op].level, "%s %s %s",
                      is_chain ? left.text : spell_at(speller, left, infixes[op].left),
                      infixes[op].symbol, spell_at(speller, right, infixes[op].right));
}

Code spell_prefix(Speller *speller, Operator op, Code operand)
{
    return spell_code(speller, LEVEL_PREFIX, "%c%s", op == OP_NEGATE ? '-' : '~',
                      spell_at(speller, operand, LEVEL_ATOM));
}

/* Clang takes an operation of a variable on itself for a slip. */
Code spell_assigned(Speller *speller, const Statement *assignment, const char *type, Code value)
{
    bool is_itself = assignment->target->variable->rank == 0 &&
                     expr_equal(assignment->target, assignment->value);
    return is_itself ? spell_code(speller, LEVEL_PREFIX, "(%s)%s", type, value.text) : value;
}

static Code cast(Speller *speller, Type type, Code code)
{
    return spell_code(speller, LEVEL_PREFIX, "(%s)%s", support_type(type),
                      spell_at(speller, code, LEVEL_PREFIX));
}

static Code call(Speller *speller, const char *function, const Code *arguments, int count)
{
    Text text = {.arena = speller->arena};
    text_format(&text, "%s(", function);
    for (int i = 0; i < count; i++)
        text_format(&text, "%s%s", i ? ", " : "", arguments[i].text);
    text_append(&text, ")");
    return (Code){text_string(&text), LEVEL_ATOM};
}

static bool is_narrow(Type type)
{
    return type_is(type, CLASS_INTEGER) && type_size(type) < 4;
}

/* Undoes C's promotion to int. */
static Code wrap(Speller *speller, Type type, Code code)
{
    return is_narrow(type) ? cast(speller, type, code) : code;
}

static Code spell_real(Speller *speller, Type type, double real)
{
    const char *suffix = type == TYPE_F32 ? "f" : "";
    const char *sign = signbit(real) ? "-" : "";
    Level level = signbit(real) ? LEVEL_PREFIX : LEVEL_ATOM;
    if (isnan(real))
        return spell_code(speller, level, "%s__builtin_nan%s(\"\")", sign, suffix);
    if (isinf(real))
        return spell_code(speller, level, "%s__builtin_inf%s()", sign, suffix);
    return spell_code(speller, level, "%s%s", real_text(speller->arena, type, real), suffix);
}

Code spell_literal(Speller *speller, Type type, Value value)
{
    if (type_is(type, CLASS_COMPLEX)) {
        Code parts[] = {spell_real(speller, type_component(type), value.real),
                        spell_real(speller, type_component(type), value.imaginary)};
        return call(speller, "__builtin_complex", parts, 2);
    }
    if (type_is(type, CLASS_REAL))
        return spell_real(speller, type, value.real);
    if (type == TYPE_BOOL)
        return (Code){value.bits ? "true" : "false", LEVEL_ATOM};
    if (type == TYPE_U64)
        return spell_code(speller, LEVEL_ATOM, "UINT64_C(%" PRIu64 ")", value.bits);
    if (type == TYPE_I32 && value.integer == INT32_MIN)
        return (Code){"INT32_MIN", LEVEL_ATOM};
    Code number = spell_index(speller, index_constant(speller->arena, value.integer));
    return type == TYPE_U32 ? spell_code(speller, LEVEL_ATOM, "%su", number.text) : number;
}

static Code helper(Speller *speller, Helper which, Type type, const Code *operands, int count)
{
    return call(speller, support_helper(&speller->support, which, type), operands, count);
}

static Code math(Speller *speller, const char *name, Operator op, Type type, const Code *operands)
{
    int arity = operator_info(op)->arity;
    return call(speller,
                support_math(&speller->support, name, operator_result_type(op, type), type, arity),
                operands, arity);
}

static Code spell_rounded_division(Speller *speller, Operator op, Type type, const Code *operands)
{
    bool is_modulo = op == OP_MODULO;
    if (type_is(type, CLASS_UNSIGNED))
        return spell_infix(speller, is_modulo ? OP_REMAINDER : OP_QUOTIENT, operands[0],
                           operands[1]);
    if (type_is(type, CLASS_SIGNED))
        return helper(speller, is_modulo ? HELPER_MODULO : HELPER_FLOOR_DIVIDE, type, operands, 2);
    if (is_modulo)
        return helper(speller, HELPER_REAL_MODULO, type, operands, 2);
    Code quotient = spell_infix(speller, OP_DIVIDE, operands[0], operands[1]);
    return math(speller, "floor", OP_FLOOR, type, &quotient);
}

/* Through an unsigned type at least as wide as int, in which the result is defined. */
static Code spell_wrapping(Speller *speller, Operator op, Type type, const Code *operands)
{
    Type wide = type_size(type) == 8 ? TYPE_U64 : TYPE_U32;
    if (wide == type)
        return spell_infix(speller, op, operands[0], operands[1]);
    return cast(speller, type,
                spell_infix(speller, op, cast(speller, wide, operands[0]), operands[1]));
}

static Code spell_on_complex(Speller *speller, Operator op, Type type, const Code *operands)
{
    if (op == OP_ABS && type == TYPE_C128 && speller->program->graph->may_reassociate)
        return helper(speller, HELPER_COMPLEX_ABS, type, operands, 1);
    const char *name = op == OP_REAL ? "creal" : op == OP_IMAGINARY ? "cimag" : "conj";
    if (op == OP_ABS || operator_is_library_function(op))
        name = arena_format(speller->arena, "c%s", operator_info(op)->name);
    return math(speller, name, op, type, operands);
}

static Code spell_function(Speller *speller, Operator op, Type type, const Code *operands)
{
    if (type_is(type, CLASS_COMPLEX))
        return spell_on_complex(speller, op, type, operands);
    const char *in_lanes =
        support_lane_math(&speller->support, op, type, speller->program->graph->may_reassociate);
    if (in_lanes)
        return call(speller, in_lanes, operands, operator_info(op)->arity);
    if (op != OP_ABS)
        return math(speller, operator_info(op)->name, op, type, operands);
    if (type_is(type, CLASS_REAL))
        return math(speller, "fabs", op, type, operands);
    return type_is(type, CLASS_SIGNED) ? helper(speller, HELPER_ABS, type, operands, 1)
                                       : operands[0];
}

static Code spell_operation(Speller *speller, Operator op, Type type, const Code *operands)
{
    switch (op) {
    case OP_NEGATE:
    case OP_BIT_NOT:
        return wrap(speller, type, spell_prefix(speller, op, operands[0]));
    case OP_NOT:
        return spell_code(speller, LEVEL_NOT, "!%s", spell_at(speller, operands[0], LEVEL_PREFIX));
    case OP_MULTIPLY:
    case OP_SHIFT_LEFT:
        if (type_is(type, CLASS_COMPLEX) && speller->program->graph->may_reassociate)
            return helper(speller, HELPER_COMPLEX_PRODUCT, type, operands, 2);
        if (op == OP_SHIFT_LEFT || type == TYPE_U16)
            return spell_wrapping(speller, op, type, operands);
        /* fall through */
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_QUOTIENT:
        return wrap(speller, type, spell_infix(speller, op, operands[0], operands[1]));
    case OP_FLOOR_DIVIDE:
    case OP_MODULO:
        return spell_rounded_division(speller, op, type, operands);
    case OP_SELECT:
        return spell_code(
            speller, LEVEL_CONDITIONAL, "%s ? %s : %s",
            spell_at(speller, operands[0], operands[0].level == LEVEL_BITS ? LEVEL_ATOM : LEVEL_OR),
            spell_at(speller, operands[1], LEVEL_OR), operands[2].text);
    case OP_MIN:
    case OP_MAX:
        return helper(speller, op == OP_MIN ? HELPER_MIN : HELPER_MAX, type, operands, 2);
    case OP_COMPLEX:
        return call(speller, "__builtin_complex", operands, 2);
    case OP_IS_NAN:
    case OP_IS_INFINITE:
        return spell_code(speller, LEVEL_COMPARE, "__builtin_%s(%s) != 0",
                          op == OP_IS_NAN ? "isnan" : "isinf", operands[0].text);
    default:
        return infixes[op].symbol ? spell_infix(speller, op, operands[0], operands[1])
                                  : spell_function(speller, op, type, operands);
    }
}

static bool is_variable(const Expr *expr)
{
    return expr->kind == EXPR_ELEMENT ||
           (expr->kind == EXPR_INDEX && !expr_is_constant(expr, NULL));
}

/* What a compiler may say about an operation that is right as it stands. */
static unsigned likely_warnings(const Expr *operation)
{
    Operator op = operation->op;
    Type type = expr_operand_type(operation);
    const Expr *left = operation->operands[0];
    const Expr *right = operation->operands[operation->operand_count - 1];
    Value constant = {0};
    bool is_constant = expr_is_constant(right, &constant);
    if (operator_is_comparison(op)) {
        bool is_plain =
            (is_variable(left) && is_variable(right)) ||
            (is_variable(left) && is_constant && (type == TYPE_I32 || type == TYPE_I64));
        if (!is_plain && !type_is(type, CLASS_FLOATING))
            return QUIET_TAUTOLOGY | QUIET_RANGE;
        return expr_equal(left, right) ? QUIET_TAUTOLOGY : 0;
    }
    if (op == OP_AND || op == OP_OR)
        return QUIET_TAUTOLOGY;
    if (op == OP_SELECT || !type_is(type, CLASS_INTEGER))
        return 0;
    if (op == OP_BIT_NOT)
        return left->kind == EXPR_CAST ? QUIET_RANGE : 0;
    bool is_harmless = is_variable(right) || (is_constant && constant.integer > 0 &&
                                              (op < OP_SHIFT_LEFT || constant.integer < 32));
    if (op >= OP_FLOOR_DIVIDE && op <= OP_SHIFT_RIGHT && !is_harmless)
        return QUIET_CONSTANTS;
    return !is_variable(left) && !is_variable(right) && expr_is_constant(left, NULL)
               ? QUIET_CONSTANTS
               : 0;
}

static Code spell_cast(Speller *speller, const Expr *expr)
{
    Code operand = spell_expr(speller, expr->operands[0]);
    if (expr->type != TYPE_BOOL)
        return cast(speller, expr->type, operand);
    if (!is_variable(expr->operands[0]))
        speller->support.quiet |= QUIET_TAUTOLOGY | QUIET_RANGE;
    return spell_infix(speller, OP_NOT_EQUAL, operand, (Code){"0", LEVEL_ATOM});
}

static Code spell_address(Speller *speller, const Expr *expr)
{
    Code element = spell_element(speller, expr, true);
    spell_use(speller, expr->variable, false);
    if (expr->variable->kind == VARIABLE_CONSTANT)
        return spell_code(speller, LEVEL_PREFIX, "(%s *)&%s", support_type(expr->variable->type),
                          element.text);
    return spell_code(speller, LEVEL_PREFIX, "&%s", element.text);
}

/* The literal for the address of a constant that is a string, or NULL. */
static const char *string_literal(Speller *speller, const Expr *address)
{
    const Variable *array = address->variable;
    if (array->kind != VARIABLE_CONSTANT || array->rank != 1 || type_size(array->type) != 1 ||
        !index_is(address->subscripts[0], 0))
        return NULL;
    int64_t length = variable_constant_size(array) - 1;
    if (length < 0 || array->data[length].bits != 0)
        return NULL;
    Text text = {.arena = speller->arena};
    for (int64_t k = 0; k < length; k++) {
        unsigned char byte = (unsigned char)array->data[k].bits;
        if (byte == '\n')
            text_append(&text, "\\n");
        else if (byte < ' ' || byte > '~')
            text_format(&text, "\\%03o", byte);
        else
            text_format(&text, "%s%c", strchr("\"\\?", byte) ? "\\" : "", byte);
    }
    return arena_format(speller->arena, "\"%s\"", text_string(&text));
}

/* C converts a value to a declared parameter's type, but neither a pointer nor what `...` takes. */
static Code spell_argument(Speller *speller, const Expr *call, int position)
{
    const Function *function = call->function;
    const FunctionParameter *parameter = &function->parameters.items[position];
    const Expr *argument = call->operands[position];
    const char *literal =
        parameter->is_pointer && parameter->is_const && parameter->c_type == C_CHAR
            ? string_literal(speller, argument)
            : NULL;
    if (literal)
        return (Code){literal, LEVEL_ATOM};
    Code code = spell_expr(speller, argument);
    bool is_extra = function->fixed_count && position >= function->fixed_count;
    if (parameter->is_pointer ? !parameter->c_type : !is_extra)
        return code;
    return spell_code(speller, LEVEL_PREFIX, "(%s)%s",
                      support_parameter_type(speller->arena, parameter),
                      spell_at(speller, code, LEVEL_PREFIX));
}

static Code spell_compound(Speller *speller, const Expr *expr)
{
    Code *operands = arena_array(speller->arena, Code, expr->operand_count);
    int count = expr->operand_count - (expr->kind == EXPR_CALL ? expr->function->hidden_count : 0);
    for (int i = 0; i < count; i++)
        operands[i] = expr->kind == EXPR_CALL ? spell_argument(speller, expr, i)
                                              : spell_expr(speller, expr->operands[i]);
    if (expr->kind == EXPR_CALL) {
        const char *name = support_external(&speller->support, expr->function);
        return call(speller, expr_is_callback(expr) ? denormals_callee(speller, name) : name,
                    operands, count);
    }

    /* The operand whose type would be the result's must not be an int. */
    int first = expr->op == OP_SELECT;
    bool is_alone = expr->op == OP_SHIFT_RIGHT ||
                    expr_is_constant(expr->operands[expr->operand_count - 1], NULL);
    if (expr->type == TYPE_I64 && is_alone && expr_is_constant(expr->operands[first], NULL))
        operands[first] = cast(speller, TYPE_I64, operands[first]);
    speller->support.quiet |= likely_warnings(expr);
    /* Clang takes & and | between calls that give bools for a slip. */
    if (expr->type == TYPE_BOOL && (expr->op == OP_BIT_AND || expr->op == OP_BIT_OR))
        operands[0] = cast(speller, TYPE_I32, operands[0]);
    return spell_operation(speller, expr->op, expr_operand_type(expr), operands);
}

Code spell_expr(Speller *speller, const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_LITERAL:
        return spell_literal(speller, expr->type, expr->literal);
    case EXPR_INDEX:
        return spell_index(speller, expr->index);
    case EXPR_ELEMENT:
        return spell_element(speller, expr, false);
    case EXPR_ADDRESS:
        return spell_address(speller, expr);
    case EXPR_CAST:
        return spell_cast(speller, expr);
    default:
        return spell_compound(speller, expr);
    }
}

bool spell_is_compound(Operator op, Type type)
{
    return op != OP_MIN && op != OP_MAX && !(op == OP_MULTIPLY && type == TYPE_U16);
}

const char *spell_update(Speller *speller, Operator op, Type type, Code target, Code value)
{
    if (op && spell_is_compound(op, type))
        return arena_format(speller->arena, "%s %s= %s", target.text, infixes[op].symbol,
                            value.text);
    if (op)
        value = spell_operation(speller, op, type, (Code[]){value, target});
    return arena_format(speller->arena, "%s = %s", target.text, value.text);
}
