/* How far each sweep of a time loop must lag behind those before it.

   Where two accesses lie at known offsets from their sweeps' positions, the subscripts bound both
   the distance of their dependence and the steps that it spans. Lags that meet those bounds need
   no other proof. Only the remaining pairs go to the analysis. */
#include "analysis/equations.h"
#include "transforms/order/sweeps.h"

/* A dependence that spans more steps counts as spanning so many. */
enum { SPAN_LIMIT = 4, NEVER = -1 };

typedef struct {
    const Access *access;
    int sweep;
    bool is_near; /* along every axis */
    Offsets offsets[AXIS_LIMIT];
} Touch;

typedef VECTOR(Touch) TouchList;

static TouchList touches_of(Arena *arena, const Sweeps *sweeps, const Variable *array)
{
    TouchList touches = {0};
    for_each (sweep, sweeps->sweeps)
        for_each (access, sweep->accesses) {
            if (access->array != array)
                continue;
            Touch touch = {access, (int)(sweep - sweeps->sweeps.items), .is_near = true};
            for (int axis = 0; axis < sweeps->axis_count && !sweep->is_scatter; axis++)
                touch.is_near &= sweeps_offsets(arena, sweeps, access, axis,
                                                sweep->axes[axis].position, &touch.offsets[axis]);
            vector_push(arena, &touches, touch);
        }
    return touches;
}

/* ---- Steps between two accesses */

static const Index *after_steps(Arena *arena, const Range *time, const Index *subscript, int steps)
{
    const Index *then = index_add(arena, index_symbol(arena, time->iterator),
                                  index_scale(arena, time->step, steps));
    return index_substitute(arena, subscript, time->iterator, then);
}

/* Whether `to` differs from `from` once SPAN_LIMIT steps have passed, and never comes nearer. */
static bool has_left(Arena *arena, const Range *time, const Index *from, const Index *to)
{
    int64_t gap, pace;
    return index_is_linear_in(to, time->iterator, &pace) &&
           index_is_constant(index_subtract(arena, after_steps(arena, time, to, SPAN_LIMIT), from),
                             &gap) &&
           gap && (!pace || (gap > 0) == ((pace > 0) == index_is(time->step, 1)));
}

/* The fewest steps, from `fewest` up, after which `second` may touch what `first` did; or NEVER. */
static int steps_between(Arena *arena, const Sweeps *sweeps, const Access *first,
                         const Access *second, int fewest)
{
    const Range *time = &sweeps->loop->ranges.items[0];
    /* A bit for each number of steps; the last stands for all greater ones too. */
    unsigned possible = ~0U << fewest;
    for (int d = 0; d < first->array->rank && !first->is_exposed && !second->is_exposed; d++) {
        const Index *from = first->subscripts[d], *to = second->subscripts[d];
        if (!sweeps_index_is_uniform(sweeps, from) || !sweeps_index_is_uniform(sweeps, to))
            continue;
        for (int steps = 0; steps < SPAN_LIMIT; steps++)
            if (equations_never_equal(from, after_steps(arena, time, to, steps)))
                possible &= ~(1U << steps);
        if (has_left(arena, time, from, to))
            possible &= ~(1U << SPAN_LIMIT);
    }
    for (int steps = 0; steps <= SPAN_LIMIT; steps++)
        if (possible >> steps & 1)
            return steps;
    return NEVER;
}

/* ---- Dependences */

/* How far above a point of the later sweep lie the points of the earlier that it may depend on,
   at least `steps` before. */
typedef struct {
    int earlier, later, steps;
    Offsets distances[AXIS_LIMIT];
} Dependence;

/* A pair of sweeps that meet in an array at no known distance. */
typedef struct {
    int earlier, later;
    const Variable *array;
} Doubt;

typedef struct {
    VECTOR(Dependence) known;
    VECTOR(Doubt) doubts;
} Dependences;

