/* Evaluating indices, expressions and assignments. */
#include "graph/print.h"
#include "runtime/interpreter/run.h"

#include <float.h>
#include <math.h>

#define OPERAND_LIMIT 3

/* ---- Indices */

static _Noreturn void overflow(Run *run)
{
    run_stop(run, OUTCOME_FAULT, "an index overflows 64 bits");
}

static int64_t combine(Run *run, AtomKind kind, int64_t left, int64_t right)
{
    if (kind == ATOM_MIN)
        return left < right ? left : right;
    if (kind == ATOM_MAX)
        return left > right ? left : right;
    if (kind == ATOM_PRODUCT) {
        if (__builtin_mul_overflow(left, right, &left))
            overflow(run);
        return left;
    }
    if (right == 0)
        run_stop(run, OUTCOME_FAULT, "an index divides %lld by zero", (long long)left);
    if (left == INT64_MIN && right == -1)
        overflow(run);
    int64_t quotient = left / right, remainder = left % right;
    bool rounded_up = remainder != 0 && (remainder < 0) != (right < 0);
    if (kind == ATOM_QUOTIENT)
        return quotient - rounded_up;
    return rounded_up ? remainder + right : remainder;
}

/* Its operations are not metered. */
static int64_t evaluate_control(Run *run, const Formula *formula)
{
    run->control_depth++;
    int64_t value = evaluate_formula(run, formula).integer;
    run->control_depth--;
    return value;
}

static int64_t evaluate_atom(Run *run, const Summand *summand)
{
    if (summand->kind == ATOM_VALUE)
        return evaluate_control(run, summand->value);
    int64_t result = evaluate_sum(run, &summand->operands[0]);
    for (int k = 1; k < summand->operand_count; k++)
        result = combine(run, summand->kind, result, evaluate_sum(run, &summand->operands[k]));
    return result;
}

int64_t evaluate_sum(Run *run, const Sum *sum)
{
    int64_t total = sum->constant;
    for (int k = 0; k < sum->count; k++) {
        const Summand *summand = &sum->summands[k];
        int64_t term =
            summand->symbol ? summand->symbol->value.integer : evaluate_atom(run, summand);
        if (__builtin_mul_overflow(term, summand->coefficient, &term) ||
            __builtin_add_overflow(total, term, &total))
            overflow(run);
    }
    return total;
}

/* ---- Elements */

/* Takes one step: to the element of the array itself. False if that lies outside it. */
static bool locate_directly(Run *run, const Formula *element, Place *place)
{
    Slot *slot = place->slot = element->slot;
    bool is_inside = true;
    place->offset = 0;
    for (int d = 0; d < slot->variable->rank; d++) {
        int64_t subscript = place->subscripts[d] = evaluate_sum(run, &element->indices[d]);
        if (subscript < 0 || subscript >= slot->shape[d])
            is_inside &= slot->view && variable_is_open_in(slot->variable, d);
        else if (is_inside && !slot->view)
            place->offset += subscript * slot->strides[d];
    }
    return is_inside;
}

static bool slot_is_empty(const Slot *slot)
{
    for (int d = 0; d < slot->variable->rank; d++)
        if (slot->shape[d] == 0)
            return true;
    return false;
}

/* Follows views down to memory, checking the bounds of each array on the way. A function may be
   given the address of an empty array, and then the result is false. */
static bool locate(Run *run, const Formula *element, AccessKind kind, Place *place)
{
    bool is_address = element->source->kind == EXPR_ADDRESS;
    const Slot *seen_as = element->slot;
    while (locate_directly(run, element, place)) {
        const View *view = place->slot->view;
        if (!view)
            return true;
        for (int d = 0; d < view->axes.count; d++)
            view->axes.items[d]->value.integer = place->subscripts[d];
        element = view->element;
    }
    if (is_address && slot_is_empty(place->slot))
        return false;
    const Variable *array = place->slot->variable;
    run_stop(run, OUTCOME_FAULT, "%s %s%s%s, outside its shape %s",
             is_address ? "takes the address of" : fault_verb(kind), array->name,
             bracketed_text(run->arena, place->subscripts, array->rank),
             place->slot == seen_as
                 ? ""
                 : arena_format(run->arena, " through '%s'", seen_as->variable->name),
             bracketed_text(run->arena, place->slot->shape, array->rank));
}

