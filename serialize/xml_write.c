/* Writing a graph as XML. Whatever has its default value is left out. */
#include "serialize/xml.h"

#include "graph/linkage.h"
#include "graph/print.h"
#include "graph/rewrite.h"
#include "serialize/document.h"
#include "serialize/format.h"

#include <libxml/uri.h>
#include <libxml/parser.h>
#include <libxml/xmlwriter.h>

#define TABLE_LINE_WIDTH 88

/* How a graph that is already written is referred to. */
typedef struct {
    const char *name;
    Names names;
} WrittenGraph;

typedef struct {
    Arena *arena;
    xmlTextWriter *xml;
    Table written;     /* Graph -> WrittenGraph */
    Table graph_names; /* that are taken */

    /* Of the graph being written. */
    const Graph *graph;
    Names *names;
    const char *source;
    Table lent_labels; /* Node -> a label, for blocks that transitions have to name */
    int lent_count;
} Writer;

/* ---- Elements and attributes. Writing to memory fails only when that runs out. */

static void check(const Writer *writer, int status)
{
    if (status < 0)
        arena_exhausted(writer->arena);
}

static void begin(Writer *writer, const char *element)
{
    check(writer, xmlTextWriterStartElement(writer->xml, BAD_CAST element));
}

static void end(Writer *writer)
{
    check(writer, xmlTextWriterEndElement(writer->xml));
}

static void end_with_text(Writer *writer, const char *text)
{
    check(writer, xmlTextWriterWriteString(writer->xml, BAD_CAST text));
    end(writer);
}

static void attribute(Writer *writer, const char *name, const char *value)
{
    if (value)
        check(writer, xmlTextWriterWriteAttribute(writer->xml, BAD_CAST name, BAD_CAST value));
}

static void flag_attribute(Writer *writer, const char *name, bool is_set)
{
    attribute(writer, name, is_set ? "true" : NULL);
}

static void count_attribute(Writer *writer, const char *name, int count)
{
    attribute(writer, name, count ? arena_format(writer->arena, "%d", count) : NULL);
}

static void word_attribute(Writer *writer, const char *name, const char *const *words, int word)
{
    attribute(writer, name, word ? words[word] : NULL);
}

static void expr_attribute(Writer *writer, const char *name, const Expr *expr)
{
    attribute(writer, name, expr ? expr_text(writer->arena, writer->names, expr) : NULL);
}

static void indices_attribute(Writer *writer, const char *name, const Index **indices, int count)
{
    if (indices && count > 0)
        attribute(writer, name, indices_text(writer->arena, writer->names, indices, count));
}

static void append_word(Text *list, const char *word)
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

static void write_location(Writer *writer, Location location)
{
    if (!is_saved(location))
        return;
    if (strcmp(source_of(location), writer->source) != 0) {
        /* A file's name may hold bytes that XML cannot. */
        xmlChar *escaped = xmlURIEscapeStr(BAD_CAST source_of(location), BAD_CAST " +,=");
        check(writer, escaped ? 0 : -1);
        attribute(writer, "source", (const char *)escaped);
        xmlFree(escaped);
    }
    attribute(writer, "at",
              location.column > 0
                  ? arena_format(writer->arena, "%d:%d", location.line, location.column)
                  : arena_format(writer->arena, "%d", location.line));
}

/* ---- Declarations */

static void write_names(Writer *writer, const char *spelling, const char *external)
{
    attribute(writer, "name", spelling);
    attribute(writer, "external", external && strcmp(spelling, external) != 0 ? external : NULL);
}

