/* DOT's syntax, and fitting text into labels. */
#include "viewer/canvas.h"

#define LINE_WIDTH 48
#define TITLE_WIDTH 80
#define LINE_LIMIT 8

static void append_escaped(Text *out, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '&') /* GraphViz would read an entity */
            text_append(out, "&amp;");
        else if (text[i] == '"' || text[i] == '\\')
            text_format(out, "\\%c", text[i]);
        else
            text_append_bytes(out, text + i, 1);
    }
}

/* How much of a line fits. It breaks at the blank that lies in the fewest brackets, and among
   those by choice after a comma, or else an operator; with no blank in its second half, anywhere.
 */
static size_t fitting_length(const char *text, size_t width)
{
    size_t length = strcspn(text, "\n");
    if (length <= width)
        return length;
    size_t best = width;
    int depth = 0, best_cost = INT32_MAX;
    for (size_t i = 1; i <= width; i++) {
        char before = text[i - 1];
        depth += (before == '[') - (before == ']');
        int cost = 3 * depth + (strchr(",;:", before) ? 0 : strchr("=+-", before) ? 1 : 2);
        if (text[i] == ' ' && i >= width / 2 && cost <= best_cost) {
            best = i;
            best_cost = cost;
        }
    }
    return best;
}

/* A title is flush left, and any other label centred. */
static void append_label(Text *out, const char *label, bool is_title)
{
    const char *line_end = is_title ? "\\l" : "\\n";
    text_append(out, "label=\"");
    for (int line = 0; *label; line++) {
        if (line == LINE_LIMIT) {
            text_append(out, "...");
            break;
        }
        size_t length = fitting_length(label, is_title ? TITLE_WIDTH : LINE_WIDTH);
        append_escaped(out, label, length);
        label += length + (label[length] == ' ' || label[length] == '\n');
        text_append(out, *label || (is_title && line > 0) ? line_end : "");
    }
    text_append(out, "\"");
}

static void begin_line(Canvas *canvas)
{
    text_format(canvas->out, "%*s", 2 * canvas->depth, "");
}

void canvas_begin(Canvas *canvas, const char *name, const char *label)
{
    Text *out = canvas->out;
    text_append(out, "digraph \"");
    append_escaped(out, name, strlen(name));
    text_append(out, "\" {\n  graph [");
    append_label(out, label, true);
    text_append(out, ", labelloc=t, labeljust=l, fontname=Helvetica, fontsize=11,\n"
                     "         compound=true, newrank=true, ranksep=0.25, nodesep=0.3, pad=0.15]\n"
                     "  node [fontname=Helvetica, fontsize=10, height=0.3, margin=\"0.06,0.03\"]\n"
                     "  edge [fontname=Helvetica, fontsize=9, arrowsize=0.7]\n");
    canvas->depth = 1;
}

int canvas_begin_cluster(Canvas *canvas, const char *label, const char *style)
{
    begin_line(canvas);
    text_format(canvas->out, "subgraph cluster_%d {\n", ++canvas->cluster_count);
    canvas->depth++;
    begin_line(canvas);
    text_append(canvas->out, "graph [");
    append_label(canvas->out, label, true);
    text_format(canvas->out, ", %s]\n", style);
    return canvas->cluster_count;
}

void canvas_end(Canvas *canvas)
{
    canvas->depth--;
    begin_line(canvas);
    text_append(canvas->out, "}\n");
}

int canvas_node(Canvas *canvas, const char *label, const char *style)
{
    begin_line(canvas);
    text_format(canvas->out, "n%d [", ++canvas->node_count);
    append_label(canvas->out, label, false);
    text_format(canvas->out, ", %s]\n", style);
    return canvas->node_count;
}

void canvas_edge(Canvas *canvas, Port from, Port to, const char *label, const char *style)
{
    Text attributes = {.arena = canvas->arena};
    if (*label) {
        text_append(&attributes, ", ");
        append_label(&attributes, arena_format(canvas->arena, " %s ", label), false);
    }
    if (*style)
        text_format(&attributes, ", %s", style);
    if (from.cluster)
        text_format(&attributes, ", ltail=cluster_%d", from.cluster);
    if (to.cluster)
        text_format(&attributes, ", lhead=cluster_%d", to.cluster);

    begin_line(canvas);
    text_format(canvas->out, "n%d -> n%d", from.node, to.node);
    if (attributes.length > 0)
        text_format(canvas->out, " [%s]", text_string(&attributes) + strlen(", "));
    text_append(canvas->out, "\n");
}
