/* Writing how a graph meets its C callers. */
#include "serialize/writer.h"

static void index_attribute(Writer *writer, const char *name, const Index *index)
{
    writer_indices(writer, name, &index, index != NULL);
}

static void write_link(Writer *writer, const Link *link)
{
    writer_begin(writer, "link");
    writer_attribute(writer, "name", link->role == LINK_RESULT ? NULL : link->name);
    writer_word(writer, "role", format_roles, (int)link->role);
    writer_word(writer, "form", format_forms, (int)link->form);
    writer_attribute(writer, "type", c_type_name(link->type));
    writer_indices(writer, "rows", link->row_extents.items, link->row_extents.count);
    writer_flag(writer, "const", link->is_const);
    writer_flag(writer, "const-rows", link->has_const_rows);
    writer_flag(writer, "restrict", link->is_restrict);
    writer_flag(writer, "static", link->is_static);
    index_attribute(writer, "origin", link->origin);
    index_attribute(writer, "begin", link->begin);
    index_attribute(writer, "end", link->end);
    writer_flag(writer, "trusted", link->is_trusted);
    writer_end(writer);
}

void writer_linkage(Writer *writer, const Linkage *linkage)
{
    int scope = names_enter(writer->names);
    writer_begin(writer, "linkage");
    if (linkage->general) {
        const WrittenGraph *general = table_get(&writer->written, linkage->general);
        writer_attribute(writer, "general", general->name);
    }
    for_each (requirement, linkage->requirements) {
        writer_begin(writer, "require");
        writer_expr(writer, "that", *requirement);
        writer_end(writer);
    }
    for_each (scan, linkage->scans) {
        writer_begin(writer, "scan");
        writer_attribute(writer, "array",
                         names_of(writer->names, writer->graph->parameters.items[scan->parameter]));
        index_attribute(writer, "begin", scan->begin);
        index_attribute(writer, "end", scan->end);
        writer_expr(writer, "if", scan->condition);
        index_attribute(writer, "from", scan->from);
        index_attribute(writer, "below", scan->below);
        writer_attribute(writer, "least", names_declare(writer->names, scan->least));
        writer_attribute(writer, "greatest", names_declare(writer->names, scan->greatest));
        writer_end(writer);
    }
    for_each (link, linkage->links)
        write_link(writer, link);
    writer_end(writer);
    names_leave(writer->names, scope);
}
