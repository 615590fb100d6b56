/* The page: viewer/page.html, with its style, its script, and the data that the script shows. */
#include "viewer/page.h"

#include "viewer/album.h"

#include <math.h>

/* Source lines that are kept on each side of those that nodes come from. */
enum { CONTEXT_LINES = 3 };

/* The first and the last frame get counts for every part, and the others if they are this small
   together. Otherwise they keep those that their pictures needed. */
enum { COUNTED_PARTS_LIMIT = 1500 };

static const unsigned char skeleton[] = {
#include "viewer/page.html.inc"
    0};
static const unsigned char style[] = {
#include "viewer/page.css.inc"
    0};
static const unsigned char script[] = {
#include "viewer/page.js.inc"
    0};

/* The lines of one file that the page needs. */
typedef struct {
    int number, first, last;
} Excerpt;

typedef struct {
    Arena *arena;
    Table pool;      /* a JSON value -> its position. Frames share most of theirs. */
    Table files;     /* path -> Excerpt */
    bool counts_all; /* in the frame at hand */
} Writer;

/* ---- JSON. Every value is followed by a comma, which the closing bracket takes back. */

static void put_bytes(Text *out, const char *text, size_t length)
{
    text_append_json(out, text, length);
    text_append(out, ",");
}

/* `key` is NULL in an array. */
static void put_raw(Text *out, const char *key, const char *value)
{
    if (key)
        text_format(out, "\"%s\":", key);
    text_append(out, value);
}

static void put_end(Text *out, const char *bracket)
{
    out->length -= out->bytes[out->length - 1] == ',';
    text_format(out, "%s,", bracket);
}

/* Leaves out a NULL. */
static void put_string(Text *out, const char *key, const char *text)
{
    if (!text)
        return;
    put_raw(out, key, "");
    put_bytes(out, text, strlen(text));
}

static void put_integer(Text *out, const char *key, int value)
{
    put_raw(out, key, "");
    text_format(out, "%d,", value);
}

static void put_real(Text *out, const char *key, double value)
{
    put_raw(out, key, isfinite(value) ? real_text(out->arena, TYPE_F64, value) : "null");
    text_append(out, ",");
}

static void put_strings(Text *out, const char *key, StringList texts)
{
    put_raw(out, key, "[");
    for_each (text, texts)
        put_string(out, NULL, *text);
    put_end(out, "]");
}

/* Puts the position in the pool of a finished value. */
static void put_pooled(Writer *writer, Text *out, const char *key, const Text *value)
{
    int *position = table_get_text(&writer->pool, value->bytes);
    if (!position) {
        position = arena_copy(writer->arena, &writer->pool.entries.count, 1, sizeof *position);
        table_put_text(writer->arena, &writer->pool, arena_string(writer->arena, value->bytes),
                       position);
    }
    put_integer(out, key, *position);
}

static void put_pooled_string(Writer *writer, Text *out, const char *key, const char *text)
{
    if (!text)
        return;
    Text value = {.arena = arena_create(writer->arena)};
    put_string(&value, NULL, text);
    put_pooled(writer, out, key, &value);
    arena_destroy(value.arena);
}

/* ---- Parts */

static void put_figure(Text *out, const char *key, Figure figure)
{
    put_raw(out, key, "[");
    put_real(out, NULL, figure.value);
    if (figure.certainty != CERTAINTY_EXACT)
        put_string(out, NULL, certainty_name(figure.certainty));
    put_end(out, "]");
}

static void put_place(Writer *writer, Text *out, Location location)
{
    if (!location.file || location.line < 1)
        return;
    Excerpt *excerpt = table_get_text(&writer->files, location.file);
    if (!excerpt) {
        excerpt = arena_new(writer->arena, Excerpt);
        *excerpt = (Excerpt){writer->files.entries.count, location.line, location.line};
        table_put_text(writer->arena, &writer->files, location.file, excerpt);
    }
    excerpt->first = location.line < excerpt->first ? location.line : excerpt->first;
    excerpt->last = location.line > excerpt->last ? location.line : excerpt->last;
    text_format(out, "[%d,%d],", excerpt->number, location.line);
}

