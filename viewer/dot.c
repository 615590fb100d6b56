/* A graph as a GraphViz picture, in the shapes that are usual for dataflow graphs. */
#include "viewer/view.h"

#include "base/process.h"
#include "viewer/canvas.h"
#include "viewer/describe.h"

/* The colours are Okabe and Ito's, which stay apart under every common colour blindness, and
   their tints. No meaning rests on colour alone. */
#define STATE_CLUSTER "style=filled, color=\"#56B4E9\", fillcolor=\"#EEF7FD\""
#define LOOP_CLUSTER "style=\"filled,rounded\", color=\"#009E73\", fillcolor=\"#E3F4EF\""
#define BRANCH_CLUSTER "style=\"filled,rounded\", color=\"#CC79A7\", fillcolor=\"#F9EEF4\""
#define ARM_CLUSTER "style=\"dashed,rounded\", color=\"#CC79A7\""
#define SCOPE_CLUSTER "style=\"filled,rounded\", color=\"#777777\", fillcolor=\"#F4F4F4\""
#define MACHINE_CLUSTER "style=\"dashed,rounded\", color=\"#0072B2\""
#define MAP_CLUSTER "style=filled, color=\"#E69F00\", fillcolor=\"#FDF6E6\""
#define NESTED_CLUSTER "style=\"filled,bold\", color=\"#555555\", fillcolor=white"

#define ARRAY_NODE "shape=ellipse, style=filled, fillcolor=white"
#define TRANSIENT_NODE "shape=ellipse, style=\"filled,dashed\", fillcolor=white"
#define CONSTANT_NODE "shape=ellipse, style=filled, fillcolor=\"#DDDDDD\""
#define TASKLET_NODE "shape=octagon, style=filled, fillcolor=white"
#define MAP_FILL "style=filled, fillcolor=\"#F7DFA8\""
#define ENTRY_NODE "shape=trapezium, " MAP_FILL
#define EXIT_NODE "shape=invtrapezium, " MAP_FILL
#define LIBRARY_NODE "shape=folder, margin=\"0.1,0.06\", " MAP_FILL
#define CALL_NODE "shape=box, peripheries=2, margin=\"0.1,0.06\", style=filled, fillcolor=white"
#define JUMP_NODE "shape=box, style=\"filled,rounded,bold\", color=\"#D55E00\", fillcolor=white"
#define START_NODE "shape=point, width=0.12, color=\"#0072B2\""
#define ANCHOR_NODE "shape=point, width=0.01, height=0.01, style=invis"

#define UPDATE_EDGE "style=dashed"
#define ORDER_EDGE "style=dotted, penwidth=1.4"
#define HIDDEN_EDGE "style=invis"
#define CONTROL_EDGE "color=\"#0072B2\", fontcolor=\"#0072B2\", penwidth=1.6"
#define BACKWARD_EDGE CONTROL_EDGE ", dir=back"

typedef struct {
    Arena *arena;
    Canvas canvas;
    Names *names;
    Table drawn_graphs;
} Painter;

typedef VECTOR(Port) PortList;

/* Something drawn: where edges enter it, and where they leave, below all the rest of it. */
typedef struct {
    PortList tops;
    Port bottom;
} Figure;

/* The entry and exit of a map, through which the data of its body passes. */
typedef struct {
    const Node *map;
    Port entry, exit;
} Gates;

static Figure draw_region(Painter *painter, const Region *region);
static Figure draw_compute_node(Painter *painter, const Node *node);

/* ---- Figures */

static Port draw_node(Painter *painter, const char *label, const char *style)
{
    return (Port){.node = canvas_node(&painter->canvas, label, style)};
}

static Figure figure_between(Painter *painter, Port top, Port bottom)
{
    Figure figure = {.bottom = bottom};
    vector_push(painter->arena, &figure.tops, top);
    return figure;
}

static Figure draw_figure(Painter *painter, const char *label, const char *style)
{
    Port port = draw_node(painter, label, style);
    return figure_between(painter, port, port);
}

/* Ends the cluster around a figure. */
static Figure enclose(Painter *painter, Figure figure, int cluster)
{
    canvas_end(&painter->canvas);
    for_each (top, figure.tops)
        top->cluster = cluster;
    figure.bottom.cluster = cluster;
    return figure;
}

static void keep_above(Painter *painter, Port upper, Port lower)
{
    canvas_edge(&painter->canvas, (Port){.node = upper.node}, (Port){.node = lower.node}, "",
                HIDDEN_EDGE);
}

/* One port that lies below all of several. */
static Port gather(Painter *painter, PortList bottoms)
{
    if (bottoms.count == 1)
        return bottoms.items[0];
    Port anchor = draw_node(painter, "", ANCHOR_NODE);
    for_each (bottom, bottoms)
        keep_above(painter, *bottom, anchor);
    return anchor;
}

