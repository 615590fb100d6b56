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

/* Whether a changed kernel can stand as the original of a round: it has no race, and faults no
   more often than the example that it came from. */
bool mutant_is_sound(Arena *arena, const Graph *mutant, const Graph *example);

/* Whether the program of a seed is a changed copy of a step's example. */
static inline bool seed_is_mutant(uint64_t seed)
{
    return seed % 4 == 3;
}

/* A line of a script that tries the step at some place, with some parameters; NULL if nothing in
   the graph is of the right kind. */
const char *random_command(Arena *arena, Random *random, const Graph *graph,
                           const Transform *transform);

enum { JOURNAL_SIZE = 1 << 20, STEP_KIND_LIMIT = 128 };

typedef struct {
    long yes, no;
} Count;

typedef struct {
    Count programs, compiled, optimized; /* passed, failed */
    Count steps[STEP_KIND_LIMIT];        /* changed a program, refused */
} Tally;

/* A file that is not there counts as empty. */
void tally_add_file(Tally *tally, const char *path);
bool tally_append(const Tally *tally, const char *path);

/* Whether a step that can be tested has changed fewer than `least` programs. */
bool tally_is_short(const Tally *tally, int kind, long least);

/* Prints it. True if nothing failed and no step is short. */
bool tally_report(const Tally *tally, long least);

/* What the rounds have done so far. It is in shared memory, so that it outlives a crash. */
typedef struct {
    char program[JOURNAL_SIZE], script[JOURNAL_SIZE], fault[JOURNAL_SIZE]; /* of the last */
    Tally tally;
} Journal;

/* Generates the program of a seed and transforms it: by -O2 or -O3, or else at random, trying
   `focus` (may be NULL) most. True if all went well. */
bool round_run(uint64_t seed, const Transform *focus, bool optimizes, bool compiles,
               Journal *journal);

#endif
