/* How the interpreter calls external functions. */
#ifndef RUNTIME_EXTERNALS_H
#define RUNTIME_EXTERNALS_H

#include "graph/graph.h"

typedef union {
    Value value;
    void *pointer; /* for a parameter that `is_pointer` */
} ExternalArgument;

typedef struct {
    /* False if it does not know the function. */
    bool (*call)(void *context, const Function *function, const ExternalArgument *arguments,
                 Value *result);
    void *context;
} Externals;

/* Calls the C functions of libc, libm and `link_inputs` (as in runtime/compile.h). Without link
   inputs it needs no compiler and cannot fail. */
Externals *externals_load(Arena *arena, StringList link_inputs, Diagnostics *diagnostics);

/* Passes every call on to `inner`, and appends each callback to `log` as "name(1, 0.5, &)". */
Externals *externals_record(Arena *arena, const Externals *inner, StringList *log);

#endif
