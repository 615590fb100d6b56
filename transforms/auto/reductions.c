/* Which reductions need a perfect nest of their own in the normal form. */
#include "transforms/auto/reductions.h"

#include "transforms/auto/passes.h"

/* A private scalar stands for one element in each iteration around its declaration. */
static bool target_moves_with(const Access *target, const Range *range)
{
    return survey_is_private_along(target->array, range) || moves_with(target, range);
}

typedef struct {
    const Access *target;
    AccessList reads; /* of arrays, in the innermost body around it */
    RangeList ranges;
} Reduction;

/* A range of the result along which a read that is reduced is used again, other than `taken`. */
static const Range *reuse_of(const Reduction *reduction, const Access *read, const Range *taken)
{
    bool is_reduced = false;
    for_each (range, reduction->ranges)
        is_reduced |= moves_with(read, range) && !target_moves_with(reduction->target, range);
    for (int k = reduction->ranges.count - 1; is_reduced && k >= 0; k--) {
        const Range *range = &reduction->ranges.items[k];
        if (range != taken && !moves_with(read, range) &&
            target_moves_with(reduction->target, range))
            return range;
    }
    return NULL;
}

/* Two operands are each used again along a range of their own. */
static bool is_product(const Reduction *reduction)
{
    for_each (first, reduction->reads) {
        const Range *reused = reuse_of(reduction, first, NULL);
        for_each (second, reduction->reads)
            if (reused && moves_with(second, reused) && reuse_of(reduction, second, reused))
                return true;
    }
    return false;
}

/* Its innermost range jumps from row to row, where an outer one would run along them. */
static bool crosses_rows(const Reduction *reduction)
{
    const Range *innermost = &reduction->ranges.items[reduction->ranges.count - 1];
    int jumps = survey_count_strides(reduction->reads, innermost, STRIDE_LONG);
    for_each (range, reduction->ranges)
        if (survey_count_strides(reduction->reads, range, STRIDE_LONG) < jumps &&
            survey_count_strides(reduction->reads, range, STRIDE_UNIT) &&
            target_moves_with(reduction->target, range))
            return true;
    return false;
}

/* A range of the result along which a read slides, as it does along the reduced range. */
static bool slides_with(const Reduction *reduction, const Range *reduced)
{
    for_each (read, reduction->reads)
        for (int d = 0; !read->is_exposed && d < read->array->rank; d++)
            for_each (range, reduction->ranges)
                if (target_moves_with(reduction->target, range) &&
                    index_mentions(read->subscripts[d], reduced->iterator) &&
                    index_mentions(read->subscripts[d], range->iterator))
                    return true;
    return false;
}

/* The rows of a window that slides over a plane are too short for vectors. One of a few constant
   taps is unrolled instead. */
static bool is_window(Arena *arena, const Reduction *reduction)
{
    const Range *last = &reduction->ranges.items[reduction->ranges.count - 1];
    double cost = cost_of_region(arena, node_region(reduction->target->node));
    bool is_unrolled = true;
    for (const Range *range = last - 1; range <= last; range++) {
        int64_t trips = 0;
        if (target_moves_with(reduction->target, range) || !slides_with(reduction, range))
            return false;
        is_unrolled &=
            index_is_constant(range_count(arena, range), &trips) && trips <= UNROLL_TRIPS;
        cost *= (double)trips;
    }
    return !is_unrolled || cost > UNROLLED_COST;
}

/* Its innermost range gathers whole rows, as a sparse matrix does from a dense one. */
static bool gathers_rows(const Reduction *reduction)
{
    const Range *last = &reduction->ranges.items[reduction->ranges.count - 1], *row = last - 1;
    if (range_mentions(last, row->iterator) || !target_moves_with(reduction->target, row))
        return false;
    for_each (read, reduction->reads)
        if (cost_stride(read, last) == STRIDE_INDIRECT && cost_stride(read, row) == STRIDE_UNIT)
            return true;
    return false;
}

static Reduction reduction_into(Arena *arena, const Access *target)
{
    Reduction reduction = {target, .ranges = cost_ranges_around(arena, target->node, NULL)};
    if (reduction.ranges.count < 2 || target->is_on_transition)
        return reduction;
    /* An operand may come through a scalar, from just before the innermost loop. */
    const Node *owner = node_parent(target->node);
    const Region *regions[] = {node_region(target->node), node_region(owner)};
    for (int k = 0; k < COUNT_OF(regions); k++)
        for_each_statement (statement, regions[k]) {
            Effects effects = node_own_effects(arena, statement);
            const Expr *set =
                statement->assignments.count ? statement->assignments.items->target : NULL;
            if (statement != target->node && (!set || set->variable->rank))
                continue;
            for_each (access, effects.accesses)
                if (access->kind == ACCESS_READ && access->array->rank)
                    vector_push(arena, &reduction.reads, *access);
        }
    return reduction;
}

bool reduction_is_over_window(Arena *arena, const Access *target, RangeList *ranges)
{
    Reduction reduction = reduction_into(arena, target);
    *ranges = reduction.ranges;
    return reduction.reads.count && is_window(arena, &reduction);
}

bool reduction_needs_nest(Arena *arena, const Access *target)
{
    Reduction reduction = reduction_into(arena, target);
    bool is_reduced = false, is_ragged = false;
    for_each (range, reduction.ranges) {
        is_reduced |= !target_moves_with(target, range);
        is_ragged |= range->begin->has_value || range->end->has_value;
        if (cost_stride(target, range) == STRIDE_INDIRECT)
            return false;
    }
    if (!is_reduced || reduction.reads.count == 0)
        return false;
    if (is_ragged)
        return gathers_rows(&reduction);
    return is_product(&reduction) || crosses_rows(&reduction) || is_window(arena, &reduction);
}

/* A map that writes down a column, inside a map over the columns. */
static bool writes_column(const Access *write)
{
    const Node *column = node_parent(write->node), *row = column ? node_parent(column) : NULL;
    return row && column->kind == NODE_MAP && row->kind == NODE_MAP &&
           cost_stride(write, &column->ranges.items[column->ranges.count - 1]) == STRIDE_LONG &&
           cost_stride(write, &row->ranges.items[row->ranges.count - 1]) == STRIDE_UNIT;
}

bool reductions_need_nest_in(Planner *planner, const Node *node)
{
    Arena *arena = arena_create(planner->arena);
    Effects effects = node_effects(arena, node);
    bool holds = false;
    for_each (access, effects.accesses)
        holds = holds || (access_writes(access) && writes_column(access)) ||
                (access->kind == ACCESS_UPDATE && reduction_needs_nest(arena, access));
    arena_destroy(arena);
    return holds;
}
