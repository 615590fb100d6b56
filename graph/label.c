/* Keeping labels unique. */
#include "graph/graph.h"

typedef struct {
    const char *text;
    Node *holder;
    int last_suffix; /* so that numbering many nodes of one name stays linear */
} Label;

bool label_is_valid(const char *label)
{
    static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    for (;; label++) {
        size_t length = strspn(label, word);
        if (length == 0 || (*label >= '0' && *label <= '9'))
            return false;
        label += length;
        if (*label != '.')
            return !*label;
    }
}

static Label *intern(Graph *graph, const char *text)
{
    Label *label = table_get_text(&graph->labels, text);
    if (!label) {
        label = arena_new(graph->arena, Label);
        *label = (Label){.text = arena_string(graph->arena, text), .last_suffix = 1};
        table_put_text(graph->arena, &graph->labels, label->text, label);
    }
    return label;
}

void node_set_label(Graph *graph, Node *node, const char *label)
{
    if (node->label && graph_find(graph, node->label) == node)
        intern(graph, node->label)->holder = NULL;
    node->label = NULL;
    if (!label)
        return;
    Label *wanted = intern(graph, label), *given = wanted;
    /* In a script, `all` is not a label. */
    while (given->holder || strcmp(given->text, "all") == 0)
        given = intern(graph, arena_format(graph->arena, "%s_%d", label, ++wanted->last_suffix));
    given->holder = node;
    node->label = given->text;
}

void graph_inherit_numbering(Graph *clone, const Graph *original)
{
    for_each (entry, original->labels.entries) {
        const Label *label = entry->value;
        if (label->last_suffix > 1)
            intern(clone, label->text)->last_suffix = label->last_suffix;
    }
}

Node *graph_find(const Graph *graph, const char *label)
{
    const Label *found = table_get_text(&graph->labels, label);
    return found ? found->holder : NULL;
}
