/* What is asked of each reader, by libFuzzer and by the test that replays the kept cases. */
#ifndef TESTS_READERS_TARGETS_H
#define TESTS_READERS_TARGETS_H

#include "base/diagnostic.h"

typedef struct {
    bool is_accepted;
    const char *messages;
    const char *fault; /* the promise that weir broke, or NULL */
} Outcome;

/* The readers are named as their files end: weir, script, expr, xml, sdfg, npy, profile, target
   and journal. Whatever one accepts must validate, emit and come back unchanged from being saved;
   whatever it refuses must get an error that is the user's to mend. */
Outcome reader_try(Arena *arena, const char *reader, const void *bytes, size_t length);

#endif
