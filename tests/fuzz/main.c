/* Runs rounds, each in a child process so that a crash or a hang is reported like any fault. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/scratch_folder.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CPU_SECONDS_LIMIT = 30, SHOWN_IN_FULL = 3, TOP_UP_REACH = 60 };

static const char usage[] =
    "usage: fuzz [-n PROGRAMS] [-s FIRST_SEED] [-c N] [-o N] [-l N] [-f STEP]\n"
    "  -c N     also compile and run one result in N (0 for none)\n"
    "  -o N     give one program in N to -O2 or -O3 (default 5; 0 for none)\n"
    "  -l N     go on until every step has changed a program N times, or fail\n"
    "  -f STEP  try that step most; give it again to repeat a seed\n";

typedef struct {
    long programs, first_seed, compile_every, optimize_every, least;
    const Transform *focus;
} Options;

static bool read_options(int count, char **words, Options *options)
{
    for (int letter; (letter = getopt(count, words, "n:s:c:o:l:f:")) != -1;) {
        if (letter == '?')
            return false;
        long *number = letter == 'n'   ? &options->programs
                       : letter == 's' ? &options->first_seed
                       : letter == 'c' ? &options->compile_every
                       : letter == 'o' ? &options->optimize_every
                       : letter == 'l' ? &options->least
                                       : NULL;
        if (number)
            *number = strtol(optarg, NULL, 10);
        for (int kind = 0; !number && kind < transform_count(); kind++)
            if (strcmp(transform_at(kind)->name, optarg) == 0)
                options->focus = transform_at(kind);
        if (!number && !options->focus)
            return false;
    }
    return optind == count;
}

static bool run_seed(const Options *options, long seed, Journal *journal)
{
    journal->program[0] = journal->script[0] = journal->fault[0] = '\0';
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS_LIMIT, CPU_SECONDS_LIMIT});
        /* Seeds take turns among the generators, so choose them in fours. */
        bool compiles = options->compile_every && seed / 4 % options->compile_every == 0;
        bool optimizes = !options->focus && options->optimize_every &&
                         (seed / 4 + seed / 100) % options->optimize_every == 0;
        exit(!round_run((uint64_t)seed, options->focus, optimizes, compiles, journal));
    }
    int status = -1;
    if (child > 0)
        waitpid(child, &status, 0);
    if (status && !journal->fault[0])
        snprintf(journal->fault, JOURNAL_SIZE, "a crash, a leak or a hang (status %#x)",
                 (unsigned)status);
    return status == 0;
}

typedef struct {
    long passed, failed;
} Tally;

static void judge_seed(const Options *options, long seed, Journal *journal, Tally *tally)
{
    if (run_seed(options, seed, journal)) {
        tally->passed++;
        return;
    }
    printf("\nseed %ld%s%s: %s\nscript:\n%s\n", seed, options->focus ? " -f " : "",
           options->focus ? options->focus->name : "", journal->fault, journal->script);
    if (tally->failed++ < SHOWN_IN_FULL)
        printf("program:\n%s\n", journal->program);
}

static bool is_rare(const Journal *journal, int kind, long least)
{
    return journal->applied[kind] < least && !transform_at(kind)->adds_call;
}

/* Returns how many steps were applied too seldom. */
static int report_steps(const Journal *journal, long least)
{
    int rare = 0;
    printf("%-20s %8s %8s\n", "step", "applied", "refused");
    for (int kind = 0; kind < transform_count(); kind++) {
        printf("%-20s %8d %8d%s\n", transform_at(kind)->name, journal->applied[kind],
               journal->refused[kind], is_rare(journal, kind, least) ? "  too seldom" : "");
        rare += is_rare(journal, kind, least);
    }
    return rare;
}

int main(int count, char **words)
{
    Options options = {.programs = 100, .first_seed = 1, .optimize_every = 5};
    if (!read_options(count, words, &options)) {
        fputs(usage, stderr);
        return 2;
    }
    Journal *journal =
        mmap(NULL, sizeof *journal, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (journal == MAP_FAILED || transform_count() > STEP_KIND_LIMIT || scratch_set_up(NULL) != 0)
        return 3;
    /* Small programs must reach the threaded code too. */
    setenv("CC", "cc -DWEIR_PARALLEL_WORK=0", false);

    Tally tally = {0};
    long seed = options.first_seed;
    while (seed < options.first_seed + options.programs)
        judge_seed(&options, seed++, journal, &tally);
    /* A step that needs a rare shape gets more programs, made from its example unless that is XML.
     */
    for (int kind = 0; kind < transform_count(); kind++) {
        options.focus = transform_at(kind);
        for (long end = seed + TOP_UP_REACH * options.least;
             seed < end && is_rare(journal, kind, options.least); seed++)
            if (seed_is_mutant((uint64_t)seed) || options.focus->example_kernel[0] == '<')
                judge_seed(&options, seed, journal, &tally);
    }
    int rare = report_steps(journal, options.least);
    printf("fuzz: %ld passed, %ld failed\n", tally.passed, tally.failed);
    scratch_tear_down(NULL);
    return tally.failed || rare;
}
