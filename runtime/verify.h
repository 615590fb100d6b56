/* Checking by experiment that a transformed graph computes what the original does. */
#ifndef RUNTIME_VERIFY_H
#define RUNTIME_VERIFY_H

#include "base/target.h"
#include "runtime/arguments.h"

typedef struct {
    GivenList given; /* kept in every trial, with the sizes that follow from it */
    uint64_t seed;
    Target target;
    StringList link_inputs; /* as in runtime/compile.h */
} VerifyOptions;

typedef struct {
    StringList sizes; /* of the trials that were compared, each as "n=4, m=3" */
    int interpreted;  /* of those, how many also ran the transformed graph in the interpreter */
    int faulty;       /* trials left out because the original faults at their sizes */
    int too_large;    /* trials left out as too much work for the interpreter */
    const char *first_fault; /* of the original, on one line; NULL if there was none */
    /* The relative error that was allowed in the least precise array; 0 if bits had to be equal. */
    double tolerance;
} VerifyReport;

/* Runs `original` in the interpreter and `transformed` as compiled code at sizes 0 and 1, at small
   mixed sizes, and around each tile size. Both are valid and have the same parameters. Fails at the
   first element that differs, and if no trial is left. */
bool verify_graphs(Arena *arena, const Graph *original, const Graph *transformed,
                   const VerifyOptions *options, VerifyReport *result, Diagnostics *diagnostics);

#endif
