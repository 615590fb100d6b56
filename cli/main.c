/* The `weir` command: picks a subcommand, or prints help. */
#include "cli/command.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Command *const commands[] = {
    &check_command, &view_command, &match_command,  &opt_command,
    &emit_command,  &run_command,  &verify_command, &tune_command,
};

enum { COMMAND_COUNT = sizeof commands / sizeof commands[0] };

static const Command *command_named(const char *name)
{
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    return NULL;
}

static const char *suggest_command(const Request *request, const char *word)
{
    const char *names[COMMAND_COUNT + 2] = {"help"};
    for (int i = 0; i < COMMAND_COUNT; i++)
        names[i + 1] = commands[i]->name;
    return weir_suggestion(request->session, word, names);
}

/* Whether a misspelt topic is nearer to a command than to any step. */
static bool means_command(const Request *request, const char *word)
{
    int steps = 0;
    while (weir_step_name(steps))
        steps++;
    const char *names[COMMAND_COUNT + steps + 2];
    names[0] = "help";
    for (int i = 0; i <= COMMAND_COUNT + steps; i++)
        names[i + 1] = i < COMMAND_COUNT ? commands[i]->name : weir_step_name(i - COMMAND_COUNT);
    const char *nearest = weir_suggestion(request->session, word, names);
    return *nearest && strcmp(nearest, suggest_command(request, word)) == 0;
}

static WeirStatus print_overview(void)
{
    puts("usage: weir COMMAND INPUT [STEPS] [OPTIONS]\n\n"
         "Turns a kernel into a dataflow graph, transforms it, and writes C with OpenMP.\n"
         "INPUT is C (.c), a kernel (.weir), a DaCe graph (.sdfg) or a saved graph (.xml).\n"
         "STEPS are any of -s, -e and -O, applied in the order given.\n\n"
         "commands:");
    for (int i = 0; i < COMMAND_COUNT; i++)
        printf("  %-8s%s\n", commands[i]->name, commands[i]->summary);
    puts("  help    describe a command, a step, or with 'weir help steps' list the steps\n\n"
         "options of every command:");
    options_print_help(TAKEN_BY_ALL | TAKES(OPTION_VERSION));
    puts("\nexit status: 0 done; 1 the input or a step was refused, or results differ;\n"
         "2 wrong usage; 3 no compiler, no memory, a full disk, or a fault in weir");
    return WEIR_OK;
}

static WeirStatus print_command_help(const Command *command)
{
    printf("usage: weir %s INPUT [STEPS] %s\n\n%s\n\noptions:\n", command->name, command->usage,
           command->description);
    options_print_help(command->options | TAKEN_BY_ALL);
    return WEIR_OK;
}

static WeirStatus print_reference(const Request *request)
{
    WeirFile page = {0};
    TRY(weir_steps_reference(request->session, &page.contents));
    return request_write(request, &page, 1);
}

static WeirStatus print_help(const Request *request, const char *topic)
{
    if (!topic || strcmp(topic, "help") == 0)
        return print_overview();
    if (command_named(topic))
        return print_command_help(command_named(topic));
    if (strcmp(topic, "reference") == 0)
        return print_reference(request);
    bool lists_steps = strcmp(topic, "steps") == 0;
    WeirBytes text;
    WeirStatus status = weir_steps_describe(request->session, lists_steps ? NULL : topic, &text);
    if (status == WEIR_USAGE && means_command(request, topic)) {
        weir_messages(request->session); /* dropped: a command was meant, not a step */
        return request_misuse(request, "unknown command '%s'%s", topic,
                              suggest_command(request, topic));
    }
    TRY(status);
    if (lists_steps)
        puts("A step is NAME [TARGET...] [key=value...]. A target is a label from 'weir view', a\n"
             "glob of labels, or 'all'. 'weir help NAME' describes a step, and\n"
             "'weir help reference' prints all that as Markdown.\n");
    fputs(text.bytes, stdout);
    return WEIR_OK;
}

/* The word at `position` among those that are not options, or NULL. */
static const char *plain_word(const Request *request, int position)
{
    for (int i = 0; i < request->given_count; i++)
        if (request->given[i].option == OPTION_WORD && position-- == 0)
            return request->given[i].value;
    return NULL;
}

static WeirStatus dispatch(Request *request, char **words, int count)
{
    /* Known early if it comes first, so that a complaint can point to its help. */
    request->command = count > 0 ? command_named(words[0]) : NULL;
    TRY(options_parse(request, words, count));
    const char *name = plain_word(request, 0);
    bool wants_help = options_find(request, OPTION_HELP) != NULL;
    if (options_find(request, OPTION_VERSION)) {
        puts("weir " WEIR_VERSION);
        return WEIR_OK;
    }
    if (!name)
        return wants_help ? print_overview() : request_misuse(request, "no command is given");
    if (strcmp(name, "help") == 0)
        return print_help(request, plain_word(request, 1));

    request->command = command_named(name);
    if (!request->command)
        return request_misuse(request, "unknown command '%s'%s", name,
                              suggest_command(request, name));
    if (wants_help)
        return print_command_help(request->command);
    TRY(options_check(request));
    request->input = plain_word(request, 1);
    if (!request->input)
        return request_misuse(request, "'%s' needs an input: a .c, .weir, .sdfg or .xml file",
                              name);
    if (plain_word(request, 2))
        return request_misuse(request, "'%s' takes one input, but got '%s' and '%s'", name,
                              request->input, plain_word(request, 2));
    return request->command->run(request);
}

static WeirStatus finish_output(WeirStatus status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "weir: error: cannot write to standard output: %s\n", strerror(errno));
    return WEIR_FAILED;
}

int main(int argc, char **argv)
{
    /* A limit on file sizes then fails the write, which is reported and cleaned up. */
    signal(SIGXFSZ, SIG_IGN);
    Request request = {.session = weir_session_create(), .given = calloc(argc + 1, sizeof(Given))};
    WeirStatus status;
    if (request.session && request.given) {
        status = finish_output(dispatch(&request, argv + 1, argc - 1));
        request_report(&request);
    } else {
        status = request_out_of_memory();
    }
    free(request.given);
    weir_session_destroy(request.session);
    return (int)status;
}
