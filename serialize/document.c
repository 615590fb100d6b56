/* Parsing and schema validation by libxml2. */
#include "serialize/document.h"

#include "graph/syntax.h"
#include "serialize/format.h"
#include "serialize/xml.h"

#include <iconv.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/xmlschemas.h>
#include <libxml/xmlschemastypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

/* The schema's errors rarely depend on each other, but a few are enough to act on. */
#define SCHEMA_ERROR_LIMIT 10

/* Of elements and attributes in a file; of attributes in an element, which libxml2 compares in
   pairs; and of tokens in all values and texts. */
enum { PART_LIMIT = 2000000, ATTRIBUTE_LIMIT = 1000, TOKEN_LIMIT = 8000000 };

#if LIBXML_VERSION >= 21200
typedef const xmlError LibraryError;
#else
typedef xmlError LibraryError;
#endif

static const unsigned char schema_bytes[] = {
#include "weir_xsd.inc"
};

typedef struct {
    Element *element, *last_child;
    Text content;
    bool has_words;
} OpenElement;

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    int error_count;
    Place place; /* just after the last start tag */
    VECTOR(OpenElement) open;
    Element *root;
    TextSize size;

    xmlParserCtxt *parser;
    xmlDoc *tree;
    xmlSchemaParserCtxt *schema_parser;
    xmlSchema *schema;
    xmlSchemaValidCtxt *validator;
} Loader;

const char *xml_schema(Arena *arena)
{
    return arena_substring(arena, (const char *)schema_bytes, sizeof schema_bytes);
}

bool element_is(const Element *element, const char *name)
{
    return strcmp(element->name, name) == 0;
}

Excerpt element_attribute(const Element *element, const char *name)
{
    for_each (attribute, element->attributes)
        if (strcmp(attribute->name, name) == 0)
            return attribute->value;
    return (Excerpt){.start.location = element->location};
}

/* ---- Following the parser */

static Loader *loader_of(void *parser)
{
    return ((xmlParserCtxt *)parser)->_private;
}

static void measure(Loader *loader, Excerpt excerpt)
{
    if (loader->error_count == 0 &&
        !lexer_measure(excerpt.text, excerpt.start.location, (TextSize){TOKEN_LIMIT, INT_MAX},
                       &loader->size, loader->diagnostics))
        loader->error_count++;
}

static void copy_attributes(Arena *arena, const xmlNode *node, Element *element)
{
    for (const xmlAttr *given = node->properties; given; given = given->next) {
        if (given->ns)
            continue;
        xmlChar *value = xmlNodeGetContent((const xmlNode *)given);
        if (!value)
            arena_exhausted(arena);
        vector_push(arena, &element->attributes,
                    (Attribute){arena_string(arena, (const char *)given->name),
                                {.text = arena_string(arena, (const char *)value)}});
        xmlFree(value);
    }
}

static void on_start(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int default_count, const xmlChar **attributes)
{
    Loader *loader = loader_of(parser);
    xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces, attribute_count,
                          default_count, attributes);
    xmlNode *node = loader->parser->node;
    if (!node)
        arena_exhausted(loader->arena);

    Element *element = arena_new(loader->arena, Element);
    node->_private = element;
    element->name = arena_string(loader->arena, (const char *)name);
    copy_attributes(loader->arena, node, element);
    element_locate(element, &loader->place);
    for_each (attribute, element->attributes)
        measure(loader, attribute->value);

    if (loader->open.count == 0) {
        loader->root = element;
    } else {
        OpenElement *parent = &loader->open.items[loader->open.count - 1];
        *(parent->last_child ? &parent->last_child->next : &parent->element->first) = element;
        parent->last_child = element;
    }
    vector_push(loader->arena, &loader->open,
                (OpenElement){.element = element, .content.arena = loader->arena});
}

