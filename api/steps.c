/* Lists of steps: reading, applying, describing and matching them. */
#include "api/session.h"

#include "base/file.h"
#include "graph/validate.h"
#include "transforms/listing.h"
#include "transforms/reference.h"

WeirStatus weir_steps_create(WeirSession *session, WeirSteps **steps)
{
    SESSION_ENTER(session);
    *steps = arena_new(session->arena, WeirSteps);
    (*steps)->session = session;
    return session_leave(session, true);
}

static bool add_script(WeirSteps *steps, const char *file, const char *text)
{
    WeirSession *session = steps->session;
    ScriptStage stage = {0};
    if (!script_parse(session->arena, file, text, &stage.script, &session->diagnostics))
        return false;
    vector_push(session->arena, &steps->stages, stage);
    return true;
}

WeirStatus weir_steps_add_file(WeirSteps *steps, const char *path)
{
    WeirSession *session = steps->session;
    SESSION_ENTER(session);
    const char *file = session_add_source(session, path);
    const char *text = file_read_source(session->arena, file, &session->diagnostics);
    return session_leave(session, text && add_script(steps, file, text));
}

WeirStatus weir_steps_add_text(WeirSteps *steps, const char *text)
{
    WeirSession *session = steps->session;
    SESSION_ENTER(session);
    const char *file = arena_format(session->arena, "<step %d>", ++steps->text_count);
    diagnostics_add_source(&session->diagnostics, file, text);
    return session_leave(session, add_script(steps, file, arena_string(session->arena, text)));
}

static bool add_level(WeirSteps *steps, int level)
{
    if (level < 0 || level > PIPELINE_LEVEL_LIMIT)
        return report(&steps->session->diagnostics, SEVERITY_USAGE, NOWHERE,
                      "there is no -O%d; the highest level is -O%d", level, PIPELINE_LEVEL_LIMIT);
    vector_push(steps->session->arena, &steps->stages, (ScriptStage){.level = level});
    return true;
}

WeirStatus weir_steps_add_level(WeirSteps *steps, int level)
{
    SESSION_ENTER(steps->session);
    return session_leave(steps->session, add_level(steps, level));
}

/* The graph was valid before, so any fault but its size is weir's own. */
static bool check_result(WeirSession *session, const Graph *graph)
{
    Diagnostics faults = {.arena = session->arena};
    Validity validity = graph_judge(graph, &faults);
    if (validity == GRAPH_PAST_LIMIT)
        return report_error(&session->diagnostics, faults.list.items->location,
                            "the steps took the graph past a limit\n%s",
                            faults.list.items->message);
    return validity == GRAPH_VALID ||
           report(&session->diagnostics, SEVERITY_INTERNAL, NOWHERE,
                  "the steps left a graph that is not valid\n%s", diagnostics_render(&faults));
}

Optimizer session_optimizer(const WeirGraph *graph)
{
    return (Optimizer){
        .graph = graph->graph,
        .target = graph->session->target,
        .diagnostics = &graph->session->diagnostics,
        .applied = graph->applied,
        .explains = graph->session->explains,
    };
}

bool session_apply(WeirGraph *graph, const WeirSteps *steps, Optimizer *optimizer)
{
    if (!session_owns(graph->session, steps->session))
        return false;
    bool succeeded = true;
    for_each (stage, steps->stages)
        succeeded = succeeded && script_run(optimizer, stage->script) &&
                    pipeline_run(optimizer, stage->level);
    graph->graph = optimizer->graph;
    graph->applied = optimizer->applied;
    session_explain(graph->session, optimizer);
    return succeeded && (steps->stages.count == 0 || check_result(graph->session, graph->graph));
}

static bool run_across(WeirSession *session, Command *command, Optimizer *kernels, int count)
{
    Script script = {.items = command, .count = 1};
    bool has_run = false;
    for (int i = 0; i < count; i++) {
        if (!script_finds_targets(kernels[i].graph, command))
            continue;
        has_run = true;
        if (!script_run(&kernels[i], script))
            return count > 1 && report(&session->diagnostics, SEVERITY_NOTE, NOWHERE,
                                       "that was in the kernel '%s'", kernels[i].graph->name);
    }
    if (has_run)
        return true;
    if (count > 0)
        return script_run(&kernels[0], script); /* which says what is missing */
    return command->is_optional || script_finds_targets(NULL, command) ||
           report_error(&session->diagnostics, command->location,
                        "the file has no kernel for this step to apply to");
}

bool session_apply_across(const WeirSteps *steps, Optimizer *kernels, int count)
{
    for_each (stage, steps->stages) {
        for_each (command, stage->script)
            if (!run_across(steps->session, command, kernels, count))
                return false;
        for (int i = 0; i < count; i++)
            if (!pipeline_run(&kernels[i], stage->level))
                return false;
    }
    for (int i = 0; i < count; i++)
        if (!check_result(steps->session, kernels[i].graph))
            return false;
    return true;
}

WeirStatus weir_apply(WeirGraph *graph, const WeirSteps *steps)
{
    SESSION_ENTER(graph->session);
    Optimizer optimizer = session_optimizer(graph);
    return session_leave(graph->session, session_apply(graph, steps, &optimizer));
}

static const Transform *find_step(WeirSession *session, const char *name)
{
    const Transform *transform = transform_named(name);
    if (!transform)
        report(&session->diagnostics, SEVERITY_USAGE, NOWHERE, "there is no step '%s'%s", name,
               transform_suggestion(session->arena, name));
    return transform;
}

const char *weir_step_name(int position)
{
    return position >= 0 && position < transform_count() ? transform_at(position)->name : NULL;
}

static bool describe(WeirSession *session, const char *name, Text *out)
{
    if (strcmp(name, "steps") == 0) {
        reference_list(out);
        return true;
    }
    if (strcmp(name, "reference") == 0)
        return reference_page(out, &session->diagnostics);
    const Transform *transform = find_step(session, name);
    return transform && reference_step(transform, out, &session->diagnostics);
}

WeirStatus weir_help(WeirSession *session, const char *topic, WeirBytes *text)
{
    SESSION_ENTER(session);
    Text out = {.arena = session->arena};
    if (!describe(session, topic, &out))
        return session_leave(session, false);
    *text = session_bytes(&out);
    return session_leave(session, true);
}

static bool match(const WeirGraph *graph, const char *step, const char *target, bool as_json,
                  Text *out)
{
    MatchFilter filter = {.target = target};
    if (step && !(filter.transform = find_step(graph->session, step)))
        return false;
    Optimizer optimizer = session_optimizer(graph);
    MatchList matches = {0};
    if (!listing_find(out->arena, &optimizer, filter, &matches))
        return false;
    (as_json ? listing_write_json : listing_write_script)(matches, out);
    return true;
}

WeirStatus weir_match(const WeirGraph *graph, const char *step, const char *target, int as_json,
                      WeirBytes *text)
{
    WeirSession *session = graph->session;
    SESSION_ENTER(session);
    Text out = {.arena = session->arena};
    if (!match(graph, step, target, as_json != 0, &out))
        return session_leave(session, false);
    *text = session_bytes(&out);
    return session_leave(session, true);
}
