/* Changing a saved graph by whole elements and attributes, and inside its expressions. */
#include "tests/readers/mutate.h"

#include <libxml/parser.h>

typedef VECTOR(xmlNode *) ElementList;

/* Attributes that few samples have. Each is given a value that the schema takes. */
/* clang-format off */
static const struct {
    const char *elements, *name, *value;
} rarities[] = {
    {"graph loop branch scope map else", "machine", "true"},
    {"graph", "reassociate", "true"}, {"graph", "flush-denormals", "true"},
    {"size symbol value array function", "external", "n"},
    {"size symbol bind link takes", "type", "i8"}, {"array transient", "strides", "1"},
    {"array", "open", "true"}, {"array transient constant", "shape", "2"},
    {"transient", "storage", "stack"}, {"transient", "storage", "heap"},
    {"transient", "alignment", "64"}, {"function", "pure", "true"}, {"function", "fixed", "1"},
    {"function", "hidden", "1"}, {"function", "returns", "int"}, {"function", "result", "f32"},
    {"link", "role", "result"}, {"link", "role", "global"}, {"link", "role", "presence"},
    {"link", "form", "table"}, {"link", "form", "array"}, {"link", "form", "pointer"},
    {"link", "rows", "2"}, {"link", "origin", "1"}, {"link takes", "const", "true"},
    {"loop map reduce contract", "types", "u8"}, {"loop", "while", "true"},
    {"map", "threading", "parallel"}, {"map", "threading", "serial"}, {"map", "sharing", "dynamic"},
    {"map", "collapse", "2"}, {"map", "chunk", "3"}, {"map", "threads", "2"},
    {"map", "vector", "true"}, {"map", "width", "4"}, {"map", "aligned", "true"},
    {"map", "disjoint", "true"}, {"reduce contract", "unordered", "true"},
    {"state break continue return", "label", "a"}, {"pass", "axes", "a"},
    {"graph tasklet do transition", "source", "a.c"}, {"graph state tasklet do", "at", "1"},
};
/* clang-format on */

static void list_elements(Arena *arena, xmlNode *root, ElementList *list)
{
    for (xmlNode *child = root->children; child; child = child->next) {
        if (child->type != XML_ELEMENT_NODE)
            continue;
        vector_push(arena, list, child);
        list_elements(arena, child, list);
    }
}

static void release_document(void *document)
{
    xmlFreeDoc(document);
}

/* All but the root. */
static ElementList read_elements(Arena *arena, const char *text)
{
    xmlDoc *document =
        xmlReadDoc(BAD_CAST text, NULL, "UTF-8",
                   XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NOBLANKS | XML_PARSE_NONET);
    ElementList list = {0};
    arena_defer(arena, release_document, document);
    if (document)
        list_elements(arena, xmlDocGetRootElement(document), &list);
    return list;
}

/* Mostly one with the same name as `model`. */
static xmlNode *pick_like(Mutator *mutator, ElementList list, const xmlNode *model)
{
    xmlNode *found = mutator_pick(mutator, list);
    for (int tries = 30; tries > 0 && !xmlStrEqual(found->name, model->name); tries--)
        found = mutator_pick(mutator, list);
    return found;
}

static const char *content_of(Mutator *mutator, const xmlNode *node)
{
    xmlChar *content = node ? xmlNodeGetContent(node) : NULL;
    const char *copy = arena_string(mutator->arena, content ? (const char *)content : "");
    xmlFree(content);
    return copy;
}