static void on_end(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    Loader *loader = loader_of(parser);
    xmlSAX2EndElementNs(parser, name, prefix, uri);
    OpenElement *closed = &loader->open.items[--loader->open.count];
    const char *text = text_string(&closed->content);
    size_t length = closed->content.length;
    while (length > 0 && strchr(XML_BLANKS, text[length - 1]))
        length--;
    closed->element->content.text = arena_substring(loader->arena, text, length);
    measure(loader, closed->element->content);
    if (loader->error_count > 0)
        xmlStopParser(parser);
}

/* libxml2's tree cannot hold a text of 10 MB, which a constant may be. It gets just enough for
   the schema to see that there is text. */
static void on_text(void *parser, const xmlChar *bytes, int length)
{
    Loader *loader = loader_of(parser);
    if (loader->open.count == 0)
        return;
    OpenElement *current = &loader->open.items[loader->open.count - 1];
    size_t before = current->content.length;
    text_append_bytes(&current->content, bytes, (size_t)length);
    if (!current->has_words &&
        strspn(text_string(&current->content) + before, XML_BLANKS) < (size_t)length) {
        current->has_words = true;
        xmlSAX2Characters(parser, BAD_CAST "text", 4);
    }
}

static Location parser_location(const Loader *loader, int line, int column)
{
    return (Location){loader->place.location.file, line, column};
}

/* A DOCTYPE could define entities that expand without bound. */
static void on_doctype(void *parser, const xmlChar *name, const xmlChar *public_id,
                       const xmlChar *system_id)
{
    (void)name, (void)public_id, (void)system_id;
    Loader *loader = loader_of(parser);
    if (loader->error_count++ == 0)
        report_error(loader->diagnostics, parser_location(loader, xmlSAX2GetLineNumber(parser), 1),
                     "a saved graph cannot have a DOCTYPE");
    xmlStopParser(parser);
}

static const char *first_line(Arena *arena, const char *message)
{
    return message ? arena_substring(arena, message, strcspn(message, "\n")) : "unknown error";
}

static void on_syntax_error(void *parser, LibraryError *error)
{
    Loader *loader = loader_of(parser);
    if (error->level < XML_ERR_ERROR || loader->error_count++ > 0)
        return;
    const char *message = first_line(loader->arena, error->message);
    const char *hint = "";
    if (error->code == XML_ERR_LT_IN_ATTRIBUTE || error->code == XML_ERR_NAME_REQUIRED ||
        error->code == XML_ERR_ENTITYREF_SEMICOL_MISSING)
        hint = "\n  in an expression, write < as &lt; and & as &amp;";
    if (strstr(message, "Excessive depth"))
        message = "elements are nested too deeply";
    report(loader->diagnostics,
           error->code == XML_ERR_NO_MEMORY ? SEVERITY_MACHINE : SEVERITY_ERROR,
           parser_location(loader, error->line, error->int2), "malformed XML: %s%s", message, hint);
}

/* ---- The schema */

/* libxml2 would list what it expected instead, but its list is incomplete. */
static const char *explain_unexpected(Arena *arena, const char *name, const xmlNode *parent)
{
    static const char marker[] = "<xs:element name=\"";
    StringList known = {0};
    for (const char *rest = xml_schema(arena); (rest = strstr(rest, marker));) {
        rest += strlen(marker);
        const char *candidate = arena_substring(arena, rest, strcspn(rest, "\""));
        if (strcmp(candidate, name) == 0)
            return arena_format(arena,
                                "it cannot stand at this place in <%s>; the order is declarations, "
                                "transients, nodes, transitions, <else>",
                                (const char *)parent->name);
        vector_push(arena, &known, candidate);
    }
    return arena_format(arena, "there is no such element%s", suggest_spelling(arena, name, known));
}

