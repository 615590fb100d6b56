/* An index from arrays to the nodes that touch them. Entries are added eagerly and dropped lazily.
 */
#include "transforms/uses.h"

#include "graph/edit.h"

struct Uses {
    Arena *parent;
    Arena *arena; /* NULL until counted */
    const Graph *graph;
    Table users; /* of NodeList */
};

Uses *uses_create(Arena *arena, const Graph *graph)
{
    Uses *uses = arena_new(arena, Uses);
    *uses = (Uses){.parent = arena, .graph = graph};
    return uses;
}

static void add(Uses *uses, const Variable *array, const Node *node)
{
    NodeList *users = table_get(&uses->users, array);
    if (!users) {
        users = arena_new(uses->arena, NodeList);
        table_put(uses->arena, &uses->users, array, users);
    }
    if (users->count == 0 || users->items[users->count - 1] != node)
        vector_push(uses->arena, users, (Node *)node);
}

static void add_transitions(Uses *uses, Arena *scratch, const Region *region)
{
    if (!region)
        return;
    Effects effects = transition_effects(scratch, region);
    for_each (access, effects.accesses)
        add(uses, access->array, access->node);
}

static void add_nodes(Uses *uses, Arena *scratch, NodeList nodes)
{
    for_each (node, nodes) {
        Effects effects = node_own_effects(scratch, *node);
        for_each (access, effects.accesses)
            add(uses, access->array, *node);
        /* A window is a use even if the callee never looks through it. */
        for (int k = 0; (*node)->callee && k < (*node)->callee->parameters.count; k++)
            if ((*node)->arguments[k].window.element)
                add(uses, (*node)->arguments[k].window.element->variable, *node);
        add_transitions(uses, scratch, (*node)->body);
        add_transitions(uses, scratch, (*node)->otherwise);
    }
}

static void count(Uses *uses)
{
    uses->arena = arena_create(uses->parent);
    Arena *scratch = arena_create(uses->arena);
    add_nodes(uses, scratch, region_nodes(scratch, uses->graph->body));
    add_transitions(uses, scratch, uses->graph->body);
    arena_destroy(scratch);
}

NodeList uses_of(Uses *uses, Arena *arena, const Variable *array)
{
    if (!uses->arena)
        count(uses);
    NodeList *users = table_get(&uses->users, array), result = {0};
    if (!users)
        return result;
    Table seen = {0};
    for_each (user, *users)
        if (!table_get(&seen, *user) && node_is_attached(uses->graph, *user)) {
            table_put(arena, &seen, *user, *user);
            users->items[result.count] = *user;
            vector_push(arena, &result, *user);
        }
    users->count = result.count;
    return result;
}

/* A block of a machine may stand for one of its transitions, which lies outside it. */
static bool may_be_transition(const Node *user)
{
    return user->region && user->region->is_machine;
}

static bool lies_inside(const Node *user, const Node *node)
{
    return node && node_contains(node, user) && !(user == node && may_be_transition(user));
}

static bool is_used_outside(Uses *uses, const Variable *array, const Node *first,
                            const Node *second, bool writes_count)
{
    Arena *scratch = arena_create(uses->parent);
    NodeList users = uses_of(uses, scratch, array);
    bool is_used = false;
    for (int k = 0; k < users.count && !is_used; k++) {
        const Node *user = users.items[k];
        if (lies_inside(user, first) || lies_inside(user, second))
            continue;
        Effects effects = writes_count ? (Effects){0} : node_own_effects(scratch, user);
        is_used = writes_count || may_be_transition(user) || effects_read(&effects, array);
    }
    arena_destroy(scratch);
    return is_used;
}

bool uses_confined(Uses *uses, const Variable *array, const Node *first, const Node *second)
{
    return !is_used_outside(uses, array, first, second, true);
}

bool uses_read_outside(Uses *uses, const Variable *array, const Node *first, const Node *second)
{
    return is_used_outside(uses, array, first, second, false);
}

const Node *uses_call_naming(Arena *arena, const Node *root, const Variable *array)
{
    NodeList nodes = node_subtree(arena, root);
    for_each (node, nodes)
        for (int k = 0; (*node)->callee && k < (*node)->callee->parameters.count; k++) {
            const Argument *argument = &(*node)->arguments[k];
            if (expr_mentions(argument->window.element, array) ||
                expr_mentions(argument->value, array) ||
                (argument->index && index_mentions(argument->index, array)))
                return *node;
        }
    return NULL;
}

void uses_note(Uses *uses, const Node *node)
{
    if (!uses->arena)
        return;
    Arena *scratch = arena_create(uses->arena);
    add_nodes(uses, scratch, node_subtree(scratch, node));
    arena_destroy(scratch);
}

void uses_forget(Uses *uses)
{
    arena_destroy(uses->arena);
    uses->arena = NULL;
    uses->users = (Table){0};
}