static xmlAttr *pick_attribute(Mutator *mutator, const xmlNode *element)
{
    xmlAttr *picked = NULL;
    int count = 0;
    for (xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (mutator_below(mutator, ++count) == 0)
            picked = attribute;
    return picked;
}

static void add_rare_attribute(Mutator *mutator, xmlNode *element)
{
    for (int tries = 50; tries > 0; tries--) {
        int k = mutator_below(mutator, COUNT_OF(rarities));
        if (strstr(rarities[k].elements, (const char *)element->name)) {
            xmlSetProp(element, BAD_CAST rarities[k].name, BAD_CAST rarities[k].value);
            return;
        }
    }
}

static void change_attribute(Mutator *mutator, xmlNode *element, const xmlNode *other)
{
    xmlAttr *own = pick_attribute(mutator, element), *given = pick_attribute(mutator, other);
    const char *value = content_of(mutator, (xmlNode *)given);
    int way = mutator_below(mutator, 6);
    if (way == 0 && given)
        xmlSetProp(element, given->name, BAD_CAST value);
    else if (way == 1 && own)
        xmlRemoveProp(own);
    else if (way == 2 || !own)
        add_rare_attribute(mutator, element);
    else
        xmlSetProp(element, own->name,
                   BAD_CAST mutate_text(mutator, content_of(mutator, (xmlNode *)own), value));
}

static void change_content(Mutator *mutator, xmlNode *element, const xmlNode *other)
{
    const char *text =
        mutate_text(mutator, content_of(mutator, element), content_of(mutator, other));
    xmlNodeSetContent(element, NULL);
    xmlNodeAddContent(element, BAD_CAST text);
}

/* Labels must be unique, and most nodes can do without. */
static xmlNode *copy_without_labels(Mutator *mutator, xmlNode *original, xmlDoc *document)
{
    xmlNode *copy = xmlDocCopyNode(original, document, 1);
    ElementList inner = {0};
    vector_push(mutator->arena, &inner, copy);
    list_elements(mutator->arena, copy, &inner);
    for_each (element, inner)
        xmlUnsetProp(*element, BAD_CAST "label");
    return copy;
}

static void change_tree(Mutator *mutator, xmlNode *element, xmlNode *other)
{
    static const char *const names[] = {"loop",   "map",   "scope", "state",    "reduce",
                                        "symbol", "value", "array", "transient"};
    static const char *const jumps[] = {"break", "continue", "return", "state"};
    xmlNode *wrapper;
    switch (mutator_below(mutator, 7)) {
    case 0:
        xmlAddPrevSibling(element, copy_without_labels(mutator, other, element->doc));
        /* fall through */
    case 1:
        xmlUnlinkNode(element);
        xmlFreeNode(element);
        break;
    case 2:
        xmlAddNextSibling(element, copy_without_labels(mutator, other, element->doc));
        break;
    case 3:
        xmlAddChild(element, copy_without_labels(mutator, other, element->doc));
        break;
    case 4:
        xmlNodeSetName(element, BAD_CAST mutator_pick_of(mutator, names));
        break;
    case 5:
        xmlAddNextSibling(element, xmlNewNode(NULL, BAD_CAST mutator_pick_of(mutator, jumps)));
        break;
    default:
        wrapper = xmlDocCopyNode(other->parent, element->doc, 2);
        xmlUnsetProp(wrapper, BAD_CAST "label");
        xmlReplaceNode(element, wrapper);
        xmlAddChild(wrapper, element);
    }
}

const char *mutate_xml(Mutator *mutator, const char *text, const char *donor)
{
    ElementList own = read_elements(mutator->arena, text);
    ElementList given = donor == text ? own : read_elements(mutator->arena, donor);
    if (own.count == 0 || given.count == 0)
        return NULL;
    xmlNode *element = mutator_pick(mutator, own);
    xmlDoc *document = element->doc;
    xmlNode *other = mutator_below(mutator, 4) ? pick_like(mutator, given, element)
                                               : mutator_pick(mutator, given);
    if (mutator_below(mutator, 3) == 0)
        change_tree(mutator, element, other);
    else if (element->children && element->children->type == XML_TEXT_NODE &&
             mutator_below(mutator, 5))
        change_content(mutator, element, other);
    else
        change_attribute(mutator, element, other);

    xmlChar *bytes;
    int length;
    xmlDocDumpMemory(document, &bytes, &length);
    const char *changed = bytes ? arena_string(mutator->arena, (const char *)bytes) : NULL;
    xmlFree(bytes);
    return changed;
}
