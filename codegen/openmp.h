/* How OpenMP spells teams, lanes and protected updates. No other file knows. */
#ifndef CODEGEN_OPENMP_H
#define CODEGEN_OPENMP_H

#include "codegen/spell.h"

/* Calls that give how many threads a team may have, and which of them this is. */
const char *openmp_thread_count(Speller *speller);
const char *openmp_thread_number(Speller *speller);

/* The directives below are whole lines. `threads` is the team's size, or NULL for the default. */

/* Starts a team and shares the loop that follows. */
const char *openmp_parallel_loop(Speller *speller, const Statement *parallel, const char *threads,
                                 bool in_lanes);

/* The same in two parts, for threads that have more to do. They do not wait after the loop. */
const char *openmp_region(Speller *speller, const char *threads);
const char *openmp_shared_loop(Speller *speller, const Statement *parallel, bool in_lanes);

const char *openmp_lanes(Speller *speller, const Statement *loop);

/* Make the next statement, an update or anything at all, safe among threads. */
const char *openmp_protected_update(Operator op, Type type);
const char *openmp_exclusive(void);

/* A clause that gives each thread its own copy of the variables; empty if there are none. */
const char *openmp_by_value(Arena *arena, StringList names);
const char *openmp_barrier(void);

#endif