static void add_doubt(Arena *arena, Dependences *all, Doubt doubt)
{
    for_each (old, all->doubts)
        if (old->earlier == doubt.earlier && old->later == doubt.later && old->array == doubt.array)
            return;
    vector_push(arena, &all->doubts, doubt);
}

static void add_known(Arena *arena, Dependences *all, Dependence dependence)
{
    for_each (old, all->known) {
        if (old->earlier != dependence.earlier || old->later != dependence.later ||
            old->steps != dependence.steps)
            continue;
        for (int axis = 0; axis < AXIS_LIMIT; axis++)
            old->distances[axis] = offsets_hull(old->distances[axis], dependence.distances[axis]);
        return;
    }
    vector_push(arena, &all->known, dependence);
}

/* Two sweeps are no further apart than their ends, which matters at the edges of the grid. */
static void narrow(Arena *arena, const Sweeps *sweeps, Dependence *dependence, int axis)
{
    const Sweep *earlier = &sweeps->sweeps.items[dependence->earlier],
                *later = &sweeps->sweeps.items[dependence->later];
    if (earlier->is_scatter || later->is_scatter)
        return;
    Stretch from = sweeps_stretch(arena, earlier, axis), to = sweeps_stretch(arena, later, axis);
    Offsets *distances = &dependence->distances[axis];
    int64_t limit;
    if (index_is_constant(index_subtract(arena, from.end, to.begin), &limit) &&
        limit <= distances->most && limit >= distances->least)
        distances->most = limit - 1;
    if (index_is_constant(index_subtract(arena, from.begin, to.end), &limit) &&
        limit >= distances->least && limit <= distances->most)
        distances->least = limit + 1;
}

/* The points of one sweep are independent within a step, or else stay in their order. */
static void add_pair(Arena *arena, const Sweeps *sweeps, const Touch *first, const Touch *second,
                     Dependences *all)
{
    Dependence dependence = {first->sweep, second->sweep,
                             .steps = steps_between(arena, sweeps, first->access, second->access,
                                                    first->sweep >= second->sweep)};
    if (dependence.steps == NEVER)
        return;
    if (!first->is_near || !second->is_near) {
        add_doubt(arena, all, (Doubt){first->sweep, second->sweep, first->access->array});
        return;
    }
    for (int axis = 0; axis < sweeps->axis_count; axis++)
        dependence.distances[axis] =
            (Offsets){second->offsets[axis].least - first->offsets[axis].most,
                      second->offsets[axis].most - first->offsets[axis].least};
    add_known(arena, all, dependence);
}

static Dependences find_dependences(Arena *arena, const Sweeps *sweeps)
{
    Dependences all = {0};
    for_each (entry, sweeps->fields.entries) {
        TouchList touches = touches_of(arena, sweeps, entry->key);
        for_each (write, touches)
            for (int k = 0; access_writes(write->access) && k < touches.count; k++) {
                add_pair(arena, sweeps, write, &touches.items[k], &all);
                add_pair(arena, sweeps, &touches.items[k], write, &all);
            }
    }
    for_each (dependence, all.known)
        for (int axis = 0; axis < sweeps->axis_count; axis++)
            narrow(arena, sweeps, dependence, axis);
    return all;
}

/* ---- Lags */

/* Longest paths. False if a cycle of dependences travels faster than the slope. */
static bool fit_lags(Sweeps *sweeps, const Dependences *all, int axis, bool is_ahead, int64_t slope)
{
    int64_t lags[SWEEP_LIMIT] = {0};
    bool has_changed = true;
    for (int round = 0; has_changed && round <= sweeps->sweeps.count; round++) {
        has_changed = false;
        for_each (dependence, all->known) {
            Offsets distances = dependence->distances[axis];
            int64_t needed = lags[dependence->earlier] - dependence->steps * slope +
                             (is_ahead ? distances.most : -distances.least);
            if (lags[dependence->later] < needed) {
                lags[dependence->later] = needed;
                has_changed = true;
            }
        }
    }
    for (int k = 0; k < sweeps->sweeps.count; k++) {
        Placing *placing = &sweeps->sweeps.items[k].axes[axis];
        *(is_ahead ? &placing->ahead : &placing->behind) = lags[k];
    }
    return !has_changed;
}

