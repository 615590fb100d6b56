/* Links the nodes of a state, follows edges across maps, and orders each scope. */
#include "frontend/dace/dataflow.h"

/* How many ready nodes are looked at for one that overwrites nothing still to be read. */
enum { LOOKAHEAD = 32 };

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && strcmp(text + length - tail, ending) == 0;
}

static const Edge *edge_at(EdgeList edges, bool is_input, const char *prefix, const char *name)
{
    size_t length = strlen(prefix);
    for_each (edge, edges) {
        const char *connector = is_input ? (*edge)->to_connector : (*edge)->from_connector;
        if (strncmp(connector, prefix, length) == 0 && strcmp(connector + length, name) == 0)
            return *edge;
    }
    return NULL;
}

Vertex *dataflow_source(const Edge *edge)
{
    for (int depth = 0; depth < 2 * NESTING_LIMIT; depth++) {
        const Edge *outer =
            edge->from->kind == VERTEX_ENTRY && strncmp(edge->from_connector, "OUT_", 4) == 0
                ? edge_at(edge->from->inputs, true, "IN_", edge->from_connector + 4)
                : NULL;
        if (!outer)
            break;
        edge = outer;
    }
    return edge->from;
}

Vertex *dataflow_destination(const Edge *edge)
{
    for (int depth = 0; depth < 2 * NESTING_LIMIT; depth++) {
        const Edge *outer =
            edge->to->kind == VERTEX_EXIT && strncmp(edge->to_connector, "IN_", 3) == 0
                ? edge_at(edge->to->outputs, false, "OUT_", edge->to_connector + 3)
                : NULL;
        if (!outer)
            break;
        edge = outer;
    }
    return edge->to;
}

Vertex *dataflow_viewed(const Vertex *view)
{
    const Edge *edge = view->view_edge;
    return !edge ? NULL : edge->to == view ? dataflow_source(edge) : dataflow_destination(edge);
}

const Container *dataflow_owner(const Vertex *access)
{
    for (int depth = 0; access->view_edge && depth < NESTING_LIMIT; depth++)
        access = dataflow_viewed(access);
    return access->container;
}

static const Edge *only_data_edge(EdgeList edges)
{
    const Edge *found = NULL;
    for_each (edge, edges) {
        if (*(*edge)->data && found)
            return NULL;
        found = *(*edge)->data ? *edge : found;
    }
    return found;
}

/* Without a connector that says so, it is the one edge that leads to another access node. */
static const Edge *find_view_edge(const Vertex *view)
{
    const Edge *in = edge_at(view->inputs, true, "views", "");
    const Edge *out = edge_at(view->outputs, false, "views", "");
    if (!in && !out) {
        in = only_data_edge(view->inputs);
        out = only_data_edge(view->outputs);
    }
    in = in && dataflow_source(in)->container ? in : NULL;
    out = out && dataflow_destination(out)->container ? out : NULL;
    if (in && out && strcmp(in->data, view->container->name) == 0)
        return out;
    return in ? in : out;
}

static void link_vertex(Reader *reader, State *state, Vertex *vertices, int count, Vertex *vertex)
{
    const json_t *scope = document_field(vertex->json, "scope_entry");
    int entry = document_reference(scope, count);
    if (scope ? entry < 0 || vertices[entry].kind != VERTEX_ENTRY : vertex->kind == VERTEX_EXIT) {
        dace_fail(reader, "the scope_entry of node %d is not the entry of a map",
                  (int)(vertex - vertices));
        return;
    }
    vertex->entry = scope ? &vertices[entry] : NULL;
    if (vertex->kind == VERTEX_EXIT) {
        vertices[entry].exit = vertex;
        return;
    }
    vector_push(reader->scratch, scope ? &vertices[entry].members : &state->members, vertex);
    state->unread++;
    if (vertex->kind != VERTEX_ACCESS)
        return;
    const char *name = document_string(document_attribute(vertex->json, "data"));
    vertex->container = dace_container(reader, name);
    if (!vertex->container && strchr(name, '.'))
        dace_refuse(reader, "'%s', a member of a structure", name);
    else if (!vertex->container)
        dace_fail(reader, "there is no array '%s'", name);
}

static void link_edge(Reader *reader, Vertex *vertices, int count, const json_t *json)
{
    int from = document_reference(document_field(json, "src"), count);
    int to = document_reference(document_field(json, "dst"), count);
    if (from < 0 || to < 0) {
        dace_fail(reader, "an edge does not join two of its nodes");
        return;
    }
    Edge *edge = arena_new(reader->scratch, Edge);
    const json_t *memlet = document_attribute(json, "data");
    *edge = (Edge){&vertices[from],
                   &vertices[to],
                   document_string(document_field(json, "src_connector")),
                   document_string(document_field(json, "dst_connector")),
                   memlet,
                   document_string(document_attribute(memlet, "data"))};
    vector_push(reader->scratch, &edge->from->outputs, edge);
    vector_push(reader->scratch, &edge->to->inputs, edge);
    if (*edge->data && edge->from->kind == VERTEX_ENTRY && edge->to->kind == VERTEX_EXIT)
        dace_refuse(reader, "a copy from the entry of a map straight to its exit");
    if (edge->to->kind == VERTEX_EXIT || edge->from == edge->to->entry)
        return;
    Vertex *earlier = edge->from->kind == VERTEX_EXIT ? edge->from->entry : edge->from;
    if (earlier->entry != edge->to->entry) {
        dace_fail(reader, "the edge from node %d to node %d passes by a map's entry or exit", from,
                  to);
        return;
    }
    vector_push(reader->scratch, &earlier->followers, edge->to);
    edge->to->waiting++;
}

