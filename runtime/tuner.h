/* Searching for faster steps by measurement (docs/tuning.md). Compiled code runs only in child
   processes, so the caller survives whatever it does. */
#ifndef RUNTIME_TUNER_H
#define RUNTIME_TUNER_H

#include "runtime/arguments.h"
#include "transforms/script.h"

/* Nothing in it is changed. */
typedef struct {
    const Graph *graph; /* before the steps */
    ScriptStages stages;
    Target target;
    const Arguments *inputs;
    StringList link_inputs;
} TuneProblem;

/* As `WeirTuneProgress` in api/weir.h. */
typedef struct {
    double elapsed, seconds, speedup;
    int timed, failed, resumed;
    bool is_complete;
    const char *news;
} TuneProgress;

typedef struct {
    double budget;
    bool restarts;
    bool (*should_stop)(void *context, const TuneProgress *progress); /* optional */
    void *context;
} TuneOptions;

typedef struct {
    StringList start, best; /* scripts */
    TuneProgress progress;
} TuneResult;

/* Fails only if the starting steps do: if they are refused, do not compile, or crash. */
bool tuner_run(Arena *arena, const TuneProblem *problem, const TuneOptions *options,
               TuneResult *result, Diagnostics *diagnostics);

#endif