/* Every cycle spans a step, so the longest distance along each sweep is a slope that fits. */
static int64_t least_slope(Sweeps *sweeps, const Dependences *all, int axis, bool is_ahead)
{
    int64_t low = 0, high = INT64_C(2) * REACH_LIMIT * sweeps->sweeps.count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (fit_lags(sweeps, all, axis, is_ahead, middle))
            high = middle;
        else
            low = middle + 1;
    }
    fit_lags(sweeps, all, axis, is_ahead, low);
    return low;
}

void lags_find(Arena *arena, Sweeps *sweeps)
{
    Dependences all = find_dependences(arena, sweeps);
    for (int axis = 0; axis < sweeps->axis_count; axis++) {
        sweeps->ahead[axis] = least_slope(sweeps, &all, axis, true);
        sweeps->behind[axis] = least_slope(sweeps, &all, axis, false);
    }
}

const Index *lags_behind(Arena *arena, const Sweeps *sweeps, const Sweep *sweep, int axis,
                         const Index *elapsed)
{
    return index_offset(arena, index_scale(arena, elapsed, sweeps->behind[axis]),
                        sweep->axes[axis].behind);
}

const Index *lags_ahead(Arena *arena, const Sweeps *sweeps, const Sweep *sweep, int axis,
                        const Index *elapsed)
{
    return index_offset(arena, index_scale(arena, elapsed, sweeps->ahead[axis]),
                        sweep->axes[axis].ahead);
}

/* ---- Doubts */

/* The condition that a point of `later` follows one of `earlier`, and lies too far from it. A
   scatter's points have no name, so every pair counts as too far. */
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
    for (int axis = 0; axis < sweeps->axis_count && !earlier->is_scatter && !later->is_scatter;
         axis++) {
        const Index *from = earlier->axes[axis].position,
                    *to = rewrite_index(&twins, later->axes[axis].position);
        too_far = expr_or(
            arena, too_far,
            expr_relation(arena, index_add(arena, to, lags_ahead(arena, sweeps, later, axis, now)),
                          OP_LESS,
                          index_add(arena, from, lags_ahead(arena, sweeps, earlier, axis, then))));
        if (axis == 0)
            too_far = expr_or(
                arena, too_far,
                expr_relation(
                    arena, index_subtract(arena, to, lags_behind(arena, sweeps, later, axis, now)),
                    OP_GREATER,
                    index_subtract(arena, from, lags_behind(arena, sweeps, earlier, axis, then))));
    }
    return expr_and(
        arena, expr_relation(arena, then, earlier < later ? OP_LESS_EQUAL : OP_LESS, now), too_far);
}

bool require_lags_kept(Step *step, const Sweeps *sweeps)
{
    Dependences all = find_dependences(step->scratch, sweeps);
    for_each (doubt, all.doubts) {
        const Sweep *earlier = &sweeps->sweeps.items[doubt->earlier],
                    *later = &sweeps->sweeps.items[doubt->later];
        if (variable_is_inside(doubt->array, sweeps->loop))
            return refuse(step,
                          "steps would share '%s', in which %s and %s meet at no fixed distance",
                          doubt->array->name, node_describe(step->scratch, earlier->node),
                          node_describe(step->scratch, later->node));
        Conflicts question = {earlier->node,    later->node,
                              sweeps->loop,     outruns(step, sweeps, earlier, later),
                              UPDATES_CONFLICT, .only = doubt->array};
        if (!require(step, analysis_no_conflict(step->analysis, &question)))
            return false;
    }
    return true;
}