/* Leaves the element open. Only a parameter's own name matters outside the file. */
static void begin_variable(Writer *writer, const char *element, const Variable *variable,
                           bool is_parameter)
{
    begin(writer, element);
    write_names(writer, names_of(writer->names, variable), is_parameter ? variable->name : NULL);
    if (variable->kind != VARIABLE_SYMBOL || variable->type != TYPE_I64)
        attribute(writer, "type", type_name(variable->type));
    indices_attribute(writer, "shape", variable->shape, variable->rank);
    indices_attribute(writer, "strides", variable->strides, variable->rank);
    flag_attribute(writer, "open", variable->is_open);
    if (variable->kind == VARIABLE_TRANSIENT) {
        word_attribute(writer, "storage", format_storages, (int)variable->storage);
        count_attribute(writer, "alignment", variable->alignment);
    }
    write_location(writer, variable->location);
}

static void write_variables(Writer *writer, VariableList variables, bool are_parameters)
{
    for_each (variable, variables) {
        begin_variable(writer, format_variable_element(*variable), *variable, are_parameters);
        end(writer);
    }
}

/* A table too long for one line is wrapped, and each row of a wide one starts a line. */
static const char *table_text(Arena *arena, const Variable *constant)
{
    static const char line_break[] = "\n      ";
    int64_t count = variable_constant_size(constant), row = count;
    if (constant->rank > 1 && constant->shape[constant->rank - 1]->constant > 1)
        row = constant->shape[constant->rank - 1]->constant;

    Text text = {.arena = arena};
    size_t line_start = 0;
    for (int64_t i = 0; i < count; i++) {
        const char *value = value_text(arena, constant->type, constant->data[i]);
        if (i > 0 &&
            (i % row == 0 || text.length - line_start + strlen(value) > TABLE_LINE_WIDTH)) {
            text_format(&text, ",%s", line_break);
            line_start = text.length;
        } else if (i > 0) {
            text_append(&text, ", ");
        }
        text_append(&text, value);
    }
    if (line_start == 0 && text.length < TABLE_LINE_WIDTH / 2)
        return text_string(&text);
    return arena_format(arena, "%s%s\n    ", line_break, text_string(&text));
}

static void write_function(Writer *writer, const Function *function)
{
    Text parameters = {.arena = writer->arena};
    for_each (parameter, function->parameters) {
        append_word(&parameters, type_name(parameter->type));
        text_append(&parameters, parameter->is_pointer ? "*" : "");
    }
    begin(writer, "function");
    write_names(writer, names_of_function(writer->names, function), function->name);
    attribute(writer, "parameters", parameters.length ? text_string(&parameters) : NULL);
    attribute(writer, "result", function->result == TYPE_VOID ? NULL : type_name(function->result));
    flag_attribute(writer, "pure", function->is_pure);
    attribute(writer, "returns", c_type_name(function->c_result));
    count_attribute(writer, "fixed", function->fixed_count);
    count_attribute(writer, "hidden", function->hidden_count);
    write_location(writer, function->location);
    bool is_declared = false;
    for_each (parameter, function->parameters)
        is_declared |= parameter->c_type || parameter->is_const;
    for (int k = 0; is_declared && k < function->parameters.count; k++) {
        begin(writer, "takes");
        attribute(writer, "type", c_type_name(function->parameters.items[k].c_type));
        flag_attribute(writer, "const", function->parameters.items[k].is_const);
        end(writer);
    }
    end(writer);
}

/* ---- Linkage */

static void index_attribute(Writer *writer, const char *name, const Index *index)
{
    indices_attribute(writer, name, &index, index != NULL);
}

static void write_link(Writer *writer, const Link *link)
{
    begin(writer, "link");
    attribute(writer, "name", link->role == LINK_RESULT ? NULL : link->name);
    word_attribute(writer, "role", format_roles, (int)link->role);
    word_attribute(writer, "form", format_forms, (int)link->form);
    attribute(writer, "type", c_type_name(link->type));
    indices_attribute(writer, "rows", link->row_extents.items, link->row_extents.count);
    flag_attribute(writer, "const", link->is_const);
    flag_attribute(writer, "const-rows", link->has_const_rows);
    flag_attribute(writer, "restrict", link->is_restrict);
    flag_attribute(writer, "static", link->is_static);
    index_attribute(writer, "origin", link->origin);
    index_attribute(writer, "begin", link->begin);
    index_attribute(writer, "end", link->end);
    flag_attribute(writer, "trusted", link->is_trusted);
    end(writer);
}

