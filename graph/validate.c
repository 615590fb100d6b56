/* The rules for a graph as a whole and for what it declares. */
#include "graph/validator.h"

bool validator_fail(Validator *validator, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *fault = arena_format_list(validator->arena, format, arguments);
    va_end(arguments);
    const char *where = validator->node
                            ? node_describe(validator->arena, validator->node)
                            : arena_format(validator->arena, "graph '%s'", validator->graph->name);
    return report_error(validator->diagnostics, validator->location, "in %s: %s", where, fault);
}

static bool check_extent(Validator *validator, const Variable *array, const Index *extent)
{
    return validate_index(validator, extent) &&
           (!expr_reads_data(expr_from_index(validator->arena, extent)) ||
            validator_fail(validator,
                           "the shape of '%s' depends on data; bind that to a symbol in a scope",
                           array->name));
}

static bool check_layout(Validator *validator, const Variable *array)
{
    bool is_scalar_kind = array->kind == VARIABLE_SYMBOL || array->kind == VARIABLE_VALUE ||
                          array->kind == VARIABLE_LOCAL;
    if (array->rank < 0 || array->rank > (is_scalar_kind ? 0 : RANK_LIMIT))
        return validator_fail(validator, "'%s' cannot have %d dimensions", array->name,
                              array->rank);
    for (int k = 0; k < array->rank; k++)
        if (!check_extent(validator, array, array->shape[k]) ||
            (array->strides && !check_extent(validator, array, array->strides[k])))
            return false;
    if (array->alignment < 0 || (array->alignment & (array->alignment - 1)))
        return validator_fail(validator, "the alignment of '%s' is not a power of two",
                              array->name);
    if (array->kind != VARIABLE_CONSTANT)
        return true;
    int64_t size = variable_constant_size(array);
    return (size >= 0 && !array->strides && (array->data || size == 0)) ||
           validator_fail(validator, "the constant '%s' needs a fixed shape and its values",
                          array->name);
}

bool validate_declaration(Validator *validator, const Variable *variable, VariableKind kind)
{
    Location outer = validator->location;
    if (variable->location.line)
        validator->location = variable->location;
    if (!is_identifier(variable->name))
        return validator_fail(validator, "'%s' is not a valid name", variable->name);
    if (variable->kind != kind)
        return validator_fail(validator, "'%s' is not of the kind that is declared here",
                              variable->name);
    if (table_get(&validator->visible, variable))
        return validator_fail(validator, "'%s' is declared twice", variable->name);
    bool type_fits = kind == VARIABLE_SYMBOL ? type_holds(TYPE_I64, variable->type)
                                             : variable->type != TYPE_VOID;
    if (!type_fits)
        return validator_fail(validator, "'%s' cannot have the type %s", variable->name,
                              type_name(variable->type));
    if (!check_layout(validator, variable))
        return false;
    table_put(validator->arena, &validator->visible, variable, variable);
    validator->location = outer;
    return true;
}

void validator_hide(Validator *validator, const Variable *variable)
{
    table_put(validator->arena, &validator->visible, variable, validator);
}

void validator_note_parameter(Validator *validator, VariableList *list, Variable *array)
{
    if (array->kind == VARIABLE_ARGUMENT && !variable_list_has(*list, array))
        vector_push(validator->arena, list, array);
}

static bool check_function(Validator *validator, const Function *function)
{
    if (function->location.line)
        validator->location = function->location;
    if (!is_identifier(function->name))
        return validator_fail(validator, "'%s' is not a valid name for a function", function->name);
    if (function->is_pure && function->result == TYPE_VOID)
        return validator_fail(validator, "the pure function '%s' has no result", function->name);
    if (function->fixed_count < 0 || function->fixed_count > function->parameters.count)
        return validator_fail(validator, "'%s' has fewer parameters than it fixes", function->name);
    if (function->hidden_count < 0 || (function->hidden_count && function->is_pure) ||
        function->hidden_count > function->parameters.count - function->fixed_count)
        return validator_fail(validator, "'%s' cannot hide so many parameters", function->name);
    for_each (parameter, function->parameters)
        if (parameter->type == TYPE_VOID)
            return validator_fail(validator, "a parameter of '%s' has no type", function->name);
    table_put(validator->arena, &validator->visible, function, function);
    return true;
}

static bool check_interface(Validator *validator)
{
    const Graph *graph = validator->graph;
    if (!is_identifier(graph->name))
        return validator_fail(validator, "that is not a valid name");
    /* Symbols first: a shape may use a later parameter. */
    for_each (parameter, graph->parameters)
        if ((*parameter)->kind == VARIABLE_SYMBOL &&
            !validate_declaration(validator, *parameter, VARIABLE_SYMBOL))
            return false;
    for_each (parameter, graph->parameters) {
        VariableKind kind = (*parameter)->kind;
        if (kind != VARIABLE_SYMBOL &&
            !validate_declaration(validator, *parameter,
                                  kind == VARIABLE_VALUE ? kind : VARIABLE_ARGUMENT))
            return false;
    }
    for_each (constant, graph->constants)
        if (!validate_declaration(validator, *constant, VARIABLE_CONSTANT))
            return false;
    for_each (function, graph->functions)
        if (!check_function(validator, *function))
            return false;
    return !graph->linkage || validate_linkage(validator);
}

static Validity judge_member(Arena *arena, const Graph *member, Table *summaries,
                             Diagnostics *diagnostics)
{
    Validator validator = {.arena = arena,
                           .diagnostics = diagnostics,
                           .graph = member,
                           .summaries = summaries,
                           .summary = arena_new(arena, Summary),
                           .location = member->location};
    bool is_valid = check_interface(&validator) && validate_region(&validator, member->body);
    table_put(arena, summaries, member, validator.summary);
    return is_valid ? GRAPH_VALID : validator.is_past_limit ? GRAPH_PAST_LIMIT : GRAPH_BROKEN;
}

Validity graph_judge(const Graph *graph, Diagnostics *diagnostics)
{
    Arena *arena = arena_create(diagnostics->arena);
    Table summaries = {0};
    GraphList family = graph_family(arena, graph);
    Validity validity = GRAPH_VALID;
    for (int k = 0; k < family.count && validity == GRAPH_VALID; k++)
        validity = judge_member(arena, family.items[k], &summaries, diagnostics);
    if (validity == GRAPH_VALID && graph_census(arena, graph).nodes > NODE_LIMIT) {
        report_error(diagnostics, graph->location,
                     "with its nested graphs expanded, '%s' has more than %d nodes", graph->name,
                     NODE_LIMIT);
        validity = GRAPH_PAST_LIMIT;
    }
    arena_destroy(arena);
    return validity;
}

bool graph_validate(const Graph *graph, Diagnostics *diagnostics)
{
    return graph_judge(graph, diagnostics) == GRAPH_VALID;
}
