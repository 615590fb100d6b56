/* `weir check`: validates a graph and counts its parts. */
#include "cli/command.h"

#include <inttypes.h>
#include <stdio.h>

static WeirStatus check(const Request *request)
{
    WeirGraph *graph;
    WeirSummary summary;
    TRY(request_graph(request, &graph));
    TRY(weir_summarize(graph, &summary));
    const struct {
        const char *key, *one, *many;
        int64_t count;
    } parts[] = {
        {"states", "state", "states", summary.states},
        {"loops", "loop", "loops", summary.loops},
        {"branches", "branch", "branches", summary.branches},
        {"maps", "map", "maps", summary.maps},
        {"tasklets", "tasklet", "tasklets", summary.tasklets},
        {"library", "library node", "library nodes", summary.library},
        {"nested", "nested graph", "nested graphs", summary.nested},
        {"transients", "transient array", "transient arrays", summary.transients},
    };
    size_t part_count = sizeof parts / sizeof parts[0];

    if (options_find(request, OPTION_JSON)) {
        /* A valid graph's name is an identifier, so it needs no escapes. */
        printf("{\"name\": \"%s\"", summary.name);
        for (size_t i = 0; i < part_count; i++)
            printf(", \"%s\": %" PRId64, parts[i].key, parts[i].count);
        puts("}");
        return WEIR_OK;
    }
    printf("%s(%s)\n  valid", summary.name, summary.parameters);
    const char *separator = ": ";
    for (size_t i = 0; i < part_count; i++) {
        if (parts[i].count == 0)
            continue;
        printf("%s%" PRId64 " %s", separator, parts[i].count,
               parts[i].count == 1 ? parts[i].one : parts[i].many);
        separator = ", ";
    }
    puts("");
    return WEIR_OK;
}

const Command check_command = {
    .name = "check",
    .summary = "validate the graph and count its parts",
    .usage = "[--json]",
    .description = "Checks syntax, types, races and bounds, applies the steps, and counts the\n"
                   "graph's parts at every depth.",
    .options = TAKES(OPTION_JSON),
    .run = check,
};
