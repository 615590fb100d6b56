/* Tests and bounds for a union of shifted boxes. */
#include "transforms/redundancy/cover.h"

/* All offsets from `low` to `high`. */
typedef struct {
    Shift low, high;
} Block;

typedef VECTOR(Block) BlockList;

/* Extends `block` by `next` if that follows it along the axis, and matches it otherwise. */
static bool join(Block *block, const Block *next, int axis)
{
    Block moved = *next;
    moved.low.along[axis] = block->low.along[axis];
    moved.high.along[axis] = block->high.along[axis];
    if (next->low.along[axis] != block->high.along[axis] + 1 ||
        shift_compare(&moved.low, &block->low) || shift_compare(&moved.high, &block->high))
        return false;
    block->high.along[axis] = next->high.along[axis];
    return true;
}

/* The offsets are sorted, so a block comes before those that may extend it. */
static BlockList join_offsets(Arena *arena, ShiftList offsets)
{
    BlockList blocks = {0};
    for_each (offset, offsets)
        vector_push(arena, &blocks, (Block){*offset, *offset});
    for (int axis = AXIS_LIMIT - 1; axis >= 0; axis--) {
        int kept = 0;
        for_each (next, blocks) {
            int k = kept - 1;
            while (k >= 0 && !join(&blocks.items[k], next, axis))
                k--;
            if (k < 0)
                blocks.items[kept++] = *next;
        }
        blocks.count = kept;
    }
    return blocks;
}

static const Expr *block_test(const Cover *cover, const Block *block, int axis_count)
{
    Arena *arena = cover->arena;
    const Expr *test = NULL;
    for (int k = 0; k < axis_count; k++) {
        int low = block->low.along[k], high = block->high.along[k];
        if (low > 0)
            test = expr_and(arena, test,
                            expr_relation(arena, cover->place[k], OP_GREATER_EQUAL,
                                          index_offset(arena, cover->extent->begin[k], low)));
        if (high < cover->group->span.along[k])
            test = expr_and(arena, test,
                            expr_relation(arena, cover->place[k], OP_LESS,
                                          index_offset(arena, cover->extent->end[k], high)));
    }
    return test;
}

/* A balanced tree, so that many blocks make no deep expression. */
static const Expr *any_block(const Cover *cover, const Block *blocks, int count, int axis_count)
{
    if (count == 1)
        return block_test(cover, blocks, axis_count);
    const Expr *left = any_block(cover, blocks, count / 2, axis_count);
    const Expr *right = any_block(cover, blocks + count / 2, count - count / 2, axis_count);
    return left && right ? expr_or(cover->arena, left, right) : NULL;
}

static const Expr *any_offset(const Cover *cover, ShiftList offsets, int axis_count)
{
    BlockList blocks = join_offsets(cover->scratch, offsets);
    return any_block(cover, blocks.items, blocks.count, axis_count);
}

const Expr *cover_test(const Cover *cover)
{
    return any_offset(cover, cover->group->offsets, cover->last + 1);
}

static bool share_row(const Cover *cover, const Shift *one, const Shift *other)
{
    return memcmp(one->along, other->along, (size_t)cover->last * sizeof(int)) == 0;
}

/* Of the offsets that differ only along the last axis, the one that is furthest to that side. */
static ShiftList row_ends(const Cover *cover, BoundSide side)
{
    ShiftList ends = {0};
    for_each (offset, cover->group->offsets)
        if (ends.count == 0 || !share_row(cover, offset, &ends.items[ends.count - 1]))
            vector_push(cover->scratch, &ends, *offset);
        else if (side == BOUND_UPPER)
            ends.items[ends.count - 1] = *offset;
    return ends;
}

const Index *cover_edge(const Cover *cover, BoundSide side)
{
    Arena *arena = cover->arena;
    int last = cover->last, span = cover->group->span.along[last];
    const Index *begin = cover->extent->begin[last], *end = cover->extent->end[last];
    const Index *beyond = index_offset(arena, end, span);
    ShiftList ends = row_ends(cover, side);
    /* From the innermost choice outward, so that the furthest is tested first. */
    const Expr *edge = expr_from_index(arena, side == BOUND_LOWER ? beyond : begin);
    for (int k = 0; k <= span; k++) {
        int offset = side == BOUND_LOWER ? span - k : k;
        ShiftList rows = {0};
        for_each (row, ends)
            if (row->along[last] == offset)
                vector_push(cover->scratch, &rows, *row);
        if (rows.count == 0)
            continue;
        const Expr *test = any_offset(cover, rows, last);
        const Expr *value =
            expr_from_index(arena, index_offset(arena, side == BOUND_LOWER ? begin : end, offset));
        edge = test ? expr_select(arena, test, value, edge) : value;
    }
    /* The outer bound changes nothing, but shows the analysis where the row lies. */
    const Index *index = index_from_expr(arena, edge);
    if (!index->has_value)
        return index;
    return side == BOUND_LOWER ? index_max(arena, index, begin) : index_min(arena, index, beyond);
}
