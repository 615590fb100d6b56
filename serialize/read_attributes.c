/* Reading attributes: words, numbers, locations and expressions. */
#include "serialize/reader.h"

#include "serialize/format.h"

#include <libxml/uri.h>
#include <stdlib.h>

/* ---- Attributes */

const char *xml_attribute(const Element *element, const char *name)
{
    return element_attribute(element, name).text;
}

Location xml_attribute_location(const Element *element, const char *name)
{
    return element_attribute(element, name).start.location;
}

bool xml_flag_attribute(const Element *element, const char *name)
{
    const char *text = xml_attribute(element, name);
    return text && strcmp(text, "true") == 0;
}

int xml_count_attribute(const Element *element, const char *name)
{
    const char *text = xml_attribute(element, name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

int xml_word_attribute(const Element *element, const char *name, const char *const *words)
{
    const char *text = xml_attribute(element, name);
    return text ? format_find_word(words, text) : 0;
}

Type xml_type_named(const char *name, Type fallback)
{
    Type type;
    return name && type_from_name(name, &type) ? type : fallback;
}

CBuiltin xml_c_type_attribute(const Element *element, const char *name)
{
    const char *text = xml_attribute(element, name);
    CBuiltin type;
    return text && c_type_from_name(text, &type) ? type : C_UNSPECIFIED;
}

StringList xml_list_attribute(Reader *reader, const Element *element, const char *name)
{
    StringList words = {0};
    const char *text = xml_attribute(element, name);
    while (text && *(text += strspn(text, XML_BLANKS))) {
        size_t length = strcspn(text, XML_BLANKS);
        vector_push(reader->scratch, &words, arena_substring(reader->scratch, text, length));
        text += length;
    }
    return words;
}

/* ---- Locations */

const char *xml_read_source(Reader *reader, const Element *element)
{
    const char *escaped = xml_attribute(element, "source");
    if (!escaped)
        return reader->source;
    if (!*escaped)
        return NULL;
    return xmlURIUnescapeString(escaped, 0, arena_string(reader->arena, escaped));
}

void xml_locate(Reader *reader, Location *location, const Element *element, const Element *owner)
{
    *location = element->location;
    if (!xml_attribute(element, "at") && owner)
        element = owner;
    const char *position = xml_attribute(element, "at");
    Relocation relocation = {location, NOWHERE};
    if (position) {
        char *rest;
        relocation.saved.file = xml_read_source(reader, element);
        relocation.saved.line = (int)strtol(position, &rest, 10);
        relocation.saved.column = *rest ? (int)strtol(rest + 1, NULL, 10) : 0;
    }
    if (position || !format_is_own_location(*location))
        vector_push(reader->scratch, &reader->relocations, relocation);
}

/* ---- Expressions */

bool xml_parsed(Reader *reader, Excerpt excerpt, bool is_parsed)
{
    if (!is_parsed) {
        Diagnostic *error = &reader->diagnostics->list.items[reader->diagnostics->list.count - 1];
        error->location = excerpt_locate(excerpt, error->location);
    }
    return is_parsed;
}

bool xml_read_expr(Reader *reader, Excerpt excerpt, const Expr **expr)
{
    if (!excerpt.text)
        return true;
    *expr = parse_expr(&reader->parser, excerpt.text, excerpt.start.location);
    return xml_parsed(reader, excerpt, *expr != NULL);
}

bool xml_read_index(Reader *reader, Excerpt excerpt, const Index **index)
{
    *index = parse_index(&reader->parser, excerpt.text, excerpt.start.location);
    return xml_parsed(reader, excerpt, *index != NULL);
}

bool xml_read_indices(Reader *reader, Excerpt excerpt, IndexList *indices)
{
    return !excerpt.text || xml_parsed(reader, excerpt,
                                       parse_indices(&reader->parser, excerpt.text,
                                                     excerpt.start.location, indices));
}

bool xml_read_assignments(Reader *reader, const Element *owner, AssignmentList *assignments)
{
    int scope = names_enter(&reader->names);
    for_each_child (child, owner) {
        Excerpt text = child->content;
        Assignment assignment = {0};
        if (!xml_parsed(
                reader, text,
                parse_assignment(&reader->parser, text.text, text.start.location, &assignment)))
            return false;
        vector_push(reader->arena, assignments, assignment);
    }
    names_leave(&reader->names, scope);

    Assignment *assignment = assignments->items;
    for_each_child (child, owner)
        xml_locate(reader, &assignment++->location, child, owner);
    return true;
}