static void write_linkage(Writer *writer, const Linkage *linkage)
{
    int scope = names_enter(writer->names);
    begin(writer, "linkage");
    if (linkage->general) {
        const WrittenGraph *general = table_get(&writer->written, linkage->general);
        attribute(writer, "general", general->name);
    }
    for_each (requirement, linkage->requirements) {
        begin(writer, "require");
        expr_attribute(writer, "that", *requirement);
        end(writer);
    }
    for_each (scan, linkage->scans) {
        begin(writer, "scan");
        attribute(writer, "array",
                  names_of(writer->names, writer->graph->parameters.items[scan->parameter]));
        index_attribute(writer, "begin", scan->begin);
        index_attribute(writer, "end", scan->end);
        expr_attribute(writer, "if", scan->condition);
        index_attribute(writer, "from", scan->from);
        index_attribute(writer, "below", scan->below);
        attribute(writer, "least", names_declare(writer->names, scan->least));
        attribute(writer, "greatest", names_declare(writer->names, scan->greatest));
        end(writer);
    }
    for_each (link, linkage->links)
        write_link(writer, link);
    end(writer);
    names_leave(writer->names, scope);
}

/* ---- Nodes */

static void write_node(Writer *writer, const Node *node);

static void write_assignments(Writer *writer, AssignmentList assignments, Location owner)
{
    int scope = names_enter(writer->names);
    for_each (assignment, assignments) {
        begin(writer, "do");
        if (!same_location(assignment->location, owner))
            write_location(writer, assignment->location);
        end_with_text(writer, assignment_text(writer->arena, writer->names, assignment));
    }
    names_leave(writer->names, scope);
}

static const char *label_of(Writer *writer, const Node *node)
{
    if (node->label || !node_is_block(node) || !node->region->is_machine)
        return node->label;
    const char *label = table_get(&writer->lent_labels, node);
    while (!label || graph_find(writer->graph, label))
        label =
            arena_format(writer->arena, "%s_%d", format_node_element(node), ++writer->lent_count);
    table_put(writer->arena, &writer->lent_labels, node, label);
    return label;
}

static void write_transition(Writer *writer, const Transition *transition)
{
    begin(writer, "transition");
    attribute(writer, "from", label_of(writer, transition->from));
    attribute(writer, "to", label_of(writer, transition->to));
    expr_attribute(writer, "if", transition->condition);
    write_location(writer, transition->location);
    write_assignments(writer, transition->assignments, transition->location);
    end(writer);
}

/* The only state inside a compute node goes without saying. */
static bool is_implied_state(const Node *block)
{
    const Region *region = block->region;
    return block->kind == NODE_STATE && block->first && !block->label && !region->is_machine &&
           region->first == region->last && region->owner && !node_is_block(region->owner);
}

static void write_compute_nodes(Writer *writer, const Node *state)
{
    for (const Node *node = state->first; node; node = node->next)
        write_node(writer, node);
}

static void write_region(Writer *writer, const Region *region)
{
    int scope = names_enter(writer->names);
    for_each (transient, region->transients)
        names_declare(writer->names, *transient);
    write_variables(writer, region->transients, false);
    for (const Node *block = region->first; block; block = block->next) {
        if (is_implied_state(block))
            write_compute_nodes(writer, block);
        else
            write_node(writer, block);
    }
    for_each (transition, region->transitions)
        write_transition(writer, transition);
    names_leave(writer->names, scope);
}

static void write_ranges(Writer *writer, RangeList ranges)
{
    Text types = {.arena = writer->arena};
    bool has_types = false;
    for_each (range, ranges) {
        names_declare(writer->names, range->iterator);
        append_word(&types, type_name(range->iterator->type));
        has_types |= range->iterator->type != TYPE_I64;
    }
    attribute(writer, "over", ranges_text(writer->arena, writer->names, ranges));
    attribute(writer, "types", has_types ? text_string(&types) : NULL);
}

