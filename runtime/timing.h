/* Reading the clock, and summing up what it said. */
#ifndef RUNTIME_TIMING_H
#define RUNTIME_TIMING_H

/* On a clock that never jumps. */
double seconds_now(void);

/* Of at least one value. It leaves them sorted. */
double sort_for_median(double *values, int count);

#endif
