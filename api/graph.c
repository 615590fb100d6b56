/* Copying graphs, and turning them into summaries, pictures, saved graphs and C. */
#include "api/session.h"

#include "graph/print.h"
#include "graph/rewrite.h"
#include "runtime/lower.h"
#include "serialize/xml.h"
#include "viewer/view.h"

WeirStatus weir_copy(const WeirGraph *graph, WeirGraph **copy)
{
    WeirSession *session = graph->session;
    SESSION_ENTER(session);
    WeirGraph *made =
        session_keep(session, (WeirGraph){.session = session,
                                          .graph = graph_clone(session->arena, graph->graph)});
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

WeirStatus weir_summarize(const WeirGraph *graph, const WeirSummary **summary)
{
    WeirSession *session = graph->session;
    SESSION_ENTER(session);
    Census census = graph_census(session->arena, graph->graph);
    WeirSummary found = {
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
        found.symbols += (*parameter)->kind == VARIABLE_SYMBOL;
    *summary = session_keep(session, found);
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

WeirStatus weir_render(const WeirGraph *graph, WeirFormat format, const WeirViewOptions *options,
                       WeirBytes *result)
{
    WeirSession *session = graph->session;
    SESSION_ENTER(session);
    Text text = {.arena = session->arena};
    if (!render(graph, format, options ? options : &(WeirViewOptions){0}, &text))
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
