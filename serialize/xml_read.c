/* Building graphs from the elements of a saved file.

   The schema has already checked which elements and attributes stand where, and every word and
   number. What is left here are names and expressions; `graph_validate` does the rest. */
#include "serialize/xml.h"

#include "graph/edit.h"
#include "graph/linkage.h"
#include "graph/parse.h"
#include "graph/rewrite.h"
#include "graph/validate.h"
#include "serialize/document.h"
#include "serialize/format.h"

#include <libxml/uri.h>
#include <stdlib.h>

typedef struct {
    Graph *graph;
    StringList parameter_spellings;
    Table parameter_positions; /* spelling -> its item in `parameter_spellings` */
    bool is_called;
} ReadGraph;

/* Everything is located in the XML file until it has been validated, and only then moves to the
   place in its source that the file gives. */
typedef struct {
    Location *location;
    Location saved;
} Relocation;

typedef struct {
    Arena *arena, *scratch;
    Diagnostics *diagnostics;
    Table graphs; /* name -> ReadGraph */
    StringList graph_names;
    VECTOR(Relocation) relocations;

    /* Of the graph being read. */
    Graph *graph;
    Names names;
    Parser parser;
    const char *source;
} Reader;

/* ---- Attributes */

static const char *attribute(const Element *element, const char *name)
{
    return element_attribute(element, name).text;
}

static Location attribute_location(const Element *element, const char *name)
{
    return element_attribute(element, name).start.location;
}

static bool flag_attribute(const Element *element, const char *name)
{
    const char *text = attribute(element, name);
    return text && strcmp(text, "true") == 0;
}