static void write_schedule(Writer *writer, const Schedule *schedule)
{
    word_attribute(writer, "threading", format_threadings, (int)schedule->threading);
    word_attribute(writer, "sharing", format_sharings, (int)schedule->sharing);
    count_attribute(writer, "collapse", schedule->collapse);
    count_attribute(writer, "chunk", schedule->chunk);
    count_attribute(writer, "threads", schedule->thread_count);
    flag_attribute(writer, "vector", schedule->is_vector);
    count_attribute(writer, "width", schedule->vector_width);
    flag_attribute(writer, "aligned", schedule->is_aligned);
}

/* Writes the axes, and returns the element. */
static const char *write_window(Writer *writer, const Window *window)
{
    if (window_is_whole(window))
        return names_of(writer->names, window->element->variable);
    int scope = names_enter(writer->names);
    Text axes = {.arena = writer->arena};
    for_each (axis, window->axes)
        append_word(&axes, names_declare(writer->names, *axis));
    attribute(writer, "axes", axes.length ? text_string(&axes) : NULL);
    const char *element = expr_text(writer->arena, writer->names, window->element);
    names_leave(writer->names, scope);
    return element;
}

static void write_arguments(Writer *writer, const Node *node)
{
    const WrittenGraph *callee = table_get(&writer->written, node->callee);
    const Argument *argument = node->arguments;
    for_each (parameter, node->callee->parameters) {
        begin(writer, "pass");
        attribute(writer, "to", names_of(&callee->names, *parameter));
        if ((*parameter)->kind == VARIABLE_SYMBOL)
            end_with_text(writer, index_text(writer->arena, writer->names, argument->index));
        else if ((*parameter)->kind == VARIABLE_VALUE)
            end_with_text(writer, expr_text(writer->arena, writer->names, argument->value));
        else
            end_with_text(writer, write_window(writer, &argument->window));
        argument++;
    }
}

static void write_head(Writer *writer, const Node *node)
{
    attribute(writer, "label", label_of(writer, node));
    if (node->ranges.count > 0 || node->kind == NODE_MAP || node->kind == NODE_LIBRARY)
        write_ranges(writer, node->ranges);
    expr_attribute(writer, node->kind == NODE_LOOP ? "while" : "if", node->condition);
    write_schedule(writer, &node->schedule);
    flag_attribute(writer, "disjoint", node->is_disjoint);
    flag_attribute(writer, "unordered", node->is_unordered);
    if (node->target && node->target != format_default_target(node))
        attribute(writer, "target", node->target->label);
    if (node->callee) {
        const WrittenGraph *callee = table_get(&writer->written, node->callee);
        attribute(writer, "graph", callee->name);
    }
    flag_attribute(writer, "machine", node->body && node->body->is_machine);
    if (node->kind != NODE_STATE || node->label)
        write_location(writer, node->location);
}

static void write_node(Writer *writer, const Node *node)
{
    int scope = names_enter(writer->names);
    begin(writer, format_node_element(node));
    write_head(writer, node);
    write_compute_nodes(writer, node);
    write_assignments(writer, node->assignments, node->location);
    for_each (binding, node->bindings) {
        names_declare(writer->names, binding->symbol);
        begin_variable(writer, "bind", binding->symbol, false);
        end_with_text(writer, index_text(writer->arena, writer->names, binding->value));
    }
    if (node->callee)
        write_arguments(writer, node);
    if (node->body)
        write_region(writer, node->body);
    const Region *otherwise = node->otherwise;
    if (otherwise && (otherwise->first || otherwise->transients.count > 0)) {
        begin(writer, "else");
        flag_attribute(writer, "machine", otherwise->is_machine);
        write_region(writer, otherwise);
        end(writer);
    }
    end(writer);
    names_leave(writer->names, scope);
}

