/* A graph as an indented outline, after the graphs nested in it. */
#include "viewer/view.h"

#include "graph/linkage.h"
#include "viewer/describe.h"

/* How many values of a constant are shown. */
#define VALUES_SHOWN 8

typedef struct {
    Arena *arena;
    Text *out;
    Names names;
    int depth;
    Table block_names; /* Node -> what the transitions of its machine call it */
} Outline;

static void begin_line(Outline *outline)
{
    text_format(outline->out, "%*s", 2 * outline->depth, "");
}

static void write_line(Outline *outline, const char *prefix, const char *text)
{
    begin_line(outline);
    text_format(outline->out, "%s%s\n", prefix, text);
}

static void write_function(Outline *outline, const Function *function)
{
    Text *out = outline->out;
    begin_line(outline);
    text_format(out, "extern %s%s(", function->is_pure ? "pure " : "",
                names_of_function(&outline->names, function));
    for_each (parameter, function->parameters)
        text_format(out, "%s%s%s", parameter == function->parameters.items ? "" : ", ",
                    type_name(parameter->type), parameter->is_pointer ? "*" : "");
    text_append(out, ")");
    if (function->result != TYPE_VOID)
        text_format(out, " -> %s", type_name(function->result));
    text_append(out, "\n");
}

static void write_constant(Outline *outline, const Variable *constant)
{
    Text *out = outline->out;
    int64_t count = variable_constant_size(constant);
    begin_line(outline);
    text_format(out, "const %s = %s", describe_variable(&outline->names, constant),
                constant->rank > 0 ? "[" : "");
    for (int64_t i = 0; i < count && i < VALUES_SHOWN; i++)
        text_format(out, "%s%s", i > 0 ? ", " : "",
                    value_text(outline->arena, constant->type, constant->data[i]));
    text_format(out, "%s%s\n", count > VALUES_SHOWN ? ", ..." : "", constant->rank > 0 ? "]" : "");
}

static void write_node(Outline *outline, const Node *node);

static void write_compute_nodes(Outline *outline, const Node *state)
{
    for (const Node *node = state->first; node; node = node->next)
        write_node(outline, node);
}

/* A block with no label is called by its position. */
static void write_machine(Outline *outline, const Region *region)
{
    write_line(outline, "", "machine");
    outline->depth++;
    int position = 1;
    for (const Node *block = region->first; block; block = block->next, position++) {
        table_put(outline->arena, &outline->block_names, block,
                  block->label ? block->label : arena_format(outline->arena, "#%d", position));
        write_node(outline, block);
    }
    for_each (transition, region->transitions) {
        const char *text = describe_transition(&outline->names, transition);
        begin_line(outline);
        text_format(outline->out, "%s -> %s%s%s\n",
                    (const char *)table_get(&outline->block_names, transition->from),
                    (const char *)table_get(&outline->block_names, transition->to),
                    *text ? "  " : "", text);
    }
    outline->depth--;
}

static void write_region(Outline *outline, const Region *region)
{
    int scope = names_enter(&outline->names);
    describe_declare_region(&outline->names, region);
    for_each (transient, region->transients)
        write_line(outline, "var ", describe_variable(&outline->names, *transient));
    if (region->is_machine)
        write_machine(outline, region);
    else if (region->owner && describe_as_one_state(region))
        write_compute_nodes(outline, region->first);
    else
        for (const Node *block = region->first; block; block = block->next)
            write_node(outline, block);
    names_leave(&outline->names, scope);
}

static void write_tasklet(Outline *outline, const char *prefix, const Node *tasklet)
{
    StringList lines = describe_assignments(&outline->names, tasklet->assignments);
    write_line(outline, prefix, lines.count == 1 ? lines.items[0] : "tasklet");
    for (int i = 0; lines.count > 1 && i < lines.count; i++)
        write_line(outline, "  ", lines.items[i]);
}

static void write_node(Outline *outline, const Node *node)
{
    Arena *arena = outline->arena;
    const char *name = node->label ? node->label : table_get(&outline->block_names, node);
    const char *prefix = name ? arena_format(arena, "%s: ", name) : "";
    if (node->kind == NODE_TASKLET) {
        write_tasklet(outline, prefix, node);
        return;
    }

    int scope = names_enter(&outline->names);
    const char *head = describe_head(&outline->names, node);
    if (node->callee)
        head = arena_format(arena, "%s(%s)", head,
                            describe_join(arena, describe_arguments(&outline->names, node), ", "));
    write_line(outline, prefix, head);

    outline->depth++;
    write_compute_nodes(outline, node);
    if (node->body)
        write_region(outline, node->body);
    outline->depth--;
    if (node->otherwise && node->otherwise->first) {
        write_line(outline, "", "else");
        outline->depth++;
        write_region(outline, node->otherwise);
        outline->depth--;
    }
    names_leave(&outline->names, scope);
}

static void write_graph(Arena *arena, const Graph *graph, Text *out)
{
    Outline outline = {.arena = arena, .out = out, .names.arena = arena, .depth = 1};
    describe_declare_graph(&outline.names, graph);
    text_format(out, "%s\n",
                describe_graph(arena, graph, describe_signature(&outline.names, graph)));
    if (graph->linkage)
        for_each (requirement, graph->linkage->requirements) {
            begin_line(&outline);
            text_format(out, "requires %s\n", expr_text(arena, &outline.names, *requirement));
        }
    for (int k = 0; graph->linkage && k < graph->linkage->scans.count; k++) {
        const Scan *scan = &graph->linkage->scans.items[k];
        if (!scan->from)
            continue;
        begin_line(&outline);
        text_format(out, "requires %s[%s:%s] in %s:%s\n",
                    names_of(&outline.names, graph->parameters.items[scan->parameter]),
                    index_text(arena, &outline.names, scan->begin),
                    index_text(arena, &outline.names, scan->end),
                    index_text(arena, &outline.names, scan->from),
                    index_text(arena, &outline.names, scan->below));
    }
    for_each (function, graph->functions)
        write_function(&outline, *function);
    for_each (constant, graph->constants)
        write_constant(&outline, *constant);
    write_region(&outline, graph->body);
}

void view_outline(const Graph *graph, Text *out)
{
    Arena *arena = arena_create(out->arena);
    GraphList family = graph_family(arena, graph);
    for_each (member, family) {
        text_append(out, member == family.items ? "" : "\n");
        write_graph(arena, *member, out);
    }
    arena_destroy(arena);
}
