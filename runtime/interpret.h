/* The reference interpreter: what a graph means, with every access checked.

   It shares no code with the inliner or the code generator, so that it can judge them. */
#ifndef RUNTIME_INTERPRET_H
#define RUNTIME_INTERPRET_H

#include "runtime/arguments.h"
#include "runtime/externals.h"

#define DEFAULT_STEP_BUDGET 100000000

/* What it keeps beside each element of an array, to find races and unwritten reads. */
#define INTERPRETER_BYTES_PER_ELEMENT 32

/* The interpreter's own count of what analysis/count.h predicts. */
typedef struct {
    const Node *subject; /* a statement of the graph itself, or NULL for all of it */
    int64_t flops, integer_operations, loaded, stored, distinct, executions;
} Meter;

typedef struct {
    /* A step is an assignment, an iteration, a transition, or the making of 16 elements of a
       transient. 0 stands for DEFAULT_STEP_BUDGET. */
    int64_t step_budget;
    const Externals *externals; /* NULL for libc and libm */
    bool flushes_denormals;     /* even if the graph does not ask for that */
    Meter *meter;               /* NULL, or added to */
} InterpretOptions;

typedef enum {
    OUTCOME_DONE,
    /* An access out of bounds, a read of an unwritten transient, map iterations that conflict,
       undefined arithmetic or a negative size. */
    OUTCOME_FAULT,
    OUTCOME_OVER_BUDGET,
    OUTCOME_MISSING_FUNCTION,
} Outcome;

/* What a run did. Each type is f32, f64, or TYPE_VOID if there was no such arithmetic. */
typedef struct {
    int64_t steps;
    Type coarsest;           /* the least precise floating arithmetic */
    Type coarsest_unordered; /* the same among updates whose order was left open */
    bool has_flushed;        /* some operand or result was denormal, and became zero */
} Trace;

/* Runs a valid graph, changing `arguments` in place; maps run in the order of their ranges. Any
   outcome but the first is also reported, with its place and the values of the symbols there.
   `options` and `trace` may be NULL. */
Outcome interpret(const Graph *graph, Arguments *arguments, const InterpretOptions *options,
                  Trace *trace, Diagnostics *diagnostics);

#endif
