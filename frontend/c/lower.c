/* Lowering a C function: its parameters, its body, and how the kernel's graph meets its callers. */
#include "frontend/c/callbacks.h"
#include "frontend/c/lowering.h"
#include "frontend/c/shapes.h"
#include "graph/access.h"
#include "graph/validate.h"

void c_refuse(Family *family, Location location, const char *way_round, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *family->refusal =
        (CRefusal){location, arena_format_list(family->arena, format, arguments), way_round};
    va_end(arguments);
    longjmp(family->failure, 1);
}

/* A parameter that the body changes gets a scalar, as symbols and windows never change. */
static void copy_changed_parameter(Lowering *lowering, const CVariable *parameter)
{
    Object *object = c_object(lowering, parameter);
    Number number = object->number;
    lowering->location = parameter->location;
    if (c_is_pointer(parameter->type)) {
        c_bind_pointer(lowering, parameter, object->pointer);
    } else if (number.value) {
        c_declare_local(lowering, parameter);
        c_bind_number(lowering, parameter, number);
    }
}

static void declare_parameters(Lowering *lowering, const bool *is_size)
{
    const CFunction *function = lowering->function;
    Graph *graph = lowering->graph;
    for (int k = 0; k < function->parameters.count; k++) {
        const CVariable *declared = function->parameters.items[k];
        lowering->location = declared->location;
        Variable *parameter = c_declare_parameter(lowering, declared, is_size[k]);
        vector_push(graph->arena, &graph->parameters, parameter);
        if (declared->is_restrict)
            vector_push(lowering->family->scratch, &lowering->restricted, parameter);
    }
    lowering->location = function->location;
    if (function->result->kind != C_TYPE_VOID) {
        lowering->result = variable_create(graph->arena, VARIABLE_ARGUMENT, "result",
                                           c_number_type(lowering, function->result), 0, NULL);
        lowering->result->location = function->location;
        vector_push(graph->arena, &graph->parameters, lowering->result);
    }
    for_each (parameter, function->parameters)
        if (!c_is_unchanged(lowering->family, *parameter))
            copy_changed_parameter(lowering, *parameter);
}

Lowering *c_lower_function(Family *family, CFunction *function, const bool *is_size)
{
    Graph *graph = graph_create(family->arena, function->name);
    graph->location = function->location;
    Lowering *lowering = arena_new(family->scratch, Lowering);
    *lowering = (Lowering){.family = family,
                           .arena = family->arena,
                           .function = function,
                           .graph = graph,
                           .region = graph->body,
                           .is_guarded = function == family->kernel && !family->manner.is_general};
    declare_parameters(lowering, is_size);
    /* Running off the end of main returns 0. */
    if (lowering->result && strcmp(function->name, "main") == 0)
        c_store(lowering, expr_variable(graph->arena, lowering->result), OP_NONE,
                expr_integer(graph->arena, lowering->result->type, 0));
    c_lower_statement(lowering, c_function_body(family->file, function));
    for_each (global, lowering->global_parameters)
        vector_push(graph->arena, &graph->parameters, *global);
    for_each (presence, lowering->presences)
        vector_push(graph->arena, &graph->parameters, *presence);
    c_finish(lowering);
    return lowering;
}

static void link_variable(Graph *graph, Variable *parameter, const CVariable *declared,
                          LinkRole role)
{
    Arena *arena = graph->arena;
    const CType *type = declared->type, *element = c_is_pointer(type) ? c_element_type(type) : type;
    Link link = {.role = role,
                 .form = !c_is_pointer(type)  ? FORM_SCALAR
                         : c_is_table(type)   ? FORM_ROW_TABLE
                         : parameter->is_open ? FORM_POINTER
                                              : FORM_ARRAY,
                 .name = arena_string(arena, *declared->name ? declared->name : parameter->name),
                 .is_const = element->is_const,
                 .is_restrict = declared->is_restrict,
                 .is_static = declared->is_static,
                 .has_const_rows = c_is_table(type) && type->target->is_const};
    c_type_from_name(element->spelling, &link.type);
    for (int d = 1; d < parameter->rank && !c_is_table(type); d++)
        vector_push(arena, &link.row_extents, parameter->shape[d]);
    linkage_add(graph, parameter, link);
    if (parameter->is_size && parameter->type == TYPE_I64)
        linkage_require(graph, expr_relation(arena, index_symbol(arena, parameter), OP_LESS_EQUAL,
                                             index_constant(arena, C_SIZE_LIMIT)));
}

static void link_kernel(const Lowering *lowering)
{
    Graph *graph = lowering->graph;
    const CFunction *function = lowering->function;
    Variable **parameter = graph->parameters.items;
    graph->parameters = (VariableList){0};
    linkage_create(graph);
    for_each (declared, function->parameters)
        link_variable(graph, *parameter++, *declared, LINK_PARAMETER);
    if (lowering->result)
        link_variable(graph, *parameter++, &(CVariable){.name = "", .type = function->result},
                      LINK_RESULT);
    for_each (global, lowering->globals)
        link_variable(graph, *parameter++, *global, LINK_GLOBAL);
    for_each (array, lowering->nullable) {
        int at = 0;
        while (graph->parameters.items[at] != *array)
            at++;
        const char *name = graph->linkage->links.items[at].name;
        linkage_add(graph, *parameter++,
                    (Link){.role = LINK_PRESENCE, .name = name, .type = C_INT});
    }
    for_each (requirement, lowering->requirements)
        linkage_require(graph, *requirement);
}

