/* The list of commands, and `weir help`. */
#include "cli/command.h"

#include <stdio.h>
#include <string.h>

const Command *const command_table[] = {
    &check_command, &view_command, &match_command,  &opt_command,
    &emit_command,  &run_command,  &verify_command, &tune_command,
};

const Command *command_named(const char *name)
{
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(name, command_table[i]->name) == 0)
            return command_table[i];
    return NULL;
}

static const char *suggest_command(const Request *request, const char *word)
{
    const char *names[COMMAND_COUNT + 2] = {"help"};
    for (int i = 0; i < COMMAND_COUNT; i++)
        names[i + 1] = command_table[i]->name;
    return weir_suggestion(request->session, word, names);
}

WeirStatus help_unknown_command(const Request *request, const char *word)
{
    return request_misuse(request, "unknown command '%s'%s", word, suggest_command(request, word));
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
        names[i + 1] =
            i < COMMAND_COUNT ? command_table[i]->name : weir_step_name(i - COMMAND_COUNT);
    const char *nearest = weir_suggestion(request->session, word, names);
    return *nearest && strcmp(nearest, suggest_command(request, word)) == 0;
}

/* `options` is a mask of TAKES bits. */
static void print_options(uint64_t options)
{
    for (Option option = OPTION_BINDING; option < OPTION_COUNT; option++)
        if (options & TAKES(option))
            printf("  %-22s%s\n", option_text(option).text, option_table[option].help);
}

static WeirStatus print_overview(void)
{
    puts("usage: weir COMMAND INPUT [STEPS] [OPTIONS]\n\n"
         "Turns a kernel into a dataflow graph, transforms it, and writes C with OpenMP.\n"
         "INPUT is C (.c), a kernel (.weir), a DaCe graph (.sdfg) or a saved graph (.xml).\n"
         "STEPS are any of -s, -e and -O, applied in the order given.\n\n"
         "commands:");
    for (int i = 0; i < COMMAND_COUNT; i++)
        printf("  %-8s%s\n", command_table[i]->name, command_table[i]->summary);
    puts("  help    describe a command, a step, or with 'weir help steps' list the steps\n\n"
         "options of every command:");
    print_options(TAKEN_BY_ALL | TAKES(OPTION_VERSION));
    puts("\nexit status: 0 done; 1 the input or a step was refused, or results differ;\n"
         "2 wrong usage; 3 no compiler, no memory, a full disk, or a fault in weir");
    return WEIR_OK;
}

static WeirStatus print_command_help(const Command *command)
{
    printf("usage: weir %s INPUT [STEPS] %s\n\n%s\n\noptions:\n", command->name, command->usage,
           command->description);
    print_options(command->options | TAKEN_BY_ALL);
    return WEIR_OK;
}

WeirStatus help_print(const Request *request, const char *topic)
{
    if (!topic || strcmp(topic, "help") == 0)
        return print_overview();
    if (command_named(topic))
        return print_command_help(command_named(topic));
    WeirFile page = {0};
    WeirStatus status = weir_help(request->session, topic, &page.contents);
    if (status == WEIR_USAGE && means_command(request, topic)) {
        weir_messages(request->session); /* dropped: a command was meant, not a step */
        return help_unknown_command(request, topic);
    }
    TRY(status);
    if (strcmp(topic, "steps") == 0)
        puts("A step is NAME [TARGET...] [key=value...]. A target is a label from 'weir view', a\n"
             "glob of labels, or 'all'. 'weir help NAME' describes a step, and\n"
             "'weir help reference' prints all that as Markdown.\n");
    return request_write(request, &page, 1);
}
