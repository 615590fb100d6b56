/* Calls of C functions: pure ones are expressions, and callbacks are steps. */
#include "frontend/kernel/formula.h"

static Function *import_function(Builder *builder, const Statement *declaration)
{
    Function *function = table_get(&builder->imports, declaration);
    if (function)
        return function;
    function = function_create(builder->arena, declaration->name, declaration->type.type,
                               declaration->is_pure);
    function->location = declaration->location;
    for_each (parameter, declaration->parameters)
        vector_push(builder->arena, &function->parameters,
                    (FunctionParameter){.type = parameter->type.type,
                                        .is_pointer = parameter->type.is_array});
    table_put(builder->arena, &builder->imports, declaration, function);
    vector_push(builder->arena, &builder->graph->functions, function);
    return function;
}

/* Whether the elements of a slice follow each other in memory. */
static bool is_contiguous(const Expr *element, const Frame *frame, IndexList extents)
{
    const Variable *array = element->variable;
    for (int axis = 0; axis < extents.count; axis++) {
        int dimension = array->rank - extents.count + axis;
        int64_t stride;
        if (dimension < 0 ||
            !index_is_linear_in(element->subscripts[dimension],
                                frame->axes.items[axis]->range.iterator, &stride) ||
            stride != 1 || (axis > 0 && !index_equal(extents.items[axis], array->shape[dimension])))
            return false;
    }
    return true;
}

/* The address of the first element of an array, a slice or an element, with or without `&`. */
static const Expr *read_address(Formula *formula, Site site, const Syntax *syntax,
                                const Function *function, Type type)
{
    Builder *builder = formula->builder;
    if (syntax->kind == SYNTAX_ADDRESS)
        syntax = syntax->children.items[0];
    formula->depth++;
    site = formula_site(formula, site.scope);
    site.wants_array = true;
    Operand operand = expression_read(formula, site, syntax);
    formula->depth--;
    frame_close(site.frame, operand.extents);
    const Expr *element = operand.expr;
    if (!formula_is_variable(element) || element->type != type ||
        !is_contiguous(element, site.frame, operand.extents))
        builder_fail(
            builder, syntax->location,
            "'%s' takes an address here, so it needs %s elements that are adjacent in memory",
            function->name, type_name(type));

    Variable *array = element->variable;
    const Index *subscripts[RANK_LIMIT];
    for (int d = 0; d < array->rank; d++) {
        subscripts[d] = element->subscripts[d];
        for_each (axis, site.frame->axes)
            subscripts[d] = index_substitute(formula->arena, subscripts[d], (*axis)->range.iterator,
                                             (*axis)->range.begin);
    }
    if (!function->is_pure && array->kind != VARIABLE_CONSTANT)
        builder_note_write(builder, array);
    return expr_address(formula->arena, array, subscripts);
}

Operand extern_read_call(Formula *formula, Site site, const Syntax *call,
                         const Statement *declaration, bool is_dropped)
{
    Builder *builder = formula->builder;
    Function *function = import_function(builder, declaration);
    function_check_count(builder, call, function->parameters.count);
    if (function->result == TYPE_VOID && !is_dropped)
        builder_fail(builder, call->location, "'%s' returns no value", call->text);
    if (!function->is_pure && builder->place.is_parallel)
        builder_fail(builder, call->location,
                     "callback '%s' cannot be called in a map, whose iterations have no order\n"
                     "use 'for', or declare it 'extern pure' if it has no effects",
                     call->text);

    Mark mark = formula_mark(formula);
    Operand result = {0};
    ExprList arguments = {0};
    for (int i = 0; i < call->children.count; i++) {
        const Syntax *argument = call->children.items[i];
        FunctionParameter parameter = function->parameters.items[i];
        if (parameter.is_pointer) {
            vector_push(formula->arena, &arguments,
                        read_address(formula, site, argument, function, parameter.type));
            continue;
        }
        Operand operand = expression_read(formula, site, argument);
        result.extents =
            expression_join_extents(formula, result.extents, operand.extents, argument->location);
        vector_push(formula->arena, &arguments,
                    typing_convert(formula, operand, parameter.type, argument->location));
    }
    result.expr = expr_call(formula->arena, function, arguments.items, arguments.count);
    if (function->is_pure)
        return result;

    builder->instance->has_callback = true;
    Step step = {.kind = STEP_CALLBACK, .location = call->location, .name = call->text};
    step.parts[0] = (Part){formula_take_steps(formula, mark.steps), result.expr};
    result.expr = formula_add_step(formula, step, mark, is_dropped ? TYPE_VOID : function->result,
                                   result.extents);
    return result;
}
