/* Calls that are statements: of a kernel, which becomes a nested graph, or of a callback. */
#include "frontend/kernel/formula.h"
#include "graph/print.h"

/* What is passed for one parameter. */
typedef struct {
    const Syntax *syntax;
    Operand operand;
    CounterList axes; /* of an array */
} Given;

static bool uses_axis(const Expr *expr, void *context)
{
    const Given *given = context;
    for_each (axis, given->axes)
        if (expr_mentions(expr, (*axis)->range.iterator))
            return true;
    return false;
}

/* Whether it is elements of a variable, at subscripts that read no data along the axes. */
static bool is_view(Given *given)
{
    const Expr *element = given->operand.expr;
    if (!formula_is_variable(element))
        return false;
    for (int d = 0; d < element->variable->rank; d++)
        if (index_find(element->subscripts[d], uses_axis, given))
            return false;
    return true;
}

static Given read_argument(Formula *formula, const Syntax *syntax, const Parameter *parameter)
{
    Given given = {.syntax = syntax};
    const char *role = arena_format(formula->arena, "argument '%s'", parameter->name);
    if (!parameter->type.is_array) {
        given.operand =
            expression_read_scalar(formula, formula_site(formula, formula->unbound), syntax, role);
        return given;
    }
    formula->depth++;
    Site site = formula_site(formula, formula->unbound);
    site.wants_array = true;
    given.operand = expression_read(formula, site, syntax);
    formula->depth--;
    frame_close(site.frame, given.operand.extents);
    given.axes = site.frame->axes;

    const Expr *element = given.operand.expr;
    if (!is_view(&given))
        builder_fail(formula->builder, syntax->location,
                     "%s is passed by reference, so it must be an array or a slice\n"
                     "put the value in a 'var' first",
                     role);
    if (element->type != parameter->type.type)
        builder_fail(
            formula->builder, syntax->location, "%s must have %s elements, but '%s' has %s", role,
            type_name(parameter->type.type), element->variable->name, type_name(element->type));
    return given;
}

/* Which pairs of arguments may share memory; NULL if none do. */
static const char *find_overlaps(const Formula *formula, const Statement *kernel,
                                 const Given *given)
{
    int count = kernel->parameters.count;
    char *overlaps = NULL;
    for (int p = 0; p < count; p++) {
        for (int q = 0; q < p && kernel->parameters.items[p].type.is_array; q++) {
            const Expr *first = given[p].operand.expr, *second = given[q].operand.expr;
            if (!kernel->parameters.items[q].type.is_array ||
                !builder_may_overlap(formula->builder, first->variable, second->variable) ||
                (first->variable == second->variable &&
                 overlap_is_disjoint(formula, first, second)))
                continue;
            if (!overlaps) {
                overlaps = arena_array(formula->arena, char, (size_t)count *count + 1);
                memset(overlaps, '0', (size_t)count * count);
            }
            overlaps[p * count + q] = overlaps[q * count + p] = '1';
        }
    }
    return overlaps;
}

static const Index *element_count(Arena *arena, IndexList extents)
{
    const Index *count = index_constant(arena, 1);
    for_each (extent, extents)
        count = index_multiply(arena, count, *extent);
    return count;
}

/* The positions in an array of shape `to` of the element that has `positions` in shape `from`,
   counting both in row-major order. Runs of dimensions that agree stay apart, so that `//` and `%`
   appear only where a dimension is really split. */
static void reshape(Arena *arena, IndexList from, const Index *const *positions, IndexList to,
                    const Index **result)
{
    const Index *zero = index_constant(arena, 0);
    for (int f = 0, t = 0; t < to.count;) {
        int f_end = from.count, t_end = to.count;
        for (int i = from.count; i >= f; i--) {
            for (int j = to.count - 1; j > t; j--) {
                IndexList left = {.items = from.items + f, .count = i - f};
                IndexList right = {.items = to.items + t, .count = j - t};
                if (index_equal(element_count(arena, left), element_count(arena, right))) {
                    f_end = i;
                    t_end = j;
                }
            }
        }
        const Index *offset = zero;
        for (; f < f_end; f++)
            if (!index_is(from.items[f], 1))
                offset =
                    index_add(arena, index_multiply(arena, offset, from.items[f]), positions[f]);
        for (int d = t_end - 1; d > t; d--) {
            result[d] = index_modulo(arena, offset, to.items[d]);
            offset = index_floor_divide(arena, offset, to.items[d]);
        }
        result[t] = offset;
        t = t_end;
    }
}

