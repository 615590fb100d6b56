/* `weir verify`: checks by experiment that the steps and the compiler kept a graph's meaning. */
#include "cli/command.h"

#include <stdio.h>

static void print_verdict(const char *name, const WeirVerdict *verdict)
{
    printf("%s: results agree in %d trial%s, ", name, verdict->compared, plural(verdict->compared));
    if (verdict->tolerance > 0)
        printf("within a relative error of %.1g, since updates may be reordered\n",
               verdict->tolerance);
    else
        puts("bit for bit");
    if (verdict->too_large > 0)
        printf("  left out %d trial%s as too large for the interpreter\n", verdict->too_large,
               plural(verdict->too_large));
    if (verdict->faulty > 0)
        printf("  left out %d trial%s in which the original faults: %s\n", verdict->faulty,
               plural(verdict->faulty), verdict->first_fault);
}

static WeirStatus verify(const Request *request)
{
    WeirGraph *original, *transformed;
    const WeirSummary *summary;
    WeirInputs *inputs;
    const WeirVerdict *verdict;
    WeirSteps *steps;
    int verified = 0;
    TRY(request_load(request, &steps, &original));
    TRY(weir_summarize(original, &summary));
    TRY(request_inputs(request, &inputs));
    TRY(weir_copy(original, &transformed));
    TRY(options_find(request, OPTION_EACH)
            ? weir_apply_verifying(transformed, steps, inputs, &verified)
            : weir_apply(transformed, steps));
    request_report(request);
    TRY(weir_verify(original, transformed, inputs, &verdict));
    if (options_find(request, OPTION_VERBOSE))
        fputs(verdict->sizes, stdout);
    print_verdict(summary->name, verdict);
    if (verified > 1)
        printf("  and so they do after each of the %d steps\n", verified);
    return WEIR_OK;
}

const Command verify_command = {
    .name = "verify",
    .summary = "compare the compiled, transformed graph with the original",
    .usage = "[NAME=VALUE...] [--each]",
    .description = "Runs the input in the interpreter and the transformed graph as compiled code,\n"
                   "at sizes 0, 1, small and around each tile size, and names the first element\n"
                   "that differs. Values that are given stay fixed.",
    .options = TAKES(OPTION_BINDING) | TAKES(OPTION_SEED) | TAKES(OPTION_LINK) |
               TAKES(OPTION_EACH) | TAKES(OPTION_VERBOSE),
    .run = verify,
};
