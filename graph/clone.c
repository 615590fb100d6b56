/* Copying nodes, regions and graphs, with new identities for all that they declare. */
#include "graph/edit.h"
#include "graph/linkage.h"
#include "graph/rewrite.h"

#define copy_vector(arena, vector)                                                       \
    ((vector).capacity = (vector).count,                                                 \
     (vector).items = (vector).count ? arena_copy(arena, (vector).items, (vector).count, \
                                                  sizeof *(vector).items)                \
                                     : NULL)

static Variable *redeclare(Graph *graph, Rewriter *rewriter, const Variable *variable)
{
    Variable *copy = variable_copy(graph->arena, variable);
    rewrite_shape(rewriter, copy);
    rewriter_rename(rewriter, variable, copy);
    return copy;
}

static Node *counterpart(const Rewriter *rewriter, Node *node)
{
    Node *copy = node ? table_get(&rewriter->nodes, node) : NULL;
    return copy ? copy : node;
}

static void clone_head(Graph *graph, Rewriter *rewriter, const Node *node, Node *copy)
{
    Arena *arena = graph->arena;
    copy->ranges = node->ranges;
    copy_vector(arena, copy->ranges);
    for_each (range, copy->ranges)
        range->iterator = redeclare(graph, rewriter, range->iterator);
    copy->bindings = node->bindings;
    copy_vector(arena, copy->bindings);
    for_each (binding, copy->bindings)
        binding->symbol = redeclare(graph, rewriter, binding->symbol);
    copy->assignments = node->assignments;
    copy_vector(arena, copy->assignments);
    for_each (assignment, copy->assignments)
        if (assignment->target && assignment->target->variable->kind == VARIABLE_LOCAL)
            redeclare(graph, rewriter, assignment->target->variable);
    copy->condition = node->condition;
    copy->schedule = node->schedule;
    copy->jump = node->jump;
    copy->target = counterpart(rewriter, node->target);
    copy->library = node->library;
    copy->is_disjoint = node->is_disjoint;
    copy->is_unordered = node->is_unordered;
    copy->callee = node->callee;
    if (node->callee) {
        int count = node->callee->parameters.count;
        copy->arguments = arena_copy(arena, node->arguments, count, sizeof *node->arguments);
        for (int k = 0; k < count; k++) {
            VariableList *axes = &copy->arguments[k].window.axes;
            copy_vector(arena, *axes);
            for_each (axis, *axes)
                *axis = redeclare(graph, rewriter, *axis);
        }
    }
    rewrite_node_head(rewriter, copy);
}

Node *node_clone(Graph *graph, Rewriter *rewriter, const Node *node, const char *prefix)
{
    Arena *scratch = rewriter->scratch ? rewriter->scratch : rewriter->arena;
    const char *label =
        node->label && prefix ? arena_format(scratch, "%s%s", prefix, node->label) : node->label;
    Node *copy = node_create(graph, node->kind, label, node->location);
    table_put(scratch, &rewriter->nodes, node, copy);
    clone_head(graph, rewriter, node, copy);
    for (const Node *inner = node->first; inner; inner = inner->next)
        state_append(graph, copy, node_clone(graph, rewriter, inner, prefix));
    if (node->body)
        region_clone(graph, rewriter, node->body, copy->body, prefix);
    if (node->otherwise)
        region_clone(graph, rewriter, node->otherwise, copy->otherwise, prefix);
    return copy;
}

Node *block_stand_in(Graph *trial, const Node *block)
{
    Node *copy = node_clone(trial, &(Rewriter){.arena = trial->arena}, block, NULL);
    copy->region = block->region;
    copy->previous = block->previous;
    copy->next = block->next;
    return copy;
}

void region_clone(Graph *graph, Rewriter *rewriter, const Region *source, Region *destination,
                  const char *prefix)
{
    destination->is_machine |= source->is_machine;
    for_each (transient, source->transients)
        transient_move(graph, redeclare(graph, rewriter, *transient), destination);
    for (const Node *block = source->first; block; block = block->next)
        region_append(graph, destination, node_clone(graph, rewriter, block, prefix));
    for_each (original, source->transitions) {
        Transition transition = *original;
        transition.from = counterpart(rewriter, transition.from);
        transition.to = counterpart(rewriter, transition.to);
        copy_vector(graph->arena, transition.assignments);
        rewrite_transition(rewriter, &transition);
        vector_push(graph->arena, &destination->transitions, transition);
    }
}

static Linkage *clone_linkage(Rewriter *rewriter, const Linkage *linkage)
{
    Arena *arena = rewriter->arena;
    Linkage *copy = arena_copy(arena, linkage, 1, sizeof *linkage);
    copy_vector(arena, copy->links);
    copy_vector(arena, copy->scans);
    copy_vector(arena, copy->requirements);
    for_each (link, copy->links) {
        copy_vector(arena, link->row_extents);
        for_each (extent, link->row_extents)
            *extent = rewrite_index(rewriter, *extent);
        link->origin = rewrite_index(rewriter, link->origin);
        link->begin = rewrite_index(rewriter, link->begin);
        link->end = rewrite_index(rewriter, link->end);
    }
    for_each (scan, copy->scans) {
        scan->begin = rewrite_index(rewriter, scan->begin);
        scan->end = rewrite_index(rewriter, scan->end);
        scan->from = rewrite_index(rewriter, scan->from);
        scan->below = rewrite_index(rewriter, scan->below);
        scan->condition = rewrite_expr(rewriter, scan->condition);
    }
    for_each (requirement, copy->requirements)
        *requirement = rewrite_expr(rewriter, *requirement);
    return copy;
}

Graph *graph_clone(Arena *arena, const Graph *graph)
{
    Graph *copy = graph_create(arena, graph->name);
    Region *body = copy->body;
    *copy = *graph;
    copy->arena = arena;
    copy->body = body;
    copy->labels = (Table){0};
    copy_vector(arena, copy->parameters);
    copy_vector(arena, copy->constants);
    copy_vector(arena, copy->functions);

    /* A parameter's shape may use a later parameter, so all are renamed before any is rewritten. */
    Rewriter rewriter = {.arena = arena, .scratch = arena_create(arena)};
    for_each (parameter, copy->parameters) {
        Variable *fresh = variable_copy(arena, *parameter);
        rewriter_rename(&rewriter, *parameter, fresh);
        *parameter = fresh;
    }
    for_each (parameter, copy->parameters)
        rewrite_shape(&rewriter, *parameter);
    if (graph->linkage)
        copy->linkage = clone_linkage(&rewriter, graph->linkage);
    region_clone(copy, &rewriter, graph->body, body, NULL);
    graph_inherit_numbering(copy, graph);
    arena_destroy(rewriter.scratch);
    return copy;
}
