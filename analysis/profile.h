/* Where the time of one call went, as plain data (docs/profiling.md). runtime/profile.h measures
   it, and serialize/profile_json.h saves and reads it. */
#ifndef ANALYSIS_PROFILE_H
#define ANALYSIS_PROFILE_H

#include "analysis/count.h"

/* A loop, map or library node. Inside a nested graph, its label is `<nested>.<label>`. */
typedef struct {
    const char *label;
    Location location;
    int depth;      /* how many rows it lies inside; its time is part of theirs */
    int64_t calls;  /* executions in one call of the graph */
    double seconds; /* of them all */
    Counts counts;
} ProfileRow;

/* What small kernels reach on the machine, with all its threads. */
typedef struct {
    int threads;
    double flops_f32, flops_f64; /* a second */
    double bandwidth;            /* bytes a second, read plus written, of main memory */
} Roof;

typedef struct {
    const char *name;
    const char *sizes; /* "n=4, m=3" */
    double seconds;
    double timer_seconds; /* the part that reading the clock took */
    Counts counts;
    VECTOR(ProfileRow) rows; /* in the order of the graph, each before those inside it */
    Roof roof;
    double peak; /* the roof's flops for the precision that the graph mostly computes in */
} Profile;

/* The flops; or the integer operations, if there are no flops. */
static inline Figure counts_operations(const Counts *counts)
{
    return counts->flops.value > 0 || counts->integer_operations.value == 0
               ? counts->flops
               : counts->integer_operations;
}

#endif
