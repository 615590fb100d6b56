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
   inputs it needs no compiler and cannot fail. Each value of `copy` gets its own copy of the
   variables in the .c, .o and .a files. */
Externals *externals_load(Arena *arena, StringList link_inputs, int copy, Diagnostics *diagnostics);

typedef struct {
    const Function *function;
    const ExternalArgument *arguments;
} Call;

typedef VECTOR(Call) CallList;

/* Passes every call on to `inner`, and appends each callback to `log`. */
Externals *externals_record(Arena *arena, const Externals *inner, CallList *log);

/* "trace(1, 0.5, &)" */
const char *call_text(Arena *arena, Call call);

#endif
