/* From the bytes of a file to JSON: gzip, pickles, and what Python writes beyond the standard. */
#include "frontend/dace/document.h"

#include "frontend/dace.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

/* Indented JSON compresses about 60 times; deflate can reach 1,030. */
enum { RATIO_LIMIT = 500, RATIO_GRACE = 1 << 20, SAFE_DIGITS = 18 };

/* A value takes up to 250 bytes once it is parsed. */
enum { VALUE_LIMIT = 5000000 };

static void end_inflation(void *stream)
{
    inflateEnd(stream);
}

/* Returns what is wrong, or NULL. With no `out` it only checks, which is several times faster. */
static const char *decompress(Arena *arena, const Text *packed, Text *out)
{
    z_stream *stream = arena_new(arena, z_stream);
    if (inflateInit2(stream, MAX_WBITS + 16) != Z_OK)
        arena_exhausted(arena);
    arena_defer(arena, end_inflation, stream);
    stream->next_in = (const Bytef *)packed->bytes;
    stream->avail_in = (uInt)packed->length;
    for (size_t length = 0;;) {
        Bytef piece[1 << 15];
        stream->next_out = piece;
        stream->avail_out = sizeof piece;
        int status = inflate(stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END)
            return "its gzip data is damaged or cut short";
        length += sizeof piece - stream->avail_out;
        if (out)
            text_append_bytes(out, piece, sizeof piece - stream->avail_out);
        if (length > DACE_SIZE_LIMIT)
            return arena_format(arena, "it expands to more than %zu MiB", DACE_SIZE_LIMIT >> 20);
        if (length > RATIO_GRACE + RATIO_LIMIT * (packed->length - stream->avail_in))
            return arena_format(arena, "it expands more than %d times", RATIO_LIMIT);
        if (status == Z_STREAM_END && stream->avail_in == 0)
            return NULL;
        if (status == Z_STREAM_END)
            inflateReset(stream);
    }
}

static bool is_pickle(const char *bytes)
{
    return bytes[0] == '\x80' || strncmp(bytes, "ccopy_reg\n", 10) == 0 ||
           strncmp(bytes, "cdace", 5) == 0;
}

static const char *after_string(const char *quote)
{
    const char *end = quote + 1;
    while (*(end += strcspn(end, "\"\\")) == '\\')
        end += end[1] ? 2 : 1;
    return *end ? end + 1 : end;
}

/* The bracket or comma before the first value past the limit, or NULL. */
static const char *find_excess(const char *text)
{
    for (int values = 1; *(text += strcspn(text, "\"[{,"));) {
        if (*text != '"' && ++values > VALUE_LIMIT)
            return text;
        text = *text == '"' ? after_string(text) : text + 1;
    }
    return NULL;
}

/* Puts quotes around the bare words and long integers that Jansson would refuse. */
static const char *standardize(Arena *arena, const char *text)
{
    Text out = {.arena = arena};
    const char *copied = text, *cursor = text;
    while (*(cursor += strcspn(cursor, "\"-IN0123456789"))) {
        if (*cursor == '"') {
            cursor = after_string(cursor);
            continue;
        }
        const char *start = cursor, *word = cursor + (*cursor == '-');
        cursor += strcspn(cursor, ",]} \t\r\n\"");
        size_t length = (size_t)(cursor - word);
        if ((length == 8 && strncmp(word, "Infinity", 8) == 0) ||
            (length == 3 && strncmp(word, "NaN", 3) == 0) ||
            (length > SAFE_DIGITS && strspn(word, "0123456789") == length)) {
            text_append_bytes(&out, copied, (size_t)(start - copied));
            text_append(&out, "\"");
            text_append_bytes(&out, start, (size_t)(cursor - start));
            text_append(&out, "\"");
            copied = cursor;
        }
    }
    if (copied == text)
        return text;
    text_append(&out, copied);
    return text_string(&out);
}

static void release(void *document)
{
    json_decref(document);
}

json_t *document_parse(Arena *arena, const char *file, const Text *contents,
                       Diagnostics *diagnostics)
{
    Location location = {.file = file};
    Text plain = {.arena = arena};
    const char *fault = NULL;
    if (strncmp(text_string(contents), "\x1f\x8b", 2) == 0) {
        fault = decompress(arena, contents, NULL);
        if (!fault)
            fault = decompress(arena, contents, &plain);
        contents = &plain;
    }
    const char *text = text_string(contents);
    if (!fault && is_pickle(text))
        fault = "it is a Python pickle, and loading one runs its code\n"
                "save the graph as JSON, with sdfg.save(path)";
    else if (!fault && strlen(text) != contents->length)
        fault = "it holds a NUL byte, so it is not JSON in UTF-8";
    const char *excess = fault ? NULL : find_excess(text);
    if (excess) {
        location = location_at(file, text, excess);
        fault = arena_format(arena, "its JSON has more than %d values", VALUE_LIMIT);
    }
    if (fault) {
        report_error(diagnostics, location, "cannot read this graph: %s", fault);
        return NULL;
    }
    json_error_t error;
    json_t *document = json_loads(standardize(arena, skip_byte_order_mark(text)), 0, &error);
    if (!document && !*error.text)
        arena_exhausted(arena);
    if (!document) {
        location.line = error.line > 0 ? error.line : 0;
        report_error(diagnostics, location, "this is not valid JSON: %s", error.text);
        return NULL;
    }
    arena_defer(arena, release, document);
    return document;
}

json_t *document_field(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

json_t *document_attribute(const json_t *object, const char *key)
{
    return document_field(json_object_get(object, "attributes"), key);
}

const char *document_string(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

const char *document_kind(const json_t *object)
{
    return document_string(json_object_get(object, "type"));
}

const char *document_text(Arena *arena, const json_t *value)
{
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_boolean(value))
        return json_is_true(value) ? "True" : "False";
    if (json_is_number(value)) {
        char digits[64];
        return arena_substring(arena, digits,
                               json_dumpb(value, digits, sizeof digits, JSON_ENCODE_ANY));
    }
    const json_t *inner = document_field(value, "string_data");
    inner = inner ? inner : document_field(value, "main");
    return inner ? document_text(arena, inner) : NULL;
}

int document_reference(const json_t *value, int count)
{
    long long number = json_is_integer(value) ? json_integer_value(value) : -1;
    const char *text = document_string(value);
    if (*text && !text[strspn(text, "0123456789")])
        number = strtoll(text, NULL, 10);
    return number >= 0 && number < count ? (int)number : -1;
}
