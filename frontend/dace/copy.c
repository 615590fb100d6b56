/* Maps over places: fills, and copies that may change rank or shape. */
#include "frontend/dace/reader.h"

Node *dace_open_nest(Reader *reader, NodeKind kind, const char *suffix, int count,
                     const Index *const *extents, const Index **subscripts)
{
    Arena *arena = reader->arena;
    const Index *zero = index_constant(arena, 0);
    Node *nest = NULL;
    for (int k = 0; k < count; k++) {
        subscripts[k] = zero;
        if (index_is(extents[k], 1))
            continue;
        nest = nest ? nest : dace_add(reader, kind, suffix);
        Range range = range_create(arena, arena_format(reader->scratch, "i%d", nest->ranges.count),
                                   zero, extents[k]);
        vector_push(arena, &nest->ranges, range);
        subscripts[k] = index_symbol(arena, range.iterator);
    }
    if (nest)
        reader->at.region = nest->body;
    return nest;
}

Node *dace_open_map(Reader *reader, const char *suffix, const Place *place,
                    const Index **subscripts)
{
    const Index *extents[RANK_LIMIT];
    for (int k = 0; k < place->rank; k++)
        extents[k] = place->axes[k].extent;
    return dace_open_nest(reader, NODE_MAP, suffix, place->rank, extents, subscripts);
}

void dace_fill(Reader *reader, const Place *place, const Expr *value)
{
    Region *outer = reader->at.region;
    const Index *subscripts[RANK_LIMIT];
    dace_open_map(reader, "start", place, subscripts);
    dace_store(reader, place_element(reader->arena, place, subscripts), NULL, value);
    reader->at.region = outer;
}

/* Extents that are spelt differently are taken to agree, unless only their product does. */
static bool is_reshaped(Arena *arena, const Place *from, const Place *to)
{
    if (from->rank != to->rank)
        return true;
    for (int k = 0; k < from->rank; k++)
        if (!index_equal(from->axes[k].extent, to->axes[k].extent))
            return index_equal(place_size(arena, from), place_size(arena, to));
    return false;
}

/* The element of `other` with the same row-major position as that of `walked` at `subscripts`. */
static const Expr *counterpart(Arena *arena, const Place *walked, const Index *const *subscripts,
                               const Place *other)
{
    const Index *shape[RANK_LIMIT], *walked_shape[RANK_LIMIT];
    for (int k = 0; k < other->rank; k++)
        shape[k] = other->axes[k].extent;
    for (int k = 0; k < walked->rank; k++)
        walked_shape[k] = walked->axes[k].extent;
    Place dense = place_whole(
        arena, variable_create(arena, VARIABLE_TRANSIENT, "dense", TYPE_I64, other->rank, shape));
    Place reshaped;
    place_view(arena, &dense, walked->rank, walked_shape, NULL, &reshaped);
    return place_element(arena, other, place_element(arena, &reshaped, subscripts)->subscripts);
}

/* A reshaped view of a whole array is walked in the array's own shape, which needs no division. */
static Place without_carries(Arena *arena, const Place *place)
{
    if (!place->carries)
        return *place;
    Place whole = place_whole(arena, place->root);
    const Index *size = index_constant(arena, 1);
    for (int k = place->rank - 1; k >= 0; k--) {
        if (!index_equal(place->axes[k].stride, size))
            return *place;
        size = index_multiply(arena, size, place->axes[k].extent);
    }
    bool is_all = index_equal(size, place_size(arena, &whole)) &&
                  indices_equal(place->origin, whole.origin, whole.rank) &&
                  indices_equal(place->layout->strides, whole.layout->strides, whole.rank);
    return is_all ? place_squeeze(&whole, 0) : *place;
}

void dace_copy(Reader *reader, const Place *from, const Place *to, const char *resolution)
{
    Arena *arena = reader->arena;
    Place source = place_squeeze(from, 0), target = place_squeeze(to, 0);
    if (dace_record_of(reader, from) || dace_record_of(reader, to))
        dace_refuse(reader, "a copy of structs");
    if (source.rank == 0 || target.rank == 0)
        source.rank = target.rank = 0;
    if (!place_meets_only_in_step(&source, &target) && source.rank > 0) {
        Place spare = dace_spare_like(reader, &source, "moved");
        dace_copy(reader, &source, &spare, NULL);
        source = spare;
    }
    bool reshapes = is_reshaped(arena, &source, &target);
    if (source.rank == 1 && target.rank == 1 && !source.carries != !target.carries) {
        source = without_carries(arena, &source);
        target = without_carries(arena, &target);
        reshapes = source.rank != target.rank;
    }
    const Place *walked = source.rank >= target.rank ? &source : &target;
    Region *outer = reader->at.region;
    const Index *subscripts[RANK_LIMIT];
    dace_open_map(reader, NULL, walked, subscripts);
    const Expr *elements[2];
    for (int k = 0; k < 2; k++) {
        const Place *side = k ? &target : &source;
        elements[k] = reshapes && side != walked ? counterpart(arena, walked, subscripts, side)
                                                 : place_element(arena, side, subscripts);
    }
    dace_store(reader, elements[1], resolution, elements[0]);
    reader->at.region = outer;
}
