/* Building graphs from the elements of a saved file.

   The schema has already checked which elements and attributes stand where, and every word and
   number. What is left here are names and expressions; `graph_validate` does the rest. */
#include "serialize/xml.h"

#include "graph/edit.h"
#include "graph/rewrite.h"
#include "graph/validate.h"
#include "serialize/format.h"
#include "serialize/reader.h"

/* ---- Nested graphs */

ReadGraph *xml_find_graph(Reader *reader, const char *name, Location location, const char *rule)
{
    ReadGraph *read = table_get_text(&reader->graphs, name);
    if (!read)
        report_error(reader->diagnostics, location, "there is no graph '%s' %s%s", name, rule,
                     suggest_spelling(reader->scratch, name, reader->graph_names));
    return read;
}

static bool read_window(Reader *reader, const Element *element, Window *window)
{
    const char *text = element->content.text;
    Variable *whole = names_find(&reader->names, text + strspn(text, XML_BLANKS));
    if (whole && whole->kind != VARIABLE_SYMBOL && !xml_attribute(element, "axes")) {
        *window = window_whole(reader->arena, whole);
        return true;
    }

    int scope = names_enter(&reader->names);
    StringList axes = xml_list_attribute(reader, element, "axes");
    for_each (name, axes) {
        Variable *axis = symbol_create(reader->arena, *name);
        if (!names_bind(&reader->names, *name, axis))
            return xml_refuse_name(reader, *name, xml_attribute_location(element, "axes"));
        vector_push(reader->arena, &window->axes, axis);
    }
    if (!xml_read_expr(reader, element->content, &window->element))
        return false;
    names_leave(&reader->names, scope);
    return window->element->kind == EXPR_ELEMENT ||
           report_error(reader->diagnostics, element->content.start.location,
                        "'%s' takes an array or an element of one", xml_attribute(element, "to"));
}

static bool is_passed(const Argument *argument)
{
    return argument->index || argument->value || argument->window.element;
}

static bool read_argument(Reader *reader, const Element *element, const ReadGraph *callee,
                          Argument *arguments)
{
    const char *name = xml_attribute(element, "to");
    const char **spelling = table_get_text(&callee->parameter_positions, name);
    if (!spelling)
        return report_error(reader->diagnostics, xml_attribute_location(element, "to"),
                            "graph '%s' has no parameter '%s'%s", callee->graph->name, name,
                            suggest_spelling(reader->scratch, name, callee->parameter_spellings));
    ptrdiff_t position = spelling - callee->parameter_spellings.items;
    Argument *argument = &arguments[position];
    if (is_passed(argument))
        return report_error(reader->diagnostics, element->location, "'%s' is passed twice", name);

    VariableKind kind = callee->graph->parameters.items[position]->kind;
    if (kind == VARIABLE_ARGUMENT)
        return read_window(reader, element, &argument->window);
    if (xml_attribute(element, "axes"))
        return report_error(reader->diagnostics, xml_attribute_location(element, "axes"),
                            "'%s' is not an array, so it has no axes", name);
    return kind == VARIABLE_SYMBOL ? xml_read_index(reader, element->content, &argument->index)
                                   : xml_read_expr(reader, element->content, &argument->value);
}

static bool read_call(Reader *reader, const Element *element, Node *node)
{
    ReadGraph *callee = xml_find_graph(reader, xml_attribute(element, "graph"),
                                       xml_attribute_location(element, "graph"), "above this one");
    if (!callee)
        return false;
    callee->is_called = true;
    int count = callee->graph->parameters.count;
    node->callee = callee->graph;
    node->arguments = arena_array(reader->arena, Argument, count);
    for_each_child (child, element)
        if (!read_argument(reader, child, callee, node->arguments))
            return false;
    for (int i = 0; i < count; i++)
        if (!is_passed(&node->arguments[i]))
            return report_error(reader->diagnostics, element->location,
                                "nothing is passed to parameter '%s' of graph '%s'",
                                callee->parameter_spellings.items[i], callee->graph->name);
    return true;
}

/* ---- Nodes */

static bool read_region(Reader *reader, const Element *element, Region *region);