/* Whether the argument has to be reshaped. Refuses one that cannot have the declared shape. */
static bool needs_reshape(const Builder *builder, const Given *given, const Variable *parameter,
                          IndexList wanted)
{
    Arena *arena = builder->arena;
    IndexList actual = given->operand.extents;
    bool is_same_rank = actual.count == wanted.count;
    if (is_same_rank && indices_equal(actual.items, wanted.items, wanted.count))
        return false;
    const Index *have = element_count(arena, actual), *need = element_count(arena, wanted);
    if (index_equal(have, need))
        return true;
    int unequal = 0, different = 0;
    for (int d = 0; is_same_rank && d < wanted.count; d++) {
        unequal += !index_equal(actual.items[d], wanted.items[d]);
        different += proof_extents_differ(builder, actual.items[d], wanted.items[d]);
    }
    if (proof_extents_differ(builder, have, need) || (unequal == 1 && different == 1) ||
        actual.count == 0)
        builder_fail(builder, given->syntax->location,
                     "argument '%s' must have shape [%s], but this has [%s]", parameter->name,
                     indices_text(arena, NULL, wanted.items, wanted.count),
                     indices_text(arena, NULL, actual.items, actual.count));
    return !is_same_rank || different > 0;
}

static Window make_window(Builder *builder, const Given *given, const Variable *parameter,
                          Rewriter *symbols)
{
    Arena *arena = builder->arena;
    Window window = {0};
    IndexList wanted = {0}, positions = {0};
    for (int d = 0; d < parameter->rank; d++) {
        Variable *axis = symbol_create(arena, arena_format(arena, "%c", 'i' + d));
        vector_push(arena, &window.axes, axis);
        vector_push(arena, &positions, index_symbol(arena, axis));
        vector_push(arena, &wanted, rewrite_index(symbols, parameter->shape[d]));
    }
    const Index *reshaped[RANK_LIMIT];
    if (needs_reshape(builder, given, parameter, wanted)) {
        reshape(arena, wanted, positions.items, given->operand.extents, reshaped);
        positions.items = reshaped;
    }
    Rewriter axes = {.arena = arena};
    for (int d = 0; d < given->axes.count; d++)
        rewriter_set_symbol(&axes, given->axes.items[d]->range.iterator, positions.items[d]);
    window.element = rewrite_expr(&axes, given->operand.expr);
    return window;
}

static const Index *symbol_argument(Formula *formula, const Given *given,
                                    const Parameter *parameter)
{
    Location location = given->syntax->location;
    Operand operand = given->operand;
    bool is_exact = operand.expr->kind == EXPR_INDEX && !expr_is_constant(operand.expr, NULL);
    if (!parameter->type.is_size && !is_exact)
        operand.expr = typing_convert(formula, operand, parameter->type.type, location);
    return expression_as_index(formula, operand, location,
                               arena_format(formula->arena, "argument '%s'", parameter->name));
}

static Argument *bind_arguments(Formula *formula, const Instance *callee, const Given *given)
{
    Builder *builder = formula->builder;
    VariableList parameters = callee->graph->parameters;
    Argument *arguments = arena_array(formula->arena, Argument, parameters.count);
    Rewriter symbols = {.arena = formula->arena};
    for (int p = 0; p < parameters.count; p++) {
        const Variable *parameter = parameters.items[p];
        if (parameter->kind == VARIABLE_SYMBOL) {
            arguments[p].index =
                symbol_argument(formula, &given[p], &callee->kernel->parameters.items[p]);
            rewriter_set_symbol(&symbols, parameter, arguments[p].index);
        } else if (parameter->kind == VARIABLE_VALUE) {
            arguments[p].value = typing_convert(formula, given[p].operand, parameter->type,
                                                given[p].syntax->location);
        }
    }
    for (int p = 0; p < parameters.count; p++) {
        const Variable *parameter = parameters.items[p];
        if (parameter->kind != VARIABLE_ARGUMENT)
            continue;
        arguments[p].window = make_window(builder, &given[p], parameter, &symbols);
        Variable *array = given[p].operand.expr->variable;
        if (!table_get(&callee->written, parameter))
            continue;
        if (array->kind == VARIABLE_CONSTANT || table_get(&builder->fixed, array))
            builder_fail(builder, given[p].syntax->location,
                         "'%s' is a constant, but '%s' writes its parameter '%s'", array->name,
                         callee->kernel->name, parameter->name);
        builder_note_write(builder, array);
    }
    return arguments;
}

