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

/* Whether a line runs through its root from the start, across the ends of rows. Sizes with powers
   in them cannot be compared, so then it may stop before the root's end. */
static bool flattens_root(const Reader *reader, const Place *line)
{
    Place whole = place_whole(reader->arena, line->root);
    return line->carries && index_is(line->axes->stride, 1) &&
           indices_equal(line->origin, whole.origin, whole.rank) &&
           indices_equal(line->layout->strides, whole.layout->strides, whole.rank) &&
           (reader->has_powers ||
            index_equal(line->axes->extent, place_size(reader->arena, &whole)));
}

/* Walks the root of the flattened side in its own shape, which needs no division. */
static void copy_flattened(Reader *reader, const Place *source, const Place *target,
                           const char *resolution)
{
    Arena *arena = reader->arena;
    const Place *flat = source->carries ? source : target;
    Place whole = place_whole(arena, flat->root);
    Region *outer = reader->at.region;
    const Index *subscripts[RANK_LIMIT], *position = index_constant(arena, 0);
    dace_open_map(reader, NULL, &whole, subscripts);
    for (int k = 0; k < whole.rank; k++)
        position =
            index_add(arena, position, index_multiply(arena, subscripts[k], whole.axes[k].stride));
    if (!index_equal(flat->axes->extent, place_size(arena, &whole))) {
        Node *branch = dace_add(reader, NODE_BRANCH, "inside");
        branch->condition = expr_relation(arena, position, OP_LESS, flat->axes->extent);
        reader->at.region = branch->body;
    }
    const Expr *own = place_element(arena, &whole, subscripts);
    const Expr *other = place_element(arena, flat == source ? target : source, &position);
    dace_store(reader, flat == source ? other : own, resolution, flat == source ? own : other);
    reader->at.region = outer;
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
    if (source.rank == 1 && target.rank == 1 && !source.carries != !target.carries &&
        flattens_root(reader, source.carries ? &source : &target)) {
        copy_flattened(reader, &source, &target, resolution);
        return;
    }
    bool reshapes = is_reshaped(arena, &source, &target);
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
