/* Loading graphs, and turning them into summaries, pictures, saved graphs and C. */
#include "api/session.h"

#include "analysis/analysis.h"
#include "base/file.h"
#include "frontend/dace.h"
#include "frontend/kernel.h"
#include "graph/print.h"
#include "graph/rewrite.h"
#include "graph/validate.h"
#include "runtime/lower.h"
#include "serialize/xml.h"
#include "viewer/view.h"

#include <strings.h>

static Graph *read_kernel(WeirSession *session, const char *path, const char *kernel)
{
    Diagnostics *diagnostics = &session->diagnostics;
    const char *file = session_add_source(session, path);
    const char *text = file_read_source(session->arena, file, diagnostics);
    Graph *graph = text ? kernel_read(session->arena, file, text, kernel, diagnostics) : NULL;
    return graph && graph_validate(graph, diagnostics) ? graph : NULL;
}

static Graph *read_saved(WeirSession *session, const char *path, const char *kernel)
{
    const char *file = session_add_file_read(session, path);
    Text contents = {.arena = session->arena};
    if (!file_read(file, SOURCE_SIZE_LIMIT, &contents, &session->diagnostics))
        return NULL;
    return xml_read(session->arena, file, &contents, kernel, &session->diagnostics);
}

static Graph *read_dace(WeirSession *session, const char *path, const char *kernel)
{
    Diagnostics *diagnostics = &session->diagnostics;
    const char *file = session_add_source(session, path);
    Text contents = {.arena = arena_create(session->arena)};
    Graph *graph = file_read(file, DACE_SIZE_LIMIT, &contents, diagnostics)
                       ? dace_read(session->arena, file, &contents, diagnostics)
                       : NULL;
    arena_destroy(contents.arena);
    if (graph && kernel && strcmp(kernel, graph->name) != 0) {
        report_error(diagnostics, (Location){.file = file}, "this graph is '%s', not '%s'",
                     graph->name, kernel);
        return NULL;
    }
    return graph && graph_validate(graph, diagnostics) ? graph : NULL;
}

static bool is_dace(const char *path)
{
    const char *extension = path_extension(path);
    return strcasecmp(extension, ".sdfg") == 0 || strcasecmp(extension, ".sdfgz") == 0;
}

static Graph *read_graph(WeirSession *session, const char *path, const char *kernel)
{
    const char *extension = path_extension(path);
    if (strcasecmp(extension, ".weir") == 0)
        return read_kernel(session, path, kernel);
    if (strcasecmp(extension, ".xml") == 0)
        return read_saved(session, path, kernel);
    if (strcasecmp(extension, ".c") == 0)
        return session_read_c(session, path, kernel);
    if (is_dace(path))
        return read_dace(session, path, kernel);
    report_error(
        &session->diagnostics, (Location){.file = arena_string(session->arena, path)},
        "cannot tell from its name what this file holds; give a .c, .weir, .sdfg or .xml file");
    return NULL;
}

static bool check_races_and_bounds(WeirSession *session, const char *path, Graph *graph)
{
    /* C has no parallel loops of its own, and says nothing of how far a pointer reaches. */
    if (strcasecmp(path_extension(path), ".c") == 0)
        return true;
    BoundsRule rule =
        strcasecmp(path_extension(path), ".weir") == 0 ? BOUNDS_OF_SOURCE : BOUNDS_OF_SAVED_GRAPH;
    Arena *scratch = arena_create(session->arena);
    bool is_valid = is_dace(path) && analysis_validate(analysis_create(scratch), graph, rule,
                                                       &(Diagnostics){.arena = scratch});
    if (!is_valid && is_dace(path))
        dace_order_racing_maps(graph, &session->diagnostics);
    is_valid =
        is_valid || analysis_validate(analysis_create(scratch), graph, rule, &session->diagnostics);
    arena_destroy(scratch);
    return is_valid;
}

static WeirGraph *wrap(WeirSession *session, Graph *graph)
{
    WeirGraph *wrapped = arena_new(session->arena, WeirGraph);
    *wrapped = (WeirGraph){.session = session, .graph = graph};
    return wrapped;
}

