/* Writing and reading a profile as JSON. */
#include "serialize/profile_json.h"

#include "base/file.h"

#include <jansson.h>
#include <stdlib.h>

#define WHOLE_LIMIT 0x1p53
#define PROFILE_SIZE_LIMIT ((size_t)16 << 20)

static const struct {
    const char *key;
    size_t offset;
} figures[] = {
    {"flops", offsetof(Counts, flops)},
    {"integer_operations", offsetof(Counts, integer_operations)},
    {"loaded_bytes", offsetof(Counts, loaded)},
    {"stored_bytes", offsetof(Counts, stored)},
    {"distinct_bytes", offsetof(Counts, distinct)},
};

static Figure *figure_at(Counts *counts, int position)
{
    return (Figure *)((char *)counts + figures[position].offset);
}

static void release(void *json)
{
    json_decref(json);
}

/* ---- Writing */

/* A file's name need not be UTF-8, but JSON must. */
static json_t *string_of(Arena *arena, const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    if (string)
        return string;
    char *plain = arena_string(arena, text);
    for (char *byte = plain; *byte; byte++)
        if ((unsigned char)*byte > 127)
            *byte = '?';
    return json_string(plain);
}

static json_t *with_counts(json_t *object, Counts counts)
{
    json_t *inexact = json_object();
    for (int k = 0; k < COUNT_OF(figures); k++) {
        Figure figure = *figure_at(&counts, k);
        json_object_set_new(object, figures[k].key,
                            figure.value < WHOLE_LIMIT ? json_integer((json_int_t)figure.value)
                                                       : json_real(figure.value));
        if (figure.certainty != CERTAINTY_EXACT)
            json_object_set_new(inexact, figures[k].key,
                                json_string(certainty_name(figure.certainty)));
    }
    json_object_set_new(object, "inexact", inexact);
    return object;
}

void profile_write_json(const Profile *profile, Text *out)
{
    Arena *arena = out->arena;
    const Roof *roof = &profile->roof;
    json_t *rows = json_array();
    for_each (row, profile->rows) {
        json_t *head = json_pack("{ss so si si si sI sf}", "label", row->label, "file",
                                 string_of(arena, row->location.file), "line", row->location.line,
                                 "column", row->location.column, "depth", row->depth, "calls",
                                 (json_int_t)row->calls, "seconds", row->seconds);
        json_array_append_new(rows, with_counts(head, row->counts));
    }
    json_t *whole =
        with_counts(json_pack("{ss ss sf sf}", "name", profile->name, "sizes", profile->sizes,
                              "seconds", profile->seconds, "timer_seconds", profile->timer_seconds),
                    profile->counts);
    json_object_set_new(whole, "machine",
                        json_pack("{si sf sf sf sf}", "threads", roof->threads, "peak",
                                  profile->peak, "flops_f32", roof->flops_f32, "flops_f64",
                                  roof->flops_f64, "bandwidth", roof->bandwidth));
    json_object_set_new(whole, "rows", rows);
    char *text = json_dumps(whole, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    json_decref(whole);
    if (!text)
        arena_exhausted(arena);
    arena_defer(arena, free, text);
    text_format(out, "%s\n", text);
}

/* ---- Reading. Each part returns what is wrong, or NULL. Strings stay in the document. */

static const char *read_counts(Arena *arena, const json_t *object, Counts *counts)
{
    for (int k = 0; k < COUNT_OF(figures); k++) {
        const char *key = figures[k].key;
        const json_t *number = json_object_get(object, key);
        const json_t *doubt = json_object_get(json_object_get(object, "inexact"), key);
        Figure *figure = figure_at(counts, k);
        figure->value = json_number_value(number);
        if (!json_is_number(number) || figure->value < 0)
            return arena_format(arena, "'%s' is not a count", key);
        while (doubt && (!json_is_string(doubt) ||
                         strcmp(json_string_value(doubt), certainty_name(figure->certainty)) != 0))
            if (figure->certainty++ == CERTAINTY_ESTIMATE)
                return arena_format(arena, "'inexact' says something unknown of '%s'", key);
    }
    return NULL;
}

static const char *read_row(Arena *arena, json_t *object, int deepest, ProfileRow *row)
{
    json_error_t error;
    json_t *file = NULL;
    json_int_t calls = 0;
    if (json_unpack_ex(object, &error, 0, "{ss so si si si sI sF}", "label", &row->label, "file",
                       &file, "line", &row->location.line, "column", &row->location.column, "depth",
                       &row->depth, "calls", &calls, "seconds", &row->seconds) != 0)
        return arena_string(arena, error.text);
    if (row->depth < 0 || row->depth > deepest || calls < 0 || row->seconds < 0)
        return "its depth, calls or seconds are out of range";
    row->location.file = json_string_value(file);
    row->calls = calls;
    row->counts.executions.value = (double)calls;
    return read_counts(arena, object, &row->counts);
}

static const char *read_profile(Arena *arena, json_t *whole, Profile *profile)
{
    json_error_t error;
    json_t *rows = NULL;
    Roof *roof = &profile->roof;
    if (json_unpack_ex(whole, &error, 0, "{ss ss sF s?F so s{si sF sF sF sF}}", "name",
                       &profile->name, "sizes", &profile->sizes, "seconds", &profile->seconds,
                       "timer_seconds", &profile->timer_seconds, "rows", &rows, "machine",
                       "threads", &roof->threads, "peak", &profile->peak, "flops_f32",
                       &roof->flops_f32, "flops_f64", &roof->flops_f64, "bandwidth",
                       &roof->bandwidth) != 0)
        return arena_string(arena, error.text);
    if (!json_is_array(rows))
        return "'rows' is not a list";
    if (profile->seconds < 0 || profile->peak <= 0 || roof->bandwidth <= 0)
        return "its seconds, peak or bandwidth are out of range";
    for (size_t k = 0; k < json_array_size(rows); k++) {
        ProfileRow row = {0};
        int deepest = k ? profile->rows.items[k - 1].depth + 1 : 0;
        const char *fault = read_row(arena, json_array_get(rows, k), deepest, &row);
        if (fault)
            return arena_format(arena, "in row %zu: %s", k + 1, fault);
        vector_push(arena, &profile->rows, row);
    }
    profile->counts.executions.value = 1;
    return read_counts(arena, whole, &profile->counts);
}

Profile *profile_read_json(Arena *arena, const char *path, Diagnostics *diagnostics)
{
    Text contents = {.arena = arena};
    if (!file_read(path, PROFILE_SIZE_LIMIT, &contents, diagnostics) ||
        !file_check_source(path, &contents, diagnostics))
        return NULL;
    const char *text = text_string(&contents);
    json_error_t error;
    json_t *whole = json_loads(skip_byte_order_mark(text), 0, &error);
    arena_defer(arena, release, whole);
    Profile *profile = arena_new(arena, Profile);
    const char *fault = whole ? read_profile(arena, whole, profile) : error.text;
    if (!fault)
        return profile;
    report_error(diagnostics, (Location){arena_string(arena, path), whole ? 0 : error.line, 0},
                 "this is not a profile: %s\n  `weir run --profile --json` prints one", fault);
    return NULL;
}
