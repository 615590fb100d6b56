/* How much more memory this process may use. Linux hands out more than it has, and kills the
   process that touches it, so whoever wants a lot asks here first. */
#ifndef BASE_HEADROOM_H
#define BASE_HEADROOM_H

#include "base/diagnostic.h"

typedef struct {
    double bytes;
    const char *limit; /* what sets it, such as "the control group" */
} Headroom;

/* The least that the machine (without swap), the control groups and the resource limits leave.
   /proc and /sys are looked for under `root`, which is "" outside tests. */
Headroom headroom_measure(Arena *arena, const char *root);

/* A small amount is taken to fit, so both are cheap. The second reports SEVERITY_MACHINE; `purpose`
   completes "not enough memory for ...". */
bool headroom_fits(Arena *arena, double bytes);
bool headroom_check(double bytes, const char *purpose, Diagnostics *diagnostics);

#endif
