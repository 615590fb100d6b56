/* Writing graphs, their regions and their nodes as XML. */
#include "serialize/xml.h"

#include "graph/rewrite.h"
#include "serialize/document.h"
#include "serialize/writer.h"

/* ---- Nodes */

static void write_node(Writer *writer, const Node *node);

static void write_assignments(Writer *writer, AssignmentList assignments, Location owner)
{
    int scope = names_enter(writer->names);
    for_each (assignment, assignments) {
        writer_begin(writer, "do");
        writer_own_location(writer, assignment->location, owner);
        writer_end_with_text(writer, assignment_text(writer->arena, writer->names, assignment));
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
    writer_begin(writer, "transition");
    writer_attribute(writer, "from", label_of(writer, transition->from));
    writer_attribute(writer, "to", label_of(writer, transition->to));
    writer_expr(writer, "if", transition->condition);
    writer_location(writer, transition->location);
    write_assignments(writer, transition->assignments, transition->location);
    writer_end(writer);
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
    writer_variables(writer, region->transients, false);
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
        writer_append_word(&types, type_name(range->iterator->type));
        has_types |= range->iterator->type != TYPE_I64;
    }
    writer_attribute(writer, "over", ranges_text(writer->arena, writer->names, ranges));
    writer_attribute(writer, "types", has_types ? text_string(&types) : NULL);
}

static void write_schedule(Writer *writer, const Schedule *schedule)
{
    writer_word(writer, "threading", format_threadings, (int)schedule->threading);
    writer_word(writer, "sharing", format_sharings, (int)schedule->sharing);
    writer_count(writer, "collapse", schedule->collapse);
    writer_count(writer, "chunk", schedule->chunk);
    writer_count(writer, "threads", schedule->thread_count);
    writer_flag(writer, "vector", schedule->is_vector);
    writer_count(writer, "width", schedule->vector_width);
    writer_flag(writer, "aligned", schedule->is_aligned);
}

/* Writes the axes, and returns the element. */
static const char *write_window(Writer *writer, const Window *window)
{
    if (window_is_whole(window))
        return names_of(writer->names, window->element->variable);
    int scope = names_enter(writer->names);
    Text axes = {.arena = writer->arena};
    for_each (axis, window->axes)
        writer_append_word(&axes, names_declare(writer->names, *axis));
    writer_attribute(writer, "axes", axes.length ? text_string(&axes) : NULL);
    const char *element = expr_text(writer->arena, writer->names, window->element);
    names_leave(writer->names, scope);
    return element;
}

static void write_arguments(Writer *writer, const Node *node)
{
    const WrittenGraph *callee = table_get(&writer->written, node->callee);
    const Argument *argument = node->arguments;
    for_each (parameter, node->callee->parameters) {
        writer_begin(writer, "pass");
        writer_attribute(writer, "to", names_of(&callee->names, *parameter));
        if ((*parameter)->kind == VARIABLE_SYMBOL)
            writer_end_with_text(writer, index_text(writer->arena, writer->names, argument->index));
        else if ((*parameter)->kind == VARIABLE_VALUE)
            writer_end_with_text(writer, expr_text(writer->arena, writer->names, argument->value));
        else
            writer_end_with_text(writer, write_window(writer, &argument->window));
        argument++;
    }
}

static void write_head(Writer *writer, const Node *node)
{
    writer_attribute(writer, "label", label_of(writer, node));
    if (node->ranges.count > 0 || node->kind == NODE_MAP || node->kind == NODE_LIBRARY)
        write_ranges(writer, node->ranges);
    writer_expr(writer, node->kind == NODE_LOOP ? "while" : "if", node->condition);
    write_schedule(writer, &node->schedule);
    writer_flag(writer, "disjoint", node->is_disjoint);
    writer_flag(writer, "unordered", node->is_unordered);
    if (node->target && node->target != format_default_target(node))
        writer_attribute(writer, "target", node->target->label);
    if (node->callee) {
        const WrittenGraph *callee = table_get(&writer->written, node->callee);
        writer_attribute(writer, "graph", callee->name);
    }
    writer_flag(writer, "machine", node->body && node->body->is_machine);
    if (node->kind != NODE_STATE || node->label)
        writer_location(writer, node->location);
}

static void write_node(Writer *writer, const Node *node)
{
    int scope = names_enter(writer->names);
    writer_begin(writer, format_node_element(node));
    write_head(writer, node);
    write_compute_nodes(writer, node);
    write_assignments(writer, node->assignments, node->location);
    for_each (binding, node->bindings) {
        names_declare(writer->names, binding->symbol);
        writer_begin_variable(writer, "bind", binding->symbol, false);
        writer_end_with_text(writer, index_text(writer->arena, writer->names, binding->value));
    }
    if (node->callee)
        write_arguments(writer, node);
    if (node->body)
        write_region(writer, node->body);
    const Region *otherwise = node->otherwise;
    if (otherwise && (otherwise->first || otherwise->transients.count > 0)) {
        writer_begin(writer, "else");
        writer_flag(writer, "machine", otherwise->is_machine);
        write_region(writer, otherwise);
        writer_end(writer);
    }
    writer_end(writer);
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

    writer_begin(writer, "graph");
    writer_attribute(writer, "name", written->name);
    writer_flag(writer, "reassociate", graph->may_reassociate);
    writer_flag(writer, "flush-denormals", graph->flushes_denormals);
    writer_flag(writer, "machine", graph->body->is_machine);
    writer_graph_location(writer, graph->location);
    writer_declarations(writer, graph);
    if (graph->linkage)
        writer_linkage(writer, graph->linkage);
    write_region(writer, graph->body);
    writer_end(writer);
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
    writer_check(&writer, xmlTextWriterSetIndent(writer.xml, 1));
    writer_check(&writer, xmlTextWriterSetIndentString(writer.xml, BAD_CAST "  "));
    xmlBufferSetAllocationScheme(buffer, XML_BUFFER_ALLOC_DOUBLEIT);

    /* The entry is named first, so that it keeps its name. */
    GraphList family = graphs_to_write(arena, graph);
    name_graph(&writer, graph);
    for_each (member, family)
        if (*member != graph)
            name_graph(&writer, *member);

    writer_check(&writer, xmlTextWriterStartDocument(writer.xml, NULL, "UTF-8", NULL));
    writer_begin(&writer, "weir");
    writer_count(&writer, "version", FORMAT_VERSION);
    for_each (member, family)
        write_graph(&writer, *member);
    writer_check(&writer, xmlTextWriterEndDocument(writer.xml));
    text_append_bytes(out, xmlBufferContent(buffer), (size_t)xmlBufferLength(buffer));
    arena_destroy(arena);
}
