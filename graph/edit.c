/* Changing the shape of a graph. */
#include "graph/edit.h"

/* Links `node` after `previous`, or first if that is NULL, in the list that `first` heads. */
static void link_after(Node **first, Node **last, Node *previous, Node *node)
{
    node->previous = previous;
    node->next = previous ? previous->next : *first;
    *(previous ? &previous->next : first) = node;
    *(node->next ? &node->next->previous : last) = node;
}

static void link_block(Region *region, Node *previous, Node *block)
{
    block->region = region;
    link_after(&region->first, &region->last, previous, block);
}

static void link_compute(Node *state, Node *previous, Node *node)
{
    node->state = state;
    link_after(&state->first, &state->last, previous, node);
}

static void unlink_node(Node *node)
{
    if (!node->state && !node->region)
        return;
    Node **first = node->state ? &node->state->first : &node->region->first;
    Node **last = node->state ? &node->state->last : &node->region->last;
    *(node->previous ? &node->previous->next : first) = node->next;
    *(node->next ? &node->next->previous : last) = node->previous;
    node->previous = node->next = node->state = NULL;
    node->region = NULL;
}

static bool is_in_machine(const Node *block)
{
    return block->region && block->region->is_machine;
}

/* Puts a detached block in the place of another, in its region's transitions too. */
static void exchange_block(Node *block, Node *replacement)
{
    for_each (transition, block->region->transitions) {
        if (transition->from == block)
            transition->from = replacement;
        if (transition->to == block)
            transition->to = replacement;
    }
    link_block(block->region, block, replacement);
    unlink_node(block);
}

static Node *scope_around(Graph *graph, const Node *block)
{
    const char *label =
        block->label ? arena_format(graph->arena, "%s.scope", block->label) : "scope";
    return node_create(graph, NODE_SCOPE, label, block->location);
}

static void ensure_in_chain(Graph *graph, Node *block)
{
    if (!is_in_machine(block))
        return;
    Node *scope = scope_around(graph, block);
    exchange_block(block, scope);
    link_block(scope->body, NULL, block);
}

static void move_blocks(Region *source, Region *destination, Node *previous)
{
    for (Node *block; (block = source->first); previous = block) {
        unlink_node(block);
        link_block(destination, previous, block);
    }
}

static void move_machine(Region *source, Region *empty)
{
    move_blocks(source, empty, NULL);
    empty->is_machine = true;
    empty->transitions = source->transitions;
    source->is_machine = false;
    memset(&source->transitions, 0, sizeof source->transitions);
}

/* Leaves a machine as a chain of one scope that holds it. */
static void enclose_machine(Graph *graph, Region *region)
{
    if (!region->is_machine)
        return;
    Node *scope = node_create(graph, NODE_SCOPE, "machine",
                              region->first ? region->first->location : NOWHERE);
    move_machine(region, scope->body);
    link_block(region, NULL, scope);
}

/* Puts a detached node after the block `previous` of a region, or at its start. A compute node
   joins `neighbour` if that is a state. */
static void place_among_blocks(Graph *graph, Region *region, Node *previous, Node *neighbour,
                               Node *node)
{
    if (node_is_block(node)) {
        link_block(region, previous, node);
    } else if (neighbour && neighbour->kind == NODE_STATE) {
        link_compute(neighbour, neighbour == previous ? neighbour->last : NULL, node);
    } else {
        /* Every block of a machine needs a label for its transitions to name. */
        Node *state =
            node_create(graph, NODE_STATE, region->is_machine ? "state" : NULL, node->location);
        link_block(region, previous, state);
        link_compute(state, NULL, node);
    }
}

void region_append(Graph *graph, Region *region, Node *node)
{
    node_detach(graph, node);
    place_among_blocks(graph, region, region->last, region->last, node);
}

void region_prepend(Graph *graph, Region *region, Node *node)
{
    node_detach(graph, node);
    /* The first block of a machine may be entered again, so the machine as a whole comes second. */
    if (region->first)
        enclose_machine(graph, region);
    place_among_blocks(graph, region, NULL, region->first, node);
}

void state_append(Graph *graph, Node *state, Node *node)
{
    node_detach(graph, node);
    link_compute(state, state->last, node);
}

Node *state_split_before(Graph *graph, Node *node)
{
    Node *state = node->state;
    if (!node->previous)
        return state;
    ensure_in_chain(graph, state);
    Node *rest = node_create(graph, NODE_STATE, NULL, node->location);
    link_block(state->region, state, rest);
    for (Node *next; node; node = next) {
        next = node->next;
        unlink_node(node);
        link_compute(rest, rest->last, node);
    }
    return rest;
}

