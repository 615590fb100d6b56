/* Building candidates. The graph that is compiled comes from replaying the script, so what is
   measured is what the user gets. */
#include "runtime/tuner/candidate.h"

#include "graph/validate.h"
#include "runtime/compile.h"
#include "runtime/lower.h"

#include <stdlib.h>

/* The fields of the builder's reply; the lines of the script follow them. */
enum { RESULT, REASON_OR_OBJECT, SCRIPT_DIGEST, CODE_DIGEST, FIELD_COUNT };

typedef struct {
    const TuneProblem *problem;
    const Journal *journal;
    Candidate *candidate;
} Order;

const char *candidate_source(Arena *arena, const TuneProblem *problem, const Graph *graph,
                             Diagnostics *diagnostics)
{
    CodegenOptions options = {.target = problem->target, .with_entry = true};
    GeneratedCode code;
    return lower_graph(arena, graph, &options, &code, diagnostics) ? code.source : NULL;
}

static Graph *replay(Arena *arena, const TuneProblem *problem, const char *text,
                     Diagnostics *diagnostics)
{
    Script script = {0};
    Optimizer optimizer = {.graph = graph_clone(arena, problem->graph),
                           .target = problem->target,
                           .diagnostics = diagnostics};
    bool is_valid = script_parse(arena, "tune", text, &script, diagnostics) &&
                    script_run(&optimizer, script) && graph_validate(optimizer.graph, diagnostics);
    return is_valid ? optimizer.graph : NULL;
}

static BuildResult build(Arena *arena, const Order *order, Diagnostics *diagnostics)
{
    const TuneProblem *problem = order->problem;
    Candidate *candidate = order->candidate;
    if (!variant_plan(arena, problem, candidate->move.variant, &candidate->script, diagnostics))
        return BUILD_REFUSED;
    Text script = {.arena = arena};
    bool is_accepted = !candidate->move.line;
    for_each (line, candidate->script) {
        text_format(&script, "%s\n", *line);
        is_accepted = is_accepted || strcmp(*line, candidate->move.line) == 0;
    }
    if (!is_accepted)
        return BUILD_REFUSED;
    candidate->script_digest =
        journal_digest(arena, arena_format(arena, "script\n%s", text_string(&script)));
    if (order->journal && journal_has_seen(order->journal, candidate->script_digest))
        return BUILD_REPEATED;

    const Graph *graph = replay(arena, problem, text_string(&script), diagnostics);
    const char *source = graph ? candidate_source(arena, problem, graph, diagnostics) : NULL;
    if (!source)
        return BUILD_FAILED;
    candidate->code_digest = journal_digest(arena, source);
    if (order->journal && journal_has_seen(order->journal, candidate->code_digest))
        return BUILD_REPEATED;

    child_outlive_programs();
    CompileOptions options = {graph->may_reassociate, problem->link_inputs};
    candidate->object = compile_to_cache(arena, source, &options, diagnostics);
    return candidate->object ? BUILD_READY : BUILD_FAILED;
}

static StringList build_and_reply(Arena *arena, const void *context)
{
    const Order *order = context;
    const Candidate *candidate = order->candidate;
    Diagnostics diagnostics = {.arena = arena};
    BuildResult result = build(arena, order, &diagnostics);
    const char *reason = "";
    for_each (diagnostic, diagnostics.list)
        if (!*reason && diagnostic->severity >= SEVERITY_ERROR)
            reason = diagnostic->message;
    StringList reply = {0};
    vector_push(arena, &reply, arena_format(arena, "%d", (int)result));
    vector_push(arena, &reply, result == BUILD_READY ? candidate->object : reason);
    vector_push(arena, &reply, candidate->script_digest);
    vector_push(arena, &reply, candidate->code_digest);
    for_each (line, candidate->script)
        vector_push(arena, &reply, *line);
    return reply;
}

Candidate *candidate_start(Arena *parent, const TuneProblem *problem, Move move,
                           const Journal *journal, Diagnostics *diagnostics)
{
    Arena *arena = arena_create(parent);
    Candidate *candidate = arena_new(arena, Candidate);
    *candidate = (Candidate){.arena = arena, .move = move, .script_digest = "", .code_digest = ""};
    candidate->builder =
        child_start(arena, build_and_reply, &(Order){problem, journal, candidate}, diagnostics);
    return candidate->builder ? candidate : NULL;
}

const char *candidate_fate(Arena *arena, const Child *child)
{
    if (!child->has_ended)
        return "took too long";
    return child->signal ? arena_format(arena, "crashed (%s)", strsignal(child->signal))
                         : "exited early, perhaps for lack of memory";
}

void candidate_collect(Candidate *candidate)
{
    StringList reply = candidate->builder->reply;
    if (reply.count < FIELD_COUNT) {
        candidate->result = BUILD_FAILED;
        candidate->reason = arena_format(candidate->arena, "building it %s",
                                         candidate_fate(candidate->arena, candidate->builder));
        return;
    }
    candidate->result = (BuildResult)strtol(reply.items[RESULT], NULL, 10);
    *(candidate->result == BUILD_READY ? &candidate->object : &candidate->reason) =
        reply.items[REASON_OR_OBJECT];
    candidate->script_digest = reply.items[SCRIPT_DIGEST];
    candidate->code_digest = reply.items[CODE_DIGEST];
    candidate->script =
        (StringList){.items = reply.items + FIELD_COUNT, .count = reply.count - FIELD_COUNT};
}
