/* Arrays, scalars and views: their descriptors, and where transients live. */
#include "frontend/dace/reader.h"

#include "graph/edit.h"

typedef struct {
    Type type;
    int rank;
    const Index *shape[RANK_LIMIT], *strides[RANK_LIMIT], *offsets[RANK_LIMIT];
} Description;

Container *dace_container(Reader *reader, const char *name)
{
    Instance *instance = reader->at.instance;
    Container *container = table_get_text(&instance->containers, name);
    if (container)
        return container;
    const json_t *descriptor = document_field(document_attribute(instance->sdfg, "_arrays"), name);
    if (descriptor) {
        container = arena_new(reader->scratch, Container);
        *container = (Container){.name = name, .descriptor = descriptor};
        table_put_text(reader->scratch, &instance->containers, name, container);
        return container;
    }
    if (table_get_text(&instance->symbols, name) || table_get_text(&instance->assigned, name))
        return NULL;
    /* A nested graph sees the constants of those around it. */
    while ((instance = instance->parent)) {
        container = table_get_text(&instance->containers, name);
        if (container && !container->descriptor)
            return container;
    }
    return NULL;
}

bool dace_is_view(const Container *container)
{
    const char *kind = document_kind(container->descriptor);
    return strcmp(kind, "ArrayView") == 0 || strcmp(kind, "View") == 0;
}

static bool is_scalar(const Container *container)
{
    return strcmp(document_kind(container->descriptor), "Scalar") == 0;
}

static void check_kind(Reader *reader, const Container *container)
{
    const char *kind = document_kind(container->descriptor);
    const char *storage =
        code_last_name(document_string(document_attribute(container->descriptor, "storage")));
    if (strcmp(kind, "Array") != 0 && !is_scalar(container) && !dace_is_view(container))
        dace_refuse(reader, "data of the kind '%s'", kind);
    if (*storage && strcmp(storage, "Default") != 0 && strcmp(storage, "Register") != 0 &&
        strncmp(storage, "CPU_", 4) != 0)
        dace_refuse(reader, "the storage '%s'", storage);
}

static Description describe(Reader *reader, Container *container)
{
    const json_t *descriptor = container->descriptor;
    const json_t *shape = document_attribute(descriptor, "shape");
    const json_t *strides = document_attribute(descriptor, "strides");
    const json_t *offsets = document_attribute(descriptor, "offset");
    const Index *zero = index_constant(reader->arena, 0), *size = index_constant(reader->arena, 1);
    check_kind(reader, container);
    Description description = {
        dace_first_field_type(reader, document_attribute(descriptor, "dtype")),
        1,
        {size},
        {size},
        {zero}};
    int rank = document_length(shape);
    if (rank > RANK_LIMIT)
        dace_refuse(reader, "more than %d dimensions", RANK_LIMIT);
    else if ((strides && document_length(strides) != rank) ||
             (offsets && document_length(offsets) != rank))
        dace_fail(reader, "its shape, strides and offset differ in length");
    if (reader->at.has_failed || rank == 0)
        return description;
    container->is_opening = true;
    description.rank = rank;
    for (int k = rank - 1; k >= 0; k--) {
        description.shape[k] = dace_index_of(reader, document_item(shape, k));
        description.strides[k] = strides ? dace_index_of(reader, document_item(strides, k)) : size;
        description.offsets[k] = offsets ? dace_index_of(reader, document_item(offsets, k)) : zero;
        size = index_multiply(reader->arena, size, description.shape[k]);
    }
    container->is_opening = false;
    return description;
}

static Position enter(Reader *reader, const Container *container)
{
    Position outer = dace_enter(reader, container->descriptor, "array", container->name);
    reader->at.language = LANGUAGE_PYTHON;
    return outer;
}

static void leave(Reader *reader, Container *container, const Description *description,
                  Position outer)
{
    for (int k = 0; k < container->place.rank; k++)
        place_narrow(reader->arena, &container->place, k, description->offsets[k],
                     description->shape[k], index_constant(reader->arena, 1));
    container->is_bound = true;
    container->is_refused = reader->at.has_failed;
    reader->at = outer;
}

static void own(Reader *reader, Container *container, Variable *root, const Description *described)
{
    root->location = reader->at.location;
    container->place =
        place_of_root(reader->arena, root, described->rank, described->shape, described->strides);
}

/* It is row-major and has no extent of 1, whatever DaCe's layout: only places know that. */
static void make_transient(Reader *reader, Container *container)
{
    Position outer = enter(reader, container);
    Description description = describe(reader, container);
    if (dace_is_view(container))
        dace_fail(reader, "this view is used where no edge binds it");
    else if (!json_is_true(document_attribute(container->descriptor, "transient")) &&
             reader->at.instance->parent)
        dace_fail(reader, "it is not transient, but the nested graph has no such connector");
    const Index *shape[RANK_LIMIT];
    int rank = 0;
    for (int k = 0; k < description.rank; k++)
        if (!index_is(description.shape[k], 1))
            shape[rank++] = description.shape[k];
    own(reader, container,
        variable_create(reader->arena, VARIABLE_TRANSIENT, dace_identifier(reader, container->name),
                        description.type, rank, shape),
        &description);
    dace_make_fields(reader, container->place.root,
                     document_attribute(container->descriptor, "dtype"));
    const char *lifetime =
        code_last_name(document_string(document_attribute(container->descriptor, "lifetime")));
    container->is_owner = true;
    container->is_shared = *lifetime && strcmp(lifetime, "Scope") != 0;
    container->state = reader->at.state;
    container->home = reader->at.region;
    leave(reader, container, &description, outer);
}

