/* Reading any bytes with each reader, and using what it accepts as the commands would. */
#include "tests/readers/targets.h"

#include "analysis/analysis.h"
#include "frontend/dace.h"
#include "frontend/kernel.h"
#include "graph/edit.h"
#include "graph/parse.h"
#include "graph/print.h"
#include "graph/validate.h"
#include "runtime/lower.h"
#include "runtime/tuner/journal.h"
#include "serialize/npy.h"
#include "serialize/profile_json.h"
#include "serialize/xml.h"
#include "transforms/script.h"
#include "viewer/profile_table.h"
#include "viewer/view.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    Arena *arena;
    Text input;
    const char *text; /* the input up to its first NUL, which file_read_source would refuse */
    Diagnostics diagnostics;
    const char *fault;
} Trial;

static bool broken(Trial *trial, const char *promise, const char *detail)
{
    trial->fault = arena_format(trial->arena, "%s\n%s", promise, detail);
    return false;
}

static bool expect_same(Trial *trial, const char *promise, const char *first, const char *second)
{
    size_t line = 0;
    for (size_t at = 0; first[at] && first[at] == second[at]; at++)
        line = first[at] == '\n' ? at + 1 : line;
    return strcmp(first, second) == 0 || broken(trial, promise,
                                                arena_format(trial->arena, "%.300s\nbecame\n%.300s",
                                                             first + line, second + line));
}

static void close_file(void *descriptor)
{
    close(*(int *)descriptor);
}

/* For the readers that take a path. */
static const char *file_holding(Trial *trial, const Text *contents)
{
    int *descriptor = arena_new(trial->arena, int);
    *descriptor = memfd_create("input", MFD_CLOEXEC);
    if (write(*descriptor, text_string(contents), contents->length) != (ssize_t)contents->length)
        abort();
    arena_defer(trial->arena, close_file, descriptor);
    return arena_format(trial->arena, "/proc/self/fd/%d", *descriptor);
}

/* ---- Graphs */

static bool survives_saving(Trial *trial, const Graph *graph)
{
    Diagnostics faults = {.arena = trial->arena};
    Text saved = {.arena = trial->arena}, again = {.arena = trial->arena};
    xml_write(graph, &saved);
    const Graph *loaded = xml_read(trial->arena, "saved.xml", &saved, NULL, &faults);
    if (!loaded)
        return broken(trial, "the saved graph does not load", diagnostics_render(&faults));
    xml_write(loaded, &again);
    return expect_same(trial, "saving changes the graph", text_string(&saved), text_string(&again));
}

/* The graph is valid. */
static bool use_graph(Trial *trial, const Graph *graph)
{
    Text views = {.arena = trial->arena};
    view_outline(graph, &views);
    GeneratedCode code;
    return survives_saving(trial, graph) &&
           view_dot(graph, &(ViewOptions){0}, &views, &trial->diagnostics) &&
           lower_graph(trial->arena, graph, &(CodegenOptions){.target = target_generic()}, &code,
                       &trial->diagnostics);
}

static bool check_and_use(Trial *trial, const Graph *graph, BoundsRule rule)
{
    return analysis_validate(analysis_create(trial->arena), graph, rule, &trial->diagnostics) &&
           use_graph(trial, graph);
}

static Graph *read_kernel(Trial *trial, const char *text)
{
    Graph *graph = kernel_read(trial->arena, "input.weir", text, NULL, &trial->diagnostics);
    return graph && graph_validate(graph, &trial->diagnostics) ? graph : NULL;
}

static Graph *read_saved(Trial *trial, const Text *contents)
{
    return xml_read(trial->arena, "input.xml", contents, NULL, &trial->diagnostics);
}

static bool try_kernel(Trial *trial)
{
    const Graph *graph = read_kernel(trial, trial->text);
    return graph && check_and_use(trial, graph, BOUNDS_OF_SOURCE);
}

static bool try_saved(Trial *trial)
{
    const Graph *graph = read_saved(trial, &trial->input);
    return graph && check_and_use(trial, graph, BOUNDS_OF_SAVED_GRAPH);
}

