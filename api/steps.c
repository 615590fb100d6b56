/* Lists of steps: reading, applying and describing them. */
#include "api/session.h"

#include "base/file.h"
#include "graph/validate.h"
#include "transforms/script.h"

/* A script, then the steps of a level. Level 0 has none. */
typedef struct {
    Script script;
    int level;
} Stage;

struct WeirSteps {
    WeirSession *session;
    VECTOR(Stage) stages;
    int text_count;
};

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
    Stage stage = {0};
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
                      "this version of weir has no -O%d; its highest level is -O%d\n"
                      "a script can fuse, tile and vectorize: see 'weir help steps'",
                      level, PIPELINE_LEVEL_LIMIT);
    vector_push(steps->session->arena, &steps->stages, (Stage){.level = level});
    return true;
}

WeirStatus weir_steps_add_level(WeirSteps *steps, int level)
{
    SESSION_ENTER(steps->session);
    return session_leave(steps->session, add_level(steps, level));
}

/* The graph was valid before, so any fault now is weir's own. */
static bool check_result(WeirSession *session, const Graph *graph)
{
    Diagnostics faults = {.arena = session->arena};
    return graph_validate(graph, &faults) ||
           report(&session->diagnostics, SEVERITY_INTERNAL, NOWHERE,
                  "the steps left a graph that is not valid\n%s", diagnostics_render(&faults));
}

static bool apply_steps(WeirGraph *graph, const WeirSteps *steps)
{
    Optimizer optimizer = {
        .graph = graph->graph,
        .target = target_generic(),
        .diagnostics = &graph->session->diagnostics,
        .applied = graph->applied,
    };
    bool succeeded = true;
    for_each (stage, steps->stages)
        succeeded = succeeded && script_run(&optimizer, stage->script) &&
                    pipeline_run(&optimizer, stage->level);
    graph->graph = optimizer.graph;
    graph->applied = optimizer.applied;
    return succeeded && (steps->stages.count == 0 || check_result(graph->session, graph->graph));
}

WeirStatus weir_apply(WeirGraph *graph, const WeirSteps *steps)
{
    SESSION_ENTER(graph->session);
    return session_leave(graph->session, apply_steps(graph, steps));
}

static void describe_step(const Transform *transform, Text *out)
{
    text_append(out, transform->name);
    for (int i = 0; i < TARGET_LIMIT && transform->pattern[i].role; i++)
        text_format(out, " <%s>", transform->pattern[i].role);
    text_format(out, ": %s\n", transform->summary);
    if (transform->description)
        text_format(out, "\n%s\n", transform->description);
    for (const Parameter *parameter = transform->params; parameter && parameter->name;
         parameter++) {
        text_format(out, "%s  %-12s%s", parameter == transform->params ? "\n" : "", parameter->name,
                    parameter->summary);
        if (parameter->fallback)
            text_format(out, " (default %s)", parameter->fallback);
        text_append(out, parameter->is_required ? " (required)\n" : "\n");
    }
}

static bool describe(WeirSession *session, const char *name, Text *out)
{
    StringList names = {0};
    for (int i = 0; i < transform_count(); i++) {
        const Transform *transform = transform_at(i);
        vector_push(session->arena, &names, transform->name);
        if (!name)
            text_format(out, "  %-12s%s\n", transform->name, transform->summary);
        else if (strcmp(name, transform->name) == 0)
            describe_step(transform, out);
    }
    return out->length > 0 ||
           report(&session->diagnostics, SEVERITY_USAGE, NOWHERE, "there is no step '%s'%s", name,
                  suggest_spelling(session->arena, name, names));
}

WeirStatus weir_steps_describe(WeirSession *session, const char *name, WeirBytes *text)
{
    SESSION_ENTER(session);
    Text out = {.arena = session->arena};
    if (!describe(session, name, &out))
        return session_leave(session, false);
    *text = session_bytes(&out);
    return session_leave(session, true);
}