static bool is_node(const Element *element, NodeKind *kind)
{
    static const char *const elements[] = {"state",    "loop",   "branch",  "scope", "break",
                                           "continue", "return", "tasklet", "map",   "reduce",
                                           "contract", "nested", NULL};
    static const NodeKind kinds[] = {NODE_STATE, NODE_LOOP,    NODE_BRANCH,  NODE_SCOPE,
                                     NODE_JUMP,  NODE_JUMP,    NODE_JUMP,    NODE_TASKLET,
                                     NODE_MAP,   NODE_LIBRARY, NODE_LIBRARY, NODE_NESTED};
    int position = format_find_word(elements, element->name);
    if (position >= 0)
        *kind = kinds[position];
    return position >= 0;
}

static bool read_ranges(Reader *reader, const Element *element, RangeList *ranges)
{
    Excerpt text = element_attribute(element, "over");
    if (text.text && *text.text &&
        !xml_parsed(reader, text,
                    parse_ranges(&reader->parser, text.text, text.start.location, ranges)))
        return false;
    StringList types = xml_list_attribute(reader, element, "types");
    if (types.count > 0 && types.count != ranges->count)
        return report_error(reader->diagnostics, xml_attribute_location(element, "types"),
                            "there must be one type for each range: %d, not %d", ranges->count,
                            types.count);
    for (int i = 0; i < types.count; i++)
        ranges->items[i].iterator->type = xml_type_named(types.items[i], TYPE_I64);
    return true;
}

static Schedule read_schedule(const Element *element)
{
    return (Schedule){
        .threading = (Threading)xml_word_attribute(element, "threading", format_threadings),
        .sharing = (Sharing)xml_word_attribute(element, "sharing", format_sharings),
        .collapse = xml_count_attribute(element, "collapse"),
        .chunk = xml_count_attribute(element, "chunk"),
        .thread_count = xml_count_attribute(element, "threads"),
        .is_vector = xml_flag_attribute(element, "vector"),
        .vector_width = xml_count_attribute(element, "width"),
        .is_aligned = xml_flag_attribute(element, "aligned"),
    };
}

static bool read_jump(Reader *reader, const Element *element, Node *node)
{
    node->jump = (JumpKind)format_find_word(format_jumps, element->name);
    if (node->jump == JUMP_RETURN)
        return true;
    const char *label = xml_attribute(element, "target");
    node->target = label ? graph_find(reader->graph, label) : format_default_target(node);
    if (node->target && node->target != node && node_contains(node->target, node))
        return true;
    if (label)
        return report_error(reader->diagnostics, xml_attribute_location(element, "target"),
                            "no loop or scope around this %s has the label '%s'", element->name,
                            label);
    return report_error(reader->diagnostics, element->location, "this %s is not inside a loop",
                        element->name);
}

static bool read_binding(Reader *reader, const Element *element, Node *scope)
{
    Binding binding;
    if (!xml_read_index(reader, element->content, &binding.value))
        return false;
    binding.symbol = xml_declare_variable(reader, element, VARIABLE_SYMBOL);
    vector_push(reader->arena, &scope->bindings, binding);
    return binding.symbol != NULL;
}

/* A loop, a branch, a scope, a map or a library node. */
static bool read_owner(Reader *reader, const Element *element, Node *node)
{
    if (node->kind == NODE_LOOP &&
        !xml_attribute(element, "over") == !xml_attribute(element, "while"))
        return report_error(reader->diagnostics, element->location,
                            "a loop needs exactly one of the attributes 'over' and 'while'");
    node->schedule = read_schedule(element);
    node->is_disjoint = xml_flag_attribute(element, "disjoint");
    node->is_unordered = xml_flag_attribute(element, "unordered");
    if (node->kind == NODE_LIBRARY)
        node->library = (LibraryKind)format_find_word(format_libraries, element->name);

    int scope = names_enter(&reader->names);
    Excerpt condition = element_attribute(element, node->kind == NODE_LOOP ? "while" : "if");
    if (!xml_read_expr(reader, condition, &node->condition) ||
        !read_ranges(reader, element, &node->ranges))
        return false;
    for_each_child (child, element)
        if (element_is(child, "bind") && !read_binding(reader, child, node))
            return false;
    if (!read_region(reader, element, node->body))
        return false;
    for_each_child (child, element)
        if (element_is(child, "else") && !read_region(reader, child, node->otherwise))
            return false;
    names_leave(&reader->names, scope);
    return true;
}