/* libxml2 says "Element 'e', attribute 'a': [facet 'f'] The value ...". */
static void on_schema_error(void *context, LibraryError *error)
{
    Loader *loader = context;
    if (error->level < XML_ERR_ERROR || loader->error_count++ >= SCHEMA_ERROR_LIMIT)
        return;
    const xmlNode *node = error->node;
    const Element *element = node && node->_private ? node->_private : loader->root;
    Location location = element->location;
    const char *message = first_line(loader->arena, error->message);

    static const char marker[] = ", attribute '";
    const char *name = strstr(message, marker);
    if (name) {
        name += strlen(marker);
        name = arena_substring(loader->arena, name, strcspn(name, "'"));
        location = element_attribute(element, name).start.location;
    }
    const char *reason = strstr(message, "': ");
    reason = reason ? reason + strlen("': ") : message;
    if (*reason == '[' && strstr(reason, "] "))
        reason = strstr(reason, "] ") + strlen("] ");
    if (node && strstr(reason, "This element is not expected") == reason)
        reason = explain_unexpected(loader->arena, element->name, node->parent);
    report_error(loader->diagnostics, location, "invalid %s<%s>\n  %s",
                 name ? arena_format(loader->arena, "attribute '%s' of ", name) : "", element->name,
                 reason);
}

/* Comes before the schema, whose errors would only mislead about another kind of file. */
static bool check_version(const Loader *loader)
{
    const Element *root = loader->root;
    if (!element_is(root, "weir"))
        return report_error(loader->diagnostics, root->location,
                            "this is not a saved graph: it starts with <%s>, not <weir>",
                            root->name);
    Excerpt version = element_attribute(root, "version");
    if (version.text && strtol(version.text, NULL, 10) > FORMAT_VERSION)
        return report_error(loader->diagnostics, version.start.location,
                            "this file has format version %s, and this weir reads only up to %d\n"
                            "  open it with a newer weir",
                            version.text, FORMAT_VERSION);
    return true;
}

static bool check_schema(Loader *loader)
{
    loader->schema_parser =
        xmlSchemaNewMemParserCtxt((const char *)schema_bytes, (int)sizeof schema_bytes);
    loader->schema = xmlSchemaParse(loader->schema_parser);
    loader->validator = loader->schema ? xmlSchemaNewValidCtxt(loader->schema) : NULL;
    if (!loader->validator)
        arena_exhausted(loader->arena);
    xmlSchemaSetValidStructuredErrors(loader->validator, on_schema_error, loader);
    if (xmlSchemaValidateDoc(loader->validator, loader->tree) == 0)
        return true;
    if (loader->error_count == 0)
        report(loader->diagnostics, SEVERITY_INTERNAL, loader->root->location,
               "libxml2 could not apply the schema");
    return false;
}

/* ---- Reading */

static void start_library(void)
{
    xmlInitParser();
    xmlSchemaGetBuiltInType(XML_SCHEMAS_STRING); /* which sets up the table of types */
}

void document_start_library(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
}

static bool is_utf16(const Text *contents)
{
    return contents->length >= 2 && (memcmp(contents->bytes, "\xff\xfe", 2) == 0 ||
                                     memcmp(contents->bytes, "\xfe\xff", 2) == 0);
}

/* libxml2 could do this itself, but messages have to show the lines too. */
static bool convert_utf16(const Text *contents, Text *converted)
{
    size_t unread = contents->length, room = 2 * unread;
    char *input = contents->bytes;
    char *buffer = arena_array(converted->arena, char, room), *output = buffer;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    iconv(converter, &input, &unread, &output, &room);
    iconv_close(converter);
    text_append_bytes(converted, buffer, (size_t)(output - buffer));
    return unread == 0;
}

/* Counts in the raw text, before libxml2 builds anything. A comment counts as an element. */
static bool check_parts(const Loader *loader)
{
    const char *at = loader->place.cursor;
    int parts = 0, attributes = 0;
    for (; parts <= PART_LIMIT && attributes <= ATTRIBUTE_LIMIT; at++) {
        at += strcspn(at, "<=");
        if (!*at)
            return true;
        char next = at[1 + strspn(at + 1, XML_BLANKS)];
        bool is_attribute = *at == '=' && (next == '"' || next == '\'');
        parts += is_attribute || (*at == '<' && next != '/');
        attributes = *at == '<' ? 0 : attributes + is_attribute;
    }
    Location location = location_at(loader->place.location.file, loader->place.cursor, at - 1);
    return parts > PART_LIMIT
               ? report_error(loader->diagnostics, location,
                              "the file has more than %d elements and attributes", PART_LIMIT)
               : report_error(loader->diagnostics, location,
                              "this element has more than %d attributes", ATTRIBUTE_LIMIT);
}

