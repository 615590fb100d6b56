/* The table of library nodes, their operands, and reductions. */
#include "frontend/dace/library.h"

const Place *library_optional_input(Operation *operation, const char *name)
{
    Connector *found = NULL;
    for_each (input, operation->connectors)
        if (!input->is_output &&
            (name ? strcmp(input->name, name) == 0
                  : !input->is_taken && (!found || strcmp(input->name, found->name) < 0)))
            found = input;
    if (found)
        found->is_taken = true;
    return found ? &found->place : NULL;
}

Place library_input(Operation *operation, const char *name)
{
    const Place *place = library_optional_input(operation, name);
    if (!place)
        dace_fail(operation->reader, "its input %s is missing", name ? name : "edge");
    return place ? *place : operation->result;
}

const Expr *library_factor(Operation *operation, const char *name, int otherwise)
{
    Reader *reader = operation->reader;
    Type type = operation->result.root->type;
    const json_t *json = document_attribute(operation->node, name);
    const Place *given =
        library_optional_input(operation, arena_format(reader->scratch, "_%s", name));
    const Expr *value = json ? dace_value_of(reader, json)
                             : expr_integer(reader->arena, type, given ? 1 : otherwise);
    if (given)
        value = dace_operate(reader, OP_MULTIPLY, value, place_element(reader->arena, given, NULL));
    return dace_convert(reader, type, value);
}

int library_axes(Operation *operation, const char *name, int rank, int *axes)
{
    const json_t *list = document_attribute(operation->node, name);
    unsigned seen = 0;
    for (int k = 0; k < document_length(list); k++) {
        const json_t *item = document_item(list, k);
        json_int_t number = json_integer_value(item);
        int axis =
            number < 0 && number >= -rank ? (int)number + rank : document_reference(item, rank);
        if (axis < 0 || seen >> axis & 1) {
            dace_fail(operation->reader, "its %s do not suit %d dimensions", name, rank);
            return 0;
        }
        seen |= 1U << axis;
        axes[k] = axis;
    }
    return document_length(list);
}

static void reduce(Operation *operation)
{
    Reader *reader = operation->reader;
    Place input = library_input(operation, NULL), result = place_squeeze(&operation->result, 0);
    const char *lambda = document_text(reader->scratch, document_attribute(operation->node, "wcr"));
    const json_t *identity = document_attribute(operation->node, "identity");
    int axes[RANK_LIMIT], count = library_axes(operation, "axes", input.rank, axes), kept = 0;
    unsigned reduced = document_attribute(operation->node, "axes") ? 0 : ~0U;
    for (int k = 0; k < count; k++)
        reduced |= 1U << axes[k];
    const Index *extents[RANK_LIMIT], *subscripts[RANK_LIMIT], *result_subscripts[RANK_LIMIT];
    for (int k = 0; k < input.rank; k++)
        extents[k] = input.axes[k].extent;
    lambda = lambda ? lambda : "lambda a, b: a";
    if (identity && strcmp(document_string(identity), "None") != 0)
        dace_fill(reader, &result, dace_value_of(reader, identity));
    bool is_update = dace_resolution_operator(reader, lambda, result.root->type);
    Region *outer = reader->at.region;
    Node *nest = dace_open_nest(reader, is_update ? NODE_LIBRARY : NODE_MAP, NULL, input.rank,
                                extents, subscripts);
    if (nest && is_update) {
        nest->library = LIBRARY_REDUCE;
        nest->is_unordered = true;
    }
    for (int k = 0; k < input.rank; k++)
        if (!(reduced >> k & 1) && !axis_is_unit(&input.axes[k]))
            result_subscripts[kept++] = subscripts[k];
    if (kept == result.rank)
        dace_store(reader, place_element(reader->arena, &result, result_subscripts), lambda,
                   place_element(reader->arena, &input, subscripts));
    else
        dace_fail(reader, "it leaves %d dimensions, but its output has %d", kept, result.rank);
    reader->at.region = outer;
}

typedef struct {
    const char *name;
    void (*read)(Operation *operation);
    bool can_accumulate;
} Kind;

static const Kind kinds[] = {
    {"MatMul", library_matrix_product, true},
    {"Gemm", library_matrix_product, true},
    {"BatchedMatMul", library_matrix_product, true},
    {"Gemv", library_matrix_vector, true},
    {"Dot", library_dot, true},
    {"Ger", library_rank_one, false},
    {"Axpy", library_axpy, false},
    {"Einsum", library_einsum, true},
    {"TensorDot", library_tensor_dot, true},
    {"Transpose", library_transpose, false},
    {"TensorTranspose", library_tensor_transpose, false},
    {"Reduce", reduce, false},
    {"Cholesky", library_cholesky, false},
    {"Solve", library_solve, false},
    {"Inv", library_invert, false},
    {"MergeLibraryNode", library_merge, false},
    {"Broadcast", library_broadcast, false},
    {"FillLibraryNode", library_fill, false},
    {"CopyLibraryNode", library_copy, false},
};

/* Whether an input other than the addend, which is read element by element, is in the result. */
static bool overlaps(ConnectorList connectors, const Connector *output)
{
    for_each (input, connectors) {
        bool is_addend = strcmp(input->name, output->name) == 0 || strcmp(input->name, "_cin") == 0;
        if (!input->is_output && input->place.root == output->place.root &&
            !(is_addend && place_meets_only_in_step(&input->place, &output->place)))
            return true;
    }
    return false;
}

/* Whether the operation starts from what its output holds. */
static bool reads_result(const json_t *node, const Kind *kind)
{
    const json_t *identity = document_attribute(node, "identity");
    return kind->read == reduce ? !identity || strcmp(document_string(identity), "None") == 0
                                : document_attribute(node, "beta") != NULL;
}

static void read_operation(Reader *reader, const json_t *node, const Kind *kind,
                           ConnectorList connectors, const Connector *output)
{
    Operation operation = {reader, node, connectors, output->place, false};
    const char *resolution = output->resolution;
    bool is_apart = overlaps(connectors, output), continues = reads_result(node, kind);
    operation.accumulates =
        resolution && !is_apart && kind->can_accumulate &&
        dace_resolution_operator(reader, resolution, output->place.root->type) == OP_ADD;
    resolution = operation.accumulates || continues ? NULL : resolution;
    if (is_apart || resolution) {
        operation.result = dace_spare_like(reader, &output->place, "result");
        if (continues)
            dace_copy(reader, &output->place, &operation.result, NULL);
    }
    kind->read(&operation);
    if (is_apart || resolution)
        dace_copy(reader, &operation.result, &output->place, resolution);
}

void dace_read_library(Reader *reader, const json_t *node, ConnectorList connectors)
{
    const char *path = document_string(document_field(node, "classpath"));
    const Kind *kind = NULL;
    for (int k = 0; k < COUNT_OF(kinds); k++)
        if (strcmp(code_last_name(path), kinds[k].name) == 0)
            kind = &kinds[k];
    Connector *output = NULL;
    for_each (connector, connectors)
        output = connector->is_output ? connector : output;
    if (!kind || !output) {
        if (kind)
            dace_fail(reader, "it has no output");
        reader->at.has_failed &= kind != NULL;
        dace_refuse(reader, "the library node '%s'", path);
        return;
    }
    for_each (connector, connectors)
        if (dace_record_of(reader, &connector->place))
            dace_refuse(reader, "a %s of structs", kind->name);
    output->is_taken = true;
    read_operation(reader, node, kind, connectors, output);
    for_each (connector, connectors)
        if (!connector->is_taken)
            dace_refuse(reader, "a %s with the further connector '%s'", kind->name,
                        connector->name);
}
