/* Where things stand in an XML file. libxml2 keeps no columns, and no lines above 65,535, so a
   cursor follows the parser from one start tag to the next. In an encoding that is not ASCII's it
   may find other text than libxml2 did, so it gives places and nothing else. */
#include "serialize/document.h"

static bool looking_at(const Place *place, const char *text)
{
    return strncmp(place->cursor, text, strlen(text)) == 0;
}

/* A line's end is one character, however it is written. */
static void advance(Place *place)
{
    char character = *place->cursor;
    if (!character)
        return;
    place->cursor += looking_at(place, "\r\n") ? 2 : 1;
    place->location.column++;
    if (character == '\n' || character == '\r') {
        place->location.line++;
        place->location.column = 1;
    }
}

static void advance_to_any(Place *place, const char *characters)
{
    while (!strchr(characters, *place->cursor))
        advance(place);
}

static void advance_past(Place *place, const char *text)
{
    while (*place->cursor && !looking_at(place, text))
        advance(place);
    for (; *text; text++)
        advance(place);
}

static void advance_to_start_tag(Place *place)
{
    for (;;) {
        advance_to_any(place, "<");
        if (looking_at(place, "<!--"))
            advance_past(place, "-->");
        else if (looking_at(place, "<![CDATA["))
            advance_past(place, "]]>");
        else if (looking_at(place, "<?"))
            advance_past(place, "?>");
        else if (looking_at(place, "</"))
            advance(place);
        else
            return;
    }
}

void element_locate(Element *element, Place *place)
{
    advance_to_start_tag(place);
    element->location = place->location;
    for_each (attribute, element->attributes)
        attribute->value.start = (Place){"", element->location};
    advance_to_any(place, XML_BLANKS "/>");
    for (int k = 0;;) {
        const char *name = place->cursor + strspn(place->cursor, XML_BLANKS);
        if (strchr("/>", *name))
            break;
        advance_to_any(place, "\"'");
        char quote[] = {*place->cursor, '\0'};
        advance(place);
        size_t length = strcspn(name, XML_BLANKS "=");
        Attribute *next = k < element->attributes.count ? &element->attributes.items[k] : NULL;
        if (next && strlen(next->name) == length && strncmp(next->name, name, length) == 0)
            element->attributes.items[k++].value.start = *place;
        advance_past(place, quote);
    }
    advance_past(place, ">");
    element->content.start = *place;
}

Location excerpt_locate(Excerpt excerpt, Location apparent)
{
    Place written = excerpt.start;
    Place read = {excerpt.text, excerpt.start.location};
    bool is_verbatim = false;
    for (;;) {
        if (looking_at(&written, is_verbatim ? "]]>" : "<![CDATA[")) {
            advance_past(&written, is_verbatim ? "]]>" : "<![CDATA[");
            is_verbatim = !is_verbatim;
        } else if (!is_verbatim && looking_at(&written, "<!--")) {
            advance_past(&written, "-->");
        } else if (!*read.cursor || (read.location.line >= apparent.line &&
                                     read.location.column >= apparent.column)) {
            return written.location;
        } else {
            if (!is_verbatim && looking_at(&written, "&"))
                advance_to_any(&written, ";");
            advance(&written);
            advance(&read);
        }
    }
}
