/* Runs rounds, each in a child process so that a crash or a hang is reported like any fault. */
#include "runtime/compile.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/program_generator.h"
#include "tests/support/scratch_folder.h"

#include <dlfcn.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The limit only ends a hang. It is far above the slowest round, so no machine's speed decides. */
enum { CPU_SECONDS_LIMIT = 600, SLOW_SECONDS = 3, SHOWN_IN_FULL = 3, TOP_UP_REACH = 60 };

static const char usage[] =
    "usage: fuzz [-n PROGRAMS] [-s FIRST_SEED] [-c N] [-o N] [-l N] [-f STEP] [-a FILE] [-t SECONDS]\n"
    "  -c N     also compile and run one result in N (0 for none)\n"
    "  -o N     give one program in N to -O2 or -O3 (default 5; 0 for none)\n"
    "  -l N     go on until every step has changed a program N times, or fail\n"
    "  -f STEP  try that step most; give it again to repeat a seed\n"
    "  -a FILE  add the counts to that file, and judge its totals\n"
    "  -t N     start no program after N seconds\n";

typedef struct {
    long programs, first_seed, compile_every, optimize_every, least, seconds;
    const Transform *focus;
    const char *ledger;
    time_t start;
} Options;

static bool read_options(int count, char **words, Options *options)
{
    for (int letter; (letter = getopt(count, words, "n:s:c:o:l:f:a:t:")) != -1;) {
        if (letter == '?')
            return false;
        long *number = letter == 'n'   ? &options->programs
                       : letter == 's' ? &options->first_seed
                       : letter == 'c' ? &options->compile_every
                       : letter == 'o' ? &options->optimize_every
                       : letter == 'l' ? &options->least
                       : letter == 't' ? &options->seconds
                                       : NULL;
        if (number)
            *number = strtol(optarg, NULL, 10);
        else if (letter == 'a')
            options->ledger = optarg;
        else if (!(options->focus = transform_named(optarg)))
            return false;
    }
    return optind == count;
}

/* By a hash, since seeds take turns among the generators and among the steps' examples. */
static bool is_chosen(long seed, uint64_t purpose, long one_in)
{
    return one_in > 0 &&
           random_bits(&(Random){(uint64_t)seed ^ purpose << 48}) % (uint64_t)one_in == 0;
}

static bool run_seed(long seed, const Transform *focus, bool optimizes, bool compiles,
                     Journal *journal)
{
    journal->program[0] = journal->script[0] = journal->fault[0] = '\0';
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS_LIMIT, CPU_SECONDS_LIMIT});
        exit(!round_run((uint64_t)seed, focus, optimizes, compiles, journal));
    }
    int status = -1;
    struct rusage cost = {0};
    if (child > 0)
        wait4(child, &status, 0, &cost);
    if (cost.ru_utime.tv_sec >= SLOW_SECONDS)
        printf("seed %ld%s%s took %ld s\n", seed, focus ? " -f " : "", focus ? focus->name : "",
               (long)cost.ru_utime.tv_sec);
    if (status && !journal->fault[0])
        snprintf(journal->fault, JOURNAL_SIZE, "a crash, a leak or a hang (status %#x)",
                 (unsigned)status);
    return status == 0;
}

static void judge_seed(const Options *options, long seed, Journal *journal)
{
    const Transform *focus = options->focus;
    bool compiles = is_chosen(seed, 1, options->compile_every);
    bool optimizes = !focus && is_chosen(seed, 2, options->optimize_every);
    bool has_passed = run_seed(seed, focus, optimizes, compiles, journal);
    Tally *tally = &journal->tally;
    Count *counts[] = {&tally->programs, compiles ? &tally->compiled : NULL,
                       optimizes ? &tally->optimized : NULL};
    for (int k = 0; k < COUNT_OF(counts); k++)
        if (counts[k])
            ++*(has_passed ? &counts[k]->yes : &counts[k]->no);
    if (has_passed)
        return;
    printf("\nfuzz -n 1 -s %ld -c %d -o %d%s%s: %s\nscript:\n%s\n", seed, compiles, optimizes,
           focus ? " -f " : "", focus ? focus->name : "", journal->fault, journal->script);
    if (tally->programs.no <= SHOWN_IN_FULL)
        printf("program:\n%s\n", journal->program);
}

static bool has_time(const Options *options)
{
    return options->seconds == 0 || time(NULL) - options->start < options->seconds;
}

static void run_seeds(Options options, Journal *journal)
{
    long seed = options.first_seed;
    while (seed < options.first_seed + options.programs && has_time(&options))
        judge_seed(&options, seed++, journal);
    Tally earlier = {0};
    if (options.ledger)
        tally_add_file(&earlier, options.ledger);
    /* A step that needs a rare shape gets more programs, from its example unless that is XML. */
    for (int kind = 0; kind < transform_count(); kind++) {
        options.focus = transform_at(kind);
        long wanted = options.least - earlier.steps[kind].yes;
        for (long end = seed + TOP_UP_REACH * options.least;
             seed < end && tally_is_short(&journal->tally, kind, wanted) && has_time(&options);
             seed++)
            if (seed_is_mutant((uint64_t)seed) || options.focus->example_kernel[0] == '<')
                judge_seed(&options, seed, journal);
    }
}

/* Once for all rounds, where both the interpreter and compiled kernels look for functions. */
static bool load_callbacks(void)
{
    Arena *arena = arena_create(NULL);
    Diagnostics diagnostics = {.arena = arena};
    void *library =
        compile_and_load(arena, program_callbacks_source(), &(CompileOptions){0}, &diagnostics);
    Dl_info found;
    bool is_loaded = library && dladdr(dlsym(library, "observe"), &found) &&
                     dlopen(found.dli_fname, RTLD_NOW | RTLD_GLOBAL);
    fputs(diagnostics_render(&diagnostics), stderr);
    arena_destroy(arena);
    return is_loaded;
}

int main(int count, char **words)
{
    Options options = {.programs = 100, .first_seed = 1, .optimize_every = 5, .start = time(NULL)};
    if (!read_options(count, words, &options)) {
        fputs(usage, stderr);
        return 2;
    }
    Journal *journal =
        mmap(NULL, sizeof *journal, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (journal == MAP_FAILED || transform_count() > STEP_KIND_LIMIT || scratch_set_up(NULL) != 0)
        return 3;
    /* Small programs must reach the threaded code too, and their threads should not spin. */
    setenv("CC", "cc -DWEIR_PARALLEL_WORK=0", false);
    setenv("OMP_WAIT_POLICY", "passive", false);
    bool is_ready = options.compile_every == 0 || load_callbacks();
    if (is_ready)
        run_seeds(options, journal);
    scratch_tear_down(NULL);
    if (!is_ready)
        return 3;
    if (options.ledger) {
        if (!tally_append(&journal->tally, options.ledger)) {
            perror(options.ledger);
            return 3;
        }
        journal->tally = (Tally){0};
        tally_add_file(&journal->tally, options.ledger);
    }
    return !tally_report(&journal->tally, options.least);
}
