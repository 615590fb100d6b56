/* Placing the statements of a time loop on a grid. */
#include "transforms/order/sweeps.h"

#include "transforms/control/decided.h"

enum { SWEEP_LIMIT = 24, REACH_LIMIT = 64 };

/* The grid's axes are the last dimensions of an array, so that a leading one may count time. */
static const Index *subscript_along(const Sweeps *sweeps, const Access *access, int axis)
{
    int dimension = access->array->rank - sweeps->widest->ranges.count + axis;
    return dimension >= axis && !access->is_exposed ? access->subscripts[dimension] : NULL;
}

static bool is_steady(Arena *arena, const Sweeps *sweeps, const Node *node, const Index *index)
{
    if (index->has_value || !index_never_faults(index) ||
        index_mentions(index, sweeps->loop->ranges.items[0].iterator))
        return false;
    NodeList inside = node_subtree(arena, node);
    for_each (inner, inside) {
        for_each (range, (*inner)->ranges)
            if (index_mentions(index, range->iterator))
                return false;
        for_each (binding, (*inner)->bindings)
            if (index_mentions(index, binding->symbol))
                return false;
    }
    return true;
}

bool sweeps_range_is_fixed(Arena *arena, const Sweeps *sweeps, const Node *node, const Range *range)
{
    return index_is(range->step, 1) && is_steady(arena, sweeps, node, range->begin) &&
           is_steady(arena, sweeps, node, range->end);
}

static bool place_by(Arena *arena, const Sweeps *sweeps, Sweep *sweep, const Access *access)
{
    const Node *node = sweep->node;
    for (int axis = 0; axis < sweeps->axis_count; axis++) {
        const Index *subscript = subscript_along(sweeps, access, axis);
        if (!subscript || variable_is_inside(access->array, node))
            return false;
        Placing *placing = &sweep->axes[axis];
        *placing = (Placing){.range = -1, .position = subscript};
        for (int k = 0; k < node->ranges.count; k++) {
            const Range *range = &node->ranges.items[k];
            int64_t coefficient;
            if (index_is_linear_in(subscript, range->iterator, &coefficient) && coefficient == 1 &&
                sweeps_range_is_fixed(arena, sweeps, node, range))
                *placing = (Placing){.range = k, .position = index_symbol(arena, range->iterator)};
        }
        if (placing->range < 0 ? !is_steady(arena, sweeps, node, subscript)
                               : axis && placing->range == sweep->axes[0].range)
            return false;
    }
    return true;
}

/* A sweep is where it writes or, if it only probes the grid, where it reads. */
static bool place(Arena *arena, const Sweeps *sweeps, Sweep *sweep)
{
    for (int pass = 0; pass < 2; pass++)
        for_each (access, sweep->effects.accesses)
            if (access_writes(access) == (pass == 0) && place_by(arena, sweeps, sweep, access))
                return true;
    return false;
}

typedef struct {
    bool exists;
    int64_t least, most;
} Distances;

/* How far above a point of `later` lie the points of `earlier` that it may depend on. */
static Distances distances(Arena *arena, const Sweeps *sweeps, const Sweep *earlier,
                           const Sweep *later, int axis)
{
    Distances found = {0};
    for_each (first, earlier->effects.accesses)
        for_each (second, later->effects.accesses) {
            if (first->array != second->array || !(access_writes(first) || access_writes(second)))
                continue;
            const Index *from = subscript_along(sweeps, first, axis),
                        *to = subscript_along(sweeps, second, axis);
            int64_t distance;
            if (!from || !to ||
                !index_is_constant(
                    index_subtract(arena, index_subtract(arena, to, later->axes[axis].position),
                                   index_subtract(arena, from, earlier->axes[axis].position)),
                    &distance) ||
                distance < -REACH_LIMIT || distance > REACH_LIMIT)
                continue;
            found.least = found.exists && found.least < distance ? found.least : distance;
            found.most = found.exists && found.most > distance ? found.most : distance;
            found.exists = true;
        }
    return found;
}

static void raise_to(int64_t *value, int64_t least)
{
    if (*value < least)
        *value = least;
}

/* The least lags that follow the dependences: first within a step, then from step to step. */
static void find_lags(Arena *arena, Sweeps *sweeps, int axis)
{
    for_each (later, sweeps->sweeps) {
        Placing *own = &later->axes[axis];
        bool is_tied = false;
        for (const Sweep *earlier = sweeps->sweeps.items; earlier < later; earlier++) {
            Distances apart = distances(arena, sweeps, earlier, later, axis);
            if (apart.exists && !is_tied)
                own->ahead = own->behind = INT64_MIN;
            if (apart.exists) {
                is_tied = true;
                raise_to(&own->ahead, earlier->axes[axis].ahead + apart.most);
                raise_to(&own->behind, earlier->axes[axis].behind - apart.least);
            }
        }
    }
    for_each (earlier, sweeps->sweeps)
        for_each (later, sweeps->sweeps) {
            Distances apart = distances(arena, sweeps, earlier, later, axis);
            const Placing *from = &earlier->axes[axis], *to = &later->axes[axis];
            if (apart.exists) {
                raise_to(&sweeps->ahead[axis], from->ahead + apart.most - to->ahead);
                raise_to(&sweeps->behind[axis], from->behind - apart.least - to->behind);
            }
        }
}

