/* A graph as a GraphViz picture, in the shapes that are usual for dataflow graphs. */
#include "viewer/dot.h"

#include "viewer/canvas.h"
#include "viewer/describe.h"
#include "viewer/folded_flow.h"
#include "viewer/styles.h"

#include <math.h>

#define FOLD_TITLE_LIMIT 90

typedef struct {
    Arena *arena;
    Canvas canvas;
    const Folding *folding;
    const Parts *parts;
    double largest_volume;
} Painter;

typedef VECTOR(Port) PortList;

/* Something drawn: where edges enter it, and where they leave, below all the rest of it. */
typedef struct {
    PortList tops;
    Port bottom;
} Drawing;

/* The entry and exit of a map, through which the data of its body passes. */
typedef struct {
    const Node *map;
    Port entry, exit;
} Gates;

static Drawing draw_region(Painter *painter, const Region *region);
static Drawing draw_compute_node(Painter *painter, const Node *node);

/* ---- Drawings */

static Port draw_node(Painter *painter, const char *label, const char *style)
{
    return (Port){.node = canvas_node(&painter->canvas, label, style)};
}

static Drawing drawing_between(Painter *painter, Port top, Port bottom)
{
    Drawing drawing = {.bottom = bottom};
    vector_push(painter->arena, &drawing.tops, top);
    return drawing;
}

static Drawing draw_box(Painter *painter, const char *label, const char *style)
{
    Port port = draw_node(painter, label, style);
    return drawing_between(painter, port, port);
}

