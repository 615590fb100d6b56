/* Reading how a graph meets its C callers. */
#include "serialize/reader.h"

#include "serialize/format.h"

static bool read_bound(Reader *reader, const Element *element, const char *name,
                       const Index **index)
{
    return !xml_attribute(element, name) ||
           xml_read_index(reader, element_attribute(element, name), index);
}

static bool read_link(Reader *reader, const Element *element, Linkage *linkage)
{
    const char *name = xml_attribute(element, "name");
    Link link = {
        .role = (LinkRole)xml_word_attribute(element, "role", format_roles),
        .form = (LinkForm)xml_word_attribute(element, "form", format_forms),
        .name = arena_string(reader->arena, name ? name : ""),
        .type = xml_c_type_attribute(element, "type"),
        .is_const = xml_flag_attribute(element, "const"),
        .is_restrict = xml_flag_attribute(element, "restrict"),
        .is_trusted = xml_flag_attribute(element, "trusted"),
        .is_static = xml_flag_attribute(element, "static"),
        .has_const_rows = xml_flag_attribute(element, "const-rows"),
    };
    if (!xml_read_indices(reader, element_attribute(element, "rows"), &link.row_extents) ||
        !read_bound(reader, element, "origin", &link.origin) ||
        !read_bound(reader, element, "begin", &link.begin) ||
        !read_bound(reader, element, "end", &link.end))
        return false;
    vector_push(reader->arena, &linkage->links, link);
    return true;
}

static bool declare_extreme(Reader *reader, const Element *element, const char *which,
                            Variable **symbol)
{
    const char *name = xml_attribute(element, which);
    *symbol = symbol_create(reader->arena, name);
    return names_bind(&reader->names, name, *symbol) ||
           xml_refuse_name(reader, name, xml_attribute_location(element, which));
}

static bool read_scan(Reader *reader, const Element *element, const ReadGraph *read)
{
    const char *name = xml_attribute(element, "array");
    const char **spelling = table_get_text(&read->parameter_positions, name);
    if (!spelling)
        return report_error(reader->diagnostics, xml_attribute_location(element, "array"),
                            "graph '%s' has no parameter '%s'", read->graph->name, name);
    Scan scan = {.parameter = (int)(spelling - read->parameter_spellings.items)};
    if (!read_bound(reader, element, "begin", &scan.begin) ||
        !read_bound(reader, element, "end", &scan.end) ||
        !read_bound(reader, element, "from", &scan.from) ||
        !read_bound(reader, element, "below", &scan.below) ||
        !xml_read_expr(reader, element_attribute(element, "if"), &scan.condition) ||
        !declare_extreme(reader, element, "least", &scan.least) ||
        !declare_extreme(reader, element, "greatest", &scan.greatest))
        return false;
    vector_push(reader->arena, &read->graph->linkage->scans, scan);
    return true;
}

bool xml_read_linkage(Reader *reader, const Element *element, const ReadGraph *read)
{
    Linkage *linkage = linkage_create(read->graph);
    if (xml_attribute(element, "general")) {
        ReadGraph *general =
            xml_find_graph(reader, xml_attribute(element, "general"),
                           xml_attribute_location(element, "general"), "above this one");
        if (!general)
            return false;
        general->is_called = true;
        linkage->general = general->graph;
    }
    int scope = names_enter(&reader->names);
    for_each_child (child, element) {
        const Expr *requirement = NULL;
        if ((element_is(child, "link") && !read_link(reader, child, linkage)) ||
            (element_is(child, "scan") && !read_scan(reader, child, read)) ||
            !xml_read_expr(reader, element_attribute(child, "that"), &requirement))
            return false;
        if (requirement)
            linkage_require(read->graph, requirement);
    }
    names_leave(&reader->names, scope);
    return true;
}
