/* `weir run`: compiles, runs and times a graph. */
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>

static void print_timing(const char *name, const WeirTiming *timing)
{
    printf("%s(%s): ", name, timing->sizes);
    fputs(duration_text(timing->best).text, stdout);
    if (timing->repetitions > 1) {
        printf(", best of %d calls (median ", timing->repetitions);
        fputs(duration_text(timing->median).text, stdout);
        printf(")");
    }
    puts("");
}

/* `files` has room for every --save. */
static WeirStatus save_arrays(const Request *request, const WeirCall *call, WeirFile *files)
{
    int count = 0;
    for (int i = 0; i < request->given_count; i++) {
        const Given *given = &request->given[i];
        if (given->option != OPTION_SAVE)
            continue;
        files[count].path = given->value;
        TRY(weir_call_get(call, given->name, &files[count++].contents));
    }
    return weir_write(request->session, files, count);
}

static WeirStatus run(const Request *request)
{
    WeirGraph *graph;
    WeirSummary summary;
    WeirInputs *inputs;
    WeirCall *call;
    TRY(request_graph(request, &graph));
    TRY(weir_summarize(graph, &summary));
    TRY(request_inputs(request, &inputs));
    TRY(weir_call_create(graph, inputs, &call));
    /* A misspelt name should not cost a long run. */
    for (int i = 0; i < request->given_count; i++)
        if (request->given[i].option == OPTION_SAVE)
            TRY(weir_call_get(call, request->given[i].name, NULL));

    const Given *repeat = options_find(request, OPTION_REPEAT);
    WeirTiming timing;
    TRY(weir_call_run(call, repeat ? (int)repeat->number : 0, &timing));
    print_timing(summary.name, &timing);

    WeirFile *files = calloc(request->given_count, sizeof *files);
    WeirStatus status = files ? save_arrays(request, call, files) : request_out_of_memory();
    free(files);
    return status;
}

const Command run_command = {
    .name = "run",
    .summary = "compile the graph, run it and time it",
    .usage = "[NAME=VALUE...] [--save NAME=FILE.npy]",
    .description = "Compiles the graph with $CC, runs it and prints the time of one call. Sizes\n"
                   "follow from the arrays given; other arrays and scalars get random values.\n\n"
                   "  weir run matmul.weir m=512 A=a.npy --save C=c.npy",
    .options = TAKES(OPTION_BINDING) | TAKES(OPTION_SAVE) | TAKES(OPTION_REPEAT) |
               TAKES(OPTION_SEED) | TAKES(OPTION_LINK),
    .run = run,
};
