/* Lifting a reducible state machine, along its dominator tree.

   A block with one way in is written at that transition. Any other block, and any that a loop
   leaves to, is written after a scope that holds all the ways to it, and is reached by a break. A
   transition back to a dominator is a continue. Then the jumps that lead where control would go
   anyway are dropped, which leaves plain loops and branches wherever the machine came from such. */
#include "graph/lift.h"

#include "graph/digraph.h"
#include "graph/edit.h"

/* A jump under more branches than this stays, so that a long run of early exits remains flat. */
enum { DROP_DEPTH_LIMIT = 6 };

typedef struct Block Block;
typedef VECTOR(Block *) BlockList;

struct Block {
    Node *node;
    const char *label;
    VECTOR(Transition) exits; /* that can be taken */
    BlockList sources;
    Block *dominator;
    int rank; /* in an order that all transitions follow but those back to a dominator */
    int entry_count;
    bool is_header;
    Block *header, *outer_header; /* of its innermost loop; for a header, of the next one out */
    BlockList joins, afters;      /* written after it, inside and outside its loop; by rank */
    Node *loop, *way_in;          /* that a continue or a break to it names */
};

typedef struct {
    Graph *graph;
    Arena *arena;
    Table blocks;
    BlockList all;
    Node *whole;
    NodeList branches, *loops;
} Lifter;

static Block *block_of(const Lifter *lifter, const Node *node)
{
    return table_get(&lifter->blocks, node);
}

static bool dominates(const Block *dominator, const Block *block)
{
    while (block && block != dominator)
        block = block->dominator;
    return block != NULL;
}

/* ---- The shape of the machine */

static bool always_leaves(const Block *block)
{
    return block->node->kind == NODE_JUMP ||
           (block->exits.count && !block->exits.items[block->exits.count - 1].condition);
}

static Digraph read_machine(Lifter *lifter, const Region *machine)
{
    for (Node *node = machine->first; node; node = node->next) {
        Block *block = arena_new(lifter->arena, Block);
        *block = (Block){
            .node = node, .label = node->label ? node->label : "block", .rank = lifter->all.count};
        table_put(lifter->arena, &lifter->blocks, node, block);
        vector_push(lifter->arena, &lifter->all, block);
    }
    Digraph digraph = {.vertex_count = lifter->all.count};
    for_each (transition, machine->transitions) {
        Block *from = block_of(lifter, transition->from);
        if (always_leaves(from))
            continue;
        vector_push(lifter->arena, &from->exits, *transition);
        vector_push(lifter->arena, &digraph.arcs,
                    (Arc){from->rank, block_of(lifter, transition->to)->rank});
    }
    return digraph;
}

/* Names two blocks at which a cycle of forward transitions is entered. */
static const char *two_entries(const Lifter *lifter, const Digraph *forward)
{
    int count;
    const int *components = digraph_components(lifter->arena, forward, &count);
    int *entries = arena_array(lifter->arena, int, count); /* one more than the vertex */
    for_each (arc, forward->arcs) {
        int *entry = &entries[components[arc->to]];
        if (components[arc->from] == components[arc->to])
            continue;
        if (*entry && *entry != arc->to + 1)
            return arena_format(
                lifter->arena, "a cycle is entered at both '%s' and '%s', and a loop has one entry",
                lifter->all.items[*entry - 1]->label, lifter->all.items[arc->to]->label);
        *entry = arc->to + 1;
    }
    return "a cycle has more than one entry";
}

/* Leaves in `all` the blocks that can be reached, by rank. */
static const char *order_blocks(Lifter *lifter, const Digraph *digraph)
{
    Block **blocks = lifter->all.items;
    const int *dominators = digraph_dominators(lifter->arena, digraph, 0);
    for (int k = 0; k < lifter->all.count; k++)
        blocks[k]->dominator = dominators[k] < 0 ? NULL : blocks[dominators[k]];
    Digraph forward = {.vertex_count = digraph->vertex_count};
    for_each (arc, digraph->arcs) {
        Block *from = blocks[arc->from], *to = blocks[arc->to];
        if (arc->from != 0 && !from->dominator)
            continue;
        vector_push(lifter->arena, &to->sources, from);
        if (dominates(to, from)) {
            to->is_header = true;
        } else {
            to->entry_count++;
            vector_push(lifter->arena, &forward.arcs, *arc);
        }
    }
    const int *order = digraph_topological_order(lifter->arena, &forward);
    if (!order)
        return two_entries(lifter, &forward);
    lifter->all = (BlockList){0};
    for (int k = 0; k < digraph->vertex_count; k++) {
        blocks[order[k]]->rank = k;
        if (order[k] == 0 || blocks[order[k]]->dominator)
            vector_push(lifter->arena, &lifter->all, blocks[order[k]]);
    }
    return NULL;
}

