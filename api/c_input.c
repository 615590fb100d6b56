/* C files: choosing their kernels, loading one, and rewriting a whole file. */
#include "api/session.h"

#include "base/file.h"
#include "frontend/c/lower.h"
#include "frontend/c/splice.h"
#include "runtime/lower.h"

typedef VECTOR(CFunction *) Kernels;

static bool add_option(WeirSession *session, const char *option)
{
    bool is_known = option[0] == '-' && option[1] && strchr("IDU", option[1]) && option[2];
    if ((!is_known && strncmp(option, "-std=", 5) != 0) || strpbrk(option, "\r\n"))
        return report(&session->diagnostics, SEVERITY_USAGE, NOWHERE,
                      "'%s' is none of -IFOLDER, -DNAME[=VALUE], -UNAME and -std=NAME", option);
    vector_push(session->arena, &session->c_options, arena_string(session->arena, option));
    return true;
}

WeirStatus weir_add_c_option(WeirSession *session, const char *option)
{
    SESSION_ENTER(session);
    return session_leave(session, add_option(session, option));
}

static CFile *parse(WeirSession *session, const char *path, const char *text)
{
    CFile *file =
        c_file_parse(session->arena, path, text, session->c_options, &session->diagnostics);
    if (file)
        for_each (header, file->headers)
            session_add_source(session, *header);
    return file;
}

static CFunction *function_named(WeirSession *session, const CFile *file, const char *name)
{
    StringList names = {0};
    for_each (function, file->functions) {
        if (strcmp((*function)->name, name) == 0)
            return *function;
        vector_push(session->arena, &names, (*function)->name);
    }
    report_error(&session->diagnostics, (Location){.file = file->path},
                 "this file defines no function '%s'%s", name,
                 suggest_spelling(session->arena, name, names));
    return NULL;
}

/* Those with `#pragma scop`; else those with a loop, but `main` only if it alone has one. */
static Kernels default_kernels(Arena *arena, const CFile *file)
{
    Kernels marked = {0}, looping = {0}, entry = {0};
    for_each (item, file->functions) {
        CFunction *function = *item;
        if (function->has_scop)
            vector_push(arena, &marked, function);
        else if (function->has_loop)
            vector_push(arena, strcmp(function->name, "main") == 0 ? &entry : &looping, function);
    }
    return marked.count > 0 ? marked : looping.count > 0 ? looping : entry;
}

/* An error for a function that was asked for, and otherwise a note. */
static void explain(WeirSession *session, const CFunction *function, CRefusal refusal,
                    bool is_required)
{
    report(&session->diagnostics, is_required ? SEVERITY_ERROR : SEVERITY_NOTE,
           refusal.location.line ? refusal.location : function->location,
           "'%s' %s: weir cannot represent %s%s%s", function->name,
           is_required ? "cannot be a kernel" : "is left as it is", refusal.construct,
           refusal.way_round ? "\n" : "", refusal.way_round ? refusal.way_round : "");
}

static CFunction *only_kernel(WeirSession *session, const CFile *file)
{
    Kernels kernels = default_kernels(session->arena, file);
    if (kernels.count == 0)
        for_each (function, file->functions)
            vector_push(session->arena, &kernels, *function);
    if (kernels.count == 1)
        return kernels.items[0];
    Text names = {.arena = session->arena};
    for_each (function, kernels)
        text_format(&names, "%s%s", names.length > 0 ? ", " : "", (*function)->name);
    report_error(&session->diagnostics, (Location){.file = file->path}, "%s%s",
                 kernels.count > 0 ? "this file has several kernels; choose one with --kernel\n"
                                   : "this file defines no function",
                 text_string(&names));
    return NULL;
}

Graph *session_read_c(WeirSession *session, const char *path, const char *text, const char *kernel)
{
    CFile *file = parse(session, path, text);
    CFunction *function = !file    ? NULL
                          : kernel ? function_named(session, file, kernel)
                                   : only_kernel(session, file);
    if (!function)
        return NULL;
    CRefusal refusal = {0};
    Graph *graph = c_lower(session->arena, file, function, &refusal);
    if (!graph)
        explain(session, function, refusal, true);
    return graph;
}

/* ---- The whole file */

typedef struct {
    WeirSession *session;
    CFile *file;
    bool are_named; /* so that none may be left as it is */
    VECTOR(CReplacement) replacements;
    VECTOR(Optimizer) optimizers; /* one for each replacement */
} Rewriting;