static int count_attribute(const Element *element, const char *name)
{
    const char *text = attribute(element, name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static int word_attribute(const Element *element, const char *name, const char *const *words)
{
    const char *text = attribute(element, name);
    return text ? format_find_word(words, text) : 0;
}

static Type type_named(const char *name, Type fallback)
{
    Type type;
    return name && type_from_name(name, &type) ? type : fallback;
}

static CBuiltin c_type_attribute(const Element *element, const char *name)
{
    const char *text = attribute(element, name);
    CBuiltin type;
    return text && c_type_from_name(text, &type) ? type : C_UNSPECIFIED;
}

static StringList list_attribute(Reader *reader, const Element *element, const char *name)
{
    static const char blanks[] = " \t\r\n";
    StringList words = {0};
    const char *text = attribute(element, name);
    while (text && *(text += strspn(text, blanks))) {
        size_t length = strcspn(text, blanks);
        vector_push(reader->scratch, &words, arena_substring(reader->scratch, text, length));
        text += length;
    }
    return words;
}

/* ---- Locations */

static const char *read_source(Reader *reader, const Element *element)
{
    const char *escaped = attribute(element, "source");
    if (!escaped)
        return reader->source;
    if (!*escaped)
        return NULL;
    return xmlURIUnescapeString(escaped, 0, arena_string(reader->arena, escaped));
}

/* `owner` is asked if the element does not say. Without an answer the place in this file stays,
   unless the file has a name by which the writer would take it for a source. */
static void locate(Reader *reader, Location *location, const Element *element, const Element *owner)
{
    *location = element->location;
    if (!attribute(element, "at") && owner)
        element = owner;
    const char *position = attribute(element, "at");
    Relocation relocation = {location, NOWHERE};
    if (position) {
        char *rest;
        relocation.saved.file = read_source(reader, element);
        relocation.saved.line = (int)strtol(position, &rest, 10);
        relocation.saved.column = *rest ? (int)strtol(rest + 1, NULL, 10) : 0;
    }
    if (position || !format_is_own_location(*location))
        vector_push(reader->scratch, &reader->relocations, relocation);
}

/* ---- Expressions */

/* Passes on whether an excerpt was parsed. If not, moves the error from where the parser saw it. */
static bool parsed(Reader *reader, Excerpt excerpt, bool is_parsed)
{
    if (!is_parsed) {
        Diagnostic *error = &reader->diagnostics->list.items[reader->diagnostics->list.count - 1];
        error->location = excerpt_locate(excerpt, error->location);
    }
    return is_parsed;
}

/* An absent attribute reads as NULL. */
static bool read_expr(Reader *reader, Excerpt excerpt, const Expr **expr)
{
    if (!excerpt.text)
        return true;
    *expr = parse_expr(&reader->parser, excerpt.text, excerpt.start.location);
    return parsed(reader, excerpt, *expr != NULL);
}

static bool read_index(Reader *reader, Excerpt excerpt, const Index **index)
{
    *index = parse_index(&reader->parser, excerpt.text, excerpt.start.location);
    return parsed(reader, excerpt, *index != NULL);
}

static bool read_indices(Reader *reader, Excerpt excerpt, IndexList *indices)
{
    return !excerpt.text ||
           parsed(reader, excerpt,
                  parse_indices(&reader->parser, excerpt.text, excerpt.start.location, indices));
}

static bool read_assignments(Reader *reader, const Element *owner, AssignmentList *assignments)
{
    int scope = names_enter(&reader->names);
    for_each_child (child, owner) {
        Excerpt text = child->content;
        Assignment assignment = {0};
        if (!parsed(reader, text,
                    parse_assignment(&reader->parser, text.text, text.start.location, &assignment)))
            return false;
        vector_push(reader->arena, assignments, assignment);
    }
    names_leave(&reader->names, scope);

    Assignment *assignment = assignments->items;
    for_each_child (child, owner)
        locate(reader, &assignment++->location, child, owner);
    return true;
}

/* ---- Declarations */

static bool refuse_name(Reader *reader, const char *name, Location location)
{
    if (names_find(&reader->names, name) || names_find_function(&reader->names, name))
        return report_error(reader->diagnostics, location, "'%s' is already declared", name);
    return report_error(reader->diagnostics, location,
                        "'%s' has a meaning in expressions, and cannot be declared", name);
}

static const char *own_name(const Element *element)
{
    const char *external = attribute(element, "external");
    return external ? external : attribute(element, "name");
}

/* Its shape is read later, since that may use a symbol that is declared after it. */
static Variable *declare_variable(Reader *reader, const Element *element, VariableKind kind)
{
    Variable *variable = variable_create(reader->arena, kind, own_name(element),
                                         type_named(attribute(element, "type"), TYPE_I64), 0, NULL);
    variable->is_size = element_is(element, "size");
    variable->is_open = flag_attribute(element, "open");
    variable->storage = (Storage)word_attribute(element, "storage", format_storages);
    variable->alignment = count_attribute(element, "alignment");
    locate(reader, &variable->location, element, NULL);
    if (names_bind(&reader->names, attribute(element, "name"), variable))
        return variable;
    refuse_name(reader, attribute(element, "name"), attribute_location(element, "name"));
    return NULL;
}

static bool read_shape(Reader *reader, const Element *element, Variable *array)
{
    IndexList shape = {0}, strides = {0};
    if (!read_indices(reader, element_attribute(element, "shape"), &shape) ||
        !read_indices(reader, element_attribute(element, "strides"), &strides))
        return false;
    if (shape.count > RANK_LIMIT)
        return report_error(reader->diagnostics, attribute_location(element, "shape"),
                            "an array may have at most %d dimensions", RANK_LIMIT);
    if (attribute(element, "strides") && strides.count != shape.count)
        return report_error(reader->diagnostics, attribute_location(element, "strides"),
                            "'%s' needs one stride for each dimension: %d, not %d", array->name,
                            shape.count, strides.count);
    for (int i = 0; i < shape.count; i++)
        if (shape.items[i]->has_value || (strides.count > 0 && strides.items[i]->has_value))
            return report_error(reader->diagnostics, element->location,
                                "the shape and strides of '%s' cannot depend on data", array->name);
    array->rank = shape.count;
    array->shape = shape.items;
    array->strides = strides.count > 0 ? strides.items : NULL;
    return true;
}

static bool read_table(Reader *reader, const Element *element, Variable *constant)
{
    int64_t count = variable_constant_size(constant);
    if (count < 0)
        return report_error(reader->diagnostics, attribute_location(element, "shape"),
                            "constant '%s' needs a shape of plain numbers", constant->name);
    Excerpt text = element->content;
    ValueList values = {0};
    if (!parsed(
            reader, text,
            parse_values(&reader->parser, text.text, text.start.location, constant->type, &values)))
        return false;
    if (values.count != count)
        return report_error(reader->diagnostics, element->location,
                            "constant '%s' needs %lld values, but has %d", constant->name,
                            (long long)count, values.count);
    constant->data = count > 0 ? values.items : arena_new(reader->arena, Value);
    return true;
}

static bool declare_function(Reader *reader, const Element *element)
{
    Function *function = function_create(reader->arena, own_name(element),
                                         type_named(attribute(element, "result"), TYPE_VOID),
                                         flag_attribute(element, "pure"));
    locate(reader, &function->location, element, NULL);
    StringList words = list_attribute(reader, element, "parameters");
    for_each (word, words) {
        const char *type = arena_substring(reader->scratch, *word, strcspn(*word, "*"));
        vector_push(reader->arena, &function->parameters,
                    (FunctionParameter){.type = type_named(type, TYPE_VOID),
                                        .is_pointer = strchr(*word, '*') != NULL});
    }
    function->c_result = c_type_attribute(element, "returns");
    function->fixed_count = count_attribute(element, "fixed");
    int position = 0;
    for_each_child (child, element) {
        if (position == words.count)
            return report_error(reader->diagnostics, child->location, "'%s' has only %d parameters",
                                function->name, words.count);
        function->parameters.items[position].c_type = c_type_attribute(child, "type");
        function->parameters.items[position++].is_const = flag_attribute(child, "const");
    }
    vector_push(reader->arena, &reader->graph->functions, function);
    return names_bind_function(&reader->names, attribute(element, "name"), function) ||
           refuse_name(reader, attribute(element, "name"), attribute_location(element, "name"));
}

/* Whether the element declares a parameter or a constant, and of which kind. */
static bool declares_variable(const Element *element, VariableKind *kind)
{
    static const char *const elements[] = {"size", "symbol", "array", "value", "constant", NULL};
    static const VariableKind kinds[] = {VARIABLE_SYMBOL, VARIABLE_SYMBOL, VARIABLE_ARGUMENT,
                                         VARIABLE_VALUE, VARIABLE_CONSTANT};
    int position = format_find_word(elements, element->name);
    if (position >= 0)
        *kind = kinds[position];
    return position >= 0;
}

static bool read_declarations(Reader *reader, const Element *element, ReadGraph *read)
{
    Graph *graph = reader->graph;
    VariableKind kind;
    for_each_child (child, element) {
        if (element_is(child, "function") && !declare_function(reader, child))
            return false;
        if (!declares_variable(child, &kind))
            continue;
        Variable *variable = declare_variable(reader, child, kind);
        if (!variable)
            return false;
        if (kind == VARIABLE_CONSTANT) {
            vector_push(reader->arena, &graph->constants, variable);
        } else {
            vector_push(reader->arena, &graph->parameters, variable);
            vector_push(reader->scratch, &read->parameter_spellings, attribute(child, "name"));
        }
    }
    for_each (spelling, read->parameter_spellings)
        table_put_text(reader->scratch, &read->parameter_positions, *spelling, spelling);

    for_each_child (child, element) {
        if (!declares_variable(child, &kind))
            continue;
        Variable *variable = names_find(&reader->names, attribute(child, "name"));
        if (!read_shape(reader, child, variable) ||
            (kind == VARIABLE_CONSTANT && !read_table(reader, child, variable)))
            return false;
    }
    return true;
}

/* ---- Nested graphs */

static ReadGraph *find_graph(Reader *reader, const char *name, Location location, const char *rule)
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
    Variable *whole = names_find(&reader->names, text + strspn(text, " \t\r\n"));
    if (whole && whole->kind != VARIABLE_SYMBOL && !attribute(element, "axes")) {
        *window = window_whole(reader->arena, whole);
        return true;
    }

    int scope = names_enter(&reader->names);
    StringList axes = list_attribute(reader, element, "axes");
    for_each (name, axes) {
        Variable *axis = symbol_create(reader->arena, *name);
        if (!names_bind(&reader->names, *name, axis))
            return refuse_name(reader, *name, attribute_location(element, "axes"));
        vector_push(reader->arena, &window->axes, axis);
    }
    if (!read_expr(reader, element->content, &window->element))
        return false;
    names_leave(&reader->names, scope);
    return window->element->kind == EXPR_ELEMENT ||
           report_error(reader->diagnostics, element->content.start.location,
                        "'%s' takes an array or an element of one", attribute(element, "to"));
}

static bool is_passed(const Argument *argument)
{
    return argument->index || argument->value || argument->window.element;
}

static bool read_argument(Reader *reader, const Element *element, const ReadGraph *callee,
                          Argument *arguments)
{
    const char *name = attribute(element, "to");
    const char **spelling = table_get_text(&callee->parameter_positions, name);
    if (!spelling)
        return report_error(reader->diagnostics, attribute_location(element, "to"),
                            "graph '%s' has no parameter '%s'%s", callee->graph->name, name,
                            suggest_spelling(reader->scratch, name, callee->parameter_spellings));
    ptrdiff_t position = spelling - callee->parameter_spellings.items;
    Argument *argument = &arguments[position];
    if (is_passed(argument))
        return report_error(reader->diagnostics, element->location, "'%s' is passed twice", name);

    VariableKind kind = callee->graph->parameters.items[position]->kind;
    if (kind == VARIABLE_ARGUMENT)
        return read_window(reader, element, &argument->window);
    if (attribute(element, "axes"))
        return report_error(reader->diagnostics, attribute_location(element, "axes"),
                            "'%s' is not an array, so it has no axes", name);
    return kind == VARIABLE_SYMBOL ? read_index(reader, element->content, &argument->index)
                                   : read_expr(reader, element->content, &argument->value);
}

static bool read_call(Reader *reader, const Element *element, Node *node)
{
    ReadGraph *callee = find_graph(reader, attribute(element, "graph"),
                                   attribute_location(element, "graph"), "above this one");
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

/* ---- Linkage */

static bool read_bound(Reader *reader, const Element *element, const char *name,
                       const Index **index)
{
    return !attribute(element, name) || read_index(reader, element_attribute(element, name), index);
}

static bool read_link(Reader *reader, const Element *element, Linkage *linkage)
{
    const char *name = attribute(element, "name");
    Link link = {
        .role = (LinkRole)word_attribute(element, "role", format_roles),
        .form = (LinkForm)word_attribute(element, "form", format_forms),
        .name = arena_string(reader->arena, name ? name : ""),
        .type = c_type_attribute(element, "type"),
        .is_const = flag_attribute(element, "const"),
        .is_restrict = flag_attribute(element, "restrict"),
        .is_static = flag_attribute(element, "static"),
        .has_const_rows = flag_attribute(element, "const-rows"),
    };
    if (!read_indices(reader, element_attribute(element, "rows"), &link.row_extents) ||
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
    const char *name = attribute(element, which);
    *symbol = symbol_create(reader->arena, name);
    return names_bind(&reader->names, name, *symbol) ||
           refuse_name(reader, name, attribute_location(element, which));
}

static bool read_scan(Reader *reader, const Element *element, const ReadGraph *read)
{
    const char *name = attribute(element, "array");
    const char **spelling = table_get_text(&read->parameter_positions, name);
    if (!spelling)
        return report_error(reader->diagnostics, attribute_location(element, "array"),
                            "graph '%s' has no parameter '%s'", read->graph->name, name);
    Scan scan = {.parameter = (int)(spelling - read->parameter_spellings.items)};
    if (!read_bound(reader, element, "begin", &scan.begin) ||
        !read_bound(reader, element, "end", &scan.end) ||
        !read_expr(reader, element_attribute(element, "if"), &scan.condition) ||
        !declare_extreme(reader, element, "least", &scan.least) ||
        !declare_extreme(reader, element, "greatest", &scan.greatest))
        return false;
    vector_push(reader->arena, &read->graph->linkage->scans, scan);
    return true;
}

static bool read_linkage(Reader *reader, const Element *element, const ReadGraph *read)
{
    Linkage *linkage = linkage_create(read->graph);
    if (attribute(element, "general")) {
        ReadGraph *general = find_graph(reader, attribute(element, "general"),
                                        attribute_location(element, "general"), "above this one");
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
            !read_expr(reader, element_attribute(child, "that"), &requirement))
            return false;
        if (requirement)
            linkage_require(read->graph, requirement);
    }
    names_leave(&reader->names, scope);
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
        !parsed(reader, text,
                parse_ranges(&reader->parser, text.text, text.start.location, ranges)))
        return false;
    StringList types = list_attribute(reader, element, "types");
    if (types.count > 0 && types.count != ranges->count)
        return report_error(reader->diagnostics, attribute_location(element, "types"),
                            "there must be one type for each range: %d, not %d", ranges->count,
                            types.count);
    for (int i = 0; i < types.count; i++)
        ranges->items[i].iterator->type = type_named(types.items[i], TYPE_I64);
    return true;
}

static Schedule read_schedule(const Element *element)
{
    return (Schedule){
        .threading = (Threading)word_attribute(element, "threading", format_threadings),
        .sharing = (Sharing)word_attribute(element, "sharing", format_sharings),
        .collapse = count_attribute(element, "collapse"),
        .chunk = count_attribute(element, "chunk"),
        .thread_count = count_attribute(element, "threads"),
        .is_vector = flag_attribute(element, "vector"),
        .vector_width = count_attribute(element, "width"),
    };
}

static bool read_jump(Reader *reader, const Element *element, Node *node)
{
    node->jump = (JumpKind)format_find_word(format_jumps, element->name);
    if (node->jump == JUMP_RETURN)
        return true;
    const char *label = attribute(element, "target");
    node->target = label ? graph_find(reader->graph, label) : format_default_target(node);
    if (node->target && node->target != node && node_contains(node->target, node))
        return true;
    if (label)
        return report_error(reader->diagnostics, attribute_location(element, "target"),
                            "no loop or scope around this %s has the label '%s'", element->name,
                            label);
    return report_error(reader->diagnostics, element->location, "this %s is not inside a loop",
                        element->name);
}

static bool read_binding(Reader *reader, const Element *element, Node *scope)
{
    Binding binding;
    if (!read_index(reader, element->content, &binding.value))
        return false;
    binding.symbol = declare_variable(reader, element, VARIABLE_SYMBOL);
    vector_push(reader->arena, &scope->bindings, binding);
    return binding.symbol != NULL;
}

/* A loop, a branch, a scope, a map or a library node. */
static bool read_owner(Reader *reader, const Element *element, Node *node)
{
    if (node->kind == NODE_LOOP && !attribute(element, "over") == !attribute(element, "while"))
        return report_error(reader->diagnostics, element->location,
                            "a loop needs exactly one of the attributes 'over' and 'while'");
    node->schedule = read_schedule(element);
    node->is_unordered = flag_attribute(element, "unordered");
    if (node->kind == NODE_LIBRARY)
        node->library = (LibraryKind)format_find_word(format_libraries, element->name);

    int scope = names_enter(&reader->names);
    Excerpt condition = element_attribute(element, node->kind == NODE_LOOP ? "while" : "if");
    if (!read_expr(reader, condition, &node->condition) ||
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
    const char *label = attribute(element, "label");
    const Node *holder = label ? graph_find(reader->graph, label) : NULL;
    if (holder)
        return report_error(reader->diagnostics, attribute_location(element, "label"),
                            "the label '%s' is already used on line %d", label,
                            holder->location.line);
    Node *node = node_create(reader->graph, kind, label, element->location);
    locate(reader, &node->location, element, kind == NODE_STATE && !label ? element->first : NULL);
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
        return read_assignments(reader, element, &node->assignments);
    case NODE_NESTED:
        return read_call(reader, element, node);
    default:
        return read_owner(reader, element, node);
    }
}

/* ---- Regions */

static bool read_transient(Reader *reader, const Element *element, Region *region)
{
    Variable *transient = declare_variable(reader, element, VARIABLE_TRANSIENT);
    if (!transient || !read_shape(reader, element, transient))
        return false;
    transient_move(reader->graph, transient, region);
    return true;
}

static bool find_block(Reader *reader, const Element *transition, const char *end,
                       const Region *region, Node **block)
{
    const char *label = attribute(transition, end);
    *block = graph_find(reader->graph, label);
    if (*block && node_is_block(*block) && (*block)->region == region)
        return true;
    StringList labels = {0};
    for (const Node *other = region->first; other; other = other->next)
        if (other->label)
            vector_push(reader->scratch, &labels, other->label);
    return report_error(reader->diagnostics, attribute_location(transition, end),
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
            !read_expr(reader, element_attribute(child, "if"), &transition.condition) ||
            !read_assignments(reader, child, &transition.assignments))
            return false;
        vector_push(reader->arena, &region->transitions, transition);
    }
    Transition *transition = region->transitions.items;
    for_each_child (child, element)
        if (element_is(child, "transition"))
            locate(reader, &transition++->location, child, NULL);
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
        if (is_compute && flag_attribute(element, "machine"))
            return report_error(reader->diagnostics, child->location,
                                "in a machine, a <%s> has to stand inside a <state>", child->name);
        if (is_compute && !is_in_run) {
            Node *state = node_create(reader->graph, NODE_STATE, NULL, child->location);
            locate(reader, &state->location, child, NULL);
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
    region->is_machine = flag_attribute(element, "machine");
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
    const char *name = attribute(element, "name");
    const ReadGraph *earlier = table_get_text(&reader->graphs, name);
    if (earlier)
        return report_error(reader->diagnostics, attribute_location(element, "name"),
                            "there is already a graph '%s', on line %d", name,
                            earlier->graph->location.line);

    ReadGraph *read = arena_new(reader->scratch, ReadGraph);
    Graph *graph = graph_create(reader->arena, arena_string(reader->arena, name));
    reader->graph = read->graph = graph;
    reader->names = (Names){.arena = reader->scratch};
    reader->source = NULL;
    reader->source = read_source(reader, element);
    locate(reader, &graph->location, element, NULL);
    graph->may_reassociate = flag_attribute(element, "reassociate");
    if (!read_declarations(reader, element, read))
        return false;
    for_each_child (child, element)
        if (element_is(child, "linkage") && !read_linkage(reader, child, read))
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
        find_graph(reader, entry ? entry : reader->graph->name, root->location, "in this file");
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