static bool try_dace(Trial *trial)
{
    Graph *graph = dace_read(trial->arena, "input.sdfg", &trial->input, &trial->diagnostics);
    if (!graph || !graph_validate(graph, &trial->diagnostics))
        return false;
    if (analysis_validate(analysis_create(trial->arena), graph, BOUNDS_OF_SAVED_GRAPH,
                          &(Diagnostics){.arena = trial->arena}))
        return use_graph(trial, graph);
    dace_order_racing_maps(graph, &trial->diagnostics);
    return check_and_use(trial, graph, BOUNDS_OF_SAVED_GRAPH);
}

/* A script runs on the example of its last step. */
static bool try_script(Trial *trial)
{
    Script script = {0};
    if (!script_parse(trial->arena, "input.script", trial->text, &script, &trial->diagnostics))
        return false;
    if (script.count == 0)
        return true;
    Text example = {.arena = trial->arena};
    text_append(&example, script.items[script.count - 1].transform->example_kernel);
    Optimizer optimizer = {
        .graph = example.bytes[0] == '<' ? read_saved(trial, &example)
                                         : read_kernel(trial, example.bytes),
        .target = target_generic(),
        .diagnostics = &trial->diagnostics,
    };
    if (!script_run(&optimizer, script))
        return false;
    Diagnostics faults = {.arena = trial->arena};
    if (!graph_validate(optimizer.graph, &faults))
        return broken(trial, "the steps left a graph that is not valid",
                      diagnostics_render(&faults));
    return use_graph(trial, optimizer.graph);
}

/* ---- Expressions */

static void declare(Graph *graph, Names *names, Variable *parameter)
{
    vector_push(graph->arena, &graph->parameters, parameter);
    names_declare(names, parameter);
}

static void declare_function(Graph *graph, Names *names, const char *name, Type result)
{
    bool is_pure = result != TYPE_VOID;
    Function *function = function_create(graph->arena, name, result, is_pure);
    vector_push(graph->arena, &function->parameters,
                (FunctionParameter){.type = TYPE_F64, .is_pointer = !is_pure});
    names_declare_function(names, graph_declare_function(graph, function));
}

/* It has the sizes `n` and `m`, the symbols `i` and `j`, the matrix `A`, the functions `pure` and
   `callback`, and a scalar and an array of each type, such as `s_f32` and `a_f32`. */
static Graph *graph_of_everything(Arena *arena, Names *names)
{
    Graph *graph = graph_create(arena, "everything");
    const Index *shape[2];
    for (int k = 0; k < 4; k++) {
        Variable *symbol = symbol_create(arena, arena_substring(arena, &"nmij"[k], 1));
        symbol->is_size = k < 2;
        symbol->type = k < 3 ? TYPE_I64 : TYPE_I32;
        if (symbol->is_size)
            shape[k] = index_symbol(arena, symbol);
        declare(graph, names, symbol);
    }
    declare(graph, names, variable_create(arena, VARIABLE_ARGUMENT, "A", TYPE_F64, 2, shape));
    for (Type type = TYPE_BOOL; type < TYPE_COUNT; type++)
        for (int rank = 0; rank < 2; rank++) {
            const char *name = arena_format(arena, "%c_%s", "sa"[rank], type_name(type));
            declare(graph, names,
                    variable_create(arena, VARIABLE_ARGUMENT, name, type, rank, shape));
        }
    declare_function(graph, names, "pure", TYPE_F64);
    declare_function(graph, names, "callback", TYPE_VOID);
    return graph;
}

