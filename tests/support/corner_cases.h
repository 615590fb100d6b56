/* Tables of short programs with one set of parameters, each with a script and what comes of it. */
#ifndef TESTS_SUPPORT_CORNER_CASES_H
#define TESTS_SUPPORT_CORNER_CASES_H

#include "tests/support/fixture.h"

/* The source is the body of a kernel or, if it starts with '<', the region of a saved graph.
   corner_cases.c declares the names that it may use. In it, "`3 x[@] = 0;`" stands for three copies
   of the text, with 0, 1 and 2 for the @. */
typedef struct {
    const char *source, *script, *outcome;
} CornerCase;

/* Each case is one cmocka test, and these return the number that failed. */

/* The script's last line must be refused, with the outcome in the reason. */
int corner_cases_refuse(const char *group, const CornerCase *cases, int count);

/* The script must keep the results, and the outcome's pieces, between '|', must be in the saved
   graph; after a '!', none may be. */
int corner_cases_apply(const char *group, const CornerCase *cases, int count);

#endif
