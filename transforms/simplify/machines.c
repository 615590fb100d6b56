/* Removes the transitions that are never taken and the blocks that are never reached, fuses states
   that only lead to each other, and turns a machine with one path into a chain. */
#include "graph/digraph.h"
#include "transforms/simplify/passes.h"

/* Removes the transitions whose source was set to NULL. */
static void sweep_transitions(Simplifier *simplifier, Region *machine)
{
    int kept = 0;
    for_each (transition, machine->transitions)
        if (transition->from)
            machine->transitions.items[kept++] = *transition;
    simplifier->changed |= kept < machine->transitions.count;
    machine->transitions.count = kept;
}

static void remove_untaken(Simplifier *simplifier, Region *machine)
{
    Table settled = {0}; /* blocks that an earlier transition always leaves */
    for_each (transition, machine->transitions) {
        Value truth = {.integer = true};
        if (transition->condition && expr_is_constant(transition->condition, &truth)) {
            transition->condition = NULL;
            simplifier->changed = true;
        }
        if (!truth.integer || transition->from->kind == NODE_JUMP ||
            table_get(&settled, transition->from))
            transition->from = NULL;
        else if (!transition->condition)
            table_put(simplifier->scratch, &settled, transition->from, transition);
    }
    sweep_transitions(simplifier, machine);
}

static void remove_unreachable(Simplifier *simplifier, Region *machine)
{
    NodeList blocks = {0};
    Digraph digraph = machine_digraph(simplifier->scratch, machine, &blocks);
    const bool *is_reachable = digraph_reachable(simplifier->scratch, &digraph, 0);
    Table lost = {0};
    for (int b = 0; b < blocks.count; b++)
        if (!is_reachable[b])
            table_put(simplifier->scratch, &lost, blocks.items[b], blocks.items[b]);
    for_each (transition, machine->transitions)
        if (table_get(&lost, transition->from))
            transition->from = NULL;
    sweep_transitions(simplifier, machine);
    for_each (entry, lost.entries)
        simplifier_delete(simplifier, entry->value);
}

typedef struct {
    int entry_count; /* starting the machine is an entry */
    VECTOR(Transition *) exits;
} Junction;

static Table find_junctions(Arena *arena, const Region *machine)
{
    Table junctions = {0};
    for (const Node *block = machine->first; block; block = block->next) {
        Junction *junction = arena_new(arena, Junction);
        junction->entry_count = block == machine->first;
        table_put(arena, &junctions, block, junction);
    }
    for_each (transition, machine->transitions) {
        Junction *from = table_get(&junctions, transition->from);
        Junction *to = table_get(&junctions, transition->to);
        vector_push(arena, &from->exits, transition);
        to->entry_count++;
    }
    return junctions;
}

/* The transition that is always taken from a block, if nothing else leads where it does. */
static Transition *private_exit(const Table *junctions, const Node *block)
{
    const Junction *junction = table_get(junctions, block);
    if (junction->exits.count != 1 || junction->exits.items[0]->condition)
        return NULL;
    const Junction *next = table_get(junctions, junction->exits.items[0]->to);
    return next->entry_count == 1 ? junction->exits.items[0] : NULL;
}

/* A tasklet that makes the assignments of a transition, or NULL if it has none. */
static Node *transition_tasklet(Graph *graph, const Transition *transition)
{
    if (!transition->assignments.count)
        return NULL;
    const Expr *target = transition->assignments.items[0].target;
    Node *tasklet = node_create(graph, NODE_TASKLET, target ? target->variable->name : "assign",
                                transition->location);
    tasklet->assignments = transition->assignments;
    return tasklet;
}

static bool is_one_path(const Table *junctions, const Region *machine)
{
    for_each (transition, machine->transitions)
        if (!private_exit(junctions, transition->from))
            return false;
    return true;
}

static void make_chain(Simplifier *simplifier, const Table *junctions, Region *machine)
{
    Graph *graph = simplifier->graph;
    machine->is_machine = false;
    machine->transitions.count = 0;
    for (Node *block = machine->first; block;) {
        const Transition *transition = private_exit(junctions, block);
        Node *tasklet = transition ? transition_tasklet(graph, transition) : NULL;
        region_append(graph, machine, block);
        if (tasklet)
            region_append(graph, machine, tasklet);
        block = transition ? transition->to : NULL;
    }
    simplifier->changed = true;
}

static void fuse_states(Simplifier *simplifier, const Table *junctions, Region *machine)
{
    Graph *graph = simplifier->graph;
    NodeList emptied = {0};
    for (Node *state = machine->first; state; state = state->next) {
        Junction *junction = table_get(junctions, state);
        Transition *exit;
        while (state->kind == NODE_STATE && (exit = private_exit(junctions, state)) &&
               exit->to->kind == NODE_STATE) {
            Node *tasklet = transition_tasklet(graph, exit);
            if (tasklet)
                state_append(graph, state, tasklet);
            while (exit->to->first)
                state_append(graph, state, exit->to->first);
            Junction *next = table_get(junctions, exit->to);
            junction->exits = next->exits;
            next->exits.count = 0;
            for_each (inherited, junction->exits)
                (*inherited)->from = state;
            exit->from = NULL;
            vector_push(simplifier->scratch, &emptied, exit->to);
        }
    }
    sweep_transitions(simplifier, machine);
    for_each (state, emptied)
        simplifier_delete(simplifier, *state);
}

void simplify_machines(Simplifier *simplifier)
{
    RegionList regions = simplifier_regions(simplifier);
    for (int r = regions.count - 1; r >= 0; r--) {
        Region *machine = regions.items[r];
        if (!machine->is_machine)
            continue;
        remove_untaken(simplifier, machine);
        if (machine->first)
            remove_unreachable(simplifier, machine);
        Table junctions = find_junctions(simplifier->scratch, machine);
        if (is_one_path(&junctions, machine))
            make_chain(simplifier, &junctions, machine);
        else
            fuse_states(simplifier, &junctions, machine);
    }
}