const char *sweeps_describe(Arena *arena, Node *loop, int axis_count, Sweeps *sweeps)
{
    *sweeps = (Sweeps){.loop = loop};
    if (loop->ranges.count == 0 ||
        !(index_is(loop->ranges.items[0].step, 1) || index_is(loop->ranges.items[0].step, -1)))
        return "it does not count in steps of 1 or -1";
    if (loop->body->is_machine)
        return "its body is a state machine";
    for_each_statement (node, loop->body) {
        if (node->kind != NODE_MAP && node->kind != NODE_TASKLET)
            return arena_format(arena, "%s is neither a map nor a tasklet",
                                node_describe(arena, node));
        if (sweeps->sweeps.count == SWEEP_LIMIT)
            return arena_format(arena, "it has more than %d statements", SWEEP_LIMIT);
        vector_push(arena, &sweeps->sweeps,
                    (Sweep){.node = node, .effects = node_effects(arena, node)});
        if (node->ranges.count > (sweeps->widest ? sweeps->widest->ranges.count : 0))
            sweeps->widest = node;
    }
    if (!sweeps->widest)
        return "it holds no map";
    sweeps->axis_count =
        axis_count < sweeps->widest->ranges.count ? axis_count : sweeps->widest->ranges.count;
    for_each (sweep, sweeps->sweeps)
        if (!place(arena, sweeps, sweep))
            return arena_format(arena, "%s has no fixed place on the grid of '%s'",
                                node_describe(arena, sweep->node), sweeps->widest->label);
    for (int axis = 0; axis < sweeps->axis_count; axis++)
        find_lags(arena, sweeps, axis);
    return NULL;
}

const Index *sweeps_behind(Arena *arena, const Sweeps *sweeps, const Sweep *sweep, int axis,
                           const Index *elapsed)
{
    return index_offset(arena, index_scale(arena, elapsed, sweeps->behind[axis]),
                        sweep->axes[axis].behind);
}

const Index *sweeps_ahead(Arena *arena, const Sweeps *sweeps, const Sweep *sweep, int axis,
                          const Index *elapsed)
{
    return index_offset(arena, index_scale(arena, elapsed, sweeps->ahead[axis]),
                        sweep->axes[axis].ahead);
}

/* The condition that a point of `later` follows one of `earlier`, and lies too far from it. */
static const Expr *outruns(Step *step, const Sweeps *sweeps, const Sweep *earlier,
                           const Sweep *later)
{
    Arena *arena = step->scratch;
    const Range *time = &sweeps->loop->ranges.items[0];
    Rewriter twins = {.arena = arena};
    rewriter_rename(&twins, time->iterator, analysis_twin(step->analysis, time->iterator));
    for_each (range, later->node->ranges)
        rewriter_rename(&twins, range->iterator, analysis_twin(step->analysis, range->iterator));
    const Index *then = index_multiply(arena, index_symbol(arena, time->iterator), time->step);
    const Index *now = rewrite_index(&twins, then);

    const Expr *too_far = NULL;
    for (int axis = 0; axis < sweeps->axis_count; axis++) {
        const Index *from = earlier->axes[axis].position,
                    *to = rewrite_index(&twins, later->axes[axis].position);
        too_far = expr_or(
            arena, too_far,
            expr_relation(
                arena, index_add(arena, to, sweeps_ahead(arena, sweeps, later, axis, now)), OP_LESS,
                index_add(arena, from, sweeps_ahead(arena, sweeps, earlier, axis, then))));
        if (axis == 0)
            too_far = expr_or(
                arena, too_far,
                expr_relation(
                    arena,
                    index_subtract(arena, to, sweeps_behind(arena, sweeps, later, axis, now)),
                    OP_GREATER,
                    index_subtract(arena, from,
                                   sweeps_behind(arena, sweeps, earlier, axis, then))));
    }
    return expr_and(arena,
                    expr_relation(arena, then, earlier <= later ? OP_LESS_EQUAL : OP_LESS, now),
                    too_far);
}

bool require_bounded_reach(Step *step, const Sweeps *sweeps)
{
    /* The analysis tells what is shared from where it is declared. */
    Region *body = sweeps->loop->body;
    for_each (transient, body->transients)
        (*transient)->region = node_region(sweeps->loop);
    bool is_bounded = true;
    for_each (earlier, sweeps->sweeps)
        for_each (later, sweeps->sweeps) {
            Conflicts question = {earlier->node, later->node, sweeps->loop,
                                  outruns(step, sweeps, earlier, later),
                                  .updates = UPDATES_CONFLICT};
            is_bounded =
                is_bounded && require(step, analysis_no_conflict(step->analysis, &question));
        }
    for_each (transient, body->transients)
        (*transient)->region = body;
    return is_bounded;
}
