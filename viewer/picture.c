/* Whole pictures: choosing what one shows, and having GraphViz draw it. */
#include "viewer/picture.h"

#include "base/process.h"
#include "viewer/dot.h"

/* An exit status of 0 is too little reason to replace a good picture. */
static bool is_whole_picture(const Text *picture, const char *format)
{
    enum { TAIL_BYTES = 16 };
    const char *end = strcmp(format, "png") == 0 ? "IEND" : "</svg>";
    return picture->length >= TAIL_BYTES &&
           memmem(picture->bytes + picture->length - TAIL_BYTES, TAIL_BYTES, end, strlen(end));
}

bool picture_draw(const Text *source, const char *format, Text *out, Diagnostics *diagnostics)
{
    const char *command[] = {"dot", arena_format(out->arena, "-T%s", format)};
    if (!process_run((StringList){.items = command, .count = COUNT_OF(command)}, source, out,
                     "draw pictures (it is part of GraphViz)", diagnostics))
        return false;
    return is_whole_picture(out, format) ||
           report(diagnostics, SEVERITY_MACHINE, NOWHERE,
                  "'dot' claimed success but drew no whole picture");
}

bool view_dot(const Graph *graph, const ViewOptions *options, Text *out, Diagnostics *diagnostics)
{
    Arena *arena = arena_create(out->arena);
    Parts *parts = parts_create(arena, graph, options);
    Run focus;
    bool fits = parts_take_options(parts, &focus, diagnostics);
    if (fits) {
        Folding folding = folding_plan(arena, parts, focus, options->depth, FOLDING_BUDGET);
        dot_write(&folding, true, out);
    }
    arena_destroy(arena);
    return fits;
}

bool view_picture(const Graph *graph, const ViewOptions *options, const char *format, Text *out,
                  Diagnostics *diagnostics)
{
    Text source = {.arena = arena_create(out->arena)};
    bool is_drawn = view_dot(graph, options, &source, diagnostics) &&
                    picture_draw(&source, format, out, diagnostics);
    arena_destroy(source.arena);
    return is_drawn;
}
