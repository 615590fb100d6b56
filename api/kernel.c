/* Compiling a graph to a kernel, and describing that kernel's parameters. */
#include "api/kernel.h"

#include "api/session.h"
#include "graph/access.h"
#include "graph/linkage.h"
#include "graph/print.h"
#include "graph/rewrite.h"

_Static_assert(WEIR_TYPE_BOOL - TYPE_BOOL == 0 && TYPE_COUNT - WEIR_TYPE_C128 == 1,
               "a WeirType is the Type with the same number");

static WeirKind kind_of(const Variable *parameter, const Link *link)
{
    if (link && link->role == LINK_RESULT)
        return WEIR_KIND_RESULT;
    if (link && link->role == LINK_PRESENCE)
        return WEIR_KIND_PRESENCE;
    if (parameter->kind == VARIABLE_ARGUMENT)
        return WEIR_KIND_ARRAY;
    return parameter->is_size ? WEIR_KIND_SIZE : WEIR_KIND_SCALAR;
}

static WeirParameter describe(Arena *arena, const Graph *graph, const Effects *effects,
                              int position)
{
    const Variable *parameter = graph->parameters.items[position];
    const Link *link = graph->linkage ? &graph->linkage->links.items[position] : NULL;
    const char **extents = arena_array(arena, const char *, parameter->rank);
    for (int d = 0; d < parameter->rank; d++)
        extents[d] = d == 0 && linkage_is_unbounded(arena, graph, position)
                         ? "*"
                         : index_text(arena, NULL, parameter->shape[d]);
    WeirKind kind = kind_of(parameter, link);
    return (WeirParameter){
        .name = parameter->name,
        .kind = kind,
        .type = (WeirType)parameter->type,
        .rank = parameter->rank,
        .extents = extents,
        .is_written =
            kind == WEIR_KIND_RESULT || (kind == WEIR_KIND_ARRAY && !(link && link->is_const) &&
                                         effects_write(effects, parameter)),
        .is_optional = kind == WEIR_KIND_RESULT || kind == WEIR_KIND_PRESENCE,
    };
}

static WeirParameter *describe_all(Arena *arena, const Graph *graph)
{
    Arena *scratch = arena_create(arena);
    Effects effects = region_effects(scratch, graph->body);
    VariableList in_extents = {0};
    for_each (array, graph->parameters)
        for (int d = 0; d < (*array)->rank; d++)
            index_collect_variables(scratch, (*array)->shape[d], &in_extents);

    WeirParameter *parameters = arena_array(arena, WeirParameter, graph->parameters.count);
    for (int k = 0; k < graph->parameters.count; k++) {
        parameters[k] = describe(arena, graph, &effects, k);
        parameters[k].is_optional |= variable_list_has(in_extents, graph->parameters.items[k]);
    }
    arena_destroy(scratch);
    return parameters;
}

/* A `T **` is passed as an array of rank 2, whose rows must therefore have a length. */
static bool check_rows(const Graph *graph, Diagnostics *diagnostics)
{
    for_each (array, graph->parameters)
        if ((*array)->rank == 2 && variable_is_open_in(*array, 1))
            return report_error(diagnostics, (*array)->location,
                                "how long the rows of '%s' are does not follow from the sizes of "
                                "'%s'\ndeclare it with its extents, or emit C and call that",
                                (*array)->name, graph->name);
    return true;
}

static WeirKernel *compile(const WeirGraph *source, const char *const *links)
{
    WeirSession *session = source->session;
    Arena *arena = session->arena;
    if (!check_rows(source->graph, &session->diagnostics))
        return NULL;
    StringList link_inputs = {0};
    for (; links && *links; links++)
        vector_push(arena, &link_inputs, session_add_link(session, *links));
    const Graph *graph = graph_clone(arena, source->graph);
    const Program *program =
        program_build(arena, graph, session->target, link_inputs, &session->diagnostics);
    if (!program)
        return NULL;
    return session_keep(session, (WeirKernel){program, describe_all(arena, graph)});
}

WeirStatus weir_compile(const WeirGraph *graph, const char *const *links, WeirKernel **kernel)
{
    SESSION_ENTER(graph->session);
    WeirKernel *compiled = compile(graph, links);
    if (compiled)
        *kernel = compiled;
    return session_leave(graph->session, compiled != NULL);
}

const WeirParameter *weir_kernel_parameter(const WeirKernel *kernel, int position)
{
    bool exists = position >= 0 && position < kernel->program->graph->parameters.count;
    return exists ? &kernel->parameters[position] : NULL;
}

WeirFunction weir_kernel_function(const WeirKernel *kernel)
{
    return kernel->program->function;
}
