/* The state of one run of the interpreter, and what its files offer each other. */
#ifndef RUNTIME_INTERPRETER_RUN_H
#define RUNTIME_INTERPRETER_RUN_H

#include "graph/access.h"
#include "runtime/interpret.h"
#include "runtime/interpreter/plan.h"

/* A map that is running. What happened from `start` until before `iteration_start` belongs to its
   earlier iterations, and so is not ordered with what happens now. */
typedef struct {
    const Task *task;
    uint32_t start, iteration_start;
    VECTOR(int64_t) history; /* of its first iterations: the start, then the iterators */
} Fork;

typedef struct {
    Arena *arena;
    const Plan *plan;
    const Externals *externals;
    Diagnostics *diagnostics;
    jmp_buf stop;
    Outcome outcome;
    Trace trace;
    int64_t step_budget;
    bool flushes_denormals;

    int site;
    SlotList symbols;   /* that are bound, outermost first */
    VECTOR(Fork) forks; /* the first `fork_count` are running; the rest lend their memory */
    int fork_count;
    uint32_t clock;
} Run;

/* ---- fault.c */

/* Reports at the current site, with the symbols' values, and ends the run. */
_Noreturn void run_stop(Run *run, Outcome outcome, const char *format, ...) PRINTF_LIKE(3, 4);

/* "reads", "writes" or "updates" */
const char *fault_verb(AccessKind kind);

static inline void run_spend(Run *run, int64_t steps)
{
    if (steps > run->step_budget - run->trace.steps)
        run_stop(run, OUTCOME_OVER_BUDGET, "the interpreter gave up after %lld steps",
                 (long long)run->step_budget);
    run->trace.steps += steps;
}

/* ---- memory.c */

/* An element of an array that has memory. */
typedef struct {
    Slot *slot;
    int64_t offset;
    int64_t subscripts[RANK_LIMIT];
} Place;

static inline void *place_address(const Place *place)
{
    return place->slot->data + place->offset * place->slot->element_size;
}

/* Works out the shape and strides of an array; returns how many elements its memory must have. */
int64_t memory_measure(Run *run, Slot *slot);

/* Start the life of a transient or scalar, of a constant, and of one of the caller's arrays. */
void memory_create(Run *run, Slot *slot);
void memory_create_constant(Run *run, Slot *slot);
void memory_adopt(Run *run, Slot *slot, const Buffer *buffer);
void memory_release(void *plan);

/* Checks and records an access. */
void memory_touch(Run *run, const Place *place, AccessKind kind);

void memory_enter_map(Run *run, const Task *task);
void memory_enter_iteration(Run *run);
void memory_leave_map(Run *run);

/* ---- evaluate.c */

int64_t evaluate_sum(Run *run, const Sum *sum);
Value evaluate_formula(Run *run, const Formula *formula);
void evaluate_action(Run *run, const Action *action);

/* Notes in the trace that the order of the current site's updates, on `type`, is open. */
void evaluate_note_unordered(Run *run, Operator update, Type type);

#endif
