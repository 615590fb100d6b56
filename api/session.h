/* What the parts of api/ share. */
#ifndef API_SESSION_H
#define API_SESSION_H

#include "api/weir.h"
#include "runtime/arguments.h"
#include "transforms/script.h"

#include <fenv.h>
#include <locale.h>

struct WeirSession {
    Arena *arena;
    Diagnostics diagnostics;
    int first_unread;      /* diagnostic that the caller has not taken */
    int first_of_call;     /* diagnostic of the call in progress */
    StringList sources;    /* files that have been read and must not be written */
    StringList files_read; /* those and saved graphs, each once */
    StringList c_options;
    Target target;
    bool explains;
    Text explanation; /* that `weir_explanation` has not returned */
    jmp_buf on_exhaustion;
    bool is_exhausted, has_told_exhaustion;
    locale_t locale; /* "C" */
    /* The calling thread's, which a call replaces until it returns. */
    locale_t host_locale;
    fenv_t host_arithmetic;
};

struct WeirGraph {
    WeirSession *session;
    Graph *graph;
    StringList applied;
};

struct WeirSteps {
    WeirSession *session;
    ScriptStages stages;
    int text_count;
};

struct WeirInputs {
    WeirSession *session;
    uint64_t seed;
    GivenList given;
    StringList link_inputs;
};

struct WeirTrial {
    const WeirGraph *graph;
    StringList link_inputs;
    Arguments *arguments;
};

/* Every public function that returns a status begins with SESSION_ENTER, which returns from it if
   memory runs out, and ends with `return session_leave(...)`. They never call each other. Between
   the two, the thread has the C locale and the default floating-point environment, so that numbers
   are read, folded and printed alike in every host. */
#define SESSION_ENTER(session)                \
    do {                                      \
        if (!session_enter(session))          \
            return WEIR_FAILED;               \
        if (setjmp((session)->on_exhaustion)) \
            return session_exhaust(session);  \
    } while (0)

bool session_enter(WeirSession *session);
WeirStatus session_exhaust(WeirSession *session);

/* A failure takes its status from the worst diagnostic of the call. */
WeirStatus session_leave(WeirSession *session, bool succeeded);

/* A pointer to a copy of a struct, which lives as long as the session. */
#define session_keep(session, ...)          \
    ((__typeof__(__VA_ARGS__) *)arena_copy( \
        (session)->arena, (__typeof__(__VA_ARGS__)[]){__VA_ARGS__}, 1, sizeof(__VA_ARGS__)))

/* Refuses an object whose `owner` is another session. */
bool session_owns(WeirSession *session, const WeirSession *owner);

/* Lists a file for `weir_file_read`, and returns the session's copy of its path. */
const char *session_add_file_read(WeirSession *session, const char *path);

/* The same, and protects the file from `weir_write`. */
const char *session_add_source(WeirSession *session, const char *path);

/* The same for a link input, which may be an option instead. */
const char *session_add_link(WeirSession *session, const char *link);

/* An optimizer that carries on from the steps that `graph` has had, and running it there. */
Optimizer session_optimizer(const WeirGraph *graph);
bool session_apply(WeirGraph *graph, const WeirSteps *steps, Optimizer *optimizer);

/* Applies steps to the kernels of one file. A step that names a label passes over those that lack
   it, unless all do. */
bool session_apply_across(const WeirSteps *steps, Optimizer *kernels, int count);

/* The graph of one function of a C file; `kernel` may be NULL. */
Graph *session_read_c(WeirSession *session, const char *path, const char *text, const char *kernel);

/* Validates a graph of the kernel language, which may be NULL, and wraps it. */
bool session_admit_kernel(WeirSession *session, Graph *graph, WeirGraph **result);

/* DOT, SVG, PNG or HTML. */
bool session_view(const WeirGraph *graph, WeirFormat format, const WeirViewOptions *given,
                  Text *out);

/* Adds the remarks of an optimizer to the explanation, if one is wanted. */
void session_explain(WeirSession *session, const Optimizer *optimizer);

static inline WeirBytes session_bytes(const Text *text)
{
    return (WeirBytes){text_string(text), text->length};
}

#endif
