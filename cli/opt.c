/* `weir opt`: applies steps and saves the graph. */
#include "cli/command.h"

#include <strings.h>

static WeirStatus opt(const Request *request)
{
    WeirFile files[] = {
        {.path = request_output(request)},
        {.path = options_value(request, OPTION_SAVE_SCRIPT)},
    };
    const char *extension = request_output_extension(request);
    if (*extension && strcasecmp(extension, "xml") != 0)
        return request_misuse(request, "'opt' writes a .xml file, not '%s'", files[0].path);
    WeirGraph *graph;
    TRY(request_graph(request, &graph));
    TRY(weir_render(graph, WEIR_FORMAT_XML, NULL, &files[0].contents));
    TRY(weir_render(graph, WEIR_FORMAT_SCRIPT, NULL, &files[1].contents));
    return request_write(request, files, files[1].path ? 2 : 1);
}

const Command opt_command = {
    .name = "opt",
    .summary = "apply the steps and save the graph as XML",
    .usage = "[-o GRAPH.xml] [--save-script FILE]",
    .description = "Applies the steps and saves the graph as XML, which every command reads.",
    .options = TAKES(OPTION_OUTPUT) | TAKES(OPTION_SAVE_SCRIPT),
    .run = opt,
};