static Value evaluate_element(Run *run, const Formula *element)
{
    if (element->slot->variable->kind == VARIABLE_LOCAL)
        return element->slot->value;
    Place place;
    locate(run, element, ACCESS_READ, &place);
    memory_touch(run, &place, ACCESS_READ);
    if (run->is_metering)
        meter_access(run, &place, false);
    return value_load(element->source->type, place_address(&place));
}

/* ---- Operations */

static void note_precision(Type *coarsest, Type type)
{
    if (type == TYPE_F32 || type == TYPE_C64)
        *coarsest = TYPE_F32;
    else if (*coarsest == TYPE_VOID && (type == TYPE_F64 || type == TYPE_C128))
        *coarsest = TYPE_F64;
}

void evaluate_note_unordered(Run *run, Operator update, Type type)
{
    if (operator_update_rounds(update, type))
        note_precision(&run->trace.coarsest_unordered, type);
}

static double flushed_real(Run *run, double least, double real)
{
    if (real == 0 || !(fabs(real) < least))
        return real;
    run->trace.has_flushed = true;
    return copysign(0, real);
}

static Value flushed(Run *run, Type type, Value value)
{
    if (!run->flushes_denormals || !type_is(type, CLASS_FLOATING))
        return value;
    double least = type_component(type) == TYPE_F32 ? FLT_MIN : DBL_MIN;
    value.real = flushed_real(run, least, value.real);
    if (type_is(type, CLASS_COMPLEX))
        value.imaginary = flushed_real(run, least, value.imaginary);
    return value;
}

static Value apply(Run *run, Operator op, Type type, Value *operands)
{
    Value result = {0};
    note_precision(&run->trace.coarsest, type);
    if (run->is_metering)
        meter_operation(run, op, type);
    for (int k = 0; run->flushes_denormals && k < operator_info(op)->arity; k++)
        operands[k] = flushed(run, type, operands[k]);
    if (operator_apply(op, type, operands, &result))
        return run->flushes_denormals ? flushed(run, operator_result_type(op, type), result)
                                      : result;
    Text text = {.arena = run->arena};
    for (int k = 0; k < operator_info(op)->arity; k++)
        text_format(&text, "%s%s", k ? " and " : "", value_text(run->arena, type, operands[k]));
    run_stop(run, OUTCOME_FAULT, "'%s' of %s is undefined in %s", operator_info(op)->name,
             text_string(&text), type_name(type));
}

static Value evaluate_operation(Run *run, const Formula *formula)
{
    const Expr *expr = formula->source;
    Value operands[OPERAND_LIMIT];
    operands[0] = evaluate_formula(run, &formula->operands[0]);
    switch (expr->op) {
    case OP_AND:
        return operands[0].integer ? evaluate_formula(run, &formula->operands[1]) : operands[0];
    case OP_OR:
        return operands[0].integer ? operands[0] : evaluate_formula(run, &formula->operands[1]);
    case OP_SELECT:
        return evaluate_formula(run, &formula->operands[operands[0].integer ? 1 : 2]);
    default:
        for (int k = 1; k < expr->operand_count; k++)
            operands[k] = evaluate_formula(run, &formula->operands[k]);
        return apply(run, expr->op, expr->operands[0]->type, operands);
    }
}

