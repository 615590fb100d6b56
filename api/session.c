/* Sessions: their memory and their messages. */
#include "api/session.h"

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
