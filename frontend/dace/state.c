/* The dataflow of a state: access nodes and their copies, maps, and the edges of other nodes. */
#include "frontend/dace/dataflow.h"

static void read_scope(Reader *reader, State *state, VertexList members);
static const Place *place_of(Reader *reader, Vertex *access);

static const char *resolution_of(Reader *reader, const Edge *edge)
{
    const char *text = document_text(reader->scratch, document_attribute(edge->memlet, "wcr"));
    return text && *text ? text : NULL;
}

/* The subset that an edge between two access nodes gives for one of them, or NULL. */
static const json_t *subset_for(const Edge *edge, const Vertex *source, const Vertex *destination,
                                bool for_source)
{
    bool names_source = strcmp(edge->data, source->container->name) == 0;
    if (names_source && source->container == destination->container)
        names_source = !json_is_false(document_attribute(edge->memlet, "is_data_src"));
    return document_attribute(edge->memlet, names_source == for_source ? "subset" : "other_subset");
}

static void bind_view(Reader *reader, Vertex *view)
{
    const Edge *edge = view->view_edge;
    Vertex *viewed = dataflow_viewed(view);
    bool is_input = edge->to == view;
    int depth = reader->at.depth;
    view->is_binding = true;
    if (viewed->is_binding || !dace_descend(reader)) {
        dace_fail(reader, "the view '%s' does not lead to an array", view->container->name);
    } else {
        Place subset = dace_subset(
            reader, place_of(reader, viewed),
            subset_for(edge, is_input ? viewed : view, is_input ? view : viewed, is_input));
        dace_bind_view(reader, view->container, &subset);
    }
    view->is_binding = false;
    reader->at.depth = depth;
    view->place = arena_copy(reader->scratch, dace_use(reader, view->container), 1, sizeof(Place));
}

static const Place *place_of(Reader *reader, Vertex *access)
{
    if (access->view_edge && !access->place)
        bind_view(reader, access);
    return access->place ? access->place : dace_use(reader, access->container);
}

/* A side with no subset starts at its origin. It has the other's extents, unless it is a reshape
   of them. */
static void adopt_extents(Arena *arena, Place *place, const Place *model)
{
    Place from = *model;
    if (index_equal(place_size(arena, place), place_size(arena, model)))
        return;
    if (place->rank != model->rank ||
        place_squeeze(place, 0).rank == place_squeeze(model, 0).rank) {
        from = place_squeeze(model, 0);
        *place = place_squeeze(place, 0);
    }
    for (int k = 0; from.rank == place->rank && k < from.rank; k++)
        place->axes[k].extent = from.axes[k].extent;
}

static void read_copy(Reader *reader, const Edge *edge, Vertex *source, Vertex *destination)
{
    if (!*edge->data || !source->container || !destination->container ||
        edge == source->view_edge || edge == destination->view_edge)
        return;
    const json_t *from_subset = subset_for(edge, source, destination, true);
    const json_t *to_subset = subset_for(edge, source, destination, false);
    Place from = dace_subset(reader, place_of(reader, source), from_subset);
    Place to = dace_subset(reader, place_of(reader, destination), to_subset);
    if (!to_subset)
        adopt_extents(reader->arena, &to, &from);
    else if (!from_subset)
        adopt_extents(reader->arena, &from, &to);
    reader->at.label = arena_format(reader->scratch, "copy_%s",
                                    dace_identifier(reader, destination->container->name));
    dace_copy(reader, &from, &to, resolution_of(reader, edge));
}

/* A copy runs at the end that lies deeper in maps, or else at its destination. */
static void read_access(Reader *reader, Vertex *access)
{
    place_of(reader, access);
    access->container->starts_zero |= json_is_true(document_attribute(access->json, "setzero"));
    for_each (edge, access->inputs)
        read_copy(reader, *edge, dataflow_source(*edge), access);
    for_each (edge, access->outputs)
        if ((*edge)->to->kind == VERTEX_EXIT)
            read_copy(reader, *edge, access, dataflow_destination(*edge));
}

static void add_connector(Reader *reader, ConnectorList *connectors, const Edge *edge,
                          bool is_output)
{
    if (!*edge->data)
        return;
    Vertex *end = is_output ? dataflow_destination(edge) : dataflow_source(edge);
    Container *named = dace_container(reader, edge->data);
    if (!named) {
        dace_fail(reader, "there is no array '%s'", edge->data);
        return;
    }
    const Place *whole = end->container ? place_of(reader, end) : dace_use(reader, named);
    bool is_other = end->container && end->container != named;
    Connector connector = {
        .name = is_output ? edge->from_connector : edge->to_connector,
        .place = dace_subset(
            reader, whole, document_attribute(edge->memlet, is_other ? "other_subset" : "subset")),
        .whole = whole,
        .resolution = is_output ? resolution_of(reader, edge) : NULL,
        .is_output = is_output,
        .is_dynamic = json_is_true(document_attribute(edge->memlet, "dynamic"))};
    vector_push(reader->scratch, connectors, connector);
}

