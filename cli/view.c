/* `weir view`: prints an outline or draws a picture. */
#include "cli/command.h"

#include <strings.h>

static WeirStatus choose_format(const Request *request, WeirFormat *format)
{
    static const struct {
        const char *name;
        WeirFormat format;
    } formats[] = {
        {"", WEIR_FORMAT_OUTLINE}, {"txt", WEIR_FORMAT_OUTLINE}, {"dot", WEIR_FORMAT_DOT},
        {"gv", WEIR_FORMAT_DOT},   {"svg", WEIR_FORMAT_SVG},     {"png", WEIR_FORMAT_PNG},
    };
    const char *name = options_value(request, OPTION_FORMAT);
    if (!name)
        name = request_output_extension(request);
    for (size_t i = 0; i < sizeof formats / sizeof formats[0]; i++) {
        if (strcasecmp(name, formats[i].name) == 0) {
            *format = formats[i].format;
            return WEIR_OK;
        }
    }
    return request_misuse(request, "'view' writes txt, dot, svg or png, not '%s'", name);
}

static WeirStatus view(const Request *request)
{
    WeirFormat format = WEIR_FORMAT_OUTLINE;
    WeirGraph *graph;
    WeirFile file = {.path = request_output(request)};
    TRY(choose_format(request, &format));
    TRY(request_graph(request, &graph));
    TRY(weir_render(graph, format, &file.contents));
    return request_write(request, &file, 1);
}

const Command view_command = {
    .name = "view",
    .summary = "print the graph as an outline, or draw it",
    .usage = "[-o FILE]",
    .description = "Prints an indented outline with the labels that steps use. With -o it writes\n"
                   "a .dot file, or runs GraphViz's dot to write a .svg or .png file.",
    .options = TAKES(OPTION_OUTPUT) | TAKES(OPTION_FORMAT),
    .run = view,
};