static void put_memlets(const Writer *writer, Text *out, const Parts *parts, int position)
{
    const Names *names = part_names(parts_at(parts, position));
    TransferList transfers = parts_transfers(parts, position);
    put_raw(out, "memlets", "[");
    for_each (transfer, transfers) {
        const Memlet *memlet = transfer->memlet;
        text_append(out, "{");
        put_string(out, "array", names_of(names, memlet->array));
        put_string(out, "use",
                   memlet->update != OP_NONE
                       ? arena_format(out->arena, "%s=", operator_info(memlet->update)->name)
                   : transfer->is_write ? "writes"
                                        : "reads");
        put_string(out, "text",
                   arena_format(out->arena, "%s%s", memlet_text(out->arena, names, memlet),
                                memlet->is_dynamic ? " (dynamic)" : ""));
        if (memlet->array->rank > 0 && (writer->counts_all || transfer->is_counted))
            put_figure(out, "bytes", parts_volume(parts, position, transfer));
        put_end(out, "}");
    }
    put_end(out, "]");
}

static void put_part(Writer *writer, Text *out, const Parts *parts, int position)
{
    const Part *part = parts_at(parts, position);
    const Node *node = part->node;
    text_append(out, "{");
    put_string(out, "kind", node ? node_kind_name(node->kind) : "graph");
    put_string(out, "name", node ? part->name : parts->graph->name);
    put_string(out, "head", part->head);
    put_strings(out, "lines", part->lines);
    put_strings(out, "declares", part->declarations);
    put_memlets(writer, out, parts, position);
    put_raw(out, "places", "[");
    if (!node || part_is_statement(part))
        put_place(writer, out, node ? node->location : parts->graph->location);
    for (int k = 0; node && k < node->assignments.count; k++)
        put_place(writer, out, node->assignments.items[k].location);
    put_end(out, "]");
    Counts counts;
    if (writer->counts_all && parts_count(parts, position, &counts))
        put_figure(out, "operations", counts_operations(&counts));
    double share = parts_share(parts, (Run){position, part->end});
    if (share >= 0) {
        put_real(out, "share", share);
        put_real(out, "seconds", part->seconds);
    }
    put_end(out, "}");
}

/* ---- Frames */

static void put_matches(Writer *writer, Text *out, const PagePlace *place)
{
    Text value = {.arena = arena_create(writer->arena)};
    text_append(out, "{");
    put_string(out, place->is_transient ? "transient" : "label", place->name);
    put_integer(out, "partial", place->is_partial);
    put_raw(out, "matches", "[");
    for_each (match, place->matches) {
        value.length = 0;
        text_append(&value, "{");
        put_string(&value, "line", match->reason && !match->is_near ? match->step : match->line);
        put_pooled_string(writer, &value, "text", match->reason ? match->reason : match->summary);
        put_string(&value, "verdict", !match->reason ? "yes" : match->is_near ? "near" : "no");
        put_end(&value, "}");
        put_pooled(writer, out, NULL, &value);
    }
    put_end(out, "]");
    put_end(out, "}");
    arena_destroy(value.arena);
}

static void put_frame(Writer *writer, Text *out, const Sheet *sheet)
{
    const Parts *parts = sheet->parts;
    text_append(out, "{");
    put_strings(out, "steps", sheet->frame->steps);
    put_pooled_string(writer, out, "code", sheet->frame->code);
    put_string(out, "noCode", sheet->frame->no_code);
    put_raw(out, "parts", "[");
    for (int k = 0; k < parts->list.count; k++) {
        Text value = {.arena = arena_create(writer->arena)};
        put_part(writer, &value, parts, k);
        put_pooled(writer, out, NULL, &value);
        arena_destroy(value.arena);
    }
    put_end(out, "]");
    put_raw(out, "parents", "[");
    for_each (part, parts->list)
        put_integer(out, NULL, part->parent);
    put_end(out, "]");
    put_raw(out, "changed", "[");
    for_each (position, sheet->changed)
        put_integer(out, NULL, *position);
    put_end(out, "]");
    put_raw(out, "pictures", "[");
    for_each (picture, sheet->pictures)
        text_format(out, "{\"first\":%d,\"end\":%d,\"drawing\":%d},", picture->focus.first,
                    picture->focus.end, picture->drawing);
    put_end(out, "]");
    put_raw(out, "places", "[");
    for_each (place, sheet->frame->places)
        put_matches(writer, out, place);
    put_end(out, "]");
    put_end(out, "}");
}

