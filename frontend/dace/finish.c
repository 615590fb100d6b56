/* Tidies what was read: no scope that only held a block, ranges for counted loops, and no trace of
   the symbols that counted them. */
#include "frontend/dace/reader.h"

#include "graph/access.h"
#include "graph/counting.h"
#include "graph/edit.h"

/* Outermost first, so that each node moves once. */
static void dissolve_wrappers(Reader *reader)
{
    Graph *graph = reader->graph;
    Table targets = {0};
    for_each_node (node, graph->body)
        if (node->target)
            table_put(reader->scratch, &targets, node->target, node);
    for_each (item, reader->wrappers) {
        Node *scope = *item;
        if (table_get(&targets, scope) || scope->body->is_machine ||
            !node_is_attached(graph, scope) || scope->region->is_machine)
            continue;
        region_move_before(graph, scope->body, scope);
        node_delete(graph, scope);
    }
    reader->wrappers.count = 0;
}

/* A guard state leaves `while true { if done: break; ... }`, which is `while not done`. */
static void take_condition(Graph *graph, Node *loop)
{
    Node *guard = region_first_statement(loop->body);
    if (!expr_equal(loop->condition, expr_bool(graph->arena, true)) || loop->body->is_machine ||
        !guard || guard->kind != NODE_BRANCH)
        return;
    Node *jump = region_only_statement(guard->body);
    if (!jump || jump->target != loop || jump->jump != JUMP_BREAK || guard->otherwise->first)
        return;
    for_each (transient, loop->body->transients)
        if (expr_mentions(guard->condition, *transient))
            return;
    loop->condition = expr_not(graph->arena, guard->condition);
    node_delete(graph, guard);
}

static void take_conditions(Reader *reader)
{
    NodeList nodes = region_nodes(reader->scratch, reader->graph->body);
    for_each (node, nodes)
        if ((*node)->kind == NODE_LOOP)
            take_condition(reader->graph, *node);
}

/* Outer loops first, so that an inner one may start from an outer one's iterator. */
static void count_loops(Reader *reader)
{
    NodeList nodes = region_nodes(reader->scratch, reader->graph->body);
    for_each (node, nodes) {
        if ((*node)->kind != NODE_LOOP || !(*node)->condition)
            continue;
        Arena *scratch = arena_create(reader->scratch);
        Counter counter;
        if (!counter_find(reader->graph, scratch, *node, &counter))
            counter_make_range(reader->graph, scratch, *node, &counter);
        arena_destroy(scratch);
    }
}

static void drop_assignments(Graph *graph, Node *node, const Table *unread)
{
    for (int k = node->assignments.count - 1; k >= 0; k--)
        if (table_get(unread, node->assignments.items[k].target->variable))
            vector_remove(&node->assignments, k);
    if (node->kind == NODE_TASKLET && node->assignments.count == 0)
        node_delete(graph, node);
}

static void drop_declarations(Region *region, const Table *unread)
{
    int kept = 0;
    for_each (transient, region->transients)
        if (!table_get(unread, *transient))
            region->transients.items[kept++] = *transient;
    region->transients.count = kept;
}

static void drop_unread_symbols(Reader *reader)
{
    Graph *graph = reader->graph;
    Table unread = {0};
    for_each (scalar, reader->mutables)
        table_put(reader->scratch, &unread, *scalar, *scalar);
    Effects effects = region_effects(reader->scratch, graph->body);
    for_each (access, effects.accesses)
        if (access_reads(access) || access->is_on_transition)
            table_put(reader->scratch, &unread, access->array, NULL);
    NodeList nodes = region_nodes(reader->scratch, graph->body);
    drop_declarations(graph->body, &unread);
    for_each (node, nodes) {
        if ((*node)->body)
            drop_declarations((*node)->body, &unread);
        if ((*node)->otherwise)
            drop_declarations((*node)->otherwise, &unread);
        drop_assignments(graph, *node, &unread);
    }
}

/* Lifting names its branches and tasklets after the wrappers, which are gone. */
static void shorten_labels(Reader *reader)
{
    for_each_node (node, reader->graph->body) {
        const char *middle = node->label ? strstr(node->label, ".block") : NULL;
        const char *end = middle ? strchr(middle + 1, '.') : NULL;
        if (end)
            node_set_label(reader->graph, node,
                           arena_format(reader->scratch, "%.*s%s", (int)(middle - node->label),
                                        node->label, end));
    }
}

static void fuse_states(Reader *reader)
{
    Graph *graph = reader->graph;
    NodeList nodes = region_nodes(reader->scratch, graph->body);
    region_fuse_states(graph, graph->body);
    for_each (node, nodes) {
        if ((*node)->body)
            region_fuse_states(graph, (*node)->body);
        if ((*node)->otherwise)
            region_fuse_states(graph, (*node)->otherwise);
    }
}

void dace_finish(Reader *reader)
{
    dissolve_wrappers(reader);
    take_conditions(reader);
    dace_start_mutables(reader);
    dace_place_sized(reader);
    if (reader->has_failed)
        return;
    dissolve_wrappers(reader);
    for_each (entry, reader->ordered.entries)
        dace_turn_into_loops(reader->graph, entry->value);
    count_loops(reader);
    drop_unread_symbols(reader);
    dace_drop_unit_ranges(reader);
    dace_floor_ends(reader);
    dace_anchor_slices(reader);
    dace_name_powers(reader);
    fuse_states(reader);
    shorten_labels(reader);
    dace_declare_free_symbols(reader);
}