/* Marks the block, and all that leads to it from the header, as part of the header's loop. */
static void claim(Block *header, Block *block)
{
    if (block->header == header)
        return;
    block->header = header;
    for_each (source, block->sources)
        claim(header, *source);
}

static bool is_in_loop(const Block *block, const Block *header)
{
    const Block *around = block->header;
    while (around && around != header)
        around = around->outer_header;
    return around != NULL;
}

static void place_blocks(Lifter *lifter)
{
    /* Outer loops come first, so inner ones have the last word. */
    for_each (each, lifter->all) {
        Block *block = *each;
        if (!block->is_header)
            continue;
        block->outer_header = block->header;
        block->header = block;
        for_each (source, block->sources)
            if ((*source)->rank >= block->rank)
                claim(block, *source);
    }
    for_each (each, lifter->all) {
        Block *block = *each, *left = NULL;
        if (!block->dominator)
            continue;
        for (Block *header = block->dominator->header; header && !is_in_loop(block, header);
             header = header->outer_header)
            left = header;
        if (left)
            vector_push(lifter->arena, &left->afters, block);
        else if (block->entry_count > 1)
            vector_push(lifter->arena, &block->dominator->joins, block);
    }
}

/* ---- Dropping jumps */

/* Drops the jumps to `target` that are the last thing to happen in the region. */
static void drop_final_jumps(Graph *graph, Region *region, const Node *target, JumpKind jump,
                             int depth)
{
    Node *last = region->is_machine ? NULL : region_last_statement(region);
    if (!last || depth > DROP_DEPTH_LIMIT)
        return;
    if (last->kind == NODE_JUMP && last->target == target && last->jump == jump) {
        node_delete(graph, last);
    } else if (last->kind == NODE_BRANCH || last->kind == NODE_SCOPE) {
        drop_final_jumps(graph, last->body, target, jump, depth + 1);
        if (last->otherwise)
            drop_final_jumps(graph, last->otherwise, target, jump, depth + 1);
    } else if (last->kind == NODE_LOOP) {
        for_each_node (node, last->body)
            if (node->target == target && node->jump == jump) {
                node->target = last;
                node->jump = JUMP_BREAK;
            }
    }
}

static void close_scope(Graph *graph, Node *scope)
{
    drop_final_jumps(graph, scope->body, scope, JUMP_BREAK, 0);
    if (node_own_jump(scope))
        return;
    region_move_before(graph, scope->body, scope);
    node_delete(graph, scope);
}

static bool ends_in_jump(const Region *region)
{
    return region->last && region->last->kind == NODE_JUMP;
}

static void move_after(Graph *graph, Region *region, Node *anchor)
{
    while (region->last)
        node_insert_after(graph, anchor, region->last);
}

/* `if c { ...; jump } else { rest }` needs no else, and an empty arm comes second. */
static void flatten_branch(Graph *graph, Node *branch)
{
    Region *body = branch->body, *other = branch->otherwise;
    bool is_shorter = !ends_in_jump(body) || other->first == other->last ||
                      (other->first && other->first->next == other->last && body->first &&
                       body->first->next && body->first->next != body->last);
    if (!body->first || (ends_in_jump(other) && is_shorter)) {
        branch->body = other;
        branch->otherwise = body;
        branch->condition = expr_not(graph->arena, branch->condition);
    }
    if (ends_in_jump(branch->body))
        move_after(graph, branch->otherwise, branch);
    else if (!branch->body->first)
        node_delete(graph, branch);
}

/* `while true { if c { ...; break }; body }` is `while not c { body }; ...`. */
static void hoist_test(Graph *graph, Node *loop)
{
    Node *test = loop->body->first;
    if (!test || test->kind != NODE_BRANCH || test->otherwise->first || test->body->is_machine ||
        test->body->transients.count || test->otherwise->transients.count)
        return;
    Node *exit = test->body->last;
    if (!exit || exit->kind != NODE_JUMP)
        return;
    bool is_plain = exit == test->body->first && exit->target == loop && exit->jump == JUMP_BREAK;
    for_each_node (node, loop->body)
        if (!is_plain && node->target == loop &&
            (node->jump == JUMP_BREAK ? node != exit : node_contains(test, node)))
            return;
    if (exit->target == loop)
        node_delete(graph, exit);
    loop->condition = expr_not(graph->arena, test->condition);
    move_after(graph, test->body, loop);
    node_delete(graph, test);
}

/* ---- Writing the chain */

static void write_block(Lifter *lifter, Block *block, Region *region);

static const char *label_for(const Lifter *lifter, const Block *block, const char *role)
{
    return arena_format(lifter->arena, "%s.%s", block->label, role);
}

