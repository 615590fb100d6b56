/* `weir emit`: writes C and its header. */
#include "cli/command.h"

#include <stdlib.h>
#include <string.h>

static WeirStatus emit(const Request *request)
{
    WeirFile files[] = {{.path = request_output(request)}, {.path = NULL}};
    const char *extension = request_output_extension(request);
    if (*extension && strcmp(extension, "c") != 0)
        return request_misuse(request, "'emit' writes a .c file, not '%s'", files[0].path);
    WeirGraph *graph;
    TRY(request_graph(request, &graph));
    TRY(weir_emit(graph, &files[0].contents, &files[1].contents));
    if (!*extension)
        return request_write(request, files, 1);

    char *header = strdup(files[0].path);
    if (!header)
        return request_out_of_memory();
    header[strlen(header) - 1] = 'h';
    files[1].path = header;
    WeirStatus status = request_write(request, files, 2);
    free(header);
    return status;
}

const Command emit_command = {
    .name = "emit",
    .summary = "write the graph as C with OpenMP",
    .usage = "[-o KERNEL.c]",
    .description = "Writes C with OpenMP. With -o KERNEL.c it also writes KERNEL.h, for callers;\n"
                   "KERNEL.c compiles without it.",
    .options = TAKES(OPTION_OUTPUT),
    .run = emit,
};
