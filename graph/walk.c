/* Moving around a graph without changing it. */
#include "graph/graph.h"

bool node_is_block(const Node *node)
{
    return node->kind <= NODE_JUMP;
}

Region *node_region(const Node *node)
{
    return node->state ? node->state->region : node->region;
}

Node *node_parent(const Node *node)
{
    const Region *region = node_region(node);
    return region ? region->owner : NULL;
}

bool node_contains(const Node *outer, const Node *inner)
{
    for (; inner; inner = node_parent(inner))
        if (inner == outer || inner->state == outer)
            return true;
    return false;
}

Node *region_statement_around(const Region *region, const Node *node)
{
    while (node && node_region(node) != region)
        node = node_parent(node);
    return (Node *)node;
}

bool region_contains(const Region *region, const Node *node)
{
    return region_statement_around(region, node) != NULL;
}

static Node *first_statement_from(Node *block)
{
    while (block && block->kind == NODE_STATE && !block->first)
        block = block->next;
    return block && block->kind == NODE_STATE ? block->first : block;
}

static Node *last_statement_until(Node *block)
{
    while (block && block->kind == NODE_STATE && !block->last)
        block = block->previous;
    return block && block->kind == NODE_STATE ? block->last : block;
}

Node *region_first_statement(const Region *region)
{
    return first_statement_from(region->first);
}

Node *region_last_statement(const Region *region)
{
    return last_statement_until(region->last);
}

Node *statement_next(const Node *statement)
{
    if (!statement->state)
        return first_statement_from(statement->next);
    return statement->next ? statement->next : first_statement_from(statement->state->next);
}

Node *statement_previous(const Node *statement)
{
    if (!statement->state)
        return last_statement_until(statement->previous);
    return statement->previous ? statement->previous
                               : last_statement_until(statement->state->previous);
}

Node *region_only_statement(const Region *region)
{
    Node *first = region_first_statement(region);
    return first && !region->is_machine && !statement_next(first) ? first : NULL;
}

bool statement_precedes(const Node *first, const Node *second)
{
    const Node *after_first = first, *after_second = second;
    while (first != second) {
        after_first = statement_next(after_first);
        if (!after_first || after_first == second)
            return after_first != NULL;
        after_second = statement_next(after_second);
        if (!after_second || after_second == first)
            return after_second == NULL;
    }
    return false;
}

static Node *first_inside(const Node *node)
{
    if (node->first)
        return node->first;
    if (node->body && node->body->first)
        return node->body->first;
    return node->otherwise ? node->otherwise->first : NULL;
}

/* The node after `node` in a walk that ends on leaving `region` or `root`. */
static Node *walk_next(const Region *region, const Node *root, const Node *node)
{
    Node *inside = first_inside(node);
    if (inside)
        return inside;
    while (node != root) {
        if (node->next)
            return node->next;
        if (node->state) {
            node = node->state;
            continue;
        }
        if (node->region == region)
            break;
        const Node *owner = node->region->owner;
        if (node->region == owner->body && owner->otherwise && owner->otherwise->first)
            return owner->otherwise->first;
        node = owner;
    }
    return NULL;
}

Node *region_walk_next(const Region *region, const Node *node)
{
    return !region ? NULL : node ? walk_next(region, NULL, node) : region->first;
}

NodeList region_nodes(Arena *arena, const Region *region)
{
    NodeList nodes = {0};
    for_each_node (node, region)
        vector_push(arena, &nodes, node);
    return nodes;
}

NodeList node_subtree(Arena *arena, const Node *root)
{
    NodeList nodes = {0};
    for (Node *node = (Node *)root; node; node = walk_next(NULL, root, node))
        vector_push(arena, &nodes, node);
    return nodes;
}

NodeList node_ancestors(Arena *arena, const Node *node)
{
    NodeList ancestors = {0};
    for (Node *outer = node_parent(node); outer; outer = node_parent(outer))
        ancestors.count++;
    ancestors.items = arena_array(arena, Node *, ancestors.count);
    int position = ancestors.capacity = ancestors.count;
    for (Node *outer = node_parent(node); outer; outer = node_parent(outer))
        ancestors.items[--position] = outer;
    return ancestors;
}

Node *node_escaping_jump(const Node *node)
{
    if (!node_is_block(node) || node->kind == NODE_STATE)
        return NULL;
    for (Node *inner = (Node *)node; inner; inner = walk_next(NULL, node, inner))
        if (inner->kind == NODE_JUMP && !node_contains(node, inner->target))
            return inner;
    return NULL;
}

Node *node_own_jump(const Node *node)
{
    for_each_node (inner, node->body)
        if (inner->kind == NODE_JUMP && inner->target == node)
            return inner;
    return NULL;
}

static void add_family(Arena *arena, const Graph *graph, Table *seen, GraphList *family)
{
    if (table_get(seen, graph))
        return;
    table_put(arena, seen, graph, graph);
    for_each_node (node, graph->body)
        if (node->callee)
            add_family(arena, node->callee, seen, family);
    vector_push(arena, family, graph);
}

GraphList graph_family(Arena *arena, const Graph *graph)
{
    GraphList family = {0};
    add_family(arena, graph, &(Table){0}, &family);
    return family;
}