static void on_input_error(void *context, LibraryError *error)
{
    Loader *loader = context;
    if (error->domain == XML_FROM_I18N && loader->error_count++ == 0)
        report_error(loader->diagnostics, (Location){loader->place.location.file, 1, 1},
                     "malformed XML: the file is not in the encoding that it declares");
}

typedef struct {
    xmlStructuredErrorFunc function;
    void *context;
} ErrorHandler;

static void restore_handler(void *resource)
{
    const ErrorHandler *handler = resource;
    xmlSetStructuredErrorFunc(handler->context, handler->function);
}

static bool parse(Loader *loader, int options)
{
    document_start_library();
    loader->parser = xmlNewParserCtxt();
    if (!loader->parser)
        arena_exhausted(loader->arena);
    loader->parser->_private = loader;
    xmlSAXHandler *handler = loader->parser->sax;
    handler->startElementNs = on_start;
    handler->endElementNs = on_end;
    handler->characters = handler->ignorableWhitespace = handler->cdataBlock = on_text;
    handler->internalSubset = on_doctype;
    handler->serror = on_syntax_error;

    /* Faults in decoding go to the thread's handler, and by default that prints. An arena gives the
       host's back, so that it returns even if memory runs out in a callback. */
    Arena *loan = arena_create(loader->arena);
    ErrorHandler *host = arena_new(loan, ErrorHandler);
    *host = (ErrorHandler){xmlStructuredError, xmlStructuredErrorContext};
    arena_defer(loan, restore_handler, host);
    xmlSetStructuredErrorFunc(loader, on_input_error);
    const char *text = loader->place.cursor;
    loader->tree = xmlCtxtReadMemory(loader->parser, text, (int)strlen(text), NULL, NULL, options);
    arena_destroy(loan);
    if (loader->error_count > 0)
        return false;
    if (!loader->tree || !loader->root)
        return report_error(loader->diagnostics, loader->place.location, "malformed XML");
    return true;
}

static void loader_release(void *resource)
{
    Loader *loader = resource;
    xmlSchemaFreeValidCtxt(loader->validator);
    xmlSchemaFree(loader->schema);
    xmlSchemaFreeParserCtxt(loader->schema_parser);
    xmlFreeDoc(loader->tree);
    xmlFreeParserCtxt(loader->parser);
}

static bool load(Loader *loader, const char *file, const Text *contents)
{
    Diagnostics *diagnostics = loader->diagnostics;
    Location start = {file, 1, 1};
    if (contents->length > SOURCE_SIZE_LIMIT)
        return report_error(diagnostics, start, "a saved graph may have at most %zu MiB",
                            SOURCE_SIZE_LIMIT >> 20);

    int options = XML_PARSE_NONET;
    Text converted = {.arena = loader->arena};
    if (is_utf16(contents)) {
        if (!convert_utf16(contents, &converted))
            return report_error(diagnostics, start, "malformed XML: the file is not valid UTF-16");
        contents = &converted;
        options |= XML_PARSE_IGNORE_ENC;
    }

    loader->place = (Place){text_string(contents), start};
    if (strlen(loader->place.cursor) != contents->length)
        return report_error(diagnostics, start, "malformed XML: the file holds a NUL byte");
    loader->place.cursor = skip_byte_order_mark(loader->place.cursor);
    diagnostics_add_source(diagnostics, file, loader->place.cursor);
    if (!*loader->place.cursor)
        return report_error(diagnostics, start, "malformed XML: the file is empty");
    return check_parts(loader) && parse(loader, options) && check_version(loader) &&
           check_schema(loader);
}

const Element *document_read(Arena *arena, const char *file, const Text *contents,
                             Diagnostics *diagnostics)
{
    Loader *loader = arena_new(arena, Loader);
    *loader = (Loader){.arena = arena, .diagnostics = diagnostics};
    arena_defer(arena, loader_release, loader);
    return load(loader, file, contents) ? loader->root : NULL;
}
