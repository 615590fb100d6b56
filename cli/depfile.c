/* Dependency files: a Make rule from the files that were written to those that were read. */
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Make has no way to quote these that Ninja and CMake also read. */
static WeirStatus check_spelling(const Request *request, const char *path)
{
    if (strpbrk(path, ";=|\t\r\n") || strchr("\\)", path[strlen(path) - 1]))
        return request_misuse(request, "--depfile cannot name '%s', which Make would misread",
                              path);
    return WEIR_OK;
}

/* A `%` makes a pattern only of a target. */
static WeirStatus print_path(const Request *request, FILE *stream, const char *path, bool is_target)
{
    TRY(check_spelling(request, path));
    int backslashes = 0;
    for (; *path; path++) {
        if (strchr(" #:", *path) || (is_target && *path == '%'))
            for (int i = 0; i <= backslashes; i++)
                fputc('\\', stream);
        if (*path == '$')
            fputc('$', stream);
        fputc(*path, stream);
        backslashes = *path == '\\' ? backslashes + 1 : 0;
    }
    return WEIR_OK;
}

static WeirStatus print_rules(const Request *request, FILE *stream, const WeirFile *outputs,
                              int count)
{
    for (int i = 0; i < count; i++) {
        TRY(print_path(request, stream, outputs[i].path, true));
        fputc(i + 1 < count ? ' ' : ':', stream);
    }
    const char *path;
    for (int i = 0; (path = weir_file_read(request->session, i)); i++) {
        fputs(" \\\n ", stream);
        TRY(print_path(request, stream, path, false));
    }
    fputc('\n', stream);

    /* With a rule of its own, a file that has since been deleted does not stop Make. */
    for (int i = 0; (path = weir_file_read(request->session, i)); i++) {
        if (strcmp(path, request->input) == 0)
            continue;
        TRY(print_path(request, stream, path, true));
        fputs(":\n", stream);
    }
    return WEIR_OK;
}

WeirStatus depfile_write_with(const Request *request, WeirFile *outputs, int count)
{
    const char *path = options_value(request, OPTION_DEPFILE);
    if (!path)
        return request_write(request, outputs, count);
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return request_out_of_memory();
    WeirStatus status = print_rules(request, stream, outputs, count);
    if (fclose(stream) != 0 && status == WEIR_OK)
        status = request_out_of_memory();
    if (status == WEIR_OK) {
        outputs[count] = (WeirFile){path, {text, length}};
        status = request_write(request, outputs, count + 1);
    }
    free(text);
    return status;
}