/* One edge shows; hidden ones keep the rest of the figure below `from` too. */
static void connect(Painter *painter, Port from, Figure to, const char *label, const char *style)
{
    for (int i = 0; i < to.tops.count; i++) {
        if (i == to.tops.count / 2)
            canvas_edge(&painter->canvas, from, to.tops.items[i], label, style);
        else
            keep_above(painter, from, to.tops.items[i]);
    }
}

/* "mix: map i in 0:n", with any schedule below. Declares what the node binds. */
static const char *heading(Painter *painter, const Node *node)
{
    Text text = {.arena = painter->arena};
    if (node->label)
        text_format(&text, "%s: ", node->label);
    text_append(&text, describe_head(painter->names, node));
    const char *schedule = describe_schedule(painter->arena, node);
    if (*schedule)
        text_format(&text, "\n[%s]", schedule);
    return text_string(&text);
}

/* ---- Dataflow */

typedef struct {
    int inputs, outputs;
    bool is_ordered; /* an edge without data starts or ends here */
    bool is_written, is_overwritten;
    bool is_gate; /* the entry or the exit of a map stands for it */
    Port in, out;
} DrawnVertex;

static DrawnVertex *survey(Arena *arena, const Dataflow *flow)
{
    DrawnVertex *vertices = arena_array(arena, DrawnVertex, flow->vertices.count);
    Table last_versions = {0};
    for_each (edge, flow->edges) {
        DrawnVertex *from = &vertices[edge->from], *to = &vertices[edge->to];
        from->outputs++;
        to->inputs++;
        from->is_ordered |= !edge->memlet;
        to->is_ordered |= !edge->memlet;
        to->is_written |= edge->memlet && flow->vertices.items[edge->to].array;
    }
    for (int i = flow->vertices.count - 1; i >= 0; i--) {
        const Variable *array = flow->vertices.items[i].array;
        if (vertices[i].is_written) {
            vertices[i].is_overwritten = table_get(&last_versions, array) != NULL;
            table_put(arena, &last_versions, array, array);
        }
    }
    return vertices;
}

static Port draw_access_node(Painter *painter, const Variable *array)
{
    const char *style = array->kind == VARIABLE_TRANSIENT  ? TRANSIENT_NODE
                        : array->kind == VARIABLE_CONSTANT ? CONSTANT_NODE
                                                           : ARRAY_NODE;
    return draw_node(painter, names_of(painter->names, array), style);
}

static bool passes_gates(const Gates *gates, const Vertex *vertex)
{
    return gates && vertex->array && !variable_is_inside(vertex->array, gates->map);
}

/* In a map, the entry stands for an outer array that is only read, and the exit for one that is
   only written. Whatever else has no way in or out is tied to them. */
static void draw_vertex(Painter *painter, const Vertex *vertex, DrawnVertex *drawn,
                        const Gates *gates)
{
    bool is_outer = passes_gates(gates, vertex);
    if (is_outer && !drawn->is_ordered && (drawn->inputs == 0 || drawn->outputs == 0)) {
        drawn->is_gate = true;
        drawn->in = gates->exit;
        drawn->out = gates->entry;
        return;
    }
    if (vertex->array) {
        drawn->in = drawn->out = draw_access_node(painter, vertex->array);
    } else {
        Figure figure = draw_compute_node(painter, vertex->node);
        drawn->in = figure.tops.items[0];
        drawn->out = figure.bottom;
    }
    if (gates && drawn->inputs == 0)
        canvas_edge(&painter->canvas, gates->entry, drawn->in, "", is_outer ? "" : ORDER_EDGE);
    if (is_outer && drawn->is_written && !drawn->is_overwritten)
        canvas_edge(&painter->canvas, drawn->out, gates->exit, "", "");
    else if (gates && drawn->outputs == 0)
        canvas_edge(&painter->canvas, drawn->out, gates->exit, "", ORDER_EDGE);
}

static void draw_edge(Painter *painter, const Edge *edge, const DrawnVertex *vertices)
{
    const Memlet *memlet = edge->memlet;
    Port from = vertices[edge->from].out, to = vertices[edge->to].in;
    if (!memlet) {
        canvas_edge(&painter->canvas, from, to, "", ORDER_EDGE);
        return;
    }
    Text label = {.arena = painter->arena};
    /* Beside a scalar's access node its name would say nothing new. */
    if (memlet->array->rank > 0 || vertices[edge->from].is_gate || vertices[edge->to].is_gate)
        text_append(&label, memlet_text(painter->arena, painter->names, memlet));
    if (memlet->update != OP_NONE)
        text_format(&label, " %s=", operator_info(memlet->update)->name);
    if (memlet->is_dynamic)
        text_append(&label, " (dynamic)");
    canvas_edge(&painter->canvas, from, to, text_string(&label),
                memlet->update != OP_NONE ? UPDATE_EDGE : "");
}

