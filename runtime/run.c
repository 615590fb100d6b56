/* Running a graph as compiled code, and timing it. */
#include "runtime/run.h"

#include "runtime/compile.h"
#include "runtime/footprint.h"
#include "runtime/lower.h"
#include "runtime/timing.h"

#include <dlfcn.h>

#define AUTOMATIC_SECONDS 1.0
#define AUTOMATIC_REPETITION_LIMIT 200

static Program *build(Arena *arena, const char *prelude, const Graph *graph, Target target,
                      StringList link_inputs, const Timers *timers, Diagnostics *diagnostics)
{
    CodegenOptions lowering = {.target = target, .with_entry = true, .with_timers = timers != NULL};
    if (timers)
        lowering.timed = timers->labels;
    GeneratedCode code;
    if (!lower_graph(arena, graph, &lowering, &code, diagnostics))
        return NULL;
    Program *program = arena_new(arena, Program);
    CompileOptions options = {graph->may_reassociate, link_inputs};
    const char *source = arena_format(arena, "%s%s", prelude, code.source);
    void *library = compile_and_load(arena, source, &options, diagnostics);
    if (!library)
        return NULL;
    program->graph = graph;
    program->target = target;
    program->entry = (int (*)(void **))compile_symbol(library, CODEGEN_ENTRY, diagnostics);
    program->function = (void (*)(void))dlsym(library, graph->name);
    program->parallel_work = dlsym(library, CODEGEN_PARALLEL_WORK);
    if (!program->entry)
        return NULL;
    if (timers) {
        *(Mark **)dlsym(library, CODEGEN_MARK) = timers->mark;
        *(void **)dlsym(library, CODEGEN_MARK_CONTEXT) = timers->context;
    }
    return program;
}

Program *program_build(Arena *arena, const Graph *graph, Target target, StringList link_inputs,
                       Diagnostics *diagnostics)
{
    return build(arena, "", graph, target, link_inputs, NULL, diagnostics);
}

Program *program_build_timed(Arena *arena, const Graph *graph, Target target,
                             StringList link_inputs, const Timers *timers, Diagnostics *diagnostics)
{
    return build(arena, "", graph, target, link_inputs, timers, diagnostics);
}

Program *program_build_adjustable(Arena *arena, const Graph *graph, Target target,
                                  StringList link_inputs, Diagnostics *diagnostics)
{
    static const char prelude[] = "#ifndef WEIR_PARALLEL_WORK\n"
                                  "double " CODEGEN_PARALLEL_WORK ";\n"
                                  "#define WEIR_PARALLEL_WORK " CODEGEN_PARALLEL_WORK "\n"
                                  "#endif\n";
    return build(arena, prelude, graph, target, link_inputs, NULL, diagnostics);
}

bool program_call(const Program *program, Arguments *arguments, Diagnostics *diagnostics)
{
    void *addresses[arguments->count + 1];
    for (int k = 0; k < arguments->count; k++)
        addresses[k] = arguments->buffers[k].data;
    if (program->entry(addresses) == 0)
        return true;
    return report(diagnostics, SEVERITY_MACHINE, NOWHERE,
                  "there is not enough memory for the temporary arrays of '%s'",
                  program->graph->name);
}

bool graph_declares_callback(Arena *arena, const Graph *graph)
{
    GraphList family = graph_family(arena, graph);
    for_each (member, family)
        for_each (function, (*member)->functions)
            if (!(*function)->is_pure)
                return true;
    return false;
}

bool program_time(const Program *program, Arguments *arguments, int repetitions, Timing *timing,
                  Diagnostics *diagnostics)
{
    const Graph *graph = program->graph;
    bool may_repeat = repetitions != 1 &&
                      footprint_fits(diagnostics->arena, graph, program->target, arguments, 1);
    if (!may_repeat &&
        !footprint_check(graph, program->target, arguments, repetitions > 1, diagnostics))
        return false;
    Arena *arena = arena_create(diagnostics->arena);
    if (repetitions < 1 && (!may_repeat || graph_declares_callback(arena, graph)))
        repetitions = 1;
    const Arguments *inputs = repetitions == 1 ? NULL : arguments_copy(arena, arguments);
    int limit = repetitions < 1 ? AUTOMATIC_REPETITION_LIMIT : repetitions;
    double deadline = seconds_now() + AUTOMATIC_SECONDS;

    VECTOR(double) times = {0};
    bool has_run;
    do {
        if (times.count > 0)
            arguments_restore(arguments, inputs);
        double start = seconds_now();
        has_run = program_call(program, arguments, diagnostics);
        vector_push(arena, &times, seconds_now() - start);
    } while (has_run && times.count < limit && (repetitions > 0 || seconds_now() < deadline));

    double median = sort_for_median(times.items, times.count);
    *timing = (Timing){times.count, times.items[0], median};
    arena_destroy(arena);
    return has_run;
}
