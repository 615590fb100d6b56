/* `weir tune`: searches for faster steps by measurement. */
#include "cli/command.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_BUDGET 60
#define BAR_WIDTH 20
#define ERASE_LINE "\r\033[K"

static volatile sig_atomic_t is_interrupted;

static void interrupt(int number)
{
    (void)number;
    is_interrupted = 1;
}

/* A second signal ends the command at once. One that is ignored, as under nohup, stays so. */
static void catch_signal(int number)
{
    struct sigaction old;
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
        sigaction(
            number,
            &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESETHAND | SA_RESTART},
            NULL);
}

typedef struct {
    double budget;
    bool has_bar, is_verbose;
} Display;

static void draw_bar(const Display *display, const WeirTuneProgress *progress)
{
    char bar[BAR_WIDTH + 1] = "", line[160];
    for (int k = 0; k < BAR_WIDTH; k++)
        bar[k] = k + 0.5 < BAR_WIDTH * progress->elapsed / display->budget ? '#' : '.';
    int length = snprintf(line, sizeof line, "[%s] %.0f/%.0f s, %d timed", bar, progress->elapsed,
                          display->budget, progress->timed);
    if (progress->seconds > 0)
        snprintf(line + length, sizeof line - (size_t)length, ", best %s (%.2fx)",
                 duration_text(progress->seconds / progress->speedup).text, progress->speedup);
    /* A line that wraps could not be erased. */
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, ERASE_LINE "%.*s", size.ws_col > 0 ? size.ws_col - 1 : (int)sizeof line, line);
}

static int watch(void *context, const WeirTuneProgress *progress)
{
    const Display *display = context;
    if (progress->news && display->is_verbose)
        fprintf(stderr, "%s%5.1f s  %s\n", display->has_bar ? ERASE_LINE : "", progress->elapsed,
                progress->news);
    if (display->has_bar)
        draw_bar(display, progress);
    return is_interrupted;
}

static void print_outcome(FILE *out, const char *name, const WeirTuneProgress *outcome,
                          const char *changes)
{
    fprintf(out, "%s(%s): ", name, outcome->sizes);
    if (outcome->speedup > 1 && outcome->seconds > 0)
        fprintf(out, "%s, down from %s (%.2fx)\n",
                duration_text(outcome->seconds / outcome->speedup).text,
                duration_text(outcome->seconds).text, outcome->speedup);
    else if (outcome->speedup > 1)
        fprintf(out, "the best of an earlier run (%.2fx)\n", outcome->speedup);
    else if (outcome->seconds > 0)
        fprintf(out, "%s; nothing was faster by more than the noise\n",
                duration_text(outcome->seconds).text);
    else
        fputs("there was no time to measure the starting steps\n", out);
    for (const char *line = changes; *line; line = strchr(line, '\n') + 1)
        fprintf(out, "  %.*s\n", (int)strcspn(line, "\n"), line);
    fprintf(out, "timed %d candidate%s in %.1f s", outcome->timed, plural(outcome->timed),
            outcome->elapsed);
    if (outcome->resumed > 0)
        fprintf(out, ", after %d tried in earlier runs", outcome->resumed);
    fprintf(out, "; %s\n",
            outcome->is_complete ? "nothing is left to try"
            : is_interrupted     ? "interrupted, and a rerun resumes"
                                 : "a rerun resumes");
}

static WeirStatus tune(const Request *request)
{
    Subject subject;
    WeirTrial *trial;
    WeirFile script = {.path = request_output(request)};
    if (options_find(request, OPTION_EXPLAIN))
        return request_misuse(request, "'tune' has no --explain; -v lists what it tries");
    TRY(request_subject(request, &subject));
    if (script.path) /* With no contents yet, this only checks the path. */
        TRY(weir_write(request->session, &script, 1));
    TRY(weir_trial_create(subject.graph, subject.inputs, &trial));
    request_report(request);

    const Given *budget = options_find(request, OPTION_BUDGET);
    Display display = {budget ? (double)budget->number : DEFAULT_BUDGET, isatty(STDERR_FILENO),
                       options_find(request, OPTION_VERBOSE) != NULL};
    WeirTuneOptions options = {display.budget, options_find(request, OPTION_RESTART) != NULL, watch,
                               &display};
    const WeirTuneProgress *outcome;
    WeirBytes changes;
    catch_signal(SIGINT);
    catch_signal(SIGTERM);
    WeirStatus status =
        weir_tune(trial, subject.steps, &options, &outcome, &script.contents, &changes);
    if (display.has_bar)
        fputs(ERASE_LINE, stderr);
    TRY(status);
    request_report(request);
    TRY(request_write(request, &script, 1));
    print_outcome(script.path ? stdout : stderr, subject.name, outcome, changes.bytes);
    return WEIR_OK;
}

const Command tune_command = {
    .name = "tune",
    .summary = "search for faster steps by measurement",
    .usage = "[NAME=VALUE...] [--budget SECONDS] [-o BEST.script]",
    .description =
        "Starts from STEPS, or from -O3, and times changes to tile sizes, unroll factors,\n"
        "fusion and schedules. If STEPS leave choices open, it tries only those. It writes\n"
        "the best steps as a script for -s. Ctrl-C keeps the best, and a rerun resumes.\n\n"
        "  weir tune heat2d.weir nx=2000 ny=2000 steps=100 --budget 30 -o best.script\n"
        "  weir tune sharpen.weir n=4096 m=4096 -O1 -e 'tile mix sizes={16,32,64},512'",
    .options = TAKES(OPTION_BINDING) | TAKES(OPTION_OUTPUT) | TAKES(OPTION_BUDGET) |
               TAKES(OPTION_RESTART) | TAKES(OPTION_SEED) | TAKES(OPTION_LINK) |
               TAKES(OPTION_VERBOSE),
    .run = tune,
};
