/* `weir emit`: writes C and its header, or a whole C file with its kernels replaced. */
#include "cli/command.h"

#include <stdlib.h>
#include <string.h>

/* `kernels` has room for every --kernel and a NULL. */
static WeirStatus rewrite(const Request *request, const char **kernels, WeirFile *files)
{
    int count = 0;
    for (int i = 0; i < request->given_count; i++)
        if (request->given[i].option == OPTION_KERNEL)
            kernels[count++] = request->given[i].value;
    WeirSteps *steps;
    TRY(request_prepare(request, &steps));
    TRY(weir_rewrite_c(request->session, request->input, kernels, steps, &files[0].contents));
    request_report(request);
    return depfile_write_with(request, files, 1);
}

static WeirStatus emit(const Request *request)
{
    WeirFile files[3] = {{.path = request_output(request)}}; /* source, header, dependencies */
    const char *extension = request_output_extension(request);
    if (*extension && strcmp(extension, "c") != 0)
        return request_misuse(request, "'emit' writes a .c file, not '%s'", files[0].path);
    if (options_find(request, OPTION_DEPFILE) && !*extension)
        return request_misuse(request, "--depfile needs -o KERNEL.c, the target of its rule");
    if (request_reads_c(request)) {
        const char **kernels = (const char **)calloc(request->given_count + 1, sizeof *kernels);
        WeirStatus status = kernels ? rewrite(request, kernels, files) : request_out_of_memory();
        free((void *)kernels);
        return status;
    }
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
    WeirStatus status = depfile_write_with(request, files, 2);
    free(header);
    return status;
}

const Command emit_command = {
    .name = "emit",
    .summary = "write the graph as C with OpenMP",
    .usage = "[-o KERNEL.c [--depfile FILE]]",
    .description =
        "Writes C with OpenMP. With -o KERNEL.c it also writes KERNEL.h, for callers;\n"
        "KERNEL.c compiles without it.\n\n"
        "Given C, it writes the whole file with its kernels replaced, and no header. They\n"
        "are those of each --kernel; else those with '#pragma scop'; else those with a loop.",
    .options = TAKES(OPTION_OUTPUT) | TAKES(OPTION_DEPFILE),
    .run = emit,
};