void node_insert_before(Graph *graph, Node *anchor, Node *node)
{
    node_detach(graph, node);
    if (anchor->state && !node_is_block(node)) {
        link_compute(anchor->state, anchor->previous, node);
        return;
    }
    Node *block = anchor->state ? state_split_before(graph, anchor) : anchor;
    ensure_in_chain(graph, block);
    place_among_blocks(graph, block->region, block->previous, block->previous, node);
}

void node_insert_after(Graph *graph, Node *anchor, Node *node)
{
    node_detach(graph, node);
    if (anchor->state && !node_is_block(node)) {
        link_compute(anchor->state, anchor, node);
        return;
    }
    if (anchor->state && anchor->next)
        state_split_before(graph, anchor->next);
    Node *block = anchor->state ? anchor->state : anchor;
    ensure_in_chain(graph, block);
    place_among_blocks(graph, block->region, block, block->next, node);
}

static bool has_transition(const Node *block)
{
    for_each (transition, block->region->transitions)
        if (transition->from == block || transition->to == block)
            return true;
    return false;
}

void node_detach(Graph *graph, Node *node)
{
    if (is_in_machine(node) && (has_transition(node) || (!node->previous && node->next))) {
        exchange_block(node, node_create(graph, NODE_STATE, "state", node->location));
        return;
    }
    Node *state = node->state;
    unlink_node(node);
    if (state && !state->first && state->region && !is_in_machine(state))
        node_delete(graph, state);
}

static void release_labels(Graph *graph, Node *node)
{
    const char *label = node->label;
    node_set_label(graph, node, NULL);
    node->label = label; /* for whoever takes its place to reuse */
    for (Node *inner = node->first; inner; inner = inner->next)
        release_labels(graph, inner);
    const Region *regions[] = {node->body, node->otherwise};
    for (int k = 0; k < COUNT_OF(regions); k++)
        for (Node *inner = regions[k] ? regions[k]->first : NULL; inner; inner = inner->next)
            release_labels(graph, inner);
}

void node_delete(Graph *graph, Node *node)
{
    node_detach(graph, node);
    release_labels(graph, node);
}

/* Puts `replacement` in the place of `node`, which is left detached. */
static void take_place(Graph *graph, Node *node, Node *replacement)
{
    node_detach(graph, replacement);
    if (is_in_machine(node) && node_is_block(replacement) && replacement->label) {
        exchange_block(node, replacement);
        return;
    }
    node_insert_before(graph, node, replacement);
    node_detach(graph, node);
}

void node_replace(Graph *graph, Node *node, Node *replacement)
{
    take_place(graph, node, replacement);
    release_labels(graph, node);
}

void node_wrap(Graph *graph, Node *node, Node *wrapper)
{
    take_place(graph, node, wrapper);
    region_append(graph, wrapper->body, node);
}

static void move_transients(Graph *graph, Region *source, Region *destination)
{
    for_each (transient, source->transients) {
        (*transient)->region = destination;
        vector_push(graph->arena, &destination->transients, *transient);
    }
    source->transients = (VariableList){0};
}

void region_move_before(Graph *graph, Region *source, Node *anchor)
{
    enclose_machine(graph, source);
    if (anchor->state && source->first == source->last && source->first &&
        source->first->kind == NODE_STATE) {
        for (Node *node; source->first && (node = source->first->first);)
            node_insert_before(graph, anchor, node);
        if (source->first)
            node_delete(graph, source->first);
    } else if (source->first) {
        Node *block = anchor->state ? state_split_before(graph, anchor) : anchor;
        ensure_in_chain(graph, block);
        move_blocks(source, block->region, block->previous);
    }
    move_transients(graph, source, node_region(anchor));
}

void region_move_to_end(Graph *graph, Region *source, Region *destination)
{
    enclose_machine(graph, destination);
    if (source->is_machine && !destination->first) {
        move_machine(source, destination);
    } else {
        enclose_machine(graph, source);
        move_blocks(source, destination, destination->last);
    }
    move_transients(graph, source, destination);
}

bool region_fuse_states(Graph *graph, Region *region)
{
    bool has_fused = false;
    for (Node *state = region->is_machine ? NULL : region->first; state; state = state->next)
        while (state->kind == NODE_STATE && state->next && state->next->kind == NODE_STATE) {
            Node *later = state->next;
            for (Node *node; (node = later->first);) {
                unlink_node(node);
                link_compute(state, state->last, node);
            }
            node_delete(graph, later);
            has_fused = true;
        }
    return has_fused;
}

bool node_is_attached(const Graph *graph, const Node *node)
{
    return region_contains(graph->body, node);
}
