/* What is applied to operands: operators, built-in functions, reductions and defs. */
#include "frontend/kernel/formula.h"

static const struct {
    const char *name;
    Operator op;
} reductions[] = {
    {"sum", OP_ADD},
    {"prod", OP_MULTIPLY},
    {"maximum", OP_MAX},
    {"minimum", OP_MIN},
};

static const struct {
    const char *name;
    Operand (*read)(Formula *formula, Site site, const Syntax *call);
} grid_functions[] = {
    {"diff", derivative_read},
    {"laplace", derivative_read_laplacian},
    {"solve", equation_solve},
    {"inject", points_refuse_operand},
    {"interpolate", points_refuse_operand},
};

void function_check_count(const Builder *builder, const Syntax *call, int wanted)
{
    if (call->children.count != wanted)
        builder_fail(builder, call->location, "'%s' takes %d argument%s, but is given %d",
                     call->text, wanted, wanted == 1 ? "" : "s", call->children.count);
}

/* Turns an and, or or select into a step, so that the steps of its later operands run only as
   needed. `starts` says where the steps of each operand begin. */
static const Expr *make_choice(Formula *formula, const Syntax *syntax, Operator op,
                               const Operand *operands, Operand result, Mark mark,
                               const int *starts)
{
    Type type = result.expr->type;
    Step step = {.kind = STEP_CHOICE, .location = syntax->location, .name = "choice"};
    for (int i = operator_info(op)->arity - 1; i >= 0; i--)
        step.parts[i] = (Part){
            formula_take_steps(formula, starts[i]),
            typing_convert(formula, operands[i], i == 0 ? TYPE_BOOL : type, syntax->location)};
    if (op == OP_OR)
        step.parts[2] = step.parts[1];
    if (op != OP_SELECT)
        step.parts[op == OP_OR ? 1 : 2] = (Part){.value = expr_bool(formula->arena, op == OP_OR)};
    return formula_add_step(formula, step, mark, type, result.extents);
}

Operand function_read_operation(Formula *formula, Site site, const Syntax *syntax, Operator op)
{
    Mark mark = formula_mark(formula);
    Operand operands[3] = {0};
    int starts[3] = {0};
    const int64_t *work = &formula->builder->reader->work;
    int64_t work_before = *work;
    for (int i = 0; i < syntax->children.count; i++) {
        starts[i] = formula->steps.count;
        operands[i] = expression_read(formula, site, syntax->children.items[i]);
    }
    if (op == OP_POW && syntax->kind == SYNTAX_OPERATION)
        return typing_power(formula, operands[0], operands[1], *work - work_before,
                            syntax->location);
    Operand result = typing_operate(formula, op, operands, syntax->location);
    if ((op == OP_AND || op == OP_OR || op == OP_SELECT) && formula->steps.count > starts[1])
        result.expr = make_choice(formula, syntax, op, operands, result, mark, starts);
    return result;
}

/* Sums and products of narrow integers are 64 bits wide, so that counting cannot overflow. */
static Type reduction_type(Formula *formula, const Syntax *call, Operator op, Type type)
{
    if (op == OP_ADD || op == OP_MULTIPLY)
        return type_is(type, CLASS_FLOATING) || type == TYPE_U32 || type == TYPE_U64 ? type
                                                                                     : TYPE_I64;
    if (type_is(type, CLASS_COMPLEX))
        builder_fail(formula->builder, call->location, "'%s' does not take %s operands", call->text,
                     type_name(type));
    return type == TYPE_BOOL ? TYPE_U8 : type;
}

static Operand read_reduction(Formula *formula, Site site, const Syntax *call, Operator op)
{
    int index_count = call->children.count - 1;
    if (index_count < 0 || index_count > RANK_LIMIT)
        builder_fail(formula->builder, call->location,
                     "'%s' takes an array, or 1 to %d indices and a value, as in '%s(i, x[i])'",
                     call->text, RANK_LIMIT, call->text);
    Mark mark = formula_mark(formula);
    Step step = {.kind = STEP_REDUCTION, .location = call->location, .name = call->text, .op = op};
    int outer_indices = formula->point.indices.count;
    formula->depth++;
    site.scope = scope_create(formula->arena, site.scope);
    if (index_count == 0)
        site = formula_site(formula, site.scope);
    for (int i = 0; i < index_count; i++)
        vector_push(formula->arena, &step.counters,
                    formula_declare_counter(formula, site, call->children.items[i]));
    Operand operand = expression_read(formula, site, call->children.items[index_count]);
    formula->depth--;
    formula->point.indices.count = outer_indices;

    if (index_count == 0) {
        if (operand.extents.count == 0)
            builder_fail(formula->builder, call->location,
                         "'%s' of a scalar needs an index, as in '%s(i, x[i])'", call->text,
                         call->text);
        frame_close(site.frame, operand.extents);
        step.counters = site.frame->axes;
        operand.extents = (IndexList){0};
    }
    Type type = reduction_type(formula, call, op, operand.expr->type);
    step.parts[0] = (Part){formula_take_steps(formula, mark.steps),
                           typing_convert(formula, operand, type, call->location)};
    operand.expr = formula_add_step(formula, step, mark, type, operand.extents);
    operand.is_untyped &= type_is(type, CLASS_FLOATING);
    return operand;
}

