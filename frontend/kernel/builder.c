/* Errors, the placing of nodes, and their labels. */
#include "frontend/kernel/builder.h"

#include "graph/edit.h"

void builder_fail(const Builder *builder, Location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(builder->arena, format, arguments);
    va_end(arguments);
    report_error(builder->reader->diagnostics, location, "%s", message);
    longjmp(builder->reader->failure, 1);
}

Node *builder_append(Builder *builder, Node *node, Label *label)
{
    Graph *graph = builder->graph;
    if (!node_is_block(node))
        region_append(graph, builder->place.region,
                      node_create(graph, NODE_STATE, NULL, node->location));
    region_append(graph, builder->place.region, node);
    if (label)
        label->node = node;
    return node;
}

void builder_assign(Builder *builder, Label *label, Assignment assignment)
{
    builder_append(builder, tasklet_create(builder->graph, NULL, assignment), label);
}

void builder_note_write(Builder *builder, Variable *variable)
{
    vector_push(builder->arena, &builder->writes, variable);
    table_put(builder->arena, &builder->instance->written, variable, variable);
}

bool builder_may_overlap(const Builder *builder, const Variable *first, const Variable *second)
{
    if (first == second)
        return true;
    if (first->kind != VARIABLE_ARGUMENT || second->kind != VARIABLE_ARGUMENT ||
        !builder->instance->overlaps)
        return false;
    VariableList parameters = builder->graph->parameters;
    int cell = 0;
    for (int i = 0; i < parameters.count; i++) {
        if (parameters.items[i] == first)
            cell += i * parameters.count;
        if (parameters.items[i] == second)
            cell += i;
    }
    return builder->instance->overlaps[cell] == '1';
}

static Label *label_add(Builder *builder, Label label)
{
    Label *added = arena_copy(builder->arena, &label, 1, sizeof label);
    vector_push(builder->arena, &builder->labels, added);
    return added;
}

Label *label_for_statement(Builder *builder, const Statement *statement, LabelRank rank,
                           const char *derived)
{
    if (statement->label)
        return label_add(builder, (Label){.rank = LABEL_WRITTEN, .text = statement->label});
    return label_add(builder, (Label){.rank = rank, .text = derived});
}

Label *label_for_helper(Builder *builder, const Label *owner, const char *suffix)
{
    return label_add(builder, (Label){.rank = LABEL_HELPER, .text = suffix, .owner = owner});
}

void labels_assign(Builder *builder)
{
    for (LabelRank rank = LABEL_WRITTEN; rank <= LABEL_HELPER; rank++) {
        for_each (entry, builder->labels) {
            Label *label = *entry;
            if (label->rank != rank)
                continue;
            if (label->owner)
                label->text =
                    arena_format(builder->arena, "%s.%s", label->owner->text, label->text);
            if (label->node) {
                node_set_label(builder->graph, label->node, label->text);
                label->text = label->node->label;
            }
        }
    }
}