/* `gates` is NULL, unless the state is the whole body of a map; then the result is empty. */
static Figure draw_dataflow(Painter *painter, const Node *state, const Gates *gates)
{
    Dataflow flow = state_wire(painter->arena, state);
    DrawnVertex *vertices = survey(painter->arena, &flow);
    for (int i = 0; i < flow.vertices.count; i++)
        draw_vertex(painter, &flow.vertices.items[i], &vertices[i], gates);
    for_each (edge, flow.edges)
        draw_edge(painter, edge, vertices);

    Figure figure = {0};
    if (gates)
        return figure;
    PortList bottoms = {0};
    for (int i = 0; i < flow.vertices.count; i++) {
        if (vertices[i].inputs == 0)
            vector_push(painter->arena, &figure.tops, vertices[i].in);
        if (vertices[i].outputs == 0)
            vector_push(painter->arena, &bottoms, vertices[i].out);
    }
    figure.bottom = gather(painter, bottoms);
    return figure.tops.count > 0 ? figure : figure_between(painter, figure.bottom, figure.bottom);
}

/* ---- Compute nodes */

static const char *statements(Painter *painter, const char *title, const Node *tasklet)
{
    StringList lines = describe_assignments(painter->names, tasklet->assignments);
    return arena_format(painter->arena, "%s\n%s", title,
                        describe_join(painter->arena, lines, "\n"));
}

static Figure draw_map(Painter *painter, const Node *map)
{
    canvas_begin_cluster(&painter->canvas, "", MAP_CLUSTER);
    Gates gates = {.map = map};
    gates.entry = draw_node(painter, heading(painter, map), ENTRY_NODE);
    gates.exit = draw_node(painter, map->label, EXIT_NODE);
    if (describe_as_one_state(map->body)) {
        describe_declare_region(painter->names, map->body);
        draw_dataflow(painter, map->body->first, &gates);
    } else {
        Figure body = draw_region(painter, map->body);
        connect(painter, gates.entry, body, "", CONTROL_EDGE);
        canvas_edge(&painter->canvas, body.bottom, gates.exit, "", CONTROL_EDGE);
    }
    canvas_end(&painter->canvas);
    return figure_between(painter, gates.entry, gates.exit);
}

/* A graph is drawn at its first use only, so that a picture grows in step with the file. */
static Figure draw_nested(Painter *painter, const Node *node)
{
    Arena *arena = painter->arena;
    const char *label =
        arena_format(arena, "%s\n%s", heading(painter, node),
                     describe_join(arena, describe_arguments(painter->names, node), ", "));
    if (table_get(&painter->drawn_graphs, node->callee))
        return draw_figure(painter, label, CALL_NODE);
    table_put(arena, &painter->drawn_graphs, node->callee, node);

    Names *outer = painter->names, inner = {.arena = arena};
    painter->names = &inner;
    describe_declare_graph(&inner, node->callee);
    canvas_begin_cluster(&painter->canvas, "", NESTED_CLUSTER);
    Port call = draw_node(painter, label, CALL_NODE);
    Figure body = draw_region(painter, node->callee->body);
    Port end = draw_node(painter, node->label, CALL_NODE);
    connect(painter, call, body, "", CONTROL_EDGE);
    canvas_edge(&painter->canvas, body.bottom, end, "", CONTROL_EDGE);
    canvas_end(&painter->canvas);
    painter->names = outer;
    return figure_between(painter, call, end);
}

static Figure draw_compute_node(Painter *painter, const Node *node)
{
    int scope = names_enter(painter->names);
    Figure figure;
    if (node->kind == NODE_MAP) {
        figure = draw_map(painter, node);
    } else if (node->kind == NODE_NESTED) {
        figure = draw_nested(painter, node);
    } else if (node->kind == NODE_LIBRARY) {
        const char *title = heading(painter, node);
        figure = draw_figure(painter, statements(painter, title, region_only_statement(node->body)),
                             LIBRARY_NODE);
    } else {
        figure = draw_figure(painter, statements(painter, node->label, node), TASKLET_NODE);
    }
    names_leave(painter->names, scope);
    return figure;
}

/* ---- Blocks */

static Figure draw_arm(Painter *painter, const char *word, const Region *region)
{
    int cluster = canvas_begin_cluster(&painter->canvas, word, ARM_CLUSTER);
    return enclose(painter, draw_region(painter, region), cluster);
}

