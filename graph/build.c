/* Making graphs, nodes and transients. */
#include "graph/graph.h"

static Region *region_create(Arena *arena, Node *owner)
{
    Region *region = arena_new(arena, Region);
    region->owner = owner;
    return region;
}

Graph *graph_create(Arena *arena, const char *name)
{
    Graph *graph = arena_new(arena, Graph);
    *graph = (Graph){
        .arena = arena, .name = arena_string(arena, name), .body = region_create(arena, NULL)};
    return graph;
}

Node *node_create(Graph *graph, NodeKind kind, const char *label, Location location)
{
    Node *node = arena_new(graph->arena, Node);
    graph->created++;
    node->kind = kind;
    node->location = location;
    if (kind != NODE_STATE && kind != NODE_JUMP && kind != NODE_TASKLET && kind != NODE_NESTED)
        node->body = region_create(graph->arena, node);
    if (kind == NODE_BRANCH)
        node->otherwise = region_create(graph->arena, node);
    node_set_label(graph, node, label);
    return node;
}

Node *tasklet_create(Graph *graph, const char *label, Assignment assignment)
{
    Node *node = node_create(graph, NODE_TASKLET, label, assignment.location);
    vector_push(graph->arena, &node->assignments, assignment);
    return node;
}

Node *loop_create(Graph *graph, const char *label, Location location, Range range)
{
    Node *node = node_create(graph, NODE_LOOP, label, location);
    vector_push(graph->arena, &node->ranges, range);
    return node;
}

Node *map_create(Graph *graph, const char *label, Location location, const Range *ranges, int count)
{
    Node *node = node_create(graph, NODE_MAP, label, location);
    for (int k = 0; k < count; k++)
        vector_push(graph->arena, &node->ranges, ranges[k]);
    return node;
}

Node *branch_create(Graph *graph, const char *label, Location location, const Expr *condition)
{
    Node *node = node_create(graph, NODE_BRANCH, label, location);
    node->condition = condition;
    return node;
}

Node *jump_create(Graph *graph, JumpKind jump, Node *target, Location location)
{
    Node *node = node_create(graph, NODE_JUMP, NULL, location);
    node->jump = jump;
    node->target = target;
    return node;
}

Variable *transient_create(Graph *graph, Region *region, const char *name, Type type, int rank,
                           const Index *const *shape)
{
    Variable *transient =
        variable_create(graph->arena, VARIABLE_TRANSIENT, name, type, rank, shape);
    transient_move(graph, transient, region);
    return transient;
}

void transient_move(Graph *graph, Variable *transient, Region *region)
{
    if (transient->region) {
        VariableList *declared = &transient->region->transients;
        int position = declared->count - 1;
        while (declared->items[position] != transient)
            position--;
        vector_remove(declared, position);
    }
    transient->region = region;
    if (region)
        vector_push(graph->arena, &region->transients, transient);
}

static bool is_same_signature(const Function *left, const Function *right)
{
    if (strcmp(left->name, right->name) != 0 || left->result != right->result ||
        left->is_pure != right->is_pure || left->fixed_count != right->fixed_count ||
        left->hidden_count != right->hidden_count ||
        left->parameters.count != right->parameters.count)
        return false;
    for (int p = 0; p < left->parameters.count; p++) {
        FunctionParameter one = left->parameters.items[p], other = right->parameters.items[p];
        if (one.type != other.type || one.is_pointer != other.is_pointer ||
            one.c_type != other.c_type || one.is_const != other.is_const)
            return false;
    }
    return true;
}

Function *graph_declare_function(Graph *graph, Function *function)
{
    for_each (known, graph->functions)
        if (is_same_signature(*known, function))
            return *known;
    vector_push(graph->arena, &graph->functions, function);
    return function;
}

const char *node_kind_name(NodeKind kind)
{
    static const char *const names[] = {
        [NODE_STATE] = "state",
        [NODE_LOOP] = "loop",
        [NODE_BRANCH] = "branch",
        [NODE_SCOPE] = "scope",
        [NODE_JUMP] = "jump",
        [NODE_TASKLET] = "tasklet",
        [NODE_MAP] = "map",
        [NODE_LIBRARY] = "library node",
        [NODE_NESTED] = "nested graph",
    };
    return names[kind];
}

const char *node_describe(Arena *arena, const Node *node)
{
    const char *kind = node_kind_name(node->kind);
    return node->label ? arena_format(arena, "%s '%s'", kind, node->label) : kind;
}