const Place *dace_use(Reader *reader, Container *container)
{
    if (container->is_opening) {
        dace_fail(reader, "the shape of '%s' depends on its own elements", container->name);
        Place place = place_whole(reader->arena, dace_temporary(reader, "", TYPE_I64)->variable);
        return arena_copy(reader->scratch, &place, 1, sizeof place);
    }
    if (!container->is_bound)
        make_transient(reader, container);
    reader->at.has_failed |= container->is_refused;
    container->is_shared |= !reader->at.state || container->state != reader->at.state;
    while (container->is_owner && !container->is_shared && container->home != reader->at.region &&
           !region_contains(container->home, reader->at.region->owner))
        container->home = node_region(container->home->owner);
    return &container->place;
}

void dace_bind_view(Reader *reader, Container *container, const Place *subset)
{
    bool follows_refusal = reader->at.has_failed;
    Position outer = enter(reader, container);
    reader->at.has_failed = follows_refusal;
    Description description = describe(reader, container);
    if (!place_view(reader->arena, subset, description.rank, description.shape, description.strides,
                    &container->place))
        dace_refuse(reader, "strides that cross the gaps between the rows of '%s'",
                    subset->root->name);
    if (!dace_record_of(reader, subset))
        dace_type(reader, document_attribute(container->descriptor, "dtype"));
    if (description.type != subset->root->type && !is_scalar(container))
        dace_refuse(reader, "a view that takes the %s of '%s' for %s",
                    type_name(subset->root->type), subset->root->name, type_name(description.type));
    leave(reader, container, &description, outer);
}

Variable *dace_bind_parameter(Reader *reader, Container *container, bool is_written)
{
    Position outer = enter(reader, container);
    Description description = describe(reader, container);
    dace_type(reader, document_attribute(container->descriptor, "dtype")); /* no struct */
    if (!is_identifier(container->name))
        dace_fail(reader, "its name is not an identifier");
    bool is_value = is_scalar(container) && strncmp(container->name, "__return", 8) != 0 &&
                    index_is(description.shape[0], 1) && description.rank == 1;
    bool is_symbol = is_value && !is_written && type_is(description.type, CLASS_SIGNED);
    Variable *root = variable_create(reader->arena,
                                     is_symbol  ? VARIABLE_SYMBOL
                                     : is_value ? VARIABLE_VALUE
                                                : VARIABLE_ARGUMENT,
                                     container->name, description.type,
                                     is_value ? 0 : description.rank, description.shape);
    bool is_row_major = true;
    for (int k = 0; k < root->rank; k++)
        is_row_major &=
            index_is(root->shape[k], 1) ||
            index_equal(description.strides[k], variable_stride(reader->arena, root, k));
    if (!is_row_major)
        root->strides =
            arena_copy(reader->arena, description.strides, root->rank, sizeof *root->strides);
    own(reader, container, root, &description);
    leave(reader, container, &description, outer);
    return root;
}

static bool is_element(const Expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_ELEMENT;
}

void dace_declare(Reader *reader, Variable *array, Region *home, bool starts_zero)
{
    for (int k = 0; k < array->rank; k++) {
        if (!index_find(array->shape[k], is_element, NULL))
            continue;
        while (home->owner && home->owner->kind != NODE_MAP)
            home = node_region(home->owner);
        vector_push(reader->scratch, &reader->sized, (SizedTransient){array, home, starts_zero});
        transient_move(reader->graph, array, NULL);
        return;
    }
    transient_move(reader->graph, array, home);
    if (!starts_zero)
        return;
    Position outer = dace_enter(reader, NULL, "array", array->name);
    reader->at.region = home;
    region_prepend(reader->graph, home, dace_add_wrapper(reader));
    Place whole = place_whole(reader->arena, array);
    dace_fill(reader, &whole, expr_integer(reader->arena, array->type, 0));
    reader->at = outer;
}

void dace_declare_transients(Reader *reader)
{
    const Instance *instance = reader->at.instance;
    for_each (entry, instance->containers.entries) {
        const Container *container = entry->value;
        if (!container->is_owner)
            continue;
        const Record *record = dace_record_of(reader, &container->place);
        for (int k = 0; k < (record ? record->count : 1); k++)
            dace_declare(reader, record ? record->items[k].array : container->place.root,
                         container->is_shared ? instance->scope->body : container->home,
                         container->starts_zero);
    }
}

Place dace_spare_like(Reader *reader, const Place *place, const char *name)
{
    const Index *shape[RANK_LIMIT], *kept[RANK_LIMIT];
    int rank = 0;
    for (int k = 0; k < place->rank; k++) {
        shape[k] = place->axes[k].extent;
        if (!axis_is_unit(&place->axes[k]))
            kept[rank++] = shape[k];
    }
    Variable *array =
        variable_create(reader->arena, VARIABLE_TRANSIENT, name, place->root->type, rank, kept);
    dace_declare(reader, array, reader->at.region, false);
    return place_of_root(reader->arena, array, place->rank, shape, NULL);
}
