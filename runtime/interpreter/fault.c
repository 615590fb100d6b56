/* Ending a run with a message that says where it stood. */
#include "runtime/interpreter/run.h"

const char *fault_verb(AccessKind kind)
{
    return kind == ACCESS_READ ? "reads" : kind == ACCESS_WRITE ? "writes" : "updates";
}

void run_stop(Run *run, Outcome outcome, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Text text = {.arena = run->diagnostics->arena};
    text_append(&text, arena_format_list(run->arena, format, arguments));
    va_end(arguments);

    const Site *site = &run->plan->sites.items[run->site];
    const char *separator = "\n  with ";
    if (site->node) {
        text_format(&text, "\n  in %s", node_describe(run->arena, site->node));
        separator = ", with ";
    }
    for_each (symbol, run->symbols) {
        text_format(&text, "%s%s=%lld", separator, (*symbol)->variable->name,
                    (long long)(*symbol)->value.integer);
        separator = ", ";
    }
    report_error(run->diagnostics, site->location, "%s", text_string(&text));
    run->outcome = outcome;
    longjmp(run->stop, 1);
}