WeirStatus weir_load(WeirSession *session, const char *path, const char *kernel, WeirGraph **graph)
{
    SESSION_ENTER(session);
    Graph *loaded = read_graph(session, path, kernel);
    if (!loaded || !check_races_and_bounds(session, path, loaded))
        return session_leave(session, false);
    *graph = wrap(session, loaded);
    return session_leave(session, true);
}

WeirStatus weir_copy(const WeirGraph *graph, WeirGraph **copy)
{
    WeirSession *session = graph->session;
    SESSION_ENTER(session);
    WeirGraph *made = wrap(session, graph_clone(session->arena, graph->graph));
    for_each (line, graph->applied)
        vector_push(session->arena, &made->applied, *line);
    *copy = made;
    return session_leave(session, true);
}

static const char *parameters_text(Arena *arena, const Graph *graph)
{
    Text text = {.arena = arena};
    for_each (parameter, graph->parameters)
        text_format(&text, "%s%s: %s", text.length > 0 ? ", " : "", (*parameter)->name,
                    variable_type_text(arena, NULL, *parameter));
    return text_string(&text);
}

WeirStatus weir_summarize(const WeirGraph *graph, WeirSummary *summary)
{
    WeirSession *session = graph->session;
    SESSION_ENTER(session);
    Census census = graph_census(session->arena, graph->graph);
    *summary = (WeirSummary){
        .name = graph->graph->name,
        .parameters = parameters_text(session->arena, graph->graph),
        .states = census.states,
        .loops = census.loops,
        .branches = census.branches,
        .maps = census.maps,
        .tasklets = census.tasklets,
        .library = census.library,
        .nested = census.nested,
        .transients = census.transients,
    };
    for_each (parameter, graph->graph->parameters)
        summary->symbols += (*parameter)->kind == VARIABLE_SYMBOL;
    return session_leave(session, true);
}

static bool render(const WeirGraph *graph, WeirFormat format, const WeirViewOptions *options,
                   Text *out)
{
    Diagnostics *diagnostics = &graph->session->diagnostics;
    switch (format) {
    case WEIR_FORMAT_XML:
        xml_write(graph->graph, out);
        return true;
    case WEIR_FORMAT_SCRIPT:
        for_each (line, graph->applied)
            text_format(out, "%s\n", *line);
        return true;
    case WEIR_FORMAT_OUTLINE:
        view_outline(graph->graph, out);
        return true;
    case WEIR_FORMAT_DOT:
    case WEIR_FORMAT_SVG:
    case WEIR_FORMAT_PNG:
    case WEIR_FORMAT_HTML:
        return session_view(graph, format, options, out);
    }
    return report(diagnostics, SEVERITY_USAGE, NOWHERE, "there is no format %d", (int)format);
}

WeirStatus weir_render(const WeirGraph *graph, WeirFormat format, WeirBytes *result)
{
    return weir_view(graph, format, &(WeirViewOptions){0}, result);
}

WeirStatus weir_view(const WeirGraph *graph, WeirFormat format, const WeirViewOptions *options,
                     WeirBytes *result)
{
    WeirSession *session = graph->session;
    SESSION_ENTER(session);
    Text text = {.arena = session->arena};
    if (!render(graph, format, options, &text))
        return session_leave(session, false);
    *result = session_bytes(&text);
    return session_leave(session, true);
}

WeirStatus weir_emit(const WeirGraph *graph, WeirBytes *source, WeirBytes *header)
{
    WeirSession *session = graph->session;
    SESSION_ENTER(session);
    CodegenOptions options = {.target = session->target};
    GeneratedCode code;
    if (!lower_graph(session->arena, graph->graph, &options, &code, &session->diagnostics))
        return session_leave(session, false);
    *source = (WeirBytes){code.source, strlen(code.source)};
    *header = (WeirBytes){code.header, strlen(code.header)};
    return session_leave(session, true);
}