/* ---- Graphs */

static void name_graph(Writer *writer, const Graph *graph)
{
    WrittenGraph *written = arena_new(writer->arena, WrittenGraph);
    *written = (WrittenGraph){graph->name, {.arena = writer->arena}};
    for (int number = 2; table_get_text(&writer->graph_names, written->name); number++)
        written->name = arena_format(writer->arena, "%s_%d", graph->name, number);
    table_put_text(writer->arena, &writer->graph_names, written->name, graph);
    table_put(writer->arena, &writer->written, graph, written);
}

static void write_graph(Writer *writer, const Graph *graph)
{
    WrittenGraph *written = table_get(&writer->written, graph);
    writer->graph = graph;
    writer->names = &written->names;
    writer->lent_count = 0;

    begin(writer, "graph");
    attribute(writer, "name", written->name);
    flag_attribute(writer, "reassociate", graph->may_reassociate);
    flag_attribute(writer, "flush-denormals", graph->flushes_denormals);
    flag_attribute(writer, "machine", graph->body->is_machine);
    writer->source = "";
    write_location(writer, graph->location);
    writer->source = is_saved(graph->location) ? source_of(graph->location) : "";

    for_each (parameter, graph->parameters)
        names_declare(writer->names, *parameter);
    write_variables(writer, graph->parameters, true);
    for_each (function, graph->functions) {
        names_declare_function(writer->names, *function);
        write_function(writer, *function);
    }
    for_each (constant, graph->constants) {
        names_declare(writer->names, *constant);
        begin_variable(writer, "constant", *constant, false);
        end_with_text(writer, table_text(writer->arena, *constant));
    }
    if (graph->linkage)
        write_linkage(writer, graph->linkage);
    write_region(writer, graph->body);
    end(writer);
}

/* Each once, and after those that it refers to. */
static GraphList graphs_to_write(Arena *arena, const Graph *graph)
{
    GraphList family = graph_family(arena, graph);
    if (!graph->linkage || !graph->linkage->general)
        return family;
    GraphList all = graph_family(arena, graph->linkage->general);
    Table known = {0};
    for_each (member, all)
        table_put(arena, &known, *member, *member);
    for_each (member, family)
        if (!table_get(&known, *member))
            vector_push(arena, &all, *member);
    return all;
}

static void release_buffer(void *buffer)
{
    xmlBufferFree(buffer);
}

static void release_writer(void *xml)
{
    xmlFreeTextWriter(xml);
}

void xml_write(const Graph *graph, Text *out)
{
    Arena *arena = arena_create(out->arena);
    document_start_library();
    xmlBuffer *buffer = xmlBufferCreate();
    arena_defer(arena, release_buffer, buffer);
    Writer writer = {.arena = arena, .xml = xmlNewTextWriterMemory(buffer, 0)};
    arena_defer(arena, release_writer, writer.xml);
    check(&writer, xmlTextWriterSetIndent(writer.xml, 1));
    check(&writer, xmlTextWriterSetIndentString(writer.xml, BAD_CAST "  "));
    xmlBufferSetAllocationScheme(buffer, XML_BUFFER_ALLOC_DOUBLEIT);

    /* The entry is named first, so that it keeps its name. */
    GraphList family = graphs_to_write(arena, graph);
    name_graph(&writer, graph);
    for_each (member, family)
        if (*member != graph)
            name_graph(&writer, *member);

    check(&writer, xmlTextWriterStartDocument(writer.xml, NULL, "UTF-8", NULL));
    begin(&writer, "weir");
    count_attribute(&writer, "version", FORMAT_VERSION);
    for_each (member, family)
        write_graph(&writer, *member);
    check(&writer, xmlTextWriterEndDocument(writer.xml));
    text_append_bytes(out, xmlBufferContent(buffer), (size_t)xmlBufferLength(buffer));
    arena_destroy(arena);
}