static Figure draw_arms(Painter *painter, const Node *branch)
{
    Figure figure = draw_arm(painter, "then", branch->body);
    Figure otherwise = draw_arm(painter, "else", branch->otherwise);
    for_each (top, otherwise.tops)
        vector_push(painter->arena, &figure.tops, *top);
    Port bottoms[] = {figure.bottom, otherwise.bottom};
    figure.bottom = gather(painter, (PortList){.items = bottoms, .count = COUNT_OF(bottoms)});
    return figure;
}

static Figure draw_block(Painter *painter, const Node *block)
{
    static const char *const styles[] = {
        [NODE_STATE] = STATE_CLUSTER,
        [NODE_LOOP] = LOOP_CLUSTER,
        [NODE_BRANCH] = BRANCH_CLUSTER,
        [NODE_SCOPE] = SCOPE_CLUSTER,
    };
    if (block->kind == NODE_JUMP)
        return draw_figure(painter, heading(painter, block), JUMP_NODE);

    int scope = names_enter(painter->names);
    int cluster =
        canvas_begin_cluster(&painter->canvas, heading(painter, block), styles[block->kind]);
    Figure inside;
    if (block->kind == NODE_STATE)
        inside = draw_dataflow(painter, block, NULL);
    else if (block->otherwise && block->otherwise->first)
        inside = draw_arms(painter, block);
    else
        inside = draw_region(painter, block->body);
    names_leave(painter->names, scope);
    return enclose(painter, inside, cluster);
}

static Figure draw_chain(Painter *painter, const Region *region)
{
    Figure chain = draw_block(painter, region->first);
    for (const Node *block = region->first->next; block; block = block->next) {
        Figure next = draw_block(painter, block);
        connect(painter, chain.bottom, next, "", CONTROL_EDGE);
        chain.bottom = next.bottom;
    }
    return chain;
}

/* Every edge runs from an earlier block to a later one, if need be with its arrow turned: given a
   cycle, GraphViz might turn the dataflow inside a block upside down instead. */
static void draw_transition(Painter *painter, const Figure *from, const Figure *to,
                            const char *label)
{
    if (from < to) {
        connect(painter, from->bottom, *to, label, CONTROL_EDGE);
    } else if (from > to) {
        connect(painter, to->bottom, *from, label, BACKWARD_EDGE);
    } else {
        Figure turn = draw_figure(painter, "", START_NODE);
        connect(painter, from->bottom, turn, label, CONTROL_EDGE);
        connect(painter, from->bottom, turn, "", BACKWARD_EDGE);
    }
}

static Figure draw_machine(Painter *painter, const Region *region)
{
    Arena *arena = painter->arena;
    int cluster = canvas_begin_cluster(&painter->canvas, "machine", MACHINE_CLUSTER);
    Port start = draw_node(painter, "", START_NODE);
    VECTOR(Figure) figures = {0};
    for (const Node *block = region->first; block; block = block->next)
        vector_push(arena, &figures, draw_block(painter, block));

    Table figure_of = {0};
    PortList bottoms = {0};
    const Node *block = region->first;
    for_each (figure, figures) {
        table_put(arena, &figure_of, block, figure);
        vector_push(arena, &bottoms, figure->bottom);
        block = block->next;
    }
    connect(painter, start, *(Figure *)table_get(&figure_of, region->first), "", CONTROL_EDGE);
    for_each (transition, region->transitions)
        draw_transition(painter, table_get(&figure_of, transition->from),
                        table_get(&figure_of, transition->to),
                        describe_transition(painter->names, transition));
    return enclose(painter, figure_between(painter, start, gather(painter, bottoms)), cluster);
}

static Figure draw_region(Painter *painter, const Region *region)
{
    if (!region->first)
        return draw_figure(painter, "", START_NODE);
    int scope = names_enter(painter->names);
    describe_declare_region(painter->names, region);
    Figure figure =
        region->is_machine ? draw_machine(painter, region) : draw_chain(painter, region);
    names_leave(painter->names, scope);
    return figure;
}

void view_dot(const Graph *graph, Text *out)
{
    Arena *arena = arena_create(out->arena);
    Names names = {.arena = arena};
    Painter painter = {.arena = arena, .canvas = {.arena = arena, .out = out}, .names = &names};
    describe_declare_graph(&names, graph);
    canvas_begin(&painter.canvas, graph->name, describe_signature(&names, graph));
    draw_region(&painter, graph->body);
    canvas_end(&painter.canvas);
    arena_destroy(arena);
}

bool view_picture(const Graph *graph, const char *format, Text *out, Diagnostics *diagnostics)
{
    Arena *arena = arena_create(out->arena);
    Text source = {.arena = arena};
    view_dot(graph, &source);
    const char *command[] = {"dot", arena_format(arena, "-T%s", format)};
    bool is_drawn = process_run((StringList){.items = command, .count = COUNT_OF(command)}, &source,
                                out, "draw pictures (it is part of GraphViz)", diagnostics);
    arena_destroy(arena);
    return is_drawn;
}
