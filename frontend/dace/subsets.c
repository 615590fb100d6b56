/* DaCe's ranges, which include their ends, and the subsets that are made of them. */
#include "frontend/dace/reader.h"

Range dace_range(Reader *reader, const json_t *range)
{
    Arena *arena = reader->arena;
    const json_t *step = document_field(range, "step"), *tile = document_field(range, "tile");
    bool is_point = !document_field(range, "start");
    Range result = {.step = step ? dace_index_of(reader, step) : index_constant(arena, 1)};
    result.begin = dace_index_of(reader, is_point ? range : document_field(range, "start"));
    const Index *last =
        is_point ? result.begin : dace_index_of(reader, document_field(range, "end"));
    int64_t constant;
    bool is_falling = index_is_constant(result.step, &constant) && constant < 0;
    result.end = index_offset(arena, last, is_falling ? -1 : 1);
    if (tile && !index_is(dace_index_of(reader, tile), 1))
        dace_refuse(reader, "a range with a tile size");
    if (index_is(result.step, 0))
        dace_fail(reader, "a range has the step 0");
    return result;
}

static const Index *count_of(Arena *arena, const Range *range)
{
    int64_t step;
    int64_t sign = index_is_constant(range->step, &step) && step < 0 ? -1 : 1;
    const Index *span = index_scale(arena, index_subtract(arena, range->end, range->begin), sign);
    if (index_is(span, 1) || index_is(range->step, sign) || index_is(range->step, 0))
        return span;
    return index_ceiling_divide(arena, span, index_scale(arena, range->step, sign));
}

Place dace_subset(Reader *reader, const Place *place, const json_t *subset)
{
    Place narrowed = *place;
    const json_t *ranges = document_field(subset, "ranges");
    ranges = ranges ? ranges : document_field(subset, "indices");
    if (!subset || (ranges && place->root->rank == 0))
        return narrowed;
    if (!ranges) {
        dace_refuse(reader, "a subset of the kind '%s'", document_kind(subset));
    } else if (document_length(ranges) != place->rank) {
        dace_fail(reader, "a subset of '%s' has %d dimensions, not %d", place->root->name,
                  document_length(ranges), place->rank);
    } else {
        for (int k = 0; k < place->rank; k++) {
            Range range = dace_range(reader, document_item(ranges, k));
            place_narrow(reader->arena, &narrowed, k, range.begin, count_of(reader->arena, &range),
                         range.step);
        }
    }
    return narrowed;
}
