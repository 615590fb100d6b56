/* Calls: nested graphs for the functions of the file, and callbacks for the others. */
#include "frontend/c/lowering.h"
#include "graph/access.h"
#include "graph/rewrite.h"

/* ---- Functions elsewhere. */

/* They move memory, control or the rounding mode behind the graph's back, or ask about threads. */
static const char *const unfit_prefixes[] = {
    "omp_",    "pthread_", "feset",    "feclear",    "fetest", "setjmp",
    "_setjmp", "longjmp",  "_longjmp", "siglongjmp", "vfork",
};

/* The compiler's and the library's own functions may do anything, but what `assert` calls. */
static bool is_unfit(const char *name)
{
    for (int k = 0; k < COUNT_OF(unfit_prefixes); k++)
        if (strncmp(name, unfit_prefixes[k], strlen(unfit_prefixes[k])) == 0)
            return true;
    return name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z')) &&
           strcmp(name, "__assert_fail") != 0;
}

static const Expr *lower_external_argument(Lowering *lowering, const CExpr *argument,
                                           const CType *type, Function *function)
{
    FunctionParameter parameter = {.is_pointer = c_is_pointer(type)};
    const Expr *value;
    if (parameter.is_pointer) {
        Pointer pointer = c_lower_pointer(lowering, argument);
        type = type->target;
        if (pointer.is_table || (type->kind != C_TYPE_NUMBER && type->kind != C_TYPE_VOID))
            REFUSE(lowering, "pass a pointer to the first element",
                   "a pointer to '%s' passed to '%s'", type->spelling, function->name);
        const Expr *element = c_element(lowering, c_pointer_retype(lowering, pointer, NULL, 0));
        value = expr_address(lowering->arena, element->variable, element->subscripts);
        parameter.is_const = type->is_const || pointer.array->kind == VARIABLE_CONSTANT;
    } else {
        value = c_lower_value(lowering, argument).value;
    }
    parameter.type = value->type;
    c_type_from_name(type->spelling, &parameter.c_type);
    vector_push(lowering->arena, &function->parameters, parameter);
    return value;
}

const Expr *c_external_call(Lowering *lowering, const CExpr *call, bool is_pure)
{
    const CFunction *callee = call->function;
    const char *name = callee->name;
    if (is_unfit(name))
        REFUSE(lowering, "call it outside the kernel", "a call of '%s'", name);
    bool is_void = callee->result->kind == C_TYPE_VOID;
    if (!is_void && callee->result->kind != C_TYPE_NUMBER)
        REFUSE(lowering, "call it outside the kernel", "a call of '%s', which returns a '%s'", name,
               callee->result->spelling);
    if (callee->is_variadic && !callee->parameters.count && call->operand_count)
        REFUSE(lowering, "declare its parameters", "a call of '%s', which has no prototype", name);
    Function *function = function_create(lowering->arena, name,
                                         is_void ? TYPE_VOID : callee->result->number, is_pure);
    function->location = callee->is_system ? call->location : callee->location;
    function->fixed_count = callee->is_variadic ? callee->parameters.count : 0;
    c_type_from_name(callee->result->spelling, &function->c_result);
    const Expr **arguments =
        arena_array(lowering->family->scratch, const Expr *, call->operand_count);
    for (int k = 0; k < call->operand_count; k++) {
        const CExpr *argument = call->operands[k];
        const CType *type =
            k < callee->parameters.count ? callee->parameters.items[k]->type : argument->type;
        arguments[k] = lower_external_argument(lowering, argument, type, function);
    }
    return expr_call(lowering->arena, graph_declare_function(lowering->graph, function), arguments,
                     call->operand_count);
}

static Number lower_callback(Lowering *lowering, const CExpr *call, bool wants_result)
{
    const Expr *value = c_external_call(lowering, call, false);
    const Expr *target =
        wants_result
            ? expr_variable(lowering->arena, c_scalar(lowering,
                                                      arena_format(lowering->arena, "%s_result",
                                                                   value->function->name),
                                                      value->type))
            : NULL;
    c_store(lowering, target, OP_NONE, value);
    return target ? c_number(lowering, target) : (Number){0};
}

/* ---- Functions of the file. */

static bool only_computes(const CExpr *expr)
{
    for (int k = 0; expr && k < expr->operand_count; k++)
        if (!only_computes(expr->operands[k]))
            return false;
    return expr && expr->kind < C_EXPR_ASSIGN;
}

