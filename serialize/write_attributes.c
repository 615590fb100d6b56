/* Writing elements and attributes: words, numbers, expressions and locations. */
#include "serialize/writer.h"

#include <libxml/uri.h>

void writer_check(const Writer *writer, int status)
{
    if (status < 0)
        arena_exhausted(writer->arena);
}

void writer_begin(Writer *writer, const char *element)
{
    writer_check(writer, xmlTextWriterStartElement(writer->xml, BAD_CAST element));
}

void writer_end(Writer *writer)
{
    writer_check(writer, xmlTextWriterEndElement(writer->xml));
}

void writer_end_with_text(Writer *writer, const char *text)
{
    writer_check(writer, xmlTextWriterWriteString(writer->xml, BAD_CAST text));
    writer_end(writer);
}

void writer_attribute(Writer *writer, const char *name, const char *value)
{
    if (value)
        writer_check(writer,
                     xmlTextWriterWriteAttribute(writer->xml, BAD_CAST name, BAD_CAST value));
}

void writer_flag(Writer *writer, const char *name, bool is_set)
{
    writer_attribute(writer, name, is_set ? "true" : NULL);
}

void writer_count(Writer *writer, const char *name, int count)
{
    writer_attribute(writer, name, count ? arena_format(writer->arena, "%d", count) : NULL);
}

void writer_word(Writer *writer, const char *name, const char *const *words, int word)
{
    writer_attribute(writer, name, word ? words[word] : NULL);
}

void writer_expr(Writer *writer, const char *name, const Expr *expr)
{
    writer_attribute(writer, name, expr ? expr_text(writer->arena, writer->names, expr) : NULL);
}

void writer_indices(Writer *writer, const char *name, const Index **indices, int count)
{
    if (indices && count > 0)
        writer_attribute(writer, name, indices_text(writer->arena, writer->names, indices, count));
}

void writer_append_word(Text *list, const char *word)
{
    text_format(list, "%s%s", list->length ? " " : "", word);
}

/* ---- Locations */

static const char *source_of(Location location)
{
    return location.file ? path_name(location.file) : "";
}

static bool is_saved(Location location)
{
    return location.line > 0 && !format_is_own_location(location);
}

static bool same_location(Location left, Location right)
{
    return left.line == right.line && left.column == right.column &&
           strcmp(source_of(left), source_of(right)) == 0;
}

void writer_location(Writer *writer, Location location)
{
    if (!is_saved(location))
        return;
    if (strcmp(source_of(location), writer->source) != 0) {
        /* A file's name may hold bytes that XML cannot. */
        xmlChar *escaped = xmlURIEscapeStr(BAD_CAST source_of(location), BAD_CAST " +,=");
        writer_check(writer, escaped ? 0 : -1);
        writer_attribute(writer, "source", (const char *)escaped);
        xmlFree(escaped);
    }
    writer_attribute(writer, "at",
                     location.column > 0
                         ? arena_format(writer->arena, "%d:%d", location.line, location.column)
                         : arena_format(writer->arena, "%d", location.line));
}

void writer_own_location(Writer *writer, Location location, Location owner)
{
    if (!same_location(location, owner))
        writer_location(writer, location);
}

void writer_graph_location(Writer *writer, Location location)
{
    writer->source = "";
    writer_location(writer, location);
    writer->source = is_saved(location) ? source_of(location) : "";
}
