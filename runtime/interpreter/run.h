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

    Meter *meter;
    bool is_metering;
    int control_depth;    /* indices, and tests of symbols, that are being evaluated */
    uint32_t meter_start; /* the clock when this execution of the subject began */
    Table touched[2];     /* the addresses that it has read, and written */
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

/* ---- meter.c. Call the last two only while `is_metering`. */

void meter_start(Run *run);
void meter_operation(Run *run, Operator op, Type type);
void meter_access(Run *run, const Place *place, bool is_write);

/* ---- evaluate.c */

int64_t evaluate_sum(Run *run, const Sum *sum);
Value evaluate_formula(Run *run, const Formula *formula);
void evaluate_action(Run *run, const Action *action);

/* Of a branch, a loop, a transition or a guard; NULL holds. */
bool evaluate_condition(Run *run, const Formula *condition);

/* Notes in the trace that the order of the current site's updates, on `type`, is open. */
void evaluate_note_unordered(Run *run, Operator update, Type type);

#endif
