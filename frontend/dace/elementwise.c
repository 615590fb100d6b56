/* Library nodes that work element by element: copies, fills, broadcasts and np.where. */
#include "frontend/dace/library.h"

/* As in NumPy, the last axes line up and an extent of 1 repeats. */
static const Expr *broadcast(Reader *reader, const Place *input, const Place *result,
                             const Index *const *subscripts)
{
    Place place = place_squeeze(input, result->rank);
    const Index *own[RANK_LIMIT];
    if (place.rank > result->rank) {
        dace_fail(reader, "'%s' has more dimensions than the result", place.root->name);
        return place_element(reader->arena, &place, NULL);
    }
    for (int k = 0; k < place.rank; k++)
        own[k] = axis_is_unit(&place.axes[k]) ? index_constant(reader->arena, 0)
                                              : subscripts[result->rank - place.rank + k];
    return place_element(reader->arena, &place, own);
}

void library_merge(Operation *operation)
{
    static const char *const names[] = {"_mrg_mask", "_mrg_t", "_mrg_f"};
    Reader *reader = operation->reader;
    Region *outer = reader->at.region;
    const Index *subscripts[RANK_LIMIT];
    const Expr *values[COUNT_OF(names)];
    dace_open_map(reader, NULL, &operation->result, subscripts);
    for (int k = 0; k < COUNT_OF(names); k++) {
        Place input = library_input(operation, names[k]);
        values[k] = broadcast(reader, &input, &operation->result, subscripts);
    }
    dace_store(reader, place_element(reader->arena, &operation->result, subscripts), NULL,
               dace_select(reader, values[0], values[1], values[2]));
    reader->at.region = outer;
}

/* `dim` counts from 1 to the axis that the source lacks. It is 1 if omitted, and null for NumPy's
   rule, which also covers that. */
void library_broadcast(Operation *operation)
{
    Reader *reader = operation->reader;
    Place input = library_input(operation, "_src"), result = operation->result;
    int lacking = document_reference(document_attribute(operation->node, "dim"), result.rank + 1);
    for (int k = lacking - 1; k > 0; k--) {
        result.axes[k] = result.axes[k - 1];
        result.axes[k - 1] = operation->result.axes[lacking - 1];
    }
    Region *outer = reader->at.region;
    const Index *subscripts[RANK_LIMIT];
    dace_open_map(reader, NULL, &result, subscripts);
    dace_store(reader, place_element(reader->arena, &result, subscripts), NULL,
               broadcast(reader, &input, &result, subscripts));
    reader->at.region = outer;
}

void library_fill(Operation *operation)
{
    Reader *reader = operation->reader;
    const Place *given = library_optional_input(operation, "_fill_val");
    dace_fill(reader, &operation->result,
              given ? place_element(reader->arena, given, NULL)
                    : library_factor(operation, "value", 0));
}

void library_copy(Operation *operation)
{
    Place input = library_input(operation, "_cpy_in");
    dace_copy(operation->reader, &input, &operation->result, NULL);
}