static bool choose_named(Rewriting *rewriting, const char *const *names, Kernels *chosen)
{
    Arena *arena = rewriting->session->arena;
    Table named = {0};
    for (; *names; names++) {
        const CFunction *function = function_named(rewriting->session, rewriting->file, *names);
        if (!function)
            return false;
        table_put(arena, &named, function, function);
    }
    for_each (function, rewriting->file->functions)
        if (table_get(&named, *function))
            vector_push(arena, chosen, *function);
    return true;
}

static bool load_kernel(Rewriting *rewriting, CFunction *function)
{
    WeirSession *session = rewriting->session;
    CReplacement replacement = {.function = function};
    CRefusal refusal = {0};
    Graph *graph = c_lower(session->arena, rewriting->file, function, &refusal);
    if (!graph ||
        !c_function_assumptions(rewriting->file, function, &replacement.assumptions, &refusal) ||
        !c_splice_can_name(session->arena, &replacement.assumptions, graph, &refusal)) {
        explain(session, function, refusal, rewriting->are_named);
        return !rewriting->are_named;
    }
    vector_push(session->arena, &rewriting->replacements, replacement);
    vector_push(session->arena, &rewriting->optimizers,
                session_optimizer(&(WeirGraph){.session = session, .graph = graph}));
    return true;
}

/* Each kernel has helpers of its own, since other -D options may leave any of them out. */
static bool generate(Rewriting *rewriting, CReplacement *replacement, const Graph *graph,
                     int *prefixes_tried)
{
    WeirSession *session = rewriting->session;
    const char *prefix = c_splice_prefix(session->arena, &replacement->assumptions, prefixes_tried);
    CodegenOptions options = {.target = session->target};
    EmbeddedCode code = {0};
    if (!lower_embedded(session->arena, codegen_embedding(session->arena, &options, prefix), graph,
                        &code, &session->diagnostics))
        return false;
    if (code.obstacle) {
        report(&session->diagnostics, rewriting->are_named ? SEVERITY_ERROR : SEVERITY_NOTE,
               replacement->function->location, "'%s' %s: %s", replacement->function->name,
               rewriting->are_named ? "cannot be a kernel" : "is left as it is", code.obstacle);
        return !rewriting->are_named;
    }
    replacement->prefix = prefix;
    replacement->prelude = code.prelude;
    replacement->dispatch = code.dispatch;
    replacement->identifiers = code.identifiers;
    return true;
}

static bool rewrite(Rewriting *rewriting, const char *const *kernels, const WeirSteps *steps,
                    Text *out)
{
    WeirSession *session = rewriting->session;
    Kernels chosen = {0};
    if (!rewriting->are_named)
        chosen = default_kernels(session->arena, rewriting->file);
    else if (!choose_named(rewriting, kernels, &chosen))
        return false;
    if (chosen.count == 0)
        report(
            &session->diagnostics, SEVERITY_WARNING, (Location){.file = rewriting->file->path},
            "no function in this file has a loop without input or output, so it is left as it is");
    for_each (function, chosen)
        if (!load_kernel(rewriting, *function))
            return false;
    if (!session_apply_across(steps, rewriting->optimizers.items, rewriting->optimizers.count))
        return false;
    for_each (optimizer, rewriting->optimizers)
        session_explain(session, optimizer);
    int prefixes_tried = 0;
    for (int i = 0; i < rewriting->replacements.count; i++)
        if (!generate(rewriting, &rewriting->replacements.items[i],
                      rewriting->optimizers.items[i].graph, &prefixes_tried))
            return false;
    c_splice(rewriting->file, rewriting->replacements.items, rewriting->replacements.count, out);
    return true;
}

WeirStatus weir_rewrite_c(WeirSession *session, const char *path, const char *const *kernels,
                          const WeirSteps *steps, WeirBytes *source)
{
    SESSION_ENTER(session);
    if (!session_owns(session, steps->session))
        return session_leave(session, false);
    const char *name = session_add_source(session, path);
    const char *text = file_read_source(session->arena, name, &session->diagnostics);
    Rewriting rewriting = {.session = session,
                           .file = text ? parse(session, name, text) : NULL,
                           .are_named = kernels && kernels[0]};
    Text out = {.arena = session->arena};
    if (!rewriting.file || !rewrite(&rewriting, kernels, steps, &out))
        return session_leave(session, false);
    *source = session_bytes(&out);
    return session_leave(session, true);
}
