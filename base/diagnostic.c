/* Collecting messages, and showing them with their source line. */
#include "base/diagnostic.h"

#include "base/file.h"

/* How many bytes of a long line to show on each side of the caret. */
enum { EXCERPT_REACH = 100 };

/* A message may quote any amount of input, so only this many bytes of it are kept. */
enum { MESSAGE_LIMIT = 16 << 10 };

typedef struct {
    const char *text;
    /* The line last shown. Messages mostly come in order, so the next is looked for from here. */
    const char *line;
    int line_number;
} Source;

static bool add(Diagnostics *diagnostics, Severity severity, Location location, const char *message)
{
    if (location.file)
        location.file = arena_string(diagnostics->arena, location.file);
    if (strlen(message) > MESSAGE_LIMIT)
        message = arena_format(diagnostics->arena, "%.*s...", MESSAGE_LIMIT, message);
    vector_push(diagnostics->arena, &diagnostics->list, (Diagnostic){severity, location, message});
    diagnostics->error_count += severity >= SEVERITY_ERROR;
    return false;
}

bool report(Diagnostics *diagnostics, Severity severity, Location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(diagnostics->arena, format, arguments);
    va_end(arguments);
    return add(diagnostics, severity, location, message);
}

bool report_error(Diagnostics *diagnostics, Location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(diagnostics->arena, format, arguments);
    va_end(arguments);
    return add(diagnostics, SEVERITY_ERROR, location, message);
}

void diagnostics_add_source(Diagnostics *diagnostics, const char *file, const char *text)
{
    Arena *arena = diagnostics->arena;
    Source *source = arena_new(arena, Source);
    source->text = arena_string(arena, skip_byte_order_mark(text));
    table_put_text(arena, &diagnostics->sources, arena_string(arena, file), source);
}

const char *diagnostics_source(const Diagnostics *diagnostics, const char *file)
{
    const Source *source = table_get_text(&diagnostics->sources, file);
    return source ? source->text : NULL;
}

/* The start of the line after the one that `text` is in; NULL for the last. */
static const char *next_line(const char *text)
{
    text += strcspn(text, "\r\n");
    return *text ? text + (text[0] == '\r' && text[1] == '\n' ? 2 : 1) : NULL;
}

static const char *find_line(Source *source, int number)
{
    if (!source->line || source->line_number > number)
        *source = (Source){source->text, source->text, 1};
    for (; source->line && source->line_number < number; source->line_number++)
        source->line = next_line(source->line);
    return source->line;
}

Location location_at(const char *file, const char *text, const char *byte)
{
    Location location = {file, 1, 1};
    const char *line = skip_byte_order_mark(text);
    for (const char *next; (next = next_line(line)) && next <= byte; line = next)
        location.line++;
    location.column += (int)(byte - line);
    return location;
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static void render_excerpt(const char *line, int column, Text *out)
{
    size_t end = strcspn(line, "\r\n");
    if (end == 0)
        return;
    size_t caret = column > 0 ? (size_t)column - 1 : strspn(line, " \t");
    if (caret > end)
        caret = end;
    size_t start = caret > EXCERPT_REACH ? caret - EXCERPT_REACH : 0;
    if (end > caret + EXCERPT_REACH)
        end = caret + EXCERPT_REACH;
    while (start > 0 && continues_character(line[start]))
        start--;
    while (continues_character(line[end]))
        end++;

    text_append(out, "    ");
    text_append_printable(out, line + start, end - start);
    text_append(out, "\n    ");
    for (size_t at = start; at < caret; at++)
        if (!continues_character(line[at]))
            text_append(out, line[at] == '\t' ? "\t" : " ");
    text_append(out, "^\n");
}

void diagnostic_render(const Diagnostics *diagnostics, const Diagnostic *diagnostic, Text *out)
{
    static const char *const words[] = {
        [SEVERITY_NOTE] = "note",     [SEVERITY_WARNING] = "warning",
        [SEVERITY_ERROR] = "error",   [SEVERITY_USAGE] = "error",
        [SEVERITY_MACHINE] = "error", [SEVERITY_INTERNAL] = "error: internal fault",
    };
    Location location = diagnostic->location;
    text_append(out, location.file ? printable(out->arena, location.file) : "weir");
    if (location.file && location.line)
        text_format(out, ":%d:%d", location.line, location.column ? location.column : 1);
    text_format(out, ": %s: ", words[diagnostic->severity]);
    for (const char *rest = diagnostic->message; *rest;) {
        size_t length = strcspn(rest, "\n");
        if (rest != diagnostic->message && *rest != ' ')
            text_append(out, "  ");
        text_append_printable(out, rest, length);
        text_append(out, "\n");
        rest += length + (rest[length] == '\n');
    }

    Source *source = location.file ? table_get_text(&diagnostics->sources, location.file) : NULL;
    const char *line = source && location.line ? find_line(source, location.line) : NULL;
    if (line)
        render_excerpt(line, location.column, out);
}

const char *diagnostics_render(const Diagnostics *diagnostics)
{
    Text out = {.arena = diagnostics->arena};
    for_each (diagnostic, diagnostics->list)
        diagnostic_render(diagnostics, diagnostic, &out);
    return text_string(&out);
}

const char *location_brief(Arena *arena, Location location)
{
    if (!location.file || !location.line)
        return NULL;
    return arena_format(arena, "%s:%d", printable(arena, path_name(location.file)), location.line);
}
