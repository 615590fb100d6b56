/* Work that commands have in common: complaining, loading, and writing. */
#include "cli/command.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

WeirStatus request_misuse(const Request *request, const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0)
        return request_out_of_memory();
    /* It may quote the name of a file, which must not steer the terminal. */
    for (char *byte = message; *byte; byte++)
        if (iscntrl((unsigned char)*byte) && *byte != '\n')
            *byte = '?';
    fprintf(stderr, "weir: error: %s", message);
    free(message);
    if (request->command)
        fprintf(stderr, "\n  see 'weir %s --help'\n", request->command->name);
    else
        fputs("\n  see 'weir --help'\n", stderr);
    return WEIR_USAGE;
}

WeirStatus request_out_of_memory(void)
{
    fputs("weir: error: out of memory\n", stderr);
    return WEIR_FAILED;
}

void request_report(const Request *request)
{
    fputs(weir_messages(request->session), stderr);
    fputs(weir_explanation(request->session), stderr);
}

bool request_reads_c(const Request *request)
{
    const char *dot = strrchr(request->input, '.');
    return dot && strcasecmp(dot, ".c") == 0;
}

static WeirStatus add_c_option(const Request *request, const Given *given)
{
    static const char *const spellings[] = {"-I", "-D", "-U", "-std="};
    const char *spelling = spellings[given->option - OPTION_INCLUDE];
    if (!request_reads_c(request))
        return request_misuse(request, "%s is for C, which '%s' is not", spelling, request->input);
    char *option;
    if (asprintf(&option, "%s%s", spelling, given->value) < 0)
        return request_out_of_memory();
    WeirStatus status = weir_add_c_option(request->session, option);
    free(option);
    return status;
}

WeirStatus request_prepare(const Request *request, WeirSteps **steps)
{
    if (options_find(request, OPTION_EXPLAIN))
        weir_want_explanations(request->session);
    if (options_find(request, OPTION_TARGET))
        TRY(weir_set_target(request->session, options_value(request, OPTION_TARGET)));
    TRY(weir_steps_create(request->session, steps));
    for (int i = 0; i < request->given_count; i++) {
        const Given *given = &request->given[i];
        if (given->option == OPTION_SCRIPT)
            TRY(weir_steps_add_file(*steps, given->value));
        else if (given->option == OPTION_STEP)
            TRY(weir_steps_add_text(*steps, given->value));
        else if (given->option == OPTION_LEVEL)
            TRY(weir_steps_add_level(*steps, (int)given->number));
        else if (given->option >= OPTION_INCLUDE && given->option <= OPTION_STANDARD)
            TRY(add_c_option(request, given));
    }
    return WEIR_OK;
}

WeirStatus request_load(const Request *request, WeirSteps **steps, WeirGraph **graph)
{
    for (int i = 0; i < request->given_count; i++)
        if (request->given[i].option == OPTION_KERNEL &&
            &request->given[i] != options_find(request, OPTION_KERNEL))
            return request_misuse(request,
                                  "--kernel is given twice; only 'emit' of a C file takes several");
    TRY(request_prepare(request, steps));
    return weir_load(request->session, request->input, options_value(request, OPTION_KERNEL),
                     graph);
}

WeirStatus request_graph(const Request *request, WeirGraph **graph)
{
    WeirSteps *steps;
    TRY(request_load(request, &steps, graph));
    TRY(weir_apply(*graph, steps));
    request_report(request);
    return WEIR_OK;
}

WeirStatus request_inputs(const Request *request, WeirInputs **inputs)
{
    const Given *seed = options_find(request, OPTION_SEED);
    TRY(weir_inputs_create(request->session, seed ? seed->number : 1, inputs));
    for (int i = 0; i < request->given_count; i++) {
        const Given *given = &request->given[i];
        if (given->option == OPTION_BINDING)
            TRY(weir_inputs_set(*inputs, given->name, given->value));
        else if (given->option == OPTION_LINK)
            TRY(weir_inputs_link(*inputs, given->value));
    }
    return WEIR_OK;
}

WeirStatus request_subject(const Request *request, Subject *subject)
{
    const WeirSummary *summary;
    TRY(request_load(request, &subject->steps, &subject->graph));
    TRY(weir_summarize(subject->graph, &summary));
    subject->name = summary->name;
    return request_inputs(request, &subject->inputs);
}

const char *request_output(const Request *request)
{
    const char *path = options_value(request, OPTION_OUTPUT);
    return path && strcmp(path, "-") != 0 ? path : NULL;
}

const char *request_output_extension(const Request *request)
{
    const char *path = request_output(request);
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

WeirStatus request_write(const Request *request, const WeirFile *files, int count)
{
    if (files[0].path)
        return weir_write(request->session, files, count);
    TRY(weir_write(request->session, files + 1, count - 1));
    /* `main` checks standard output for errors, once. */
    fwrite(files[0].contents.bytes, 1, files[0].contents.length, stdout);
    return WEIR_OK;
}

Duration duration_text(double seconds)
{
    Duration duration;
    if (seconds >= 1)
        snprintf(duration.text, sizeof duration.text, "%.3f s", seconds);
    else if (seconds >= 1e-3)
        snprintf(duration.text, sizeof duration.text, "%.3f ms", seconds * 1e3);
    else
        snprintf(duration.text, sizeof duration.text, "%.3f us", seconds * 1e6);
    return duration;
}