/* What a function of unchanged integers returns, if it is no more than `return formula;`. Such
   helpers are subscripts and bounds in disguise, so they are expanded where they are called. */
static const CExpr *formula_of(Family *family, CFunction *function)
{
    const CStatement *body = c_function_body(family->file, function);
    if (!c_is_integer(function->result) || body->statements.count != 1 ||
        body->statements.items[0]->kind != C_STATEMENT_RETURN ||
        !only_computes(body->statements.items[0]->value))
        return NULL;
    for_each (parameter, function->parameters)
        if (!c_is_integer((*parameter)->type) || !c_is_unchanged(family, *parameter))
            return NULL;
    return body->statements.items[0]->value;
}

typedef struct {
    Number number;
    Pointer pointer;
} Actual;

static Window make_window(Lowering *lowering, const Variable *parameter, Pointer pointer,
                          Rewriter *outward, bool stays_in_row)
{
    Arena *arena = lowering->arena;
    const Index *rows[RANK_LIMIT];
    for (int d = 1; d < parameter->rank; d++)
        rows[d - 1] = rewrite_index(outward, parameter->shape[d]);
    if (parameter->rank)
        pointer = c_pointer_retype(lowering, pointer, rows, parameter->rank - 1);
    Window window = {0};
    for (int d = 0; d < parameter->rank; d++) {
        Variable *axis = symbol_create(arena, "axis");
        vector_push(arena, &window.axes, axis);
        pointer = c_pointer_add(lowering, d ? c_pointer_enter(pointer) : pointer,
                                index_symbol(arena, axis));
    }
    if (stays_in_row)
        pointer.loose = 0;
    window.element = c_element(lowering, pointer);
    return window;
}

/* Whether the call touches `array` only at subscripts inside its extents, the first one aside. */
static bool stays_in_rows(Lowering *lowering, const Node *nested, const Variable *array)
{
    Arena *scratch = arena_create(lowering->family->scratch);
    Effects effects = node_own_effects(scratch, nested);
    int fact_count = lowering->facts.count;
    bool stays = true;
    for_each (access, effects.accesses) {
        if (access->array != array || access->is_exposed)
            continue;
        NodeList around = node_ancestors(scratch, access->node);
        for_each (outer, around)
            for_each (range, (*outer)->ranges)
                if (index_is_constant(range->step, NULL))
                    c_assume_range(lowering, range, range->step->constant > 0);
        for (int d = 1; d < array->rank; d++)
            stays &= c_prove_between(lowering, 0, access->subscripts[d], INT64_MAX) &&
                     c_prove_at_most(lowering, index_offset(scratch, access->subscripts[d], 1),
                                     array->shape[d]);
        lowering->facts.count = fact_count;
    }
    arena_destroy(scratch);
    return stays;
}

static bool window_wraps(const Window *window)
{
    const Expr *element = window->element;
    for (int d = 0; element && d < element->variable->rank; d++)
        for (int t = 0; t < element->subscripts[d]->term_count; t++)
            if (element->subscripts[d]->terms[t].atom->kind == ATOM_MODULO)
                return true;
    return false;
}

/* A window that may run into the next row divides its subscripts. Where the callee is seen to
   stay in the row, it need not. */
static void straighten_windows(Lowering *lowering, Node *nested, const Actual *actuals,
                               Rewriter *outward)
{
    VariableList parameters = nested->callee->parameters;
    Argument *wrapping = arena_copy(lowering->family->scratch, nested->arguments, parameters.count,
                                    sizeof *wrapping);
    for (int k = 0; k < parameters.count; k++)
        if (window_wraps(&wrapping[k].window))
            nested->arguments[k].window =
                make_window(lowering, parameters.items[k], actuals[k].pointer, outward, true);
    bool *stays = arena_array(lowering->family->scratch, bool, parameters.count);
    for (int k = 0; k < parameters.count; k++)
        stays[k] = window_wraps(&wrapping[k].window) &&
                   stays_in_rows(lowering, nested, actuals[k].pointer.array);
    for (int k = 0; k < parameters.count; k++)
        if (!stays[k])
            nested->arguments[k] = wrapping[k];
}