static void put_file(Text *out, const char *path, const Excerpt *excerpt, const char *text)
{
    int first = excerpt->first > CONTEXT_LINES ? excerpt->first - CONTEXT_LINES : 1;
    text_append(out, "{");
    put_string(out, "path", path);
    put_integer(out, "first", first);
    put_raw(out, "lines", "[");
    for (int line = 1; text && *text && line - CONTEXT_LINES <= excerpt->last; line++) {
        size_t length = strcspn(text, "\r\n");
        if (line >= first)
            put_bytes(out, text, length);
        text += length;
        text += text[0] == '\r' && text[1] == '\n' ? 2 : text[0] != '\0';
    }
    put_end(out, "]");
    put_end(out, "}");
}

static void put_profile(Text *out, const Profile *profile)
{
    put_raw(out, "profile", "{");
    put_string(out, "sizes", profile->sizes);
    put_real(out, "seconds", profile->seconds);
    put_real(out, "peak", profile->peak);
    put_real(out, "bandwidth", profile->roof.bandwidth);
    put_integer(out, "threads", profile->roof.threads);
    put_raw(out, "rows", "[");
    for_each (row, profile->rows) {
        text_append(out, "{");
        put_string(out, "name", row->label);
        put_real(out, "seconds", row->seconds);
        put_figure(out, "operations", counts_operations(&row->counts));
        put_figure(out, "bytes", row->counts.distinct);
        put_end(out, "}");
    }
    put_end(out, "]");
    put_end(out, "}");
}

static void put_data(Arena *arena, const Album *album, const Diagnostics *diagnostics, Text *out)
{
    Writer writer = {.arena = arena};
    const Parts *last = album->sheets.items[album->sheets.count - 1].parts;
    text_append(out, "{");
    put_string(out, "sizes", last->sizes);
    put_integer(out, "focus", album->focus.first);
    if (last->profile)
        put_profile(out, last->profile);
    put_raw(out, "frames", "[");
    for_each (sheet, album->sheets) {
        writer.counts_all = sheet == album->sheets.items || sheet->parts == last ||
                            sheet->parts->list.count <= COUNTED_PARTS_LIMIT / album->sheets.count;
        put_frame(&writer, out, sheet);
    }
    put_end(out, "]");
    put_raw(out, "files", "[");
    for_each (file, writer.files.entries)
        put_file(out, file->key, file->value, diagnostics_source(diagnostics, file->key));
    put_end(out, "]");
    put_strings(out, "drawings", album->drawings);
    put_raw(out, "pool", "[");
    for_each (entry, writer.pool.entries)
        text_append(out, entry->key);
    put_end(out, "]");
    put_end(out, "}");
    out->bytes[--out->length] = '\0';
}

/* With no '<' left, nothing in a string can end the <script> element that it stands in. */
static void append_for_script(Text *out, const char *json)
{
    for (const char *sign; (sign = strchr(json, '<')); json = sign + 1) {
        text_append_bytes(out, json, (size_t)(sign - json));
        text_append(out, "\\u003c");
    }
    text_append(out, json);
}

/* Appends the skeleton up to a marker, and returns what follows that. */
static const char *copy_until(Text *out, const char *rest, const char *marker)
{
    const char *found = strstr(rest, marker);
    text_append_bytes(out, rest, found - rest);
    return found + strlen(marker);
}

bool view_page(PageFrameList frames, const ViewOptions *options, Text *out,
               Diagnostics *diagnostics)
{
    Arena *arena = arena_create(out->arena);
    Album album;
    bool is_drawn = album_create(arena, frames, options, &album, diagnostics);
    if (is_drawn) {
        const char *rest = copy_until(out, (const char *)skeleton, "@STYLE@");
        text_append(out, (const char *)style);
        rest = copy_until(out, rest, "@DATA@");
        Text data = {.arena = arena};
        put_data(arena, &album, diagnostics, &data);
        append_for_script(out, data.bytes);
        rest = copy_until(out, rest, "@SCRIPT@");
        text_append(out, (const char *)script);
        text_append(out, rest);
    }
    arena_destroy(arena);
    return is_drawn;
}
