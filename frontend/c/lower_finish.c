/* The last touches to a lowered function: where its transients live, and its labels. */
#include "frontend/c/lowering.h"
#include "graph/access.h"

typedef struct {
    Graph *graph;
    Arena *arena;
    Table used;
} Placing;

/* A label splits a C block into several regions, but not the scope of its variables. */
static void note_use(Placing *placing, Variable *variable, const Node *node)
{
    if (variable->kind != VARIABLE_TRANSIENT)
        return;
    table_put(placing->arena, &placing->used, variable, variable);
    while (variable->region->owner && !region_contains(variable->region, node))
        transient_move(placing->graph, variable,
                       node_is_attached(placing->graph, variable->region->owner)
                           ? node_region(variable->region->owner)
                           : placing->graph->body);
}

static void note_uses(Placing *placing, const Node *node)
{
    VariableList variables = {0};
    for (int k = 0; node->callee && k < node->callee->parameters.count; k++) {
        const Argument *argument = &node->arguments[k];
        if (argument->index)
            index_collect_variables(placing->arena, argument->index, &variables);
        expr_collect_variables(placing->arena, argument->value, &variables);
        expr_collect_variables(placing->arena, argument->window.element, &variables);
    }
    for_each (variable, variables)
        note_use(placing, *variable, node);
    Effects effects = node->callee ? (Effects){0} : node_own_effects(placing->arena, node);
    for_each (access, effects.accesses)
        note_use(placing, access->array, node);
}

static void drop_unused(const Placing *placing, Region *region)
{
    int count = 0;
    for (int k = 0; region && k < region->transients.count; k++)
        if (table_get(&placing->used, region->transients.items[k]))
            region->transients.items[count++] = region->transients.items[k];
    if (region)
        region->transients.count = count;
}

static void place_transients(Graph *graph, Arena *arena)
{
    Placing placing = {.graph = graph, .arena = arena};
    for_each_node (node, graph->body)
        note_uses(&placing, node);
    drop_unused(&placing, graph->body);
    for_each_node (node, graph->body) {
        drop_unused(&placing, node->body);
        drop_unused(&placing, node->otherwise);
    }
}

/* The first array that is written inside, else the first scalar or callee, else NULL. */
static const char *subject_of(const Node *node)
{
    const char *subject = NULL;
    for_each_node (inner, node->body) {
        if (inner->callee && !subject)
            subject = inner->callee->name;
        for_each (assignment, inner->assignments) {
            const Expr *target = assignment->target;
            if (target && target->variable->rank)
                return target->variable->name;
            if (!subject)
                subject = target ? target->variable->name : assignment->value->function->name;
        }
    }
    return subject;
}

/* A loop inside another that writes the same is named after that and its own counter. */
static const char *loop_label(Arena *arena, Table *subjects, const Node *loop)
{
    const char *subject = subject_of(loop);
    table_put(arena, subjects, loop, subject ? subject : "loop");
    const Node *nest = NULL;
    for (const Node *outer = node_parent(loop); outer && subject; outer = node_parent(outer))
        if (outer->kind == NODE_LOOP && strcmp(table_get(subjects, outer), subject) == 0)
            nest = outer;
    if (!nest)
        return table_get(subjects, loop);
    return arena_format(arena, "%s.%s", nest->label,
                        loop->ranges.count ? loop->ranges.items[0].iterator->name : "while");
}

static const char *other_label(Arena *arena, const Node *node)
{
    if (node->kind != NODE_TASKLET)
        return node->kind == NODE_BRANCH ? "if" : "scope";
    const Assignment *assignment = node->assignments.items;
    const char *name = expr_is_callback(assignment->value) ? assignment->value->function->name
                                                           : assignment->target->variable->name;
    for (const Node *outer = node_parent(node); outer; outer = node_parent(outer))
        if (outer->kind == NODE_LOOP)
            return arena_format(arena, "%s.%s", outer->label,
                                assignment->target && assignment->target->variable->rank ? "body"
                                                                                         : name);
    return name;
}

/* Those who come first get the plain names: the source's own labels, loops and calls, the rest. */
static void assign_labels(Lowering *lowering, Arena *arena)
{
    Graph *graph = lowering->graph;
    Table subjects = {0};
    for_each_node (node, graph->body)
        node_set_label(graph, node, table_get(&lowering->names, node));
    for_each_node (node, graph->body) {
        const char *label = node->kind == NODE_LOOP ? loop_label(arena, &subjects, node)
                            : node->callee          ? node->callee->name
                                                    : NULL;
        if (!node->label)
            node_set_label(graph, node, label);
    }
    for_each_node (node, graph->body)
        if (!node->label && node->kind != NODE_STATE && node->kind != NODE_JUMP)
            node_set_label(graph, node, other_label(arena, node));
}

void c_finish(Lowering *lowering)
{
    Graph *graph = lowering->graph;
    Arena *arena = arena_create(lowering->family->scratch);
    if (graph->body->last && graph->body->last->kind == NODE_JUMP)
        node_delete(graph, graph->body->last);
    if (graph_census(arena, graph).nodes > NODE_LIMIT)
        c_refuse(lowering->family, graph->location, NULL,
                 "calls that expand to more than %d statements", NODE_LIMIT);
    place_transients(graph, arena);
    assign_labels(lowering, arena);
    arena_destroy(arena);
}