/* Appends the node to `region`, where a compute node joins the last state. */
static bool read_node(Reader *reader, const Element *element, NodeKind kind, Region *region)
{
    const char *label = xml_attribute(element, "label");
    const Node *holder = label ? graph_find(reader->graph, label) : NULL;
    if (holder)
        return report_error(reader->diagnostics, xml_attribute_location(element, "label"),
                            "the label '%s' is already used on line %d", label,
                            holder->location.line);
    Node *node = node_create(reader->graph, kind, label, element->location);
    xml_locate(reader, &node->location, element,
               kind == NODE_STATE && !label ? element->first : NULL);
    region_append(reader->graph, region, node);

    switch (kind) {
    case NODE_STATE:
        for_each_child (child, element)
            if (is_node(child, &kind) && !read_node(reader, child, kind, region))
                return false;
        return true;
    case NODE_JUMP:
        return read_jump(reader, element, node);
    case NODE_TASKLET:
        return xml_read_assignments(reader, element, &node->assignments);
    case NODE_NESTED:
        return read_call(reader, element, node);
    default:
        return read_owner(reader, element, node);
    }
}

/* ---- Regions */

static bool read_transient(Reader *reader, const Element *element, Region *region)
{
    Variable *transient = xml_declare_variable(reader, element, VARIABLE_TRANSIENT);
    if (!transient || !xml_read_shape(reader, element, transient))
        return false;
    transient_move(reader->graph, transient, region);
    return true;
}

static bool find_block(Reader *reader, const Element *transition, const char *end,
                       const Region *region, Node **block)
{
    const char *label = xml_attribute(transition, end);
    *block = graph_find(reader->graph, label);
    if (*block && node_is_block(*block) && (*block)->region == region)
        return true;
    StringList labels = {0};
    for (const Node *other = region->first; other; other = other->next)
        if (other->label)
            vector_push(reader->scratch, &labels, other->label);
    return report_error(reader->diagnostics, xml_attribute_location(transition, end),
                        "no block of this machine has the label '%s'%s", label,
                        suggest_spelling(reader->scratch, label, labels));
}

static bool read_transitions(Reader *reader, const Element *element, Region *region)
{
    for_each_child (child, element) {
        if (!element_is(child, "transition"))
            continue;
        if (!region->is_machine)
            return report_error(reader->diagnostics, child->location,
                                "a transition needs machine=\"true\" on the <%s> around it",
                                element->name);
        Transition transition = {0};
        if (!find_block(reader, child, "from", region, &transition.from) ||
            !find_block(reader, child, "to", region, &transition.to) ||
            !xml_read_expr(reader, element_attribute(child, "if"), &transition.condition) ||
            !xml_read_assignments(reader, child, &transition.assignments))
            return false;
        vector_push(reader->arena, &region->transitions, transition);
    }
    Transition *transition = region->transitions.items;
    for_each_child (child, element)
        if (element_is(child, "transition"))
            xml_locate(reader, &transition++->location, child, NULL);
    return true;
}

/* Each run of compute nodes that stand directly in a chain gets a state. */
static bool read_blocks(Reader *reader, const Element *element, Region *region)
{
    bool is_in_run = false;
    NodeKind kind;
    for_each_child (child, element) {
        if (!is_node(child, &kind))
            continue;
        bool is_compute = !node_is_block(&(Node){.kind = kind});
        if (is_compute && xml_flag_attribute(element, "machine"))
            return report_error(reader->diagnostics, child->location,
                                "in a machine, a <%s> has to stand inside a <state>", child->name);
        if (is_compute && !is_in_run) {
            Node *state = node_create(reader->graph, NODE_STATE, NULL, child->location);
            xml_locate(reader, &state->location, child, NULL);
            region_append(reader->graph, region, state);
        }
        is_in_run = is_compute;
        if (!read_node(reader, child, kind, region))
            return false;
    }
    return true;
}

