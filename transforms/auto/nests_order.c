/* The order of a perfect nest's ranges, and its tiles. */
#include "transforms/auto/nests.h"

enum {
    SEQUENTIAL_PENALTY = 6, /* no lanes, and probably a chain of latencies */
    SHORT_PENALTY = 12,
    COLUMN_BYTES = 2048,   /* of a row that one thread takes: enough for the prefetcher */
    TRANSPOSE_BYTES = 256, /* of a row in a square tile */
    REUSE_TILE = 32,
};

static const char *name_of(Dimension dimension)
{
    return dimension.range->iterator->name;
}

static int widest_element(const Nest *nest)
{
    int bytes = 4;
    for_each (access, nest->accesses)
        if (access->array->rank && type_size(access->array->type) > bytes)
            bytes = type_size(access->array->type);
    return bytes;
}

/* Whether it is reduced, and some read slides along it as along a range of the result. */
static bool is_tap(const Nest *nest, Dimension tap)
{
    for_each (access, nest->accesses)
        for (int d = 0; !access->is_exposed && d < access->array->rank; d++)
            for_each (other, nest->band)
                if (index_mentions(access->subscripts[d], tap.range->iterator) &&
                    index_mentions(access->subscripts[d], other->range->iterator) &&
                    !nest_reduces_along(nest, other->range))
                    return nest_reduces_along(nest, tap.range);
    return false;
}

/* A window over a plane is narrow, whatever the size that bounds it. */
static bool spans_window(const Nest *nest, Dimension dimension)
{
    int taps = 0;
    for_each (other, nest->band)
        taps += is_tap(nest, *other);
    return taps > 1 && is_tap(nest, dimension);
}

/* What an iteration costs with that range innermost, in units of a sequential access. */
static double innermost_cost(const Nest *nest, Dimension dimension)
{
    static const double costs[] = {[STRIDE_NONE] = 0,
                                   [STRIDE_UNIT] = 1,
                                   [STRIDE_SHORT] = 3,
                                   [STRIDE_LONG] = 10,
                                   [STRIDE_INDIRECT] = 10};
    double cost = 0;
    for_each (access, nest->accesses)
        cost += costs[cost_stride(access, dimension.range)] * (access_writes(access) ? 1.5 : 1);
    if (dimension.node->kind == NODE_LOOP)
        cost += SEQUENTIAL_PENALTY;
    else if (nest_reduces_along(nest, dimension.range))
        cost += 2;
    bool is_long = nest_is_long(nest, dimension.range) && !spans_window(nest, dimension);
    return cost + (is_long ? 0 : SHORT_PENALTY);
}

/* Moves the range at `from` to `to`; the others keep their order. */
static bool move_range(const Nest *nest, int from, int to)
{
    int first = from < to ? from : to, last = from < to ? to : from;
    Text order = {.arena = nest->arena};
    for (int k = first; k <= last; k++) {
        int source = k == to ? from : from < to ? k + 1 : k - 1;
        text_format(&order, "%s%s", k > first ? "," : "", name_of(nest->band.items[source]));
    }
    return plan_step(nest->planner, "interchange %s order=%s", nest->band.items[first].node->label,
                     text_string(&order));
}

/* The cheapest range that costs more than `least_allowed`; the innermost if none is better. */
static int best_innermost(const Nest *nest, double least_allowed, double *cost)
{
    int best = nest->band.count - 1;
    *cost = innermost_cost(nest, nest_last(nest));
    for (int k = nest->band.count - 2; k >= 0; k--) {
        Dimension dimension = nest->band.items[k];
        double own = innermost_cost(nest, dimension);
        if (own < *cost && own > least_allowed &&
            survey_count_strides(nest->accesses, dimension.range, STRIDE_UNIT) +
                survey_count_strides(nest->accesses, dimension.range, STRIDE_SHORT)) {
            best = k;
            *cost = own;
        }
    }
    return best;
}

void nest_choose_order(const Nest *nest)
{
    Planner *planner = nest->planner;
    Location location = nest->band.items[0].node->location;
    int last = nest->band.count - 1;
    for (double cost = -1;;) {
        int best = best_innermost(nest, cost, &cost);
        if (best == last)
            return;
        const char *name = name_of(nest->band.items[best]);
        if (move_range(nest, best, last)) {
            plan_remark(planner, location, "moved %s innermost, where it runs along rows", name);
            return;
        }
        plan_remark(planner, location, "%s would be better innermost, but %s", name,
                    planner->refusal);
    }
}