/* A graph that was built elsewhere counts on what its own callers promise. */
static void check_promises(const Builder *builder, const Instance *callee, const Given *given,
                           const Argument *arguments, const char *overlaps)
{
    VariableList parameters = callee->graph->parameters;
    for (int p = 0; p < parameters.count; p++) {
        const Variable *parameter = parameters.items[p];
        Location location = given[p].syntax->location;
        if (parameter->is_size && !proof_nonnegative(builder, arguments[p].index))
            builder_fail(builder, location,
                         "argument '%s' is a size, but this may be negative\nwrite 'max(%s, 0)'",
                         parameter->name, index_text(builder->arena, NULL, arguments[p].index));
        for (int q = 0; overlaps && q < parameters.count; q++)
            if (overlaps[p * parameters.count + q] == '1' && table_get(&callee->written, parameter))
                builder_fail(builder, location,
                             "'%s' writes its parameter '%s', which therefore may not overlap '%s'",
                             callee->graph->name, parameter->name, parameters.items[q]->name);
    }
}

static Nest plan(Formula *formula, Location location, bool is_sequential)
{
    Nest nest = {.counters = formula_outer_counters(formula, location),
                 .steps = formula->steps,
                 .location = location,
                 .is_sequential = is_sequential};
    nest_plan(formula, &nest);
    return nest;
}

static void call_kernel(Builder *builder, const Statement *statement, const Statement *kernel)
{
    const Syntax *call = statement->value;
    function_check_count(builder, call, kernel->parameters.count);
    Formula formula = formula_start(builder, true);
    Given *given = arena_array(builder->arena, Given, call->children.count);
    for (int p = 0; p < call->children.count; p++)
        given[p] = read_argument(&formula, call->children.items[p], &kernel->parameters.items[p]);
    box_infer(&formula);

    const char *overlaps = find_overlaps(&formula, kernel, given);
    const Instance *callee = kernel_instantiate(builder, kernel, overlaps, call->location);
    if (callee->has_callback && builder->place.is_parallel)
        builder_fail(builder, call->location,
                     "'%s' makes callbacks, so it cannot be called in a map\n"
                     "use 'for' to run the iterations in order",
                     kernel->name);
    builder->instance->has_callback |= callee->has_callback;
    Node *node = node_create(builder->graph, NODE_NESTED, NULL, statement->location);
    node->callee = callee->graph;
    node->arguments = bind_arguments(&formula, callee, given);
    if (kernel->graph)
        check_promises(builder, callee, given, node->arguments, overlaps);

    Nest nest = plan(&formula, statement->location, callee->has_callback);
    Label *label = label_for_statement(builder, statement, LABEL_MAP, kernel->name);
    Place place = builder->place;
    nest_build_outer_steps(&formula, &nest, label);
    if (nest.counters.count > 0)
        nest_open(&formula, nest, label_for_helper(builder, label, "each"));
    builder_append(builder, node, label);
    builder->place = place;
}

void call_build(Builder *builder, const Statement *statement)
{
    const Syntax *call = statement->value;
    const Entity *callee = scope_find_callable(builder->place.scope, call->text);
    if (callee && callee->declaration->kind == STATEMENT_KERNEL) {
        call_kernel(builder, statement, callee->declaration);
        return;
    }
    Formula formula = formula_start(builder, true);
    Site site = formula_site(&formula, formula.unbound);
    Operand result = callee && callee->declaration->kind == STATEMENT_EXTERN
                         ? extern_read_call(&formula, site, call, callee->declaration, true)
                         : expression_read(&formula, site, call);
    bool has_callback = false;
    for_each (step, formula.steps)
        has_callback |= (*step)->has_callback;
    if (!has_callback)
        builder_fail(builder, call->location, "the value of '%s' is not used", call->text);
    frame_close(site.frame, result.extents);
    box_infer(&formula);
    Nest nest = plan(&formula, statement->location, true);
    Place place = builder->place;
    nest_open(&formula, nest, nest_label(builder, &nest, statement, call->text));
    builder->place = place;
}
