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

static WeirStatus compare(const Request *request, const Subject *subject)
{
    const WeirVerdict *verdict;
    int verified = 0;
    if (options_find(request, OPTION_EACH))
        TRY(weir_apply_verifying(subject->transformed, subject->steps, subject->inputs, &verified));
    request_report(request);
    TRY(weir_verify(subject->graph, subject->transformed, subject->inputs, &verdict));
    if (options_find(request, OPTION_VERBOSE))
        fputs(verdict->sizes, stdout);
    print_verdict(subject->name, verdict);
    if (verified > 1)
        printf("  and so they do after each of the %d steps\n", verified);
    return WEIR_OK;
}

static WeirStatus verify(const Request *request)
{
    Subject subject;
    TRY(request_subject(request, &subject));
    TRY(weir_copy(subject.graph, &subject.transformed));
    if (!options_find(request, OPTION_EACH))
        TRY(weir_apply(subject.transformed, subject.steps));
    return supervise(request, &subject, compare);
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
