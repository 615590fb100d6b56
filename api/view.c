/* Pictures and the page, by the caller's options. */
#include "api/page.h"
#include "api/session.h"

#include "serialize/profile_json.h"

static const Variable *symbol_named(Arena *arena, const Graph *graph, const char *name,
                                    Diagnostics *diagnostics)
{
    StringList names = {0};
    for_each (parameter, graph->parameters) {
        if ((*parameter)->kind != VARIABLE_SYMBOL)
            continue;
        if (strcmp((*parameter)->name, name) == 0)
            return *parameter;
        vector_push(arena, &names, (*parameter)->name);
    }
    report(diagnostics, SEVERITY_USAGE, NOWHERE, "'%s' has no size '%s'%s", graph->name, name,
           suggest_spelling(arena, name, names));
    return NULL;
}

/* Reads "n=4, m=3". */
static bool add_sizes(Arena *arena, const Graph *graph, const char *text, ViewOptions *options,
                      Diagnostics *diagnostics)
{
    for (char *rest = arena_string(arena, text), *word; (word = strsep(&rest, ","));) {
        word += strspn(word, " ");
        if (!*word)
            continue;
        const char *name = strsep(&word, "=");
        const Variable *symbol = symbol_named(arena, graph, name, diagnostics);
        if (!symbol)
            return false;
        Value value;
        if (!word || !argument_read_number(word, TYPE_I64, &value) ||
            (symbol->is_size && value.integer < 0))
            return report(diagnostics, SEVERITY_USAGE, NOWHERE,
                          "'%s' takes a whole number%s, not '%s'", name,
                          symbol->is_size ? " from 0 up" : "", word ? word : "");
        vector_push(arena, &options->sizes, (ViewSize){name, value.integer});
    }
    return true;
}

static bool read_options(Arena *arena, const WeirGraph *graph, const WeirViewOptions *given,
                         ViewOptions *options)
{
    WeirSession *session = graph->session;
    Diagnostics *diagnostics = &session->diagnostics;
    *options = (ViewOptions){.depth = given->depth > 0 ? given->depth : 0, .focus = given->focus};
    if (given->profile) {
        options->profile =
            profile_read_json(arena, session_add_source(session, given->profile), diagnostics);
        if (!options->profile)
            return false;
        /* The viewer refuses another kernel's profile, with a better message. */
        add_sizes(arena, graph->graph, options->profile->sizes, options,
                  &(Diagnostics){.arena = arena});
    }
    return !given->sizes || add_sizes(arena, graph->graph, given->sizes, options, diagnostics);
}

bool session_view(const WeirGraph *graph, WeirFormat format, const WeirViewOptions *given,
                  Text *out)
{
    Diagnostics *diagnostics = &graph->session->diagnostics;
    Arena *arena = arena_create(graph->session->arena);
    ViewOptions options;
    bool succeeded = read_options(arena, graph, given, &options);
    if (succeeded && format == WEIR_FORMAT_HTML)
        succeeded =
            page_make(arena, graph, given->original ? given->original : graph, &options, out);
    else if (succeeded && format == WEIR_FORMAT_DOT)
        succeeded = view_dot(graph->graph, &options, out, diagnostics);
    else if (succeeded)
        succeeded = view_picture(graph->graph, &options, format == WEIR_FORMAT_SVG ? "svg" : "png",
                                 out, diagnostics);
    arena_destroy(arena);
    return succeeded;
}
