/* `weir view`: prints an outline, draws a picture, or writes a page. */
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static WeirStatus choose_format(const Request *request, WeirFormat *format)
{
    static const struct {
        const char *name;
        WeirFormat format;
    } formats[] = {
        {"", WEIR_FORMAT_OUTLINE},  {"txt", WEIR_FORMAT_OUTLINE}, {"dot", WEIR_FORMAT_DOT},
        {"gv", WEIR_FORMAT_DOT},    {"svg", WEIR_FORMAT_SVG},     {"png", WEIR_FORMAT_PNG},
        {"html", WEIR_FORMAT_HTML}, {"htm", WEIR_FORMAT_HTML},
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
    return request_misuse(request, "'view' writes txt, dot, svg, png or html, not '%s'", name);
}

static WeirStatus check_outline(const Request *request)
{
    if (options_find(request, OPTION_DEPTH) || options_find(request, OPTION_FOCUS) ||
        options_find(request, OPTION_PROFILE_FILE) || options_find(request, OPTION_BINDING))
        return request_misuse(request, "--depth, --focus, --profile and sizes are for pictures; "
                                       "add -o graph.svg or -o graph.html");
    return WEIR_OK;
}

/* "n=4,m=3,", for the caller to free; NULL if there is no memory. */
static char *sizes_text(const Request *request)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    for (int i = 0; i < request->given_count; i++)
        if (request->given[i].option == OPTION_BINDING)
            fprintf(stream, "%s=%s,", request->given[i].name, request->given[i].value);
    fclose(stream);
    return text;
}

static WeirStatus draw(const Request *request, WeirFormat format, WeirBytes *contents)
{
    WeirSteps *steps;
    WeirGraph *graph, *original = NULL;
    TRY(request_load(request, &steps, &graph));
    if (format == WEIR_FORMAT_HTML)
        TRY(weir_copy(graph, &original));
    TRY(weir_apply(graph, steps));
    request_report(request);

    const Given *depth = options_find(request, OPTION_DEPTH);
    char *sizes = sizes_text(request);
    if (!sizes)
        return request_out_of_memory();
    WeirViewOptions options = {.depth = depth ? (int)depth->number : 0,
                               .focus = options_value(request, OPTION_FOCUS),
                               .sizes = sizes,
                               .profile = options_value(request, OPTION_PROFILE_FILE),
                               .original = original};
    WeirStatus status = weir_render(graph, format, &options, contents);
    free(sizes);
    return status;
}

static WeirStatus view(const Request *request)
{
    WeirFormat format = WEIR_FORMAT_OUTLINE;
    WeirFile file = {.path = request_output(request)};
    TRY(choose_format(request, &format));
    if (format == WEIR_FORMAT_OUTLINE)
        TRY(check_outline(request));
    TRY(draw(request, format, &file.contents));
    return request_write(request, &file, 1);
}

const Command view_command = {
    .name = "view",
    .summary = "print the graph as an outline, draw it, or write a page to explore it in",
    .usage = "[-o FILE] [--depth N] [--focus LABEL] [--profile FILE] [NAME=SIZE...]",
    .description = "Prints an indented outline with the labels that steps use. With -o it writes\n"
                   "a .dot file, or runs GraphViz's dot to write a .svg, .png or .html file. The\n"
                   "page shows each node's memlets, source and code, the steps that apply to it,\n"
                   "and what each of STEPS changed. Edges are as wide as the data that they move\n"
                   "at the given sizes.",
    .options = TAKES(OPTION_OUTPUT) | TAKES(OPTION_FORMAT) | TAKES(OPTION_DEPTH) |
               TAKES(OPTION_FOCUS) | TAKES(OPTION_PROFILE_FILE) | TAKES(OPTION_BINDING),
    .run = view,
};