static void pass_arguments(Lowering *lowering, Node *nested, const Actual *actuals)
{
    VariableList parameters = nested->callee->parameters;
    nested->arguments = arena_array(lowering->arena, Argument, parameters.count);
    Rewriter outward = {.arena = lowering->arena, .scratch = lowering->family->scratch};
    for (int k = 0; k < parameters.count; k++) {
        const Variable *parameter = parameters.items[k];
        Number number = actuals[k].number;
        if (parameter->kind == VARIABLE_VALUE)
            nested->arguments[k].value = number.value;
        if (parameter->kind != VARIABLE_SYMBOL)
            continue;
        nested->arguments[k].index = number.index;
        rewriter_set_symbol(&outward, parameter, number.index);
    }
    for (int k = 0; k < parameters.count; k++)
        if (parameters.items[k]->kind == VARIABLE_ARGUMENT)
            nested->arguments[k].window =
                make_window(lowering, parameters.items[k], actuals[k].pointer, &outward, false);
    straighten_windows(lowering, nested, actuals, &outward);
}

/* One graph serves all the calls that agree on which size_t arguments are known to be sizes. */
static const Lowering *instantiate(Lowering *lowering, CFunction *function, const Actual *actuals)
{
    Family *family = lowering->family;
    int count = function->parameters.count;
    bool *is_size = arena_array(family->scratch, bool, count);
    char *key = arena_array(family->scratch, char, count + 1);
    for (int k = 0; k < count; k++) {
        Number number = actuals[k].number;
        is_size[k] = number.is_exact && number.value->type == TYPE_U64 &&
                     c_prove_between(lowering, 0, number.index, C_SIZE_LIMIT);
        key[k] = is_size[k] ? 's' : '-';
    }
    FunctionUsage *usage = table_get(&family->functions, function);
    if (!table_get_text(&usage->instances, key))
        table_put_text(family->scratch, &usage->instances, key,
                       c_lower_function(family, function, is_size));
    return table_get_text(&usage->instances, key);
}

static Number lower_nested(Lowering *lowering, CFunction *function, const Actual *given)
{
    const Lowering *callee = instantiate(lowering, function, given);
    int count = function->parameters.count;
    Actual *actuals =
        arena_array(lowering->family->scratch, Actual, callee->graph->parameters.count);
    for (int k = 0; k < count; k++)
        actuals[k] = given[k];
    Number result = {0};
    if (callee->result) {
        const char *name = arena_format(lowering->family->scratch, "%s_result", function->name);
        Variable *scalar = c_scalar(lowering, name, callee->result->type);
        actuals[count++].pointer = c_pointer_to(lowering, scalar);
        result = c_number(lowering, expr_variable(lowering->arena, scalar));
    }
    for_each (global, callee->globals) {
        const Object *object = c_object(lowering, *global);
        Actual *actual = &actuals[count++];
        *actual = (Actual){.number = object->number, .pointer = object->pointer};
        if (object->scalar)
            *actual = (Actual){c_number(lowering, expr_variable(lowering->arena, object->scalar)),
                               c_pointer_to(lowering, object->scalar)};
    }
    Node *nested = node_create(lowering->graph, NODE_NESTED, NULL, lowering->location);
    nested->callee = callee->graph;
    pass_arguments(lowering, nested, actuals);
    c_append(lowering, nested);
    return result;
}

static Number lower_defined_call(Lowering *lowering, const CExpr *call)
{
    CFunction *function = call->function;
    int count = function->parameters.count;
    if (call->operand_count != count)
        REFUSE(lowering, NULL, "a call of '%s' with the wrong number of arguments", function->name);
    Actual *actuals = arena_array(lowering->family->scratch, Actual, count);
    for (int k = 0; k < count; k++) {
        const CType *type = function->parameters.items[k]->type;
        if (c_is_pointer(type)) {
            actuals[k].pointer = c_lower_pointer(lowering, call->operands[k]);
            c_check_elements(lowering, &actuals[k].pointer, type);
        } else {
            actuals[k].number = c_convert(lowering, c_lower_value(lowering, call->operands[k]),
                                          c_number_type(lowering, type));
        }
    }
    const CExpr *formula = formula_of(lowering->family, function);
    if (!formula)
        return lower_nested(lowering, function, actuals);
    for (int k = 0; k < count; k++)
        c_object_create(lowering, function->parameters.items[k])->number =
            c_shareable(lowering, actuals[k].number);
    return c_lower_value(lowering, formula);
}

Number c_lower_call(Lowering *lowering, const CExpr *call, bool wants_result)
{
    if (call->function->is_defined)
        return lower_defined_call(lowering, call);
    if (c_is_mathematics(call->function))
        return c_lower_mathematics(lowering, call);
    if (c_lower_memory_call(lowering, call))
        return (Number){0};
    return lower_callback(lowering, call, wants_result);
}