bool dataflow_link(Reader *reader, const json_t *json, State *state)
{
    const json_t *nodes = document_field(json, "nodes"), *edges = document_field(json, "edges");
    int count = document_length(nodes);
    if ((nodes && !json_is_array(nodes)) || (edges && !json_is_array(edges)))
        dace_fail(reader, "its nodes and edges are not lists");
    Vertex *vertices = arena_array(reader->scratch, Vertex, count + 1);
    for (int k = 0; k < count; k++) {
        vertices[k].json = document_item(nodes, k);
        const char *kind = document_kind(vertices[k].json);
        vertices[k].kind = strcmp(kind, "AccessNode") == 0 ? VERTEX_ACCESS
                           : ends_with(kind, "Entry")      ? VERTEX_ENTRY
                           : ends_with(kind, "Exit")       ? VERTEX_EXIT
                                                           : VERTEX_COMPUTE;
    }
    for (int k = 0; k < count; k++)
        link_vertex(reader, state, vertices, count, &vertices[k]);
    for (int k = 0; k < document_length(edges) && !reader->at.has_failed; k++)
        link_edge(reader, vertices, count, document_item(edges, k));
    for (int k = 0; k < count && !reader->at.has_failed; k++)
        if (vertices[k].container && dace_is_view(vertices[k].container))
            vertices[k].view_edge = find_view_edge(&vertices[k]);
    return !reader->at.has_failed;
}

/* ---- Order. Edges do not always keep a write after the reads of what it overwrites, so those go
   first wherever there is a choice. Otherwise nodes keep the order of the file. */

typedef struct {
    Arena *arena;
    VertexList ready, order; /* `ready` is sorted, the first in the file last */
    Table unread;            /* container -> how many edges from its finished nodes wait */
} Ordering;

static int *unread_of(Ordering *ordering, const Vertex *access)
{
    const Container *owner = dataflow_owner(access);
    int *count = table_get(&ordering->unread, owner);
    if (!count) {
        count = arena_new(ordering->arena, int);
        table_put(ordering->arena, &ordering->unread, owner, count);
    }
    return count;
}

static bool is_read(const Edge *edge)
{
    return *edge->data && edge->from->container && edge != edge->from->view_edge &&
           edge->to->kind != VERTEX_EXIT;
}

static void count_reads(Ordering *ordering, EdgeList edges, int change)
{
    for_each (edge, edges)
        if (is_read(*edge))
            *unread_of(ordering, (*edge)->from) += change;
}

static bool is_copied_into(const Vertex *vertex)
{
    for_each (edge, vertex->inputs)
        if (vertex->container && is_read(*edge) && *edge != vertex->view_edge)
            return true;
    return false;
}

static bool overwrites_unread(Ordering *ordering, const Vertex *vertex)
{
    count_reads(ordering, vertex->inputs, -1);
    bool is_so = is_copied_into(vertex) && *unread_of(ordering, vertex) > 0;
    EdgeList outputs = vertex->exit ? vertex->exit->outputs : vertex->outputs;
    for_each (edge, outputs)
        is_so |= !vertex->container && *(*edge)->data && (*edge)->to->container &&
                 *unread_of(ordering, (*edge)->to) > 0;
    count_reads(ordering, vertex->inputs, 1);
    return is_so;
}

/* An access node with nothing to copy is done as soon as it is ready. */
static void make_ready(Ordering *ordering, Vertex *vertex)
{
    if (vertex->container && !is_copied_into(vertex)) {
        vector_push(ordering->arena, &ordering->order, vertex);
        return;
    }
    vector_push(ordering->arena, &ordering->ready, vertex);
    Vertex **items = ordering->ready.items;
    for (int k = ordering->ready.count - 1; k > 0 && items[k - 1] < vertex; k--) {
        items[k] = items[k - 1];
        items[k - 1] = vertex;
    }
}

static void take_ready(Ordering *ordering)
{
    int last = ordering->ready.count - 1, chosen = last;
    while (chosen >= 0 && chosen > last - LOOKAHEAD &&
           overwrites_unread(ordering, ordering->ready.items[chosen]))
        chosen--;
    chosen = chosen < 0 || chosen == last - LOOKAHEAD ? last : chosen;
    vector_push(ordering->arena, &ordering->order, ordering->ready.items[chosen]);
    vector_remove(&ordering->ready, chosen);
}

VertexList dataflow_order(Arena *arena, VertexList members)
{
    Ordering ordering = {.arena = arena};
    for (int k = members.count - 1; k >= 0; k--)
        if (members.items[k]->waiting == 0)
            make_ready(&ordering, members.items[k]);
    for (int done = 0; done < ordering.order.count || ordering.ready.count; done++) {
        if (done == ordering.order.count)
            take_ready(&ordering);
        const Vertex *vertex = ordering.order.items[done];
        count_reads(&ordering, vertex->inputs, -1);
        count_reads(&ordering, vertex->outputs, 1);
        for (int k = vertex->followers.count - 1; k >= 0; k--)
            if (--vertex->followers.items[k]->waiting == 0)
                make_ready(&ordering, vertex->followers.items[k]);
    }
    return ordering.order;
}
