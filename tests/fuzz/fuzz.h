/* The random tester: random steps on random programs, judged by the interpreter. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "base/random.h"
#include "transforms/script.h"

typedef struct {
    const char *text; /* in the kernel language */
    bool is_smooth;   /* well conditioned, so that a tolerance can judge a change of rounding */
} Nests;

/* Loop nests with dependences of every direction, over arrays that they never overrun. They
   complement the graphs of program_generate, which use more of the IR but have fewer near misses.
 */
Nests nests_generate(Arena *arena, Random *random);

/* The kernel with a few tokens changed. It may well be invalid. */
const char *kernel_mutate(Arena *arena, Random *random, const char *text);

/* Whether the program of a seed is a changed copy of a step's example. */
static inline bool seed_is_mutant(uint64_t seed)
{
    return seed % 4 == 3;
}

/* A line of a script that tries the step at some place, with some parameters; NULL if nothing in
   the graph is of the right kind. */
const char *random_command(Arena *arena, Random *random, const Graph *graph,
                           const Transform *transform);

/* What a round has done so far. It is in shared memory, so that it outlives a crash. */
enum { JOURNAL_SIZE = 1 << 20, STEP_KIND_LIMIT = 128 };
typedef struct {
    char program[JOURNAL_SIZE], script[JOURNAL_SIZE], fault[JOURNAL_SIZE];
    int applied[STEP_KIND_LIMIT], refused[STEP_KIND_LIMIT];
} Journal;

/* Generates the program of a seed and transforms it: by -O2 or -O3, or else at random, trying
   `focus` (may be NULL) most. True if all went well. */
bool round_run(uint64_t seed, const Transform *focus, bool optimizes, bool compiles,
               Journal *journal);

#endif