static void check_schedule(Reader *reader, const json_t *node)
{
    const char *schedule = code_last_name(document_string(document_attribute(node, "schedule")));
    if (*schedule && strcmp(schedule, "Default") != 0 && strcmp(schedule, "Sequential") != 0 &&
        strcmp(schedule, "Unrolled") != 0 && strncmp(schedule, "CPU_", 4) != 0)
        dace_refuse(reader, "the schedule '%s'", schedule);
}

static bool writes(const Vertex *entry, const Vertex *access)
{
    for (int k = 0; entry->exit && access->container && k < entry->exit->outputs.count; k++) {
        const Vertex *written = dataflow_destination(entry->exit->outputs.items[k]);
        if (written->container && dataflow_owner(written) == dataflow_owner(access))
            return true;
    }
    return false;
}

/* A connector that does not lead into the map gives a value to its ranges. */
static void bind_bounds(Reader *reader, const Vertex *entry)
{
    for_each (edge, entry->inputs) {
        ConnectorList bounds = {0};
        if (*(*edge)->to_connector && strncmp((*edge)->to_connector, "IN_", 3) != 0)
            add_connector(reader, &bounds, *edge, false);
        for_each (bound, bounds) {
            const Expr *value = place_element(reader->arena, &bound->place, NULL);
            Name name = {.text = bound->name, .value = value};
            if (!place_is_single(&bound->place)) {
                name = (Name){.text = bound->name, .place = &bound->place};
            } else if (writes(entry, dataflow_source(*edge))) {
                name.value = dace_temporary(reader, bound->name, value->type);
                dace_assign(reader, name.value, OP_NONE, value);
            }
            dace_bind(reader, name);
        }
    }
}

static void read_map(Reader *reader, State *state, const Vertex *entry)
{
    const json_t *names = document_attribute(entry->json, "params");
    const json_t *ranges = document_field(document_attribute(entry->json, "range"), "ranges");
    if (strcmp(document_kind(entry->json), "MapEntry") != 0)
        dace_refuse(reader, "a scope of the kind '%s'", document_kind(entry->json));
    else if (document_length(names) != document_length(ranges) || !document_length(names))
        dace_fail(reader, "it needs one range for each parameter");
    bind_bounds(reader, entry);
    Node *map = dace_add(reader, NODE_MAP, NULL);
    for (int k = 0; k < document_length(names); k++) {
        const char *name = document_string(document_item(names, k));
        Range range = dace_range(reader, document_item(ranges, k));
        range.iterator = symbol_create(reader->arena, dace_identifier(reader, name));
        vector_push(reader->arena, &map->ranges, range);
        dace_bind(reader,
                  (Name){.text = name, .value = expr_variable(reader->arena, range.iterator)});
    }
    reader->at.region = map->body;
    if (dace_descend(reader))
        read_scope(reader, state, entry->members);
}

static void read_compute(Reader *reader, const Vertex *vertex, const char *kind)
{
    ConnectorList connectors = {0};
    for_each (edge, vertex->inputs)
        add_connector(reader, &connectors, *edge, false);
    for_each (edge, vertex->outputs)
        add_connector(reader, &connectors, *edge, true);
    if (strcmp(kind, "tasklet") == 0)
        dace_read_tasklet(reader, vertex->json, connectors);
    else if (strcmp(kind, "nested graph") == 0)
        dace_read_nested(reader, vertex->json, connectors);
    else if (strcmp(kind, "library node") == 0)
        dace_read_library(reader, vertex->json, connectors);
    else
        dace_refuse(reader, "a node of the kind '%s'", document_kind(vertex->json));
}

static const char *kind_of(const Vertex *vertex)
{
    const char *type = document_kind(vertex->json);
    return vertex->kind == VERTEX_ACCESS               ? "access node"
           : vertex->kind == VERTEX_ENTRY              ? "map"
           : strcmp(type, "Tasklet") == 0              ? "tasklet"
           : strcmp(type, "NestedSDFG") == 0           ? "nested graph"
           : document_field(vertex->json, "classpath") ? "library node"
                                                       : "node";
}

static void read_scope(Reader *reader, State *state, VertexList members)
{
    VertexList order = dataflow_order(reader->scratch, members);
    for_each (item, order) {
        Vertex *vertex = *item;
        const char *kind = kind_of(vertex);
        Position outer = dace_enter(reader, vertex->json, kind,
                                    vertex->container ? vertex->container->name : NULL);
        reader->at.subject =
            arena_format(reader->scratch, "%s of %s", reader->at.subject, state->subject);
        check_schedule(reader, vertex->json);
        if (vertex->kind == VERTEX_ACCESS)
            read_access(reader, vertex);
        else if (vertex->kind == VERTEX_ENTRY)
            read_map(reader, state, vertex);
        else
            read_compute(reader, vertex, kind);
        state->unread--;
        reader->at = outer;
    }
}

void dace_read_state(Reader *reader, const json_t *json)
{
    State *state = arena_new(reader->scratch, State);
    state->subject = reader->at.subject;
    reader->at.state = state;
    if (!dataflow_link(reader, json, state))
        return;
    read_scope(reader, state, state->members);
    if (state->unread)
        dace_fail(reader, "its edges or its maps form a cycle");
}
