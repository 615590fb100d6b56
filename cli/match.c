/* `weir match`: lists where each step applies. */
#include "cli/command.h"

static WeirStatus match(const Request *request)
{
    WeirGraph *graph;
    WeirFile listing = {0};
    TRY(request_graph(request, &graph));
    TRY(weir_match(graph, options_value(request, OPTION_ONLY_STEP),
                   options_value(request, OPTION_AT), options_find(request, OPTION_JSON) != NULL,
                   &listing.contents));
    return request_write(request, &listing, 1);
}

const Command match_command = {
    .name = "match",
    .summary = "list where each step applies, and why the near misses do not",
    .usage = "[--step NAME] [--at LABEL] [--json]",
    .description =
        "Prints a script line for each place where a step would apply next, with sample\n"
        "values for its parameters. Comments say where the analysis refuses a step, and\n"
        "why. With --step or --at they give every refusal.",
    .options = TAKES(OPTION_ONLY_STEP) | TAKES(OPTION_AT) | TAKES(OPTION_JSON),
    .run = match,
};
