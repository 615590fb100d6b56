/* Tables of small programs, each with what some steps must and must not leave of it. */
#ifndef TESTS_SUPPORT_STEP_CASES_H
#define TESTS_SUPPORT_STEP_CASES_H

#include "tests/support/fixture.h"

typedef struct {
    const char *name;
    const char
        *source; /* kernels; or, if it starts with '<', the graph elements of a saved graph */
    /* Pieces of the saved result, with ' for " and separated by '|'. Either may be NULL. */
    const char *present, *absent;
} StepCase;

/* The saved graph, with ' for " and without source positions. */
const char *step_case_saved(Fixture *fixture, const Graph *graph);

/* Fails the test unless all the pieces are in the result, or none is. */
void step_case_check(Arena *arena, const char *result, const char *pieces, bool are_wanted);

/* Runs the script on the source, and returns the saved graph without source positions. Asserts that
   the results are the same, also after a `simplify`, and that a second one changes nothing. */
const char *step_case_result(Arena *arena, const char *source, const char *script);

/* Each case is one cmocka test. Returns the number that failed. */
int step_cases_run(const char *group, const StepCase *cases, int count, const char *script);

#endif