static Operand read_extremum(Formula *formula, Site site, const Syntax *call, Operator op)
{
    if (call->children.count < 2)
        builder_fail(formula->builder, call->location,
                     "'%s' takes two or more values; '%simum' reduces an array", call->text,
                     call->text);
    Operand pair[2] = {expression_read(formula, site, call->children.items[0])};
    for (int i = 1; i < call->children.count && pair[0].expr->depth <= EXPR_DEPTH_LIMIT; i++) {
        pair[1] = expression_read(formula, site, call->children.items[i]);
        pair[0] = typing_operate(formula, op, pair, call->location);
    }
    return pair[0];
}

static Operand read_cast(Formula *formula, Site site, const Syntax *call, Type type)
{
    if (call->children.count == 2 && type_is(type, CLASS_COMPLEX)) {
        Operand parts = function_read_operation(formula, site, call, OP_COMPLEX);
        return (Operand){.expr = typing_convert(formula, parts, type, call->location),
                         .extents = parts.extents};
    }
    function_check_count(formula->builder, call, 1);
    Operand operand = expression_read(formula, site, call->children.items[0]);
    operand.is_untyped = false;
    operand.expr = typing_convert(formula, operand, type, call->location);
    return operand;
}

static void refuse_recursion(Formula *formula, const Scope *scope, const Syntax *use,
                             const Statement *def)
{
    const Scope *first = scope;
    while (first->def && first->def != def)
        first = first->caller;
    if (!first->def)
        return;
    const char *cycle = def->name;
    for (; scope->def != def; scope = scope->caller)
        cycle = arena_format(formula->arena, "%s -> %s", scope->def->name, cycle);
    builder_fail(formula->builder, use->location, "def '%s' is recursive: %s -> %s", def->name,
                 def->name, cycle);
}

Operand function_expand_def(Formula *formula, Site site, const Syntax *use, const Entity *def)
{
    const Statement *declaration = def->declaration;
    function_check_count(formula->builder, use, declaration->parameters.count);
    refuse_recursion(formula, site.scope, use, declaration);
    Scope *scope = scope_create(formula->arena, def->scope);
    scope->def = declaration;
    scope->caller = site.scope;
    for (int i = 0; i < use->children.count; i++) {
        const Parameter *parameter = &declaration->parameters.items[i];
        Syntax *argument = use->children.items[i];
        if (parameter->type.type != TYPE_VOID && !parameter->type.is_array) {
            Syntax *cast = arena_new(formula->arena, Syntax);
            *cast = (Syntax){.kind = SYNTAX_CALL,
                             .location = argument->location,
                             .text = type_name(parameter->type.type)};
            vector_push(formula->arena, &cast->children, argument);
            argument = cast;
        }
        scope_declare(formula->builder, scope, parameter->name,
                      (Entity){.kind = ENTITY_ARGUMENT,
                               .location = parameter->location,
                               .argument = argument,
                               .scope = site.scope});
    }
    site.scope = scope;
    return expression_read(formula, site, declaration->value);
}

static _Noreturn void refuse_unknown(Formula *formula, Site site, const Syntax *call)
{
    Builder *builder = formula->builder;
    if (scope_find(builder, site.scope, call->text))
        builder_fail(builder, call->location, "'%s' is not a function; subscripts go in [ ]",
                     call->text);
    StringList names = scope_names(builder, site.scope);
    for (int i = 0; i < COUNT_OF(reductions); i++)
        vector_push(formula->arena, &names, reductions[i].name);
    for (int i = 0; i < COUNT_OF(grid_functions); i++)
        vector_push(formula->arena, &names, grid_functions[i].name);
    for (Operator op = OP_SELECT; op < OP_COUNT; op++)
        vector_push(formula->arena, &names, operator_info(op)->name);
    builder_fail(builder, call->location, "unknown function or kernel '%s'%s", call->text,
                 suggest_spelling(formula->arena, call->text, names));
}

/* The operator that a name calls, C's `fabs` among them. */
static Operator builtin_operator(const char *name)
{
    if (strcmp(name, "select") == 0)
        return OP_SELECT;
    return strcmp(name, "fabs") == 0 ? OP_ABS : operator_named(name);
}

Operand function_read_call(Formula *formula, Site site, const Syntax *call)
{
    const Entity *callee = scope_find_callable(site.scope, call->text);
    if (callee && callee->declaration->kind == STATEMENT_KERNEL)
        builder_fail(formula->builder, call->location,
                     "kernel '%s' has no value; call it as a statement of its own", call->text);
    if (callee && callee->declaration->kind == STATEMENT_DEF)
        return function_expand_def(formula, site, call, callee);
    if (callee)
        return extern_read_call(formula, site, call, callee->declaration, false);

    for (int i = 0; i < COUNT_OF(reductions); i++)
        if (strcmp(call->text, reductions[i].name) == 0)
            return read_reduction(formula, site, call, reductions[i].op);
    for (int i = 0; i < COUNT_OF(grid_functions); i++)
        if (strcmp(call->text, grid_functions[i].name) == 0)
            return grid_functions[i].read(formula, site, call);
    Type type = TYPE_I64;
    if (strcmp(call->text, "size") == 0 || (type_from_name(call->text, &type) && type != TYPE_VOID))
        return read_cast(formula, site, call, type);
    Operator op = builtin_operator(call->text);
    if (op == OP_NONE)
        refuse_unknown(formula, site, call);
    if (op == OP_MIN || op == OP_MAX)
        return read_extremum(formula, site, call, op);
    function_check_count(formula->builder, call, operator_info(op)->arity);
    return function_read_operation(formula, site, call, op);
}
