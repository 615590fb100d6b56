/* The nodes and edges of one state, linked and put in order. */
#ifndef FRONTEND_DACE_DATAFLOW_H
#define FRONTEND_DACE_DATAFLOW_H

#include "frontend/dace/reader.h"

typedef enum { VERTEX_ACCESS, VERTEX_ENTRY, VERTEX_EXIT, VERTEX_COMPUTE } VertexKind;

typedef struct Vertex Vertex;
typedef VECTOR(Vertex *) VertexList;

typedef struct {
    Vertex *from, *to;
    const char *from_connector, *to_connector; /* or "" */
    const json_t *memlet;
    const char *data; /* "" if it only orders */
} Edge;

typedef VECTOR(const Edge *) EdgeList;

struct Vertex {
    VertexKind kind;
    const json_t *json;
    EdgeList inputs, outputs;
    Vertex *entry;      /* of the map around it; for an exit, its own */
    Vertex *exit;       /* of an entry */
    VertexList members; /* of an entry: what lies directly inside, without exits */

    /* Of an access node. */
    Container *container;
    const Edge *view_edge;
    const Place *place; /* once a view is bound */
    bool is_binding;

    int waiting; /* for dataflow_order */
    VertexList followers;
};

struct State {
    const char *subject;
    VertexList members;
    int unread; /* vertices other than exits */
};

/* False if the state is malformed. */
bool dataflow_link(Reader *reader, const json_t *json, State *state);

/* The node where an edge's data comes from or goes to, beyond any entries or exits. */
Vertex *dataflow_source(const Edge *edge);
Vertex *dataflow_destination(const Edge *edge);

/* The access node that a view looks at, and in the end one that is no view. */
Vertex *dataflow_viewed(const Vertex *view);
const Container *dataflow_owner(const Vertex *access);

/* The members of one scope in an order in which they may run; those on a cycle are left out. */
VertexList dataflow_order(Arena *arena, VertexList members);

#endif
