/* An XML file that has passed weir's schema, as elements that know where they stand in it. */
#ifndef SERIALIZE_DOCUMENT_H
#define SERIALIZE_DOCUMENT_H

#include "base/diagnostic.h"

#define XML_BLANKS " \t\r\n"

/* A place in the file. */
typedef struct {
    const char *cursor;
    Location location;
} Place;

/* A name or a value with its entities replaced, and where it starts. */
typedef struct {
    const char *text;
    Place start;
} Excerpt;

typedef struct {
    const char *name;
    Excerpt value;
} Attribute;

typedef struct Element {
    const char *name;
    Location location;
    VECTOR(Attribute) attributes;
    Excerpt content; /* without blanks at its end */
    struct Element *first, *next;
} Element;

#define for_each_child(child, element) \
    for (const Element *child = (element)->first; child; child = child->next)

/* Comes before any use of libxml2, whose own start-up is not safe on two threads at once. */
void document_start_library(void);

/* Returns the root. Locations refer to `file` itself, not to a copy. */
const Element *document_read(Arena *arena, const char *file, const Text *contents,
                             Diagnostics *diagnostics);

bool element_is(const Element *element, const char *name);

/* Its text is NULL, and its place the element's, if there is no such attribute. */
Excerpt element_attribute(const Element *element, const char *name);

/* ---- cursor.c */

/* Moves past the next start tag, which is the element's, and gives its parts their places. */
void element_locate(Element *element, Place *place);

/* Where a character lies in the file, given where it would lie if the excerpt's text stood there
   as it is, with no entities, comments or CDATA marks. */
Location excerpt_locate(Excerpt excerpt, Location apparent);

#endif
