/* Running two graphs side by side at many sizes. This is all of verification but the compiler. */
#ifndef RUNTIME_TRIALS_H
#define RUNTIME_TRIALS_H

#include "runtime/externals.h"
#include "runtime/verify.h"

typedef struct {
    const Graph *original, *transformed;
    GivenList given;
    uint64_t seed;
    /* The steps that the original may take in a trial with sizes that are not small. Small sizes
       get many times that, and so do all trials together. */
    int64_t step_budget;
    const Externals *original_externals, *transformed_externals;

    /* Optional: runs the transformed graph as compiled code. */
    bool (*call)(const void *program, Arguments *arguments, Diagnostics *diagnostics);
    const void *program;
    /* Optional, as in runtime/run.h: each trial then runs both the serial and the threaded code. */
    double *parallel_work;
} Trials;

bool trials_run(Arena *arena, const Trials *trials, VerifyReport *result, Diagnostics *diagnostics);

#endif
