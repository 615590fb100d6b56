/* The `weir` command: picks a subcommand and runs it. */
#include "cli/command.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    /* A guess, for the options that stand before the command: it tells what --profile takes, and
       where a complaint should point. */
    for (int i = 0; i < count && !request->command; i++)
        request->command = command_named(words[i]);
    TRY(options_parse(request, words, count));
    const char *name = plain_word(request, 0);
    bool wants_help = options_find(request, OPTION_HELP) != NULL;
    if (options_find(request, OPTION_VERSION)) {
        puts("weir " WEIR_VERSION);
        return WEIR_OK;
    }
    if (!name)
        return wants_help ? help_print(request, NULL)
                          : request_misuse(request, "no command is given");
    if (strcmp(name, "help") == 0)
        return help_print(request, plain_word(request, 1));

    if (!request->command)
        return help_unknown_command(request, name);
    if (wants_help)
        return help_print(request, name);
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

/* As when `head` has seen enough, which is no failure. */
static bool reader_has_left(void)
{
    struct pollfd output = {.fd = fileno(stdout)};
    return poll(&output, 1, 0) == 1 && output.revents & POLLERR;
}

static WeirStatus finish_output(WeirStatus status)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || reader_has_left())
        return status;
    fprintf(stderr, "weir: error: cannot write to standard output: %s\n", strerror(errno));
    return WEIR_FAILED;
}

int main(int argc, char **argv)
{
    /* A limit on file sizes or a closed pipe then fails the write, and the command cleans up. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    /* Whoever started weir may ignore it, which would hide how children end. */
    signal(SIGCHLD, SIG_DFL);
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
