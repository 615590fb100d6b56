/* Counting a graph's work, and profiling a call of it. */
#include "api/session.h"

#include "runtime/lower.h"
#include "runtime/profile.h"
#include "serialize/profile_json.h"
#include "viewer/profile_table.h"

static const WeirFigure *public_figure(WeirSession *session, Figure figure, const char *unit)
{
    WeirFigure published = {
        figure.value, figure.certainty == CERTAINTY_EXACT ? NULL : certainty_name(figure.certainty),
        profile_figure_text(session->arena, figure, unit)};
    return session_keep(session, published);
}

WeirStatus weir_count(const WeirGraph *graph, const WeirInputs *inputs, const WeirCounts **counts)
{
    WeirSession *session = graph->session;
    SESSION_ENTER(session);
    if (!session_owns(session, inputs->session))
        return session_leave(session, false);
    Arena *arena = session->arena;
    Arguments *arguments =
        arguments_measure(arena, graph->graph, inputs->given, &session->diagnostics);
    if (!arguments)
        return session_leave(session, false);
    for (int k = 0; k < arguments->count; k++) {
        Buffer *buffer = &arguments->buffers[k];
        for_each (given, inputs->given)
            if (given->tensor && !buffer->data && !buffer->parameter->strides &&
                strcmp(given->name, buffer->parameter->name) == 0)
                buffer->data = (void *)given->tensor->data;
    }
    const Graph *flat = lower_flattened(arena, graph->graph);
    Accountant *accountant = profile_accountant(arena, flat, arguments);
    Counts found = count_graph(accountant);
    WeirCounts published = {
        .sizes = arguments_sizes_text(arena, arguments),
        .flops = public_figure(session, found.flops, ""),
        .integer_operations = public_figure(session, found.integer_operations, ""),
        .loaded_bytes = public_figure(session, found.loaded, "B"),
        .stored_bytes = public_figure(session, found.stored, "B"),
        .distinct_bytes = public_figure(session, found.distinct, "B"),
        .temporary_bytes = public_figure(
            session, codegen_workspace(arena, flat, session->target, accountant), "B"),
        .threads = session->target.threads,
    };
    *counts = session_keep(session, published);
    return session_leave(session, true);
}

WeirStatus weir_trial_profile(WeirTrial *trial, int repetitions, const WeirTiming **timing,
                              WeirBytes *table, WeirBytes *json)
{
    WeirSession *session = trial->graph->session;
    SESSION_ENTER(session);
    ProfileOptions options = {session->target, trial->link_inputs, repetitions};
    Timing measured;
    const Profile *profile = profile_measure(session->arena, trial->graph->graph, trial->arguments,
                                             &options, &measured, &session->diagnostics);
    if (!profile)
        return session_leave(session, false);
    Text as_table = {.arena = session->arena}, as_json = as_table;
    profile_write_table(profile, &as_table);
    profile_write_json(profile, &as_json);
    *timing = session_keep(session, (WeirTiming){profile->sizes, measured.repetitions,
                                                 measured.best, measured.median});
    *table = session_bytes(&as_table);
    *json = session_bytes(&as_json);
    return session_leave(session, true);
}
