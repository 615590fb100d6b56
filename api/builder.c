/* Building a graph one part at a time. */
#include "api/session.h"

#include "frontend/draft.h"

struct WeirBuilder {
    WeirSession *session;
    Draft *draft;
    WeirStatus status; /* of the first call that failed */
};

/* Like SESSION_ENTER, but a builder that has failed only repeats its status. */
#define BUILDER_ENTER(builder)             \
    do {                                   \
        if ((builder)->status != WEIR_OK)  \
            return (builder)->status;      \
        SESSION_ENTER((builder)->session); \
    } while (0)

static WeirStatus leave(WeirBuilder *builder, bool succeeded)
{
    return builder->status = session_leave(builder->session, succeeded);
}

WeirStatus weir_builder_create(WeirSession *session, const char *name, WeirBuilder **builder)
{
    SESSION_ENTER(session);
    Draft *draft = draft_create(session->arena, name, &session->diagnostics);
    if (draft)
        *builder = session_keep(session, (WeirBuilder){.session = session, .draft = draft});
    return session_leave(session, draft != NULL);
}

static bool add(WeirBuilder *builder, WeirPart part, const char *name, const char *text)
{
    static const DraftPart parts[] = {
        [WEIR_PART_PARAMETER] = DRAFT_PARAMETER,
        [WEIR_PART_TRANSIENT] = DRAFT_TRANSIENT,
        [WEIR_PART_CONSTANT] = DRAFT_CONSTANT,
        [WEIR_PART_FUNCTION] = DRAFT_FUNCTION,
        [WEIR_PART_STATEMENT] = DRAFT_STATEMENT,
        [WEIR_PART_MAP] = DRAFT_MAP,
        [WEIR_PART_LOOP] = DRAFT_LOOP,
        [WEIR_PART_WHILE] = DRAFT_WHILE,
        [WEIR_PART_IF] = DRAFT_IF,
    };
    if (part == WEIR_PART_ELSE && (name || text))
        return report(&builder->session->diagnostics, SEVERITY_USAGE, NOWHERE,
                      "WEIR_PART_ELSE takes neither a name nor text");
    if (part == WEIR_PART_ELSE)
        return draft_else(builder->draft);
    if ((unsigned)part >= (unsigned)COUNT_OF(parts))
        return report(&builder->session->diagnostics, SEVERITY_USAGE, NOWHERE,
                      "there is no part %d", (int)part);
    return draft_add(builder->draft, parts[part], name, text);
}

WeirStatus weir_builder_add(WeirBuilder *builder, WeirPart part, const char *name, const char *text)
{
    BUILDER_ENTER(builder);
    return leave(builder, add(builder, part, name, text));
}

WeirStatus weir_builder_call(WeirBuilder *builder, const char *label, const WeirGraph *callee,
                             const char *arguments)
{
    BUILDER_ENTER(builder);
    return leave(builder, session_owns(builder->session, callee->session) &&
                              draft_call(builder->draft, label, callee->graph,
                                         callee->applied.count, arguments));
}

WeirStatus weir_builder_end(WeirBuilder *builder)
{
    BUILDER_ENTER(builder);
    return leave(builder, draft_end(builder->draft));
}

WeirStatus weir_builder_finish(WeirBuilder *builder, WeirGraph **graph)
{
    BUILDER_ENTER(builder);
    return leave(builder,
                 session_admit_kernel(builder->session, draft_finish(builder->draft), graph));
}
