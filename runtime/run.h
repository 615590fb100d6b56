/* Running a graph as compiled code, and timing it. */
#ifndef RUNTIME_RUN_H
#define RUNTIME_RUN_H

#include "base/target.h"
#include "runtime/arguments.h"

typedef struct {
    const Graph *graph;
    Target target;
    int (*entry)(void **arguments);
    void (*function)(void); /* the kernel itself, which `entry` calls */
    double *parallel_work;  /* if adjustable: loops with less work than this stay on one thread */
} Program;

/* Lowers, compiles and loads a valid graph. `link_inputs` are as in runtime/compile.h. */
Program *program_build(Arena *arena, const Graph *graph, Target target, StringList link_inputs,
                       Diagnostics *diagnostics);

/* The same, with `parallel_work` a variable, unless $CC defines WEIR_PARALLEL_WORK. */
Program *program_build_adjustable(Arena *arena, const Graph *graph, Target target,
                                  StringList link_inputs, Diagnostics *diagnostics);

/* The same, with calls to `mark` as codegen/codegen.h describes them. They hold until the same code
   is built again. */
typedef void Mark(void *context, int timer, bool is_start);

typedef struct {
    StringList labels;
    Mark *mark;
    void *context;
} Timers;

Program *program_build_timed(Arena *arena, const Graph *graph, Target target,
                             StringList link_inputs, const Timers *timers,
                             Diagnostics *diagnostics);

/* At any depth. */
bool graph_declares_callback(Arena *arena, const Graph *graph);

/* One call, which changes `arguments` in place. */
bool program_call(const Program *program, Arguments *arguments, Diagnostics *diagnostics);

typedef struct {
    int repetitions;
    double best, median; /* seconds for one call */
} Timing;

/* Times `repetitions` calls, each on fresh inputs, and leaves the results of one call in
   `arguments`. With 0 it repeats for about a second, or calls once if the graph makes callbacks
   or there is no room for a copy of the inputs. Refuses calls that do not fit in memory. */
bool program_time(const Program *program, Arguments *arguments, int repetitions, Timing *timing,
                  Diagnostics *diagnostics);

#endif