static bool is_independent(const Nest *nest, Dimension dimension)
{
    return dimension.node->kind == NODE_MAP && !nest_reduces_along(nest, dimension.range);
}

/* Threads that share a reduction each need a copy of its result, which is cheap for one row. */
static bool copies_are_cheap(const Nest *nest)
{
    const Node *outermost = nest->band.items[0].node;
    for_each (access, nest->accesses)
        if (access->kind == ACCESS_UPDATE && (access->array->rank > 1 || access->array->is_open) &&
            cost_stride(access, nest->band.items[0].range) != STRIDE_LONG)
            return false;
    return outermost->kind == NODE_MAP && !survey_is_inside(outermost, NODE_LOOP);
}

/* One team for the whole nest, whose threads share no result. */
void nest_place_threads(const Nest *nest)
{
    Planner *planner = nest->planner;
    Dimension first = nest->band.items[0];
    if (is_independent(nest, first) || survey_is_inside(first.node, NODE_MAP) ||
        copies_are_cheap(nest))
        return;
    Location location = first.node->location;
    for (int k = 1; k < nest->band.count; k++) {
        Dimension dimension = nest->band.items[k];
        if (!is_independent(nest, dimension) || !nest_is_long(nest, dimension.range))
            continue;
        const char *name = name_of(dimension);
        int columns = COLUMN_BYTES / widest_element(nest);
        if (k + 1 < nest->band.count) {
            if (!move_range(nest, k, 0))
                continue;
            plan_remark(planner, location, "moved %s outermost, for threads", name);
        } else if (cost_trips(nest->arena, dimension.range) > columns &&
                   plan_step(planner, "tile %s sizes=%d along=%s", first.node->label, columns,
                             name)) {
            plan_remark(planner, location, "threads take %d values of %s each, through all of %s",
                        columns, name, name_of(first));
        }
        return;
    }
}

static bool is_untiled(const Nest *nest, Dimension dimension)
{
    return cost_trips(nest->arena, dimension.range) > 4 * REUSE_TILE &&
           (index_is(dimension.range->step, 1) || index_is(dimension.range->step, -1));
}

/* An outer range along which an access runs, while the innermost takes it across rows; or -1. */
static int find_transposed(const Nest *nest)
{
    for_each (access, nest->accesses)
        for (int k = 0; k + 1 < nest->band.count; k++)
            if (cost_stride(access, nest_last(nest).range) == STRIDE_LONG &&
                cost_stride(access, nest->band.items[k].range) == STRIDE_UNIT &&
                is_untiled(nest, nest->band.items[k]))
                return k;
    return -1;
}

/* Whether the range two from the innermost comes back to a matrix that the last two sweep. */
static bool revisits_matrix(const Nest *nest)
{
    if (nest->band.count < 3)
        return false;
    const Dimension *three = &nest->band.items[nest->band.count - 3];
    for (int k = 0; k < 3; k++)
        if (!is_untiled(nest, three[k]))
            return false;
    for_each (access, nest->accesses)
        if (cost_stride(access, three[0].range) == STRIDE_NONE &&
            cost_stride(access, three[1].range) != STRIDE_NONE &&
            cost_stride(access, three[2].range) != STRIDE_NONE)
            return three[0].node->kind == NODE_MAP;
    return false;
}

void nest_tile(const Nest *nest)
{
    Planner *planner = nest->planner;
    int transposed = is_untiled(nest, nest_last(nest)) ? find_transposed(nest) : -1;
    if (transposed < 0 && !revisits_matrix(nest))
        return;
    int last = nest->band.count - 1;
    Dimension outer = nest->band.items[transposed < 0 ? last - 2 : transposed];
    Dimension inner = nest->band.items[transposed < 0 ? last - 1 : last];
    int size = transposed < 0 ? REUSE_TILE : TRANSPOSE_BYTES / widest_element(nest);
    Location location = outer.node->location;
    if (plan_step(planner, "tile %s sizes=%d,%d along=%s,%s", outer.node->label, size, size,
                  name_of(outer), name_of(inner)))
        plan_remark(planner, location, "tiled %s and %s by %d, since %s", name_of(outer),
                    name_of(inner), size,
                    transposed < 0 ? "a matrix is read again and again"
                                   : "one array is read or written across its rows");
}
