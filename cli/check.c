/* `weir check`: validates a graph, and counts its parts and its work. */
#include "cli/command.h"

#include <inttypes.h>
#include <stdio.h>

static void print_counts_as_json(const WeirCounts *counts)
{
    const struct {
        const char *key;
        const WeirFigure *figure;
    } items[] = {
        {"flops", counts->flops},
        {"integer_operations", counts->integer_operations},
        {"loaded_bytes", counts->loaded_bytes},
        {"stored_bytes", counts->stored_bytes},
        {"distinct_bytes", counts->distinct_bytes},
        {"temporary_bytes", counts->temporary_bytes},
    };
    size_t item_count = sizeof items / sizeof items[0];
    printf(", \"sizes\": \"%s\", \"threads\": %d", counts->sizes, counts->threads);
    for (size_t i = 0; i < item_count; i++)
        printf(", \"%s\": %.0f", items[i].key, items[i].figure->value);
    printf(", \"inexact\": {");
    const char *separator = "";
    for (size_t i = 0; i < item_count; i++) {
        if (!items[i].figure->doubt)
            continue;
        printf("%s\"%s\": \"%s\"", separator, items[i].key, items[i].figure->doubt);
        separator = ", ";
    }
    printf("}");
}

static void print_counts(const WeirCounts *counts)
{
    printf("one call%s%s:\n", *counts->sizes ? " with " : "", counts->sizes);
    printf("  flops               %s\n", counts->flops->text);
    if (counts->integer_operations->value > 0 || counts->integer_operations->doubt)
        printf("  integer operations  %s\n", counts->integer_operations->text);
    printf("  loaded              %s\n", counts->loaded_bytes->text);
    printf("  stored              %s\n", counts->stored_bytes->text);
    printf("  distinct data       %s\n", counts->distinct_bytes->text);
    printf("  temporary memory    %s, with %d thread%s\n", counts->temporary_bytes->text,
           counts->threads, plural(counts->threads));
}

static WeirStatus check(const Request *request)
{
    WeirGraph *graph;
    const WeirSummary *summary;
    TRY(request_graph(request, &graph));
    TRY(weir_summarize(graph, &summary));
    const WeirCounts *counts = NULL;
    if (options_find(request, OPTION_BINDING) || summary->symbols == 0) {
        WeirInputs *inputs;
        TRY(request_inputs(request, &inputs));
        TRY(weir_count(graph, inputs, &counts));
    }
    const struct {
        const char *key, *one, *many;
        int64_t count;
    } parts[] = {
        {"states", "state", "states", summary->states},
        {"loops", "loop", "loops", summary->loops},
        {"branches", "branch", "branches", summary->branches},
        {"maps", "map", "maps", summary->maps},
        {"tasklets", "tasklet", "tasklets", summary->tasklets},
        {"library", "library node", "library nodes", summary->library},
        {"nested", "nested graph", "nested graphs", summary->nested},
        {"transients", "transient array", "transient arrays", summary->transients},
    };
    size_t part_count = sizeof parts / sizeof parts[0];

    if (options_find(request, OPTION_JSON)) {
        /* A valid graph's name is an identifier, so it needs no escapes. */
        printf("{\"name\": \"%s\"", summary->name);
        for (size_t i = 0; i < part_count; i++)
            printf(", \"%s\": %" PRId64, parts[i].key, parts[i].count);
        if (counts)
            print_counts_as_json(counts);
        puts("}");
        return WEIR_OK;
    }
    printf("%s(%s)\n  valid", summary->name, summary->parameters);
    const char *separator = ": ";
    for (size_t i = 0; i < part_count; i++) {
        if (parts[i].count == 0)
            continue;
        printf("%s%" PRId64 " %s", separator, parts[i].count,
               parts[i].count == 1 ? parts[i].one : parts[i].many);
        separator = ", ";
    }
    puts("");
    if (counts)
        print_counts(counts);
    return WEIR_OK;
}

const Command check_command = {
    .name = "check",
    .summary = "validate the graph and count its parts",
    .usage = "[NAME=VALUE...] [--json]",
    .description =
        "Checks syntax, types, races and bounds, applies the steps, and counts the\n"
        "graph's parts at every depth. With sizes, it also counts the operations, bytes\n"
        "and temporary memory of one call, without running it.",
    .options = TAKES(OPTION_BINDING) | TAKES(OPTION_JSON),
    .run = check,
};