static void write_transition(Lifter *lifter, const Block *from, const Transition *transition,
                             Region *region)
{
    Graph *graph = lifter->graph;
    Location location = transition->location;
    if (transition->assignments.count) {
        Node *tasklet = node_create(graph, NODE_TASKLET, label_for(lifter, from, "set"), location);
        tasklet->assignments = transition->assignments;
        region_append(graph, region, tasklet);
    }
    Block *to = block_of(lifter, transition->to);
    if (to->rank <= from->rank)
        region_append(graph, region, jump_create(graph, JUMP_CONTINUE, to->loop, location));
    else if (to->way_in)
        region_append(graph, region, jump_create(graph, JUMP_BREAK, to->way_in, location));
    else
        write_block(lifter, to, region);
}

static void write_exits(Lifter *lifter, Block *block, Region *region)
{
    Graph *graph = lifter->graph;
    bool may_end = !always_leaves(block);
    Location location = block->node->location;
    if (block->node->kind == NODE_STATE && !block->node->first)
        node_delete(graph, block->node);
    else
        region_append(graph, region, block->node);
    for_each (transition, block->exits) {
        Region *taken = region;
        if (transition->condition) {
            Node *branch = branch_create(graph, label_for(lifter, block, "if"),
                                         transition->location, transition->condition);
            vector_push(lifter->arena, &lifter->branches, branch);
            region_append(graph, region, branch);
            taken = branch->body;
            region = branch->otherwise;
        }
        write_transition(lifter, block, transition, taken);
    }
    if (may_end)
        region_append(graph, region, jump_create(graph, JUMP_BREAK, lifter->whole, location));
}

/* Opens a scope for each later block, the last outermost; returns the innermost region. */
static Region *open_scopes(Lifter *lifter, BlockList later, Region *region)
{
    for (int k = later.count - 1; k >= 0; k--) {
        Block *block = later.items[k];
        block->way_in = node_create(lifter->graph, NODE_SCOPE, label_for(lifter, block, "before"),
                                    block->node->location);
        region_append(lifter->graph, region, block->way_in);
        region = block->way_in->body;
    }
    return region;
}

static void write_later(Lifter *lifter, BlockList later)
{
    for_each (block, later) {
        Region *region = (*block)->way_in->region;
        close_scope(lifter->graph, (*block)->way_in);
        write_block(lifter, *block, region);
    }
}

static void write_block(Lifter *lifter, Block *block, Region *region)
{
    Graph *graph = lifter->graph;
    region = open_scopes(lifter, block->afters, region);
    if (block->is_header) {
        block->loop =
            node_create(graph, NODE_LOOP, label_for(lifter, block, "loop"), block->node->location);
        block->loop->condition = expr_bool(graph->arena, true);
        region_append(graph, region, block->loop);
        region = block->loop->body;
    }
    write_exits(lifter, block, open_scopes(lifter, block->joins, region));
    write_later(lifter, block->joins);
    if (block->is_header) {
        drop_final_jumps(graph, block->loop->body, block->loop, JUMP_CONTINUE, 0);
        vector_push(lifter->arena, lifter->loops, block->loop);
    }
    write_later(lifter, block->afters);
}

/* A last transition whose condition is the opposite of the one before always holds. */
static void drop_opposite_test(Arena *arena, Block *block)
{
    if (block->exits.count < 2)
        return;
    Transition *last = &block->exits.items[block->exits.count - 1];
    if (last->condition && (expr_equal(last->condition, expr_not(arena, last[-1].condition)) ||
                            expr_equal(last[-1].condition, expr_not(arena, last->condition))))
        last->condition = NULL;
}

const char *lift_machine(Graph *graph, Arena *scratch, Region *machine, NodeList *loops)
{
    Lifter lifter = {.graph = graph, .arena = scratch, .loops = loops};
    Digraph digraph = read_machine(&lifter, machine);
    if (digraph.vertex_count + digraph.arcs.count > LIFT_SIZE_LIMIT)
        return arena_format(scratch, "it has more than %d blocks and transitions", LIFT_SIZE_LIMIT);
    const char *fault = machine->first ? order_blocks(&lifter, &digraph) : NULL;
    if (fault)
        return fault;
    machine->is_machine = false;
    machine->transitions.count = 0;
    if (!machine->first)
        return NULL;
    place_blocks(&lifter);
    for_each (block, lifter.all) {
        drop_opposite_test(scratch, *block);
        node_detach(graph, (*block)->node);
    }
    while (machine->first)
        node_delete(graph, machine->first);

    const Block *start = lifter.all.items[0];
    lifter.whole =
        node_create(graph, NODE_SCOPE, label_for(&lifter, start, "machine"), start->node->location);
    region_append(graph, machine, lifter.whole);
    write_block(&lifter, lifter.all.items[0], lifter.whole->body);
    close_scope(graph, lifter.whole);
    for (int k = lifter.branches.count - 1; k >= 0; k--)
        flatten_branch(graph, lifter.branches.items[k]);
    for_each (loop, *loops)
        hoist_test(graph, *loop);
    return NULL;
}