static bool read_region(Reader *reader, const Element *element, Region *region)
{
    int scope = names_enter(&reader->names);
    for_each_child (child, element)
        if (element_is(child, "transient") && !read_transient(reader, child, region))
            return false;
    if (!read_blocks(reader, element, region))
        return false;
    region->is_machine = xml_flag_attribute(element, "machine");
    if (!read_transitions(reader, element, region))
        return false;
    names_leave(&reader->names, scope);
    return true;
}

/* ---- Graphs */

/* The last thing that a node writes or calls, or NULL. */
static const char *result_name(const Node *node)
{
    if (node->callee)
        return node->callee->name;
    if (node->assignments.count > 0) {
        const Assignment *last = &node->assignments.items[node->assignments.count - 1];
        if (last->target)
            return last->target->variable->name;
        return last->value->kind == EXPR_CALL ? last->value->function->name : NULL;
    }
    const Node *last = node->body ? region_last_statement(node->body) : NULL;
    return last ? result_name(last) : NULL;
}

/* Runs once all given labels are known, so that it takes none of them. */
static void derive_labels(Graph *graph)
{
    for_each_node (node, graph->body) {
        if (node->label || node->kind == NODE_STATE || node->kind == NODE_JUMP)
            continue;
        const char *label = node_is_block(node) ? NULL : result_name(node);
        node_set_label(graph, node, label ? label : format_node_element(node));
    }
}

static bool read_graph(Reader *reader, const Element *element)
{
    const char *name = xml_attribute(element, "name");
    const ReadGraph *earlier = table_get_text(&reader->graphs, name);
    if (earlier)
        return report_error(reader->diagnostics, xml_attribute_location(element, "name"),
                            "there is already a graph '%s', on line %d", name,
                            earlier->graph->location.line);

    ReadGraph *read = arena_new(reader->scratch, ReadGraph);
    Graph *graph = graph_create(reader->arena, arena_string(reader->arena, name));
    reader->graph = read->graph = graph;
    reader->names = (Names){.arena = reader->scratch};
    reader->source = NULL;
    reader->source = xml_read_source(reader, element);
    xml_locate(reader, &graph->location, element, NULL);
    graph->may_reassociate = xml_flag_attribute(element, "reassociate");
    graph->flushes_denormals = xml_flag_attribute(element, "flush-denormals");
    if (!xml_read_declarations(reader, element, read))
        return false;
    for_each_child (child, element)
        if (element_is(child, "linkage") && !xml_read_linkage(reader, child, read))
            return false;
    if (!read_region(reader, element, graph->body))
        return false;
    derive_labels(graph);
    table_put_text(reader->scratch, &reader->graphs, name, read);
    vector_push(reader->scratch, &reader->graph_names, name);
    return true;
}

static Graph *read_file(Reader *reader, const Element *root, const char *entry)
{
    for_each_child (child, root)
        if (!read_graph(reader, child))
            return NULL;
    const ReadGraph *chosen =
        xml_find_graph(reader, entry ? entry : reader->graph->name, root->location, "in this file");
    if (!chosen)
        return NULL;
    for_each (named, reader->graphs.entries) {
        const ReadGraph *read = named->value;
        if (!read->is_called && !graph_validate(read->graph, reader->diagnostics))
            return NULL;
    }
    for_each (relocation, reader->relocations)
        *relocation->location = relocation->saved;
    return chosen->graph;
}

Graph *xml_read(Arena *arena, const char *file, const Text *contents, const char *entry,
                Diagnostics *diagnostics)
{
    Reader reader = {.arena = arena, .scratch = arena_create(arena), .diagnostics = diagnostics};
    reader.parser = (Parser){arena, &reader.names, diagnostics};
    const Element *root =
        document_read(reader.scratch, arena_string(arena, file), contents, diagnostics);
    Graph *graph = root ? read_file(&reader, root, entry) : NULL;
    arena_destroy(reader.scratch);
    return graph;
}
