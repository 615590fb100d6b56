/* Collecting messages, and showing them with their source line. */
#include "base/diagnostic.h"

#include "base/file.h"

/* How many bytes of a long line to show on each side of the caret. */
enum { EXCERPT_REACH = 100 };

static bool add(Diagnostics *diagnostics, Severity severity, Location location, const char *message)
{
    if (location.file)
        location.file = arena_string(diagnostics->arena, location.file);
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
    table_put_text(arena, &diagnostics->sources, arena_string(arena, file),
                   arena_string(arena, skip_byte_order_mark(text)));
}

static const char *find_line(const char *text, int line)
{
    for (; line > 1; line--) {
        text += strcspn(text, "\r\n");
        if (!*text)
            return NULL;
        text += text[0] == '\r' && text[1] == '\n' ? 2 : 1;
    }
    return text;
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

    const char *source =
        location.file ? table_get_text(&diagnostics->sources, location.file) : NULL;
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