/* The first line holds the ranges of a map, and each of the others an assignment in it. */
static bool try_expressions(Trial *trial)
{
    Arena *arena = trial->arena;
    Names names = {.arena = arena};
    Graph *graph = graph_of_everything(arena, &names);
    Parser parser = {arena, &names, &trial->diagnostics};
    Location start = {"input.expr", 1, 1};
    diagnostics_add_source(&trial->diagnostics, start.file, trial->text);

    char *rest = arena_string(arena, trial->text);
    RangeList ranges = {0};
    if (!parse_ranges(&parser, strsep(&rest, "\n"), start, &ranges))
        return false;
    Node *tasklet = node_create(graph, NODE_TASKLET, "body", start);
    region_append(graph, graph->body, tasklet);
    if (ranges.count > 0)
        node_wrap(graph, tasklet, map_create(graph, "each", start, ranges.items, ranges.count));
    for (start.line++; rest && *rest; start.line++) {
        Assignment assignment;
        if (!parse_assignment(&parser, strsep(&rest, "\n"), start, &assignment))
            return false;
        vector_push(arena, &tasklet->assignments, assignment);
    }
    return graph_validate(graph, &trial->diagnostics) &&
           check_and_use(trial, graph, BOUNDS_OF_SAVED_GRAPH);
}

/* ---- Data */

static bool try_array(Trial *trial)
{
    Tensor read, again;
    if (!npy_read(trial->arena, file_holding(trial, &trial->input), &read, &trial->diagnostics))
        return false;
    Text saved = {.arena = trial->arena};
    npy_write(&read, &saved);
    return (npy_read(trial->arena, file_holding(trial, &saved), &again, &trial->diagnostics) &&
            read.type == again.type && read.rank == again.rank &&
            memcmp(read.shape, again.shape, sizeof read.shape) == 0 &&
            memcmp(read.data, again.data, (size_t)read.count * type_size(read.type)) == 0) ||
           broken(trial, "saving changes the array", "");
}

static bool try_profile(Trial *trial)
{
    const Profile *profile =
        profile_read_json(trial->arena, file_holding(trial, &trial->input), &trial->diagnostics);
    if (!profile)
        return false;
    Text table = {.arena = trial->arena}, saved = {.arena = trial->arena};
    profile_write_table(profile, &table);
    profile_write_json(profile, &saved);
    return profile_read_json(trial->arena, file_holding(trial, &saved), &trial->diagnostics) ||
           broken(trial, "the saved profile does not load", "");
}

static bool try_target(Trial *trial)
{
    Target target, again = {0};
    const char *problem = target_parse(trial->arena, trial->text, &target);
    if (problem)
        return report_error(&trial->diagnostics, NOWHERE, "%s", problem);
    const char *text = target_text(trial->arena, &target);
    target_parse(trial->arena, text, &again);
    return expect_same(trial, "printing changes the target", text,
                       target_text(trial->arena, &again));
}

static bool try_journal(Trial *trial)
{
    journal_load(&(Journal){.arena = trial->arena, .path = file_holding(trial, &trial->input)});
    return true;
}

/* ---- Judging */

static void judge_messages(Trial *trial, bool is_accepted)
{
    const Diagnostics *diagnostics = &trial->diagnostics;
    for_each (diagnostic, diagnostics->list)
        if (diagnostic->severity > SEVERITY_ERROR)
            broken(trial, "weir failed", diagnostic->message);
    if (is_accepted != (diagnostics->error_count == 0))
        broken(trial, is_accepted ? "an error was passed over" : "a refusal gives no reason", "");
}

Outcome reader_try(Arena *arena, const char *reader, const void *bytes, size_t length)
{
    static const struct {
        const char *name;
        bool (*try_input)(Trial *trial);
    } readers[] = {
        {"weir", try_kernel},     {"script", try_script}, {"expr", try_expressions},
        {"xml", try_saved},       {"sdfg", try_dace},     {"npy", try_array},
        {"profile", try_profile}, {"target", try_target}, {"journal", try_journal},
    };
    /* No spare room follows the input, so that the sanitizer sees a read past its end. */
    char *copy = arena_substring(arena, bytes, length);
    Trial trial = {arena, {arena, copy, length, length + 1}, copy, {.arena = arena}, NULL};
    for (int k = 0; k < COUNT_OF(readers); k++) {
        if (strcmp(reader, readers[k].name) != 0)
            continue;
        bool is_accepted = readers[k].try_input(&trial);
        if (!trial.fault)
            judge_messages(&trial, is_accepted);
        return (Outcome){is_accepted, diagnostics_render(&trial.diagnostics), trial.fault};
    }
    return (Outcome){.messages = "", .fault = "there is no such reader"};
}
