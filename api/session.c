/* Sessions: their memory, their messages, and the files that they write. */
#include "api/session.h"

#include "base/file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const WeirDiagnostic out_of_memory = {
    .severity = WEIR_ERROR, .text = "out of memory", .rendered = "weir: error: out of memory\n"};

const char *weir_version(void)
{
    return WEIR_VERSION;
}

static void release_locale(void *locale)
{
    freelocale(locale);
}

WeirSession *weir_session_create(void)
{
    Arena *volatile arena = arena_create(NULL);
    jmp_buf handler;
    if (!arena)
        return NULL;
    arena_on_exhaustion(arena, &handler);
    if (setjmp(handler)) {
        arena_destroy(arena);
        return NULL;
    }
    WeirSession *session = arena_new(arena, WeirSession);
    session->arena = session->diagnostics.arena = arena;
    session->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!session->locale)
        arena_exhausted(arena);
    arena_defer(arena, release_locale, session->locale);
    session->target = target_detect();
    arena_on_exhaustion(arena, &session->on_exhaustion);
    return session;
}

void weir_session_destroy(WeirSession *session)
{
    if (session)
        arena_destroy(session->arena);
}

WeirStatus weir_set_target(WeirSession *session, const char *target)
{
    SESSION_ENTER(session);
    const char *problem = target_parse(session->arena, target, &session->target);
    return session_leave(
        session, !problem || report(&session->diagnostics, SEVERITY_USAGE, NOWHERE, "%s", problem));
}

bool session_enter(WeirSession *session)
{
    if (session->is_exhausted)
        return false;
    session->first_of_call = session->diagnostics.list.count;
    session->host_locale = uselocale(session->locale);
    fegetenv(&session->host_arithmetic);
    fesetenv(FE_DFL_ENV);
    return true;
}

static WeirStatus return_to_host(const WeirSession *session, WeirStatus status)
{
    fesetenv(&session->host_arithmetic);
    uselocale(session->host_locale);
    return status;
}

WeirStatus session_exhaust(WeirSession *session)
{
    session->is_exhausted = true;
    return return_to_host(session, WEIR_FAILED);
}

static WeirStatus status_of_failure(WeirSession *session)
{
    Severity worst = SEVERITY_NOTE;
    for (int i = session->first_of_call; i < session->diagnostics.list.count; i++)
        if (session->diagnostics.list.items[i].severity > worst)
            worst = session->diagnostics.list.items[i].severity;
    if (worst < SEVERITY_ERROR)
        report(&session->diagnostics, SEVERITY_INTERNAL, NOWHERE, "weir failed and gave no reason");
    return worst == SEVERITY_ERROR   ? WEIR_REFUSED
           : worst == SEVERITY_USAGE ? WEIR_USAGE
                                     : WEIR_FAILED;
}

WeirStatus session_leave(WeirSession *session, bool succeeded)
{
    return return_to_host(session, succeeded ? WEIR_OK : status_of_failure(session));
}

bool session_owns(WeirSession *session, const WeirSession *owner)
{
    return owner == session || report(&session->diagnostics, SEVERITY_USAGE, NOWHERE,
                                      "objects of two sessions cannot be used together");
}

static WeirStatus take_diagnostic(WeirSession *session, const WeirDiagnostic **taken)
{
    SESSION_ENTER(session);
    if (session->first_unread == session->diagnostics.list.count)
        return session_leave(session, true);
    const Diagnostic *next = &session->diagnostics.list.items[session->first_unread++];
    Text rendered = {.arena = session->arena};
    diagnostic_render(&session->diagnostics, next, &rendered);
    WeirDiagnostic published = {
        .severity = next->severity == SEVERITY_NOTE      ? WEIR_NOTE
                    : next->severity == SEVERITY_WARNING ? WEIR_WARNING
                                                         : WEIR_ERROR,
        .file = next->location.file,
        .line = next->location.line,
        .column = next->location.column,
        .text = next->message,
        .rendered = text_string(&rendered),
    };
    *taken = session_keep(session, published);
    return session_leave(session, true);
}

