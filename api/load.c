/* Reading a graph from a file or from memory, and validating it. */
#include "api/session.h"

#include "analysis/analysis.h"
#include "base/file.h"
#include "frontend/dace.h"
#include "frontend/kernel.h"
#include "graph/validate.h"
#include "serialize/xml.h"

#include <strings.h>

typedef enum { LANGUAGE_KERNEL, LANGUAGE_C, LANGUAGE_SAVED, LANGUAGE_DACE } Language;

typedef struct {
    const char *extension;
    Language language;
    size_t size_limit;
} FileKind;

static const FileKind *find_kind(WeirSession *session, const char *file)
{
    static const FileKind kinds[] = {
        {".weir", LANGUAGE_KERNEL, SOURCE_SIZE_LIMIT}, {".c", LANGUAGE_C, SOURCE_SIZE_LIMIT},
        {".xml", LANGUAGE_SAVED, SOURCE_SIZE_LIMIT},   {".sdfg", LANGUAGE_DACE, DACE_SIZE_LIMIT},
        {".sdfgz", LANGUAGE_DACE, DACE_SIZE_LIMIT},
    };
    for (int k = 0; k < COUNT_OF(kinds); k++)
        if (strcasecmp(path_extension(file), kinds[k].extension) == 0)
            return &kinds[k];
    report_error(
        &session->diagnostics, (Location){.file = file},
        "cannot tell from its name what this file holds; give a .c, .weir, .sdfg or .xml file");
    return NULL;
}

static Graph *read_dace(WeirSession *session, const char *file, const Text *contents,
                        const char *kernel)
{
    Graph *graph = dace_read(session->arena, file, contents, &session->diagnostics);
    if (!graph || !kernel || strcmp(kernel, graph->name) == 0)
        return graph;
    report_error(&session->diagnostics, (Location){.file = file}, "this graph is '%s', not '%s'",
                 graph->name, kernel);
    return NULL;
}

static Graph *read_graph(WeirSession *session, Language language, const char *file,
                         const Text *contents, const char *kernel)
{
    Diagnostics *diagnostics = &session->diagnostics;
    if (language == LANGUAGE_SAVED)
        return xml_read(session->arena, file, contents, kernel, diagnostics);
    if (language == LANGUAGE_DACE)
        return read_dace(session, file, contents, kernel);
    if (!file_check_source(file, contents, diagnostics))
        return NULL;
    const char *text = arena_string(session->arena, text_string(contents));
    return language == LANGUAGE_C ? session_read_c(session, file, text, kernel)
                                  : kernel_read(session->arena, file, text, kernel, diagnostics);
}

static bool check_races_and_bounds(WeirSession *session, Language language, Graph *graph)
{
    BoundsRule rule = language == LANGUAGE_KERNEL ? BOUNDS_OF_SOURCE : BOUNDS_OF_SAVED_GRAPH;
    Arena *scratch = arena_create(session->arena);
    bool is_valid =
        language == LANGUAGE_DACE &&
        analysis_validate(analysis_create(scratch), graph, rule, &(Diagnostics){.arena = scratch});
    if (!is_valid && language == LANGUAGE_DACE)
        dace_order_racing_maps(graph, &session->diagnostics);
    is_valid =
        is_valid || analysis_validate(analysis_create(scratch), graph, rule, &session->diagnostics);
    arena_destroy(scratch);
    return is_valid;
}

/* The readers of C and of saved graphs check a graph's form themselves. C has no parallel loops of
   its own, and says nothing of how far a pointer reaches. */
static bool admit(WeirSession *session, Language language, Graph *graph, WeirGraph **result)
{
    bool has_form = language == LANGUAGE_C || language == LANGUAGE_SAVED;
    if (!graph || (!has_form && !graph_validate(graph, &session->diagnostics)) ||
        (language != LANGUAGE_C && !check_races_and_bounds(session, language, graph)))
        return false;
    *result = session_keep(session, (WeirGraph){.session = session, .graph = graph});
    return true;
}

bool session_admit_kernel(WeirSession *session, Graph *graph, WeirGraph **result)
{
    return admit(session, LANGUAGE_KERNEL, graph, result);
}

/* Reads the file unless `given` holds its bytes. */
static bool load(WeirSession *session, const char *name, const WeirBytes *given, const char *kernel,
                 WeirGraph **result)
{
    const char *file = arena_string(session->arena, name);
    const FileKind *kind = find_kind(session, file);
    if (!kind)
        return false;
    if (given && given->length > kind->size_limit)
        return report_error(&session->diagnostics, (Location){.file = file},
                            "the text is larger than the limit of %zu MiB", kind->size_limit >> 20);
    if (!given)
        (kind->language == LANGUAGE_SAVED ? session_add_file_read : session_add_source)(session,
                                                                                        file);

    Text contents = {.arena = arena_create(session->arena)};
    if (given)
        text_append_bytes(&contents, given->bytes, given->length);
    Graph *graph = given || file_read(file, kind->size_limit, &contents, &session->diagnostics)
                       ? read_graph(session, kind->language, file, &contents, kernel)
                       : NULL;
    arena_destroy(contents.arena);
    return admit(session, kind->language, graph, result);
}

WeirStatus weir_load(WeirSession *session, const char *path, const char *kernel, WeirGraph **graph)
{
    SESSION_ENTER(session);
    return session_leave(session, load(session, path, NULL, kernel, graph));
}

WeirStatus weir_load_text(WeirSession *session, const char *name, const char *text, size_t length,
                          const char *kernel, WeirGraph **graph)
{
    SESSION_ENTER(session);
    return session_leave(session, load(session, name, &(WeirBytes){text, length}, kernel, graph));
}
