/* Making what a callback may touch behind a kernel's back part of the graph. */
#include "frontend/c/callbacks.h"

#include "frontend/c/reach.h"

static bool is_foreign(const Table *foreign, const Expr *value)
{
    return expr_is_callback(value) && table_get_text(foreign, value->function->name);
}

static bool calls_foreign(Arena *scratch, const Graph *graph, const Table *foreign)
{
    GraphList family = graph_family(scratch, graph);
    for_each (member, family)
        for_each (function, (*member)->functions)
            if (table_get_text(foreign, (*function)->name))
                return true;
    return false;
}

void callbacks_surface(Graph *graph, const Table *foreign)
{
    Arena *scratch = arena_create(graph->arena);
    for (bool is_changed = foreign->entries.count > 0; is_changed;) {
        is_changed = false;
        NodeList nodes = region_nodes(scratch, graph->body);
        for_each (node, nodes)
            if ((*node)->callee && calls_foreign(scratch, (*node)->callee, foreign)) {
                flat_dissolve_call(graph, scratch, *node);
                is_changed = true;
            }
    }
    arena_destroy(scratch);
}

static void add_once(Arena *arena, VariableList *list, Variable *variable)
{
    if (!variable_list_has(*list, variable))
        vector_push(arena, list, variable);
}

/* The caller's memory that is not promised to be the kernel's alone, and all that is handed out. */
static VariableList reachable_arrays(Arena *scratch, const Graph *graph, const Table *foreign)
{
    VariableList arrays = {0}, used = {0};
    Effects effects = region_effects(scratch, graph->body);
    for_each (access, effects.accesses)
        if (access->array->kind == VARIABLE_ARGUMENT)
            add_once(scratch, &used, access->array);
    for (int k = 0; k < graph->parameters.count; k++) {
        const Link *link = &graph->linkage->links.items[k];
        bool is_frozen = link->role == LINK_GLOBAL && link->is_const;
        if (link->role != LINK_RESULT && !link->is_restrict && !is_frozen &&
            variable_list_has(used, graph->parameters.items[k]))
            vector_push(scratch, &arrays, graph->parameters.items[k]);
    }
    for_each_node (node, graph->body)
        for_each (assignment, node->assignments)
            for (int k = 0;
                 is_foreign(foreign, assignment->value) && k < assignment->value->operand_count;
                 k++) {
                const Expr *argument = assignment->value->operands[k];
                if (argument->kind == EXPR_ADDRESS && argument->variable->kind != VARIABLE_CONSTANT)
                    add_once(scratch, &arrays, argument->variable);
            }
    return arrays;
}

static const Expr *with_hidden_arguments(Graph *graph, const Node *tasklet, const Expr *call,
                                         VariableList arrays)
{
    Arena *arena = graph->arena;
    const Function *plain = call->function;
    Function *function = function_create(arena, plain->name, plain->result, false);
    function->location = plain->location;
    function->c_result = plain->c_result;
    function->fixed_count = plain->fixed_count;
    ExprList arguments = {0};
    for (int k = 0; k < call->operand_count; k++) {
        vector_push(arena, &function->parameters, plain->parameters.items[k]);
        vector_push(arena, &arguments, call->operands[k]);
    }
    const Index *origin[RANK_LIMIT];
    for (int d = 0; d < RANK_LIMIT; d++)
        origin[d] = index_constant(arena, 0);
    for_each (item, arrays) {
        Variable *array = *item;
        if (array->region && !region_contains(array->region, tasklet))
            continue;
        vector_push(arena, &function->parameters,
                    (FunctionParameter){.type = array->type, .is_pointer = true});
        vector_push(arena, &arguments, expr_address(arena, array, origin));
        function->hidden_count++;
    }
    return expr_call(arena, graph_declare_function(graph, function), arguments.items,
                     arguments.count);
}

/* A callback may change an index array after the guard has measured it. */
static void forget_scans(Linkage *linkage)
{
    for_each (link, linkage->links)
        for_each (scan, linkage->scans)
            for (int k = 0; k < 2 && link->end; k++) {
                const Variable *extreme = k ? scan->least : scan->greatest;
                if (index_mentions(link->begin, extreme) || index_mentions(link->end, extreme))
                    link->begin = link->end = NULL;
            }
    linkage->scans.count = 0;
}

void callbacks_expose(Graph *graph, const Table *foreign)
{
    if (foreign->entries.count == 0)
        return;
    Arena *scratch = arena_create(graph->arena);
    VariableList arrays = reachable_arrays(scratch, graph, foreign);
    FunctionList declared = graph->functions;
    graph->functions = (FunctionList){0};
    for_each (function, declared)
        if (!table_get_text(foreign, (*function)->name))
            vector_push(graph->arena, &graph->functions, *function);
    for_each_node (node, graph->body)
        for_each (assignment, node->assignments)
            if (is_foreign(foreign, assignment->value))
                assignment->value = with_hidden_arguments(graph, node, assignment->value, arrays);
    forget_scans(graph->linkage);
    arena_destroy(scratch);
}
