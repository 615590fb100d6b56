/* Running other programs. Their three streams are files in memory, so no pipe can fill or break. */
#include "base/process.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define STREAM_COUNT 3
#define COMPLAINT_LINE_LIMIT 20

/* These return 0, or an errno value. */
static int feed(int stream, const Text *input)
{
    for (size_t done = 0; input && done < input->length;) {
        ssize_t count = pwrite(stream, input->bytes + done, input->length - done, (off_t)done);
        if (count < 0)
            return errno;
        done += (size_t)count;
    }
    return 0;
}

static int drain(int stream, Text *output)
{
    char block[16384];
    ssize_t count;
    for (off_t done = 0; (count = pread(stream, block, sizeof block, done)) > 0; done += count)
        text_append_bytes(output, block, (size_t)count);
    return count < 0 ? errno : 0;
}

static int spawn_and_wait(char *const *words, const int *streams, int *status)
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    for (int k = 0; k < STREAM_COUNT && !error; k++)
        error = posix_spawn_file_actions_adddup2(&actions, streams[k], k);
    pid_t child = 0;
    if (!error)
        error = posix_spawnp(&child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!error && waitpid(child, status, 0) < 0)
        error = errno == EINTR ? 0 : errno;
    return error;
}

/* The first lines of what a program wrote, each on an indented line of its own. */
static const char *indented(Arena *arena, const char *complaint)
{
    Text text = {.arena = arena};
    for (int line = 0; *complaint && line < COMPLAINT_LINE_LIMIT; line++) {
        size_t length = strcspn(complaint, "\n");
        text_append(&text, "\n  ");
        text_append_bytes(&text, complaint, length);
        complaint += length + (complaint[length] == '\n');
    }
    if (*complaint)
        text_append(&text, "\n  ...");
    return text_string(&text);
}

bool process_run(StringList arguments, const Text *input, Text *output, const char *purpose,
                 Diagnostics *diagnostics)
{
    Arena *arena = diagnostics->arena;
    char **words = arena_array(arena, char *, (size_t)arguments.count + 1);
    memcpy(words, arguments.items, (size_t)arguments.count * sizeof *words);

    int streams[STREAM_COUNT], error = 0, status = 0;
    for (int k = 0; k < STREAM_COUNT; k++)
        if ((streams[k] = memfd_create("weir", MFD_CLOEXEC)) < 0)
            error = errno;
    Text complaint = {.arena = arena};
    if (!error)
        error = feed(streams[STDIN_FILENO], input);
    if (!error)
        error = spawn_and_wait(words, streams, &status);
    if (!error && output)
        error = drain(streams[STDOUT_FILENO], output);
    if (!error && status != 0)
        error = drain(streams[STDERR_FILENO], &complaint);
    for (int k = 0; k < STREAM_COUNT; k++)
        if (streams[k] >= 0)
            close(streams[k]);

    if (error)
        return report(diagnostics, SEVERITY_MACHINE, NOWHERE, "cannot run '%s', needed to %s: %s",
                      words[0], purpose, strerror(error));
    if (status == 0)
        return true;
    const char *end = WIFSIGNALED(status)
                          ? arena_format(arena, "was stopped by signal %d (%s)", WTERMSIG(status),
                                         strsignal(WTERMSIG(status)))
                          : arena_format(arena, "failed with status %d", WEXITSTATUS(status));
    return report(diagnostics, SEVERITY_MACHINE, NOWHERE, "'%s', needed to %s, %s%s", words[0],
                  purpose, end, indented(arena, text_string(&complaint)));
}