/* Ends the cluster around a drawing. */
static Drawing enclose(Painter *painter, Drawing drawing, int cluster)
{
    canvas_end(&painter->canvas);
    for_each (top, drawing.tops)
        top->cluster = cluster;
    drawing.bottom.cluster = cluster;
    return drawing;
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

/* One edge shows; hidden ones keep the rest of the drawing below `from` too. */
static void connect(Painter *painter, Port from, Drawing to, const char *label, const char *style)
{
    for (int i = 0; i < to.tops.count; i++) {
        if (i == to.tops.count / 2)
            canvas_edge(&painter->canvas, from, to.tops.items[i], label, style);
        else
            keep_above(painter, from, to.tops.items[i]);
    }
}

/* ---- Parts */

static const Part *part_of(const Painter *painter, const Node *node)
{
    return parts_at(painter->parts, parts_position(painter->parts, node));
}

/* The fold that starts at the node, or else just the node. */
static Run run_at(const Painter *painter, const Node *node)
{
    int first = parts_position(painter->parts, node), end = painter->folding->ends[first];
    return (Run){first, end ? end : parts_at(painter->parts, first)->end};
}

static bool is_folded(const Painter *painter, const Node *node)
{
    return painter->folding->ends[parts_position(painter->parts, node)] > 0;
}

/* `style`, with the class that tells the page what it stands for. With a profile, a `heat` above 0
   is how opaque the fill would be for all of the time. */
static const char *marked(Painter *painter, const Node *node, const char *style, double heat)
{
    Run run = run_at(painter, node);
    Text text = {.arena = painter->arena};
    text_append(&text, style);
    double share = parts_share(painter->parts, run);
    if (heat > 0 && share >= 0)
        text_format(&text, ", fillcolor=\"" HEAT_COLOUR "%02X\"",
                    1 + (unsigned)(254 * heat * sqrt(share)));
    else if (heat > 0 && painter->parts->profile)
        text_append(&text, ", " UNTIMED_FILL);
    if (is_folded(painter, node))
        text_format(&text, ", class=\"fold p%d to%d\"", run.first, run.end);
    else
        text_format(&text, ", class=p%d", run.first);
    return text_string(&text);
}

static void append_share(const Painter *painter, Text *text, Run run)
{
    double share = parts_share(painter->parts, run);
    int tenths = (int)lround(1000 * share);
    if (share >= 0)
        text_format(text, "\n%d.%d%% of the time", tenths / 10, tenths % 10);
}

/* "mix: map i in 0:n", with any schedule and time below. */
static const char *heading(Painter *painter, const Node *node)
{
    const Part *part = part_of(painter, node);
    const char *schedule = strstr(part->head, "  [");
    Text text = {.arena = painter->arena};
    if (node->label)
        text_format(&text, "%s: ", node->label);
    if (schedule)
        text_format(&text, "%.*s\n%s", (int)(schedule - part->head), part->head, schedule + 2);
    else
        text_append(&text, part->head);
    if (part_is_statement(part))
        append_share(painter, &text, run_at(painter, node));
    return text_string(&text);
}

static const char *short_name(const Part *part)
{
    return part->node->label ? part->node->label : part->head;
}

static Drawing draw_fold(Painter *painter, const Node *node)
{
    Run run = run_at(painter, node);
    const Part *start = parts_at(painter->parts, run.first), *first = NULL, *last = NULL;
    for (int k = run.first; k < run.end; k++) {
        const Part *part = parts_at(painter->parts, k);
        if (part_is_statement(part) && part->depth == start->depth) {
            first = first ? first : part;
            last = part;
        }
    }
    int weight = folding_weight(painter->parts, run);
    Text label = {.arena = painter->arena};
    if (first == start && first->end == run.end) {
        const char *title = heading(painter, node), *rest = title + strcspn(title, "\n");
        bool is_long = rest - title > FOLD_TITLE_LIMIT;
        text_format(&label, "%.*s%s%s\n%d inside", is_long ? FOLD_TITLE_LIMIT : (int)(rest - title),
                    title, is_long ? "..." : "", rest, weight - 1);
    } else {
        text_append(&label, short_name(first ? first : start));
        if (first != last)
            text_format(&label, " ... %s", short_name(last));
        append_share(painter, &label, run);
        text_format(&label, "\n%d node%s", weight, weight == 1 ? "" : "s");
    }
    return draw_box(painter, text_string(&label), marked(painter, node, FOLD_NODE, NODE_HEAT));
}

/* The first sibling that is not in the node's fold. */
static const Node *next_drawn(const Painter *painter, const Node *node)
{
    int end = run_at(painter, node).end;
    while (node && parts_position(painter->parts, node) < end)
        node = node->next;
    return node;
}

/* ---- Dataflow */

typedef struct {
    int inputs, outputs;
    bool is_ordered; /* an edge without data starts or ends here */
    bool is_written, is_overwritten;
    bool is_access; /* it is drawn as an access node, and not as the entry or exit of a map */
    bool is_run;    /* a fold of several nodes */
    Port in, out;
} DrawnVertex;

static DrawnVertex *survey(Arena *arena, const FoldedFlow *flow)
{
    DrawnVertex *vertices = arena_array(arena, DrawnVertex, flow->vertices.count);
    Table last_versions = {0};
    for_each (edge, flow->links) {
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

static Port draw_access_node(Painter *painter, const Names *names, const Variable *array)
{
    const char *style = array->kind == VARIABLE_TRANSIENT  ? TRANSIENT_NODE
                        : array->kind == VARIABLE_CONSTANT ? CONSTANT_NODE
                                                           : ARRAY_NODE;
    return draw_node(painter, names_of(names, array),
                     arena_format(painter->arena, "%s, class=array", style));
}

static bool passes_gates(const Gates *gates, const Vertex *vertex)
{
    return gates && vertex->array && !variable_is_inside(vertex->array, gates->map);
}

/* In a map, the entry stands for an outer array that is only read, and the exit for one that is
   only written. Whatever else has no way in or out is tied to them. */
static void draw_vertex(Painter *painter, const Names *names, const Vertex *vertex,
                        DrawnVertex *drawn, const Gates *gates)
{
    bool is_outer = passes_gates(gates, vertex);
    if (is_outer && !drawn->is_ordered && (drawn->inputs == 0 || drawn->outputs == 0)) {
        drawn->in = gates->exit;
        drawn->out = gates->entry;
        return;
    }
    if (vertex->array) {
        drawn->is_access = true;
        drawn->in = drawn->out = draw_access_node(painter, names, vertex->array);
    } else {
        Drawing drawing = draw_compute_node(painter, vertex->node);
        drawn->is_run = run_at(painter, vertex->node).end > part_of(painter, vertex->node)->end;
        drawn->in = drawing.tops.items[0];
        drawn->out = drawing.bottom;
    }
    if (gates && drawn->inputs == 0)
        canvas_edge(&painter->canvas, gates->entry, drawn->in, "",
                    is_outer ? DATA_EDGE : ORDER_EDGE);
    if (is_outer && drawn->is_written && !drawn->is_overwritten)
        canvas_edge(&painter->canvas, drawn->out, gates->exit, "", DATA_EDGE);
    else if (gates && drawn->outputs == 0)
        canvas_edge(&painter->canvas, drawn->out, gates->exit, "", ORDER_EDGE);
}

/* Width grows with the root of the volume, so that small volumes still differ. */
static const char *memlet_style(const Painter *painter, const Link *link)
{
    double share = link->bytes > 0 ? fmin(1, link->bytes / painter->largest_volume) : 0;
    int tenths = (int)lround(10 * (THINNEST_EDGE + (WIDEST_EDGE - THINNEST_EDGE) * sqrt(share)));
    return arena_format(painter->arena, "%s, penwidth=%d.%d",
                        link->memlet->update != OP_NONE ? UPDATE_EDGE : DATA_EDGE, tenths / 10,
                        tenths % 10);
}

static void draw_edge(Painter *painter, const Names *names, const Link *edge,
                      const DrawnVertex *vertices)
{
    const Memlet *memlet = edge->memlet;
    Port from = vertices[edge->from].out, to = vertices[edge->to].in;
    if (!memlet) {
        canvas_edge(&painter->canvas, from, to, "", ORDER_EDGE);
        return;
    }
    Text label = {.arena = painter->arena};
    /* A fold of several nodes moves more than one memlet says. Beside a scalar's access node its
       name would say nothing new. */
    const DrawnVertex *start = &vertices[edge->from], *end = &vertices[edge->to];
    if (start->is_run || end->is_run) {
        if (!start->is_access && !end->is_access)
            text_append(&label, names_of(names, memlet->array));
        if (edge->others > 0)
            text_append(&label, ", ...");
    } else {
        if (memlet->array->rank > 0 || !(start->is_access || end->is_access))
            text_append(&label, memlet_text(painter->arena, names, memlet));
        if (memlet->update != OP_NONE)
            text_format(&label, " %s=", operator_info(memlet->update)->name);
        if (memlet->is_dynamic)
            text_append(&label, " (dynamic)");
    }
    canvas_edge(&painter->canvas, from, to, text_string(&label), memlet_style(painter, edge));
}

/* `gates` is NULL, unless the state is the whole body of a map; then the result is empty. */
static Drawing draw_dataflow(Painter *painter, const Node *state, const Gates *gates)
{
    const Names *names = part_names(part_of(painter, state));
    FoldedFlow flow =
        folding_dataflow(painter->arena, painter->folding, parts_position(painter->parts, state));
    DrawnVertex *vertices = survey(painter->arena, &flow);
    for (int i = 0; i < flow.vertices.count; i++)
        draw_vertex(painter, names, &flow.vertices.items[i], &vertices[i], gates);
    for_each (edge, flow.links)
        draw_edge(painter, names, edge, vertices);

    Drawing drawing = {0};
    if (gates)
        return drawing;
    PortList bottoms = {0};
    for (int i = 0; i < flow.vertices.count; i++) {
        if (vertices[i].inputs == 0 && i < flow.first_copy)
            vector_push(painter->arena, &drawing.tops, vertices[i].in);
        if (vertices[i].outputs == 0)
            vector_push(painter->arena, &bottoms, vertices[i].out);
    }
    drawing.bottom = gather(painter, bottoms);
    return drawing.tops.count > 0 ? drawing
                                  : drawing_between(painter, drawing.bottom, drawing.bottom);
}

/* ---- Compute nodes */

static const char *with_lines(Painter *painter, const char *title, const Node *node,
                              const char *separator)
{
    return arena_format(painter->arena, "%s\n%s", title,
                        describe_join(painter->arena, part_of(painter, node)->lines, separator));
}

static Drawing draw_map(Painter *painter, const Node *map)
{
    canvas_begin_cluster(&painter->canvas, "", marked(painter, map, MAP_CLUSTER, CLUSTER_HEAT));
    Gates gates = {.map = map};
    gates.entry =
        draw_node(painter, heading(painter, map), marked(painter, map, ENTRY_NODE, NODE_HEAT));
    gates.exit = draw_node(painter, map->label, marked(painter, map, EXIT_NODE, NODE_HEAT));
    if (describe_as_one_state(map->body) && !is_folded(painter, map->body->first)) {
        draw_dataflow(painter, map->body->first, &gates);
    } else {
        Drawing body = draw_region(painter, map->body);
        connect(painter, gates.entry, body, "", CONTROL_EDGE);
        canvas_edge(&painter->canvas, body.bottom, gates.exit, "", CONTROL_EDGE);
    }
    canvas_end(&painter->canvas);
    return drawing_between(painter, gates.entry, gates.exit);
}

static Drawing draw_nested(Painter *painter, const Node *node)
{
    const char *label = with_lines(painter, heading(painter, node), node, ", ");
    Run run = run_at(painter, node);
    if (run.end == run.first + 1)
        return draw_box(painter, label, marked(painter, node, CALL_NODE, NODE_HEAT));

    const char *style = marked(painter, node, CALL_NODE, 0);
    canvas_begin_cluster(&painter->canvas, "", marked(painter, node, NESTED_CLUSTER, 0));
    Port call = draw_node(painter, label, style);
    Drawing body = draw_region(painter, node->callee->body);
    Port end = draw_node(painter, node->label, style);
    connect(painter, call, body, "", CONTROL_EDGE);
    canvas_edge(&painter->canvas, body.bottom, end, "", CONTROL_EDGE);
    canvas_end(&painter->canvas);
    return drawing_between(painter, call, end);
}

static Drawing draw_compute_node(Painter *painter, const Node *node)
{
    if (is_folded(painter, node))
        return draw_fold(painter, node);
    if (node->kind == NODE_MAP)
        return draw_map(painter, node);
    if (node->kind == NODE_NESTED)
        return draw_nested(painter, node);
    if (node->kind == NODE_LIBRARY)
        return draw_box(painter, with_lines(painter, heading(painter, node), node, "\n"),
                        marked(painter, node, LIBRARY_NODE, NODE_HEAT));
    return draw_box(painter, with_lines(painter, node->label, node, "\n"),
                    marked(painter, node, TASKLET_NODE, 0));
}

/* ---- Blocks */

static Drawing draw_arm(Painter *painter, const char *word, const Region *region)
{
    int cluster = canvas_begin_cluster(&painter->canvas, word, ARM_CLUSTER);
    return enclose(painter, draw_region(painter, region), cluster);
}

static Drawing draw_arms(Painter *painter, const Node *branch)
{
    Drawing drawing = draw_arm(painter, "then", branch->body);
    Drawing otherwise = draw_arm(painter, "else", branch->otherwise);
    for_each (top, otherwise.tops)
        vector_push(painter->arena, &drawing.tops, *top);
    Port bottoms[] = {drawing.bottom, otherwise.bottom};
    drawing.bottom = gather(painter, (PortList){.items = bottoms, .count = COUNT_OF(bottoms)});
    return drawing;
}

static Drawing draw_block(Painter *painter, const Node *block)
{
    static const char *const styles[] = {
        [NODE_STATE] = STATE_CLUSTER,
        [NODE_LOOP] = LOOP_CLUSTER,
        [NODE_BRANCH] = BRANCH_CLUSTER,
        [NODE_SCOPE] = SCOPE_CLUSTER,
    };
    if (is_folded(painter, block))
        return draw_fold(painter, block);
    if (block->kind == NODE_JUMP)
        return draw_box(painter, heading(painter, block), marked(painter, block, JUMP_NODE, 0));

    int cluster = canvas_begin_cluster(
        &painter->canvas, heading(painter, block),
        marked(painter, block, styles[block->kind], block->kind == NODE_LOOP ? CLUSTER_HEAT : 0));
    Drawing inside;
    if (block->kind == NODE_STATE)
        inside = draw_dataflow(painter, block, NULL);
    else if (block->otherwise && block->otherwise->first)
        inside = draw_arms(painter, block);
    else
        inside = draw_region(painter, block->body);
    return enclose(painter, inside, cluster);
}

static Drawing draw_chain(Painter *painter, const Region *region)
{
    Drawing chain = draw_block(painter, region->first);
    for (const Node *block = next_drawn(painter, region->first); block;
         block = next_drawn(painter, block)) {
        Drawing next = draw_block(painter, block);
        connect(painter, chain.bottom, next, "", CONTROL_EDGE);
        chain.bottom = next.bottom;
    }
    return chain;
}

/* Every edge runs from an earlier block to a later one, if need be with its arrow turned: given a
   cycle, GraphViz might turn the dataflow inside a block upside down instead. */
static void draw_transition(Painter *painter, const Drawing *from, const Drawing *to,
                            const char *label)
{
    if (from < to) {
        connect(painter, from->bottom, *to, label, CONTROL_EDGE);
    } else if (from > to) {
        connect(painter, to->bottom, *from, label, BACKWARD_EDGE);
    } else {
        Drawing turn = draw_box(painter, "", START_NODE);
        connect(painter, from->bottom, turn, label, CONTROL_EDGE);
        connect(painter, from->bottom, turn, "", BACKWARD_EDGE);
    }
}

static Drawing draw_machine(Painter *painter, const Region *region)
{
    Arena *arena = painter->arena;
    int cluster = canvas_begin_cluster(&painter->canvas, "machine", MACHINE_CLUSTER);
    Port start = draw_node(painter, "", START_NODE);
    VECTOR(Drawing) drawings = {0};
    for (const Node *block = region->first; block; block = next_drawn(painter, block))
        vector_push(arena, &drawings, draw_block(painter, block));

    Table drawing_of = {0}, in_runs = {0};
    PortList bottoms = {0};
    const Node *block = region->first;
    for_each (drawing, drawings) {
        const Node *next = next_drawn(painter, block);
        bool is_run = block->next != next;
        for (; block != next; block = block->next) {
            table_put(arena, &drawing_of, block, drawing);
            table_put(arena, &in_runs, block, is_run ? drawing : NULL);
        }
        vector_push(arena, &bottoms, drawing->bottom);
    }
    connect(painter, start, *(Drawing *)table_get(&drawing_of, region->first), "", CONTROL_EDGE);

    Names *names = part_names(part_of(painter, region->first));
    Table joined = {0}; /* pairs of drawings, of which one is a run, that have their one edge */
    for_each (transition, region->transitions) {
        const Drawing *from = table_get(&drawing_of, transition->from);
        const Drawing *to = table_get(&drawing_of, transition->to);
        const char *pair = arena_format(arena, "%d %d", from->bottom.node, to->bottom.node);
        if (!table_get(&in_runs, transition->from) && !table_get(&in_runs, transition->to))
            draw_transition(painter, from, to, describe_transition(names, transition));
        else if (from != to && !table_get_text(&joined, pair))
            draw_transition(painter, from, to, "");
        table_put_text(arena, &joined, pair, pair);
    }
    return enclose(painter, drawing_between(painter, start, gather(painter, bottoms)), cluster);
}

static Drawing draw_region(Painter *painter, const Region *region)
{
    if (!region->first)
        return draw_box(painter, "", START_NODE);
    return region->is_machine ? draw_machine(painter, region) : draw_chain(painter, region);
}

static const char *title_of(const Painter *painter)
{
    const Parts *parts = painter->parts;
    Text title = {.arena = painter->arena};
    text_append(&title, describe_signature(part_names(parts_at(parts, 0)), parts->graph));
    if (painter->largest_volume > 0)
        text_format(&title, "\nEdge width: bytes moved%s%s", *parts->sizes ? " at " : "",
                    parts->sizes);
    return text_string(&title);
}

void dot_write(const Folding *folding, bool with_title, Text *out)
{
    Arena *arena = arena_create(out->arena);
    const Parts *parts = folding->parts;
    Painter painter = {
        arena, {.arena = arena, .out = out}, folding, parts, folding_largest_volume(folding)};
    canvas_begin(&painter.canvas, parts->graph->name, with_title ? title_of(&painter) : "");
    draw_region(&painter, parts->graph->body);
    canvas_end(&painter.canvas);
    arena_destroy(arena);
}
