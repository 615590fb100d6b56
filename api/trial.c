/* Giving a graph its inputs, and running or verifying it on them. */
#include "api/session.h"

#include "base/file.h"
#include "base/headroom.h"
#include "graph/linkage.h"
#include "runtime/overflow.h"
#include "runtime/run.h"
#include "runtime/stepwise.h"

#include <strings.h>

WeirStatus weir_inputs_create(WeirSession *session, uint64_t seed, WeirInputs **inputs)
{
    SESSION_ENTER(session);
    *inputs = session_keep(session, (WeirInputs){.session = session, .seed = seed});
    return session_leave(session, true);
}

static bool set_input(WeirInputs *inputs, const char *name, const char *value)
{
    WeirSession *session = inputs->session;
    Given given = {.name = arena_string(session->arena, name)};
    if (strcasecmp(path_extension(value), ".npy") == 0) {
        Tensor *tensor = arena_new(session->arena, Tensor);
        if (!npy_read(session->arena, session_add_source(session, value), tensor,
                      &session->diagnostics))
            return false;
        given.tensor = tensor;
    } else {
        given.text = arena_string(session->arena, value);
    }
    vector_push(session->arena, &inputs->given, given);
    return true;
}

WeirStatus weir_inputs_set(WeirInputs *inputs, const char *name, const char *value)
{
    SESSION_ENTER(inputs->session);
    return session_leave(inputs->session, set_input(inputs, name, value));
}

WeirStatus weir_inputs_link(WeirInputs *inputs, const char *link)
{
    WeirSession *session = inputs->session;
    SESSION_ENTER(session);
    vector_push(session->arena, &inputs->link_inputs, session_add_link(session, link));
    return session_leave(session, true);
}

/* Compiled code checks no subscript, so a guessed length is not good enough for it. */
static bool check_lengths_known(WeirSession *session, const Graph *graph, GivenList given)
{
    for (int k = 0; k < graph->parameters.count; k++) {
        const Variable *array = graph->parameters.items[k];
        bool is_known = !linkage_is_unbounded(session->arena, graph, k);
        for_each (item, given)
            is_known |= item->tensor && strcmp(item->name, array->name) == 0;
        if (!is_known)
            return report_error(&session->diagnostics, array->location,
                                "how far '%s' reaches into '%s' does not follow from its sizes\n"
                                "give the array as %s=FILE.npy, or declare it with its extent",
                                graph->name, array->name, array->name);
    }
    return true;
}

WeirStatus weir_trial_create(const WeirGraph *graph, const WeirInputs *inputs, WeirTrial **trial)
{
    WeirSession *session = graph->session;
    SESSION_ENTER(session);
    if (!session_owns(session, inputs->session))
        return session_leave(session, false);
    Diagnostics *diagnostics = &session->diagnostics;
    Arguments *arguments =
        arguments_lay_out(session->arena, graph->graph, inputs->given, diagnostics);
    if (!arguments || !check_lengths_known(session, graph->graph, inputs->given) ||
        !overflow_check(session->arena, graph->graph, arguments, diagnostics))
        return session_leave(session, false);
    arguments_fill(session->arena, arguments, inputs->given, inputs->seed);
    *trial = session_keep(session, (WeirTrial){graph, inputs->link_inputs, arguments});
    return session_leave(session, true);
}

WeirStatus weir_trial_run(WeirTrial *trial, int repetitions, const WeirTiming **timing)
{
    WeirSession *session = trial->graph->session;
    SESSION_ENTER(session);
    Diagnostics *diagnostics = &session->diagnostics;
    Program *program = program_build(session->arena, trial->graph->graph, session->target,
                                     trial->link_inputs, diagnostics);
    Timing measured;
    if (!program || !program_time(program, trial->arguments, repetitions, &measured, diagnostics))
        return session_leave(session, false);
    *timing =
        session_keep(session, (WeirTiming){arguments_sizes_text(session->arena, trial->arguments),
                                           measured.repetitions, measured.best, measured.median});
    return session_leave(session, true);
}

WeirStatus weir_trial_get(const WeirTrial *trial, const char *name, WeirBytes *npy)
{
    WeirSession *session = trial->graph->session;
    SESSION_ENTER(session);
    const Buffer *buffer = arguments_find(trial->arguments, name, &session->diagnostics);
    if (!buffer ||
        !headroom_check((double)buffer_bytes(buffer),
                        arena_format(session->arena, "saving '%s'", name), &session->diagnostics))
        return session_leave(session, false);
    if (npy) {
        Tensor tensor = buffer_tensor(session->arena, buffer);
        Text out = {.arena = session->arena};
        npy_write(&tensor, &out);
        *npy = session_bytes(&out);
    }
    return session_leave(session, true);
}

static VerifyOptions verify_options(const WeirInputs *inputs)
{
    return (VerifyOptions){inputs->given, inputs->seed, inputs->session->target,
                           inputs->link_inputs};
}

WeirStatus weir_apply_verifying(WeirGraph *graph, const WeirSteps *steps, const WeirInputs *inputs,
                                int *verified)
{
    SESSION_ENTER(graph->session);
    Optimizer optimizer = session_optimizer(graph);
    Stepwise stepwise;
    if (!session_owns(graph->session, inputs->session) ||
        !stepwise_start(&stepwise, &optimizer, verify_options(inputs)) ||
        !session_apply(graph, steps, &optimizer) || stepwise.has_failed)
        return session_leave(graph->session, false);
    *verified = stepwise.verified;
    return session_leave(graph->session, true);
}

WeirStatus weir_verify(const WeirGraph *original, const WeirGraph *transformed,
                       const WeirInputs *inputs, const WeirVerdict **verdict)
{
    WeirSession *session = original->session;
    SESSION_ENTER(session);
    VerifyOptions options = verify_options(inputs);
    VerifyReport result = {0};
    if (!session_owns(session, transformed->session) || !session_owns(session, inputs->session) ||
        !verify_graphs(session->arena, original->graph, transformed->graph, &options, &result,
                       &session->diagnostics))
        return session_leave(session, false);
    Text sizes = {.arena = session->arena};
    for_each (line, result.sizes)
        text_format(&sizes, "%s\n", *line);
    WeirVerdict published = {
        .compared = result.sizes.count,
        .sizes = text_string(&sizes),
        .faulty = result.faulty,
        .too_large = result.too_large,
        .first_fault = result.first_fault,
        .tolerance = result.tolerance,
    };
    *verdict = session_keep(session, published);
    return session_leave(session, true);
}