const WeirDiagnostic *weir_next_diagnostic(WeirSession *session)
{
    const WeirDiagnostic *taken = NULL;
    if (take_diagnostic(session, &taken) == WEIR_OK || session->has_told_exhaustion)
        return taken;
    session->has_told_exhaustion = true;
    return &out_of_memory;
}

static WeirStatus render_messages(WeirSession *session, Text *out)
{
    SESSION_ENTER(session);
    const Diagnostics *diagnostics = &session->diagnostics;
    while (session->first_unread < diagnostics->list.count)
        diagnostic_render(diagnostics, &diagnostics->list.items[session->first_unread++], out);
    return session_leave(session, true);
}

const char *weir_messages(WeirSession *session)
{
    Text text = {.arena = session->arena};
    return render_messages(session, &text) == WEIR_OK ? text_string(&text) : out_of_memory.rendered;
}

static WeirStatus find_suggestion(WeirSession *session, const char *word,
                                  const char *const *candidates, const char **suggestion)
{
    SESSION_ENTER(session);
    StringList list = {0};
    while (candidates[list.count])
        vector_push(session->arena, &list, candidates[list.count]);
    *suggestion = suggest_spelling(session->arena, word, list);
    return session_leave(session, true);
}

const char *weir_suggestion(WeirSession *session, const char *word, const char *const *candidates)
{
    const char *suggestion = "";
    find_suggestion(session, word, candidates, &suggestion);
    return suggestion;
}

const char *session_add_file_read(WeirSession *session, const char *path)
{
    for_each (known, session->files_read)
        if (strcmp(*known, path) == 0)
            return *known;
    const char *copy = arena_string(session->arena, path);
    vector_push(session->arena, &session->files_read, copy);
    return copy;
}

const char *weir_file_read(const WeirSession *session, int position)
{
    return position >= 0 && position < session->files_read.count
               ? session->files_read.items[position]
               : NULL;
}

const char *session_add_source(WeirSession *session, const char *path)
{
    const char *copy = session_add_file_read(session, path);
    vector_push(session->arena, &session->sources, copy);
    return copy;
}

const char *session_add_link(WeirSession *session, const char *link)
{
    return link[0] == '-' ? arena_string(session->arena, link) : session_add_source(session, link);
}

/* Whether writing to one path would destroy what is written to the other, by any spelling. */
static bool is_same_file(const char *left, const char *right)
{
    struct stat first, second;
    if (stat(left, &first) != 0 || stat(right, &second) != 0)
        return strcmp(left, right) == 0;
    return S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool check_destination(WeirSession *session, const WeirFile *files, int position)
{
    const char *path = files[position].path;
    for_each (source, session->sources)
        if (is_same_file(path, *source))
            return report(&session->diagnostics, SEVERITY_USAGE, NOWHERE,
                          "writing '%s' would overwrite the input '%s'", path, *source);
    for (int i = 0; i < position; i++)
        if (is_same_file(path, files[i].path))
            return report(&session->diagnostics, SEVERITY_USAGE, NOWHERE,
                          "two outputs would both be written to '%s'", path);
    return true;
}

static bool check_writable(WeirSession *session, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    const char *folder = arena_format(session->arena, "%.*s.", (int)(path_name(path) - path), path);
    if (exists && S_ISDIR(status.st_mode))
        errno = EISDIR;
    else if (access(exists && !S_ISREG(status.st_mode) ? path : folder, W_OK) == 0)
        return true;
    return report_error(&session->diagnostics, NOWHERE, "cannot write '%s': %s", path,
                        strerror(errno));
}

static bool write_files(WeirSession *session, const WeirFile *files, int count)
{
    VECTOR(OutputFile) outputs = {0};
    for (int i = 0; i < count; i++) {
        WeirBytes contents = files[i].contents;
        if (!check_destination(session, files, i) ||
            (!contents.bytes && !check_writable(session, files[i].path)))
            return false;
        if (contents.bytes)
            vector_push(session->arena, &outputs,
                        (OutputFile){files[i].path, contents.bytes, contents.length});
    }
    return files_write(outputs.items, outputs.count, &session->diagnostics);
}

WeirStatus weir_write(WeirSession *session, const WeirFile *files, int count)
{
    SESSION_ENTER(session);
    return session_leave(session, write_files(session, files, count));
}
