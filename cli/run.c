/* `weir run`: compiles, runs and times a graph. */
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>

static void print_timing(const char *name, const WeirTiming *timing)
{
    printf("%s(%s): %s", name, timing->sizes, duration_text(timing->best).text);
    if (timing->repetitions > 1)
        printf(", best of %d calls (median %s)", timing->repetitions,
               duration_text(timing->median).text);
    puts("");
}

/* `files` has room for every --save. With `only_checks`, it just looks for wrong names and paths.
 */
static WeirStatus save_arrays(const Request *request, const WeirTrial *trial, WeirFile *files,
                              bool only_checks)
{
    int count = 0;
    for (int i = 0; i < request->given_count; i++) {
        const Given *given = &request->given[i];
        if (given->option != OPTION_SAVE)
            continue;
        files[count].path = given->value;
        TRY(weir_trial_get(trial, given->name, only_checks ? NULL : &files[count].contents));
        count++;
    }
    return weir_write(request->session, files, count);
}

static WeirStatus time_call(const Request *request, const char *name, WeirTrial *trial,
                            int repetitions)
{
    const WeirTiming *timing;
    if (!options_find(request, OPTION_PROFILE)) {
        TRY(weir_trial_run(trial, repetitions, &timing));
        print_timing(name, timing);
        return WEIR_OK;
    }
    WeirBytes table, json;
    TRY(weir_trial_profile(trial, repetitions, &timing, &table, &json));
    if (options_find(request, OPTION_JSON)) {
        fputs(json.bytes, stdout);
    } else {
        print_timing(name, timing);
        printf("\n%s", table.bytes);
    }
    return WEIR_OK;
}

static WeirStatus check_call_and_save(const Request *request, const Subject *subject,
                                      WeirFile *files)
{
    WeirTrial *trial;
    TRY(weir_trial_create(subject->graph, subject->inputs, &trial));
    TRY(save_arrays(request, trial, files, true)); /* a slip should not cost a long run */
    const Given *repeat = options_find(request, OPTION_REPEAT);
    TRY(time_call(request, subject->name, trial, repeat ? (int)repeat->number : 0));
    return save_arrays(request, trial, files, false);
}

static WeirStatus call_and_save(const Request *request, const Subject *subject)
{
    WeirFile *files = calloc(request->given_count, sizeof *files);
    WeirStatus status =
        files ? check_call_and_save(request, subject, files) : request_out_of_memory();
    free(files);
    return status;
}

static WeirStatus run(const Request *request)
{
    if (options_find(request, OPTION_JSON) && !options_find(request, OPTION_PROFILE))
        return request_misuse(request, "--json needs --profile");
    Subject subject;
    TRY(request_subject(request, &subject));
    TRY(weir_apply(subject.graph, subject.steps));
    return supervise(request, &subject, call_and_save);
}

const Command run_command = {
    .name = "run",
    .summary = "compile the graph, run it and time it",
    .usage = "[NAME=VALUE...] [--profile [--json]] [--save NAME=FILE.npy]",
    .description = "Compiles the graph with $CC, runs it and prints the time of one call. Sizes\n"
                   "follow from the arrays given; other arrays and scalars get random values.\n\n"
                   "  weir run matmul.weir m=512 A=a.npy --save C=c.npy",
    .options = TAKES(OPTION_BINDING) | TAKES(OPTION_SAVE) | TAKES(OPTION_REPEAT) |
               TAKES(OPTION_PROFILE) | TAKES(OPTION_JSON) | TAKES(OPTION_SEED) | TAKES(OPTION_LINK),
    .run = run,
};
