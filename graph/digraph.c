/* The one adapter to igraph. */
#include "graph/digraph.h"

#include <igraph.h>
#include <pthread.h>

/* Some builds of igraph keep their error handler and clean-up stack in globals, so all calls take
   turns. This lock guards igraph's state; weir has none of its own. */
static pthread_mutex_t igraph_lock = PTHREAD_MUTEX_INITIALIZER;

typedef igraph_error_t Algorithm(const igraph_t *view, int start, igraph_vector_int_t *result);

static igraph_error_t build_view(const Digraph *digraph, igraph_t *view)
{
    igraph_vector_int_t ends;
    IGRAPH_CHECK(igraph_vector_int_init(&ends, 2 * (igraph_integer_t)digraph->arcs.count));
    igraph_integer_t position = 0;
    for_each (arc, digraph->arcs) {
        igraph_vector_int_set(&ends, position++, arc->from);
        igraph_vector_int_set(&ends, position++, arc->to);
    }
    igraph_error_t error = igraph_create(view, &ends, digraph->vertex_count, IGRAPH_DIRECTED);
    igraph_vector_int_destroy(&ends);
    return error;
}

/* Returns the algorithm's numbers, at most one for each vertex, followed by -1. The inputs are
   always valid, so igraph can only fail for want of memory. */
static int *run(Arena *arena, const Digraph *digraph, Algorithm *algorithm, int start)
{
    int *numbers = arena_array(arena, int, digraph->vertex_count + 1);
    pthread_mutex_lock(&igraph_lock);
    igraph_error_handler_t *handler = igraph_set_error_handler(igraph_error_handler_ignore);
    igraph_t view;
    igraph_vector_int_t result;
    bool succeeded = false;
    if (build_view(digraph, &view) == IGRAPH_SUCCESS) {
        if (igraph_vector_int_init(&result, 0) == IGRAPH_SUCCESS) {
            succeeded = algorithm(&view, start, &result) == IGRAPH_SUCCESS;
            for (int k = 0; k <= digraph->vertex_count; k++)
                numbers[k] = k < igraph_vector_int_size(&result)
                                 ? (int)igraph_vector_int_get(&result, k)
                                 : -1;
            igraph_vector_int_destroy(&result);
        }
        igraph_destroy(&view);
    }
    igraph_set_error_handler(handler);
    pthread_mutex_unlock(&igraph_lock);
    if (!succeeded)
        arena_exhausted(arena);
    return numbers;
}

static igraph_error_t sort_if_acyclic(const igraph_t *view, int start, igraph_vector_int_t *order)
{
    (void)start;
    igraph_bool_t is_acyclic;
    IGRAPH_CHECK(igraph_is_dag(view, &is_acyclic));
    return is_acyclic ? igraph_topological_sorting(view, order, IGRAPH_OUT) : IGRAPH_SUCCESS;
}

int *digraph_topological_order(Arena *arena, const Digraph *digraph)
{
    for_each (arc, digraph->arcs)
        if (arc->from == arc->to)
            return NULL;
    int *order = run(arena, digraph, sort_if_acyclic, 0);
    return digraph->vertex_count && order[0] < 0 ? NULL : order;
}

static igraph_error_t list_reachable(const igraph_t *view, int start, igraph_vector_int_t *reached)
{
    return igraph_subcomponent(view, reached, start, IGRAPH_OUT);
}

bool *digraph_reachable(Arena *arena, const Digraph *digraph, int start)
{
    bool *is_reached = arena_array(arena, bool, digraph->vertex_count);
    for (const int *vertex = run(arena, digraph, list_reachable, start); *vertex >= 0; vertex++)
        is_reached[*vertex] = true;
    return is_reached;
}

static igraph_error_t find_components(const igraph_t *view, int start,
                                      igraph_vector_int_t *membership)
{
    (void)start;
    return igraph_connected_components(view, membership, NULL, NULL, IGRAPH_STRONG);
}

typedef struct {
    VECTOR(int) successors;
    int waiting; /* arcs from components that have no number yet */
    int number;  /* from 1 */
} Component;

int *digraph_components(Arena *arena, const Digraph *digraph, int *component_count)
{
    int count = digraph->vertex_count;
    int *membership = run(arena, digraph, find_components, 0);
    Component *components = arena_array(arena, Component, count);
    for_each (arc, digraph->arcs)
        if (membership[arc->from] != membership[arc->to]) {
            vector_push(arena, &components[membership[arc->from]].successors, membership[arc->to]);
            components[membership[arc->to]].waiting++;
        }

    /* igraph's order depends on its version; this one keeps the vertices' own where it can. */
    *component_count = 0;
    for (int done = 0, vertex = 0; vertex < count;) {
        Component *component = &components[membership[vertex]];
        if (component->number || component->waiting) {
            done += vertex == done && component->number;
            vertex++;
            continue;
        }
        component->number = ++*component_count;
        for_each (successor, component->successors)
            components[*successor].waiting--;
        vertex = done;
    }
    for (int vertex = 0; vertex < count; vertex++)
        membership[vertex] = components[membership[vertex]].number - 1;
    return membership;
}

static igraph_error_t find_dominators(const igraph_t *view, int start,
                                      igraph_vector_int_t *dominators)
{
    return igraph_dominator_tree(view, start, dominators, NULL, NULL, IGRAPH_OUT);
}

int *digraph_dominators(Arena *arena, const Digraph *digraph, int start)
{
    int *dominators = run(arena, digraph, find_dominators, start);
    for (int vertex = 0; vertex < digraph->vertex_count; vertex++)
        if (dominators[vertex] < 0)
            dominators[vertex] = -1;
    return dominators;
}

Digraph machine_digraph(Arena *arena, const Region *machine, NodeList *blocks)
{
    *blocks = (NodeList){0};
    for (Node *block = machine->first; block; block = block->next)
        vector_push(arena, blocks, block);
    Table places = {0};
    for_each (block, *blocks)
        table_put(arena, &places, *block, block);
    Digraph digraph = {.vertex_count = blocks->count};
    for_each (transition, machine->transitions) {
        Node **from = table_get(&places, transition->from),
             **to = table_get(&places, transition->to);
        vector_push(arena, &digraph.arcs,
                    (Arc){(int)(from - blocks->items), (int)(to - blocks->items)});
    }
    return digraph;
}
