/* Checking and timing compiled kernels. All but `course_create` is work for a child process,
   whose context is a `Contest`. */
#ifndef RUNTIME_TUNER_CONTEST_H
#define RUNTIME_TUNER_CONTEST_H

#include "runtime/compare.h"
#include "runtime/tuner.h"

/* The inputs, and room that every process shares for the results that the baseline gives. */
typedef struct {
    const Graph *graph;
    const Arguments *inputs;
    Tolerance tolerance;
    void **results;   /* for each parameter; untouched unless the baseline changes it */
    bool *is_changed; /* likewise for each parameter, and shared */
} Course;

/* `baseline` is the problem's graph after the starting steps. */
Course *course_create(Arena *arena, const TuneProblem *problem, const Graph *baseline);

typedef struct {
    const Course *course;
    const char *object, *rival; /* shared objects */
    double rival_seconds;       /* for one call, when it was last timed */
    double seconds_to_confirm;  /* 0 for a quick judgement */
} Contest;

/* The fields of a reply. The verdict is one of the words below. */
enum { CONTEST_VERDICT, CONTEST_DETAIL, CONTEST_SECONDS, CONTEST_SPEEDUP };
#define VERDICT_AHEAD "ahead"
#define VERDICT_BEHIND "behind"
#define VERDICT_WRONG "wrong"   /* the detail is the first difference */
#define VERDICT_FAILED "failed" /* the detail is why */

/* Runs `object` as the baseline, and keeps its results in the course. The seconds are its own, and
   the detail names a parameter in which it leaves infinities or NaNs. */
StringList contest_record(Arena *arena, const void *context);

/* Checks `object`, and times it in turns with `rival`. The seconds are the rival's, and the speedup
   is over it. A call that takes far too long ends the process with SIGALRM. */
StringList contest_run(Arena *arena, const void *context);

#endif
