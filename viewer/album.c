/* Choosing the pictures of a page, and having GraphViz lay them all out at once. */
#include "viewer/album.h"

#include "viewer/describe.h"
#include "viewer/dot.h"
#include "viewer/picture.h"

/* In boxes drawn: for the inside views of one frame, for all frames in between, and for each of
   those however many there are. */
enum { INSIDE_BUDGET = 1600, BETWEEN_BUDGET = 1500, LEAST_BUDGET = 20 };

typedef struct {
    Arena *arena;
    Text source;   /* of every drawing, in DOT */
    Table numbers; /* a drawing's DOT -> its position */
} Studio;

static const char *owner_name(const Parts *parts, const Part *part)
{
    do
        part = parts_at(parts, part->parent);
    while (part->node && !part_is_statement(part));
    return part->name ? part->name : "";
}

static const char *signature(Arena *arena, const Parts *parts, const Part *part)
{
    return arena_format(arena, "%s\n%s\n%s\n%s", owner_name(parts, part), part->head,
                        describe_join(arena, part->lines, "\n"),
                        describe_join(arena, part->declarations, "\n"));
}

static void find_changes(Arena *arena, const Parts *before, Sheet *sheet)
{
    Arena *scratch = arena_create(arena);
    const Parts *parts = sheet->parts;
    for (int k = 0; k < parts->list.count; k++) {
        const Part *part = parts_at(parts, k);
        if (k > 0 && !part->name)
            continue;
        const Part *old = k > 0 ? parts_named(before, part->name) : parts_at(before, 0);
        if (!old || strcmp(signature(scratch, parts, part), signature(scratch, before, old)) != 0)
            vector_push(arena, &sheet->changed, k);
    }
    arena_destroy(scratch);
}

/* The shortest run that holds every node that changed. */
static Run changed_run(const Sheet *sheet)
{
    const Parts *parts = sheet->parts;
    const int *changed = sheet->changed.items;
    int count = sheet->changed.count, skipped = count > 0 && changed[0] == 0;
    if (count == skipped)
        return (Run){0, parts->list.count};
    int first = changed[skipped], last = changed[count - 1];
    while (parts_at(parts, parts_at(parts, first)->parent)->end <= last)
        first = parts_at(parts, first)->parent;
    const Part *end = parts_at(parts, first);
    while (end->end <= last && end->node->next)
        end = parts_at(parts, end->end);
    if (end->end > last)
        return (Run){first, end->end};
    int branch = end->parent; /* both of whose arms changed */
    return (Run){branch, parts_at(parts, branch)->end};
}

static Folding add_picture(Studio *studio, Sheet *sheet, Run focus, int depth, int budget)
{
    Arena *arena = studio->arena;
    Folding folding = folding_plan(arena, sheet->parts, focus, depth, budget);
    Text source = {.arena = arena};
    dot_write(&folding, false, &source);
    int *number = table_get_text(&studio->numbers, source.bytes);
    if (!number) {
        number = arena_copy(arena, &studio->numbers.entries.count, 1, sizeof *number);
        table_put_text(arena, &studio->numbers, source.bytes, number);
        text_append(&studio->source, source.bytes);
    }
    vector_push(arena, &sheet->pictures, (Picture){focus, *number});
    return folding;
}

static void add_inside_views(Studio *studio, Sheet *sheet, Run focus, int depth)
{
    if (focus.first > 0)
        add_picture(studio, sheet, focus, depth, FOLDING_BUDGET);
    Folding all = add_picture(studio, sheet, (Run){0, sheet->parts->list.count},
                              focus.first > 0 ? 0 : depth, FOLDING_BUDGET);
    for (int k = 0; k < all.folds.count && all.drawn < INSIDE_BUDGET; k++) {
        Folding inside = add_picture(studio, sheet, all.folds.items[k], 0, FOLDING_BUDGET);
        all.drawn += inside.drawn;
        for_each (fold, inside.folds)
            vector_push(studio->arena, &all.folds, *fold);
    }
}

static void add_change_view(Studio *studio, Sheet *sheet, int frame_count)
{
    int budget = BETWEEN_BUDGET / frame_count, depth = sheet->parts->options->depth;
    budget = budget < LEAST_BUDGET     ? LEAST_BUDGET
             : budget > FOLDING_BUDGET ? FOLDING_BUDGET
                                       : budget;
    Run all = {0, sheet->parts->list.count};
    if (folding_weight(sheet->parts, all) <= budget)
        add_picture(studio, sheet, all, depth, budget);
    else
        add_picture(studio, sheet, changed_run(sheet), 0, budget);
}

static bool lay_out(Studio *studio, Album *album, Diagnostics *diagnostics)
{
    Text all = {.arena = studio->arena};
    if (!picture_draw(&studio->source, "svg", &all, diagnostics))
        return false;
    const char *start, *end = text_string(&all);
    while ((start = strstr(end, "<svg")) && (end = strstr(start, "</svg>")))
        vector_push(studio->arena, &album->drawings,
                    arena_substring(studio->arena, start, end + strlen("</svg>") - start));
    return album->drawings.count == studio->numbers.entries.count ||
           report(diagnostics, SEVERITY_MACHINE, NOWHERE, "'dot' drew %d of %d pictures",
                  album->drawings.count, studio->numbers.entries.count);
}

bool album_create(Arena *arena, PageFrameList frames, const ViewOptions *options, Album *album,
                  Diagnostics *diagnostics)
{
    *album = (Album){0};
    for_each (frame, frames)
        vector_push(arena, &album->sheets,
                    (Sheet){.frame = frame, .parts = parts_create(arena, frame->graph, options)});
    Sheet *first = album->sheets.items, *last = first + frames.count - 1;
    if (!parts_take_options(last->parts, &album->focus, diagnostics))
        return false;

    Studio studio = {.arena = arena, .source.arena = arena};
    for_each (sheet, album->sheets) {
        if (sheet != first)
            find_changes(arena, sheet[-1].parts, sheet);
        if (sheet == last)
            add_inside_views(&studio, sheet, album->focus, options->depth);
        else if (sheet == first)
            add_inside_views(&studio, sheet, (Run){0, sheet->parts->list.count}, options->depth);
        else
            add_change_view(&studio, sheet, frames.count);
    }
    return lay_out(&studio, album, diagnostics);
}