static Value evaluate_cast(Run *run, const Formula *formula)
{
    Type from = formula->source->operands[0]->type, to = formula->source->type;
    Value operand = evaluate_formula(run, &formula->operands[0]), result = {0};
    note_precision(&run->trace.coarsest, to);
    if (!value_convert(flushed(run, from, operand), from, to, &result))
        run_stop(run, OUTCOME_FAULT, "%s does not fit in %s", value_text(run->arena, from, operand),
                 type_name(to));
    return flushed(run, to, result);
}

/* Nothing says which elements a function touches, so a callback may have written them all. */
static void *evaluate_address(Run *run, const Formula *address, const Function *function)
{
    Place place;
    if (!locate(run, address, ACCESS_READ, &place))
        return place.slot->data;
    if (!function->is_pure)
        place.slot->starts_unwritten = false;
    else if (!place.slot->starts_unwritten)
        memory_touch(run, &place, ACCESS_READ);
    return place_address(&place);
}

static Value evaluate_call(Run *run, const Formula *formula)
{
    const Function *function = formula->source->function;
    static const char *const exits[] = {"abort", "exit", "__assert_fail"};
    for (int k = 0; k < COUNT_OF(exits); k++)
        if (strcmp(function->name, exits[k]) == 0)
            run_stop(run, OUTCOME_FAULT, "ends the program by calling '%s'", function->name);
    ExternalArgument arguments[formula->source->operand_count + 1];
    for (int k = 0; k < formula->source->operand_count; k++) {
        if (function->parameters.items[k].is_pointer)
            arguments[k].pointer = evaluate_address(run, &formula->operands[k], function);
        else
            arguments[k].value = evaluate_formula(run, &formula->operands[k]);
    }
    Value result = {0};
    if (!run->externals->call(run->externals->context, function, arguments, &result))
        run_stop(run, OUTCOME_MISSING_FUNCTION,
                 "cannot find the function '%s' in libc, libm or what is linked", function->name);
    return result;
}

Value evaluate_formula(Run *run, const Formula *formula)
{
    if (formula->captured)
        return *formula->captured;
    switch (formula->source->kind) {
    case EXPR_LITERAL:
        return formula->source->literal;
    case EXPR_INDEX:
        return (Value){.integer = evaluate_sum(run, formula->indices)};
    case EXPR_CAST:
        return evaluate_cast(run, formula);
    case EXPR_OPERATION:
        return evaluate_operation(run, formula);
    case EXPR_CALL:
        return evaluate_call(run, formula);
    default:
        return evaluate_element(run, formula);
    }
}

bool evaluate_condition(Run *run, const Formula *condition)
{
    if (condition && run->is_metering && !expr_reads_data(condition->source))
        return evaluate_control(run, condition);
    return !condition || evaluate_formula(run, condition).integer;
}

/* ---- Assignments */

static Value updated(Run *run, Operator update, Type type, Value old, Value value)
{
    bool value_leads = update == OP_MIN || update == OP_MAX;
    Value operands[OPERAND_LIMIT] = {value_leads ? value : old, value_leads ? old : value};
    return apply(run, update, type, operands);
}

void evaluate_action(Run *run, const Action *action)
{
    run->site = action->site;
    run_spend(run, 1);
    if (!evaluate_condition(run, action->guard))
        return;
    Value value = evaluate_formula(run, action->value);
    if (!action->target)
        return;
    Slot *slot = action->target->slot;
    if (slot->variable->kind == VARIABLE_LOCAL) {
        slot->value = value;
        return;
    }
    Type type = slot->variable->type;
    AccessKind kind = action->update == OP_NONE ? ACCESS_WRITE : ACCESS_UPDATE;
    Place place;
    locate(run, action->target, kind, &place);
    memory_touch(run, &place, kind);
    if (run->is_metering && kind == ACCESS_UPDATE)
        meter_access(run, &place, false);
    if (run->is_metering)
        meter_access(run, &place, true);
    if (kind == ACCESS_UPDATE)
        value = updated(run, action->update, type, value_load(type, place_address(&place)), value);
    value_store(type, value, place_address(&place));
}
