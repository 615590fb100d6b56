/* Checking compiled code against the interpreter. */
#include "runtime/verify.h"

#include "runtime/run.h"
#include "runtime/trials.h"

#define STEP_BUDGET 1000000

static bool call_program(const void *program, Arguments *arguments, Diagnostics *diagnostics)
{
    return program_call(program, arguments, diagnostics);
}

bool verify_graphs(Arena *arena, const Graph *original, const Graph *transformed,
                   const VerifyOptions *options, VerifyReport *result, Diagnostics *diagnostics)
{
    *result = (VerifyReport){0};
    Trials trials = {.original = original,
                     .transformed = transformed,
                     .given = options->given,
                     .seed = options->seed,
                     .step_budget = STEP_BUDGET,
                     .call = call_program};
    /* Each of the three runs has its own copy of the linked code, so their states keep in step. */
    StringList inputs = options->link_inputs;
    const Program *program =
        program_build_adjustable(arena, transformed, options->target, inputs, diagnostics);
    if (!program)
        return false;
    trials.program = program;
    trials.parallel_work = program->parallel_work;
    return (trials.original_externals = externals_load(arena, inputs, 0, diagnostics)) &&
           (trials.transformed_externals = externals_load(arena, inputs, 1, diagnostics)) &&
           trials_run(arena, &trials, result, diagnostics);
}
