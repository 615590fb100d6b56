/* Turning a variant into a shared object, in a child process. */
#ifndef RUNTIME_TUNER_CANDIDATE_H
#define RUNTIME_TUNER_CANDIDATE_H

#include "runtime/tuner/child.h"
#include "runtime/tuner/journal.h"
#include "runtime/tuner/moves.h"

typedef enum {
    BUILD_READY,
    BUILD_REFUSED,
    BUILD_REPEATED, /* its script or its C has been seen */
    BUILD_FAILED,
} BuildResult;

typedef struct {
    Arena *arena; /* its own; destroying it stops the builder */
    Move move;
    Child *builder;
    double started; /* for the caller */

    /* Once it is collected: */
    BuildResult result;
    const char *reason; /* for a refusal or a failure */
    StringList script;
    const char *script_digest, *code_digest, *object;
} Candidate;

/* Starts to plan and compile. Nothing is compiled that `journal`, which may be NULL, has seen. */
Candidate *candidate_start(Arena *parent, const TuneProblem *problem, Move move,
                           const Journal *journal, Diagnostics *diagnostics);

/* Reads what the builder found. One that has not ended has taken too long. */
void candidate_collect(Candidate *candidate);

/* The C that is compiled for a graph; NULL if there can be none. */
const char *candidate_source(Arena *arena, const TuneProblem *problem, const Graph *graph,
                             Diagnostics *diagnostics);

/* Why a child sent no reply: "crashed (Segmentation fault)", say. */
const char *candidate_fate(Arena *arena, const Child *child);

#endif