static void check_valid(Family *family, const Graph *graph)
{
    Diagnostics diagnostics = {.arena = family->scratch};
    if (graph_validate(graph, &diagnostics))
        return;
    const Diagnostic *fault = diagnostics.list.items;
    c_refuse(family, (Location){graph->location.file, fault->location.line, fault->location.column},
             NULL, "code that a graph cannot hold (%s)", fault->message);
}

/* A graph takes each pointer to stay where it is. */
static void check_pointer_stays(Family *family, const CVariable *variable)
{
    const CExpr *call = family->foreign_call;
    const CType *type = variable->type;
    bool is_global =
        variable->storage == C_STORAGE_GLOBAL && type->kind == C_TYPE_POINTER && !type->is_const;
    if (call && (is_global || (c_is_table(type) && !variable->is_restrict)))
        c_refuse(family, call->location,
                 is_global ? "define the function in this file, or pass the pointer as a parameter"
                           : "define the function in this file, or declare the table `restrict`",
                 "a call of '%s', which may make %s'%s' point elsewhere", call->function->name,
                 is_global ? "" : "the rows of ", variable->name);
}

/* Callers of a graph, and its guard, take what a link calls const to be only read. */
static void check_const_stays(Family *family, const Graph *graph)
{
    Effects effects = region_effects(family->scratch, graph->body);
    for (int k = 0; k < graph->parameters.count; k++) {
        const Link *link = &graph->linkage->links.items[k];
        for (int a = 0; link->is_const && a < effects.accesses.count; a++) {
            const Access *access = &effects.accesses.items[a];
            if (access->array == graph->parameters.items[k] && access_writes(access) &&
                !access->is_exposed)
                c_refuse(family, access->node->location, "declare it without `const`",
                         "a write to the const '%s'", link->name);
        }
    }
}

static Graph *lower_kernel(Family *family, CFunction *function)
{
    if (setjmp(family->failure))
        return NULL;
    c_survey(family, function, function->location);
    bool *is_size = arena_array(family->scratch, bool, function->parameters.count);
    for (int k = 0; k < function->parameters.count; k++)
        is_size[k] = c_usage(family, function->parameters.items[k])->steers;
    Lowering *lowering = c_lower_function(family, function, is_size);
    Graph *graph = lowering->graph;
    for_each (parameter, function->parameters)
        check_pointer_stays(family, *parameter);
    for_each (global, lowering->globals)
        check_pointer_stays(family, *global);
    check_valid(family, graph);
    callbacks_surface(graph, &family->foreign);
    link_kernel(lowering);
    check_const_stays(family, graph);
    if (!family->manner.is_general) {
        shapes_recover(graph);
        callbacks_expose((Graph *)graph->linkage->general, &family->foreign);
    }
    callbacks_expose(graph, &family->foreign);
    return graph;
}

static Graph *lower_in_manner(Family *family, CFunction *function, Manner manner)
{
    *family = (Family){.arena = family->arena,
                       .scratch = arena_create(family->arena),
                       .file = family->file,
                       .kernel = function,
                       .manner = manner,
                       .refusal = family->refusal};
    Graph *graph = lower_kernel(family, function);
    arena_destroy(family->scratch);
    return graph;
}

/* Globals and tested pointers are listed as they are met, which may be in another order in each
   graph. */
static bool match_links(Graph *general, const Linkage *wanted)
{
    Link *links = general->linkage->links.items;
    Variable **parameters = general->parameters.items;
    int count = general->parameters.count;
    for (int k = 0; count == wanted->links.count && k < count; k++) {
        int at = k;
        while (at < count && (links[at].role != wanted->links.items[k].role ||
                              strcmp(links[at].name, wanted->links.items[k].name) != 0))
            at++;
        if (at == count)
            return false;
        Link link = links[at];
        Variable *parameter = parameters[at];
        links[at] = links[k];
        parameters[at] = parameters[k];
        links[k] = link;
        parameters[k] = parameter;
    }
    return count == wanted->links.count;
}

Graph *c_lower(Arena *arena, CFile *file, CFunction *function, CRefusal *refusal)
{
    Family family = {.arena = arena, .file = file, .refusal = refusal};
    Manner manner = {0};
    Graph *graph = lower_in_manner(&family, function, manner);
    if (!graph) {
        manner.follows_swaps = true;
        graph = lower_in_manner(&family, function, manner);
    }
    if (!graph || !family.relies_on_guard)
        return graph;
    /* A global that is the extent of a parameter's rows can only go by value. */
    manner.is_general = true;
    for (int attempt = 0; attempt < 2; attempt++) {
        manner.shares_globals = attempt == 0;
        Graph *general = lower_in_manner(&family, function, manner);
        if (general && match_links(general, graph->linkage)) {
            graph->linkage->general = general;
            return graph;
        }
        if (general)
            *refusal = (CRefusal){function->location, "these tests for null",
                                  "test each pointer in the caller"};
    }
    return NULL;
}
