/* Tuning a trial's graph by measurement. */
#include "api/session.h"

#include "runtime/tuner.h"

typedef struct {
    const WeirTuneOptions *options;
    const char *sizes;
} Relay;

static WeirTuneProgress published(const Relay *relay, const TuneProgress *progress)
{
    return (WeirTuneProgress){
        .sizes = relay->sizes,
        .elapsed = progress->elapsed,
        .seconds = progress->seconds,
        .speedup = progress->speedup,
        .timed = progress->timed,
        .failed = progress->failed,
        .resumed = progress->resumed,
        .is_complete = progress->is_complete,
        .news = progress->news,
    };
}

static bool should_stop(void *context, const TuneProgress *progress)
{
    const Relay *relay = context;
    WeirTuneProgress news = published(relay, progress);
    return relay->options->watch && relay->options->watch(relay->options->context, &news);
}

/* The lines of `script` that `other` has not, or has fewer times. */
static void write_difference(StringList script, StringList other, char sign, Text *out)
{
    Table counts = {0};
    for_each (line, other) {
        if (!table_get_text(&counts, *line))
            table_put_text(out->arena, &counts, *line, arena_new(out->arena, int));
        ++*(int *)table_get_text(&counts, *line);
    }
    for_each (line, script) {
        int *count = table_get_text(&counts, *line);
        if (!count || --*count < 0)
            text_format(out, "%c %s\n", sign, *line);
    }
}

WeirStatus weir_tune(const WeirTrial *trial, const WeirSteps *steps, const WeirTuneOptions *options,
                     const WeirTuneProgress **outcome, WeirBytes *script, WeirBytes *changes)
{
    WeirSession *session = trial->graph->session;
    SESSION_ENTER(session);
    if (!session_owns(session, steps->session))
        return session_leave(session, false);
    TuneProblem problem = {trial->graph->graph, steps->stages, session->target, trial->arguments,
                           trial->link_inputs};
    ScriptStage highest = {.level = PIPELINE_LEVEL_LIMIT};
    if (problem.stages.count == 0)
        problem.stages = (ScriptStages){.items = &highest, .count = 1};
    Relay relay = {options, arguments_sizes_text(session->arena, trial->arguments)};
    TuneOptions search = {options->budget, options->restarts != 0, should_stop, &relay};
    TuneResult result;
    if (!tuner_run(session->arena, &problem, &search, &result, &session->diagnostics))
        return session_leave(session, false);

    Text lines = {.arena = session->arena}, difference = lines;
    for_each (line, result.best)
        text_format(&lines, "%s\n", *line);
    write_difference(result.start, result.best, '-', &difference);
    write_difference(result.best, result.start, '+', &difference);
    *outcome = session_keep(session, published(&relay, &result.progress));
    *script = session_bytes(&lines);
    *changes = session_bytes(&difference);
    return session_leave(session, true);
}
