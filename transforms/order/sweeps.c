/* Finding the sweeps of a time loop, and placing them on a grid. */
#include "transforms/order/sweeps.h"

#include "analysis/faults.h"

enum { SHORT_RANGE = 8 };

bool sweeps_index_is_uniform(const Sweeps *sweeps, const Index *index)
{
    for_each (symbol, sweeps->moving)
        if (index_mentions(index, *symbol))
            return false;
    return index_is_pure(index);
}

bool sweeps_index_is_steady(const Sweeps *sweeps, const Index *index)
{
    return !index_mentions(index, sweeps->loop->ranges.items[0].iterator) &&
           sweeps_index_is_uniform(sweeps, index);
}

/* Whether the range is steady, and has the step 1. */
static bool range_is_fixed(const Sweeps *sweeps, const Range *range)
{
    return index_is(range->step, 1) && sweeps_index_is_steady(sweeps, range->begin) &&
           sweeps_index_is_steady(sweeps, range->end);
}

/* ---- Finding */

typedef struct {
    Arena *arena;
    Sweeps *sweeps;
    Effects effects;   /* of the loop */
    Rewriter bindings; /* of the scopes around the sweeps */
} Search;

/* A scalar that lives for one step or less, and so may be computed again in each tile. */
static bool is_step_scalar(const Sweeps *sweeps, const Variable *variable)
{
    return variable->rank == 0 && variable_is_inside(variable, sweeps->loop);
}

static bool is_field(const Search *search, const Variable *array)
{
    return !is_step_scalar(search->sweeps, array) && effects_write(&search->effects, array);
}

static bool touches_fields(const Search *search, const Node *node)
{
    Effects effects = node_own_effects(search->arena, node);
    for_each (access, effects.accesses)
        if (is_field(search, access->array))
            return true;
    return false;
}

/* Walks up from the node, since that is the only way into the previews of nested graphs. */
static void note_moving(Arena *arena, Sweeps *sweeps, const Node *node)
{
    for (; node != sweeps->loop; node = node_parent(node)) {
        for_each (range, node->ranges)
            if (!variable_list_has(sweeps->moving, range->iterator))
                vector_push(arena, &sweeps->moving, range->iterator);
        for_each (binding, node->bindings)
            if (!variable_list_has(sweeps->moving, binding->symbol))
                vector_push(arena, &sweeps->moving, binding->symbol);
    }
}

static const char *add_sweep(Search *search, Node *node)
{
    Arena *arena = search->arena;
    Sweeps *sweeps = search->sweeps;
    if (sweeps->sweeps.count == SWEEP_LIMIT)
        return arena_format(arena, "it has more than %d statements", SWEEP_LIMIT);
    if (node_escaping_jump(node))
        return arena_format(arena, "a jump leaves %s", node_describe(arena, node));
    Sweep sweep = {.node = node};
    note_moving(arena, sweeps, node);
    Effects effects = node_effects(arena, node);
    for_each (access, effects.accesses) {
        Variable *array = access->array;
        if (variable_is_inside(array, node))
            continue;
        if (is_step_scalar(sweeps, array) && access_writes(access))
            return arena_format(arena, "each step gathers '%s' from the grid in %s", array->name,
                                node_describe(arena, node));
        if (!is_field(search, array))
            continue;
        if (!table_get(&sweeps->fields, array))
            table_put(arena, &sweeps->fields, array, arena_new(arena, Field));
        note_moving(arena, sweeps, access->node);
        const Index **subscripts = arena_array(arena, const Index *, array->rank);
        for (int d = 0; d < array->rank && !access->is_exposed; d++)
            subscripts[d] = rewrite_index(&search->bindings, access->subscripts[d]);
        access->subscripts = subscripts;
        vector_push(arena, &sweep.accesses, *access);
    }
    vector_push(arena, &sweeps->sweeps, sweep);
    return NULL;
}

static const char *find_sweeps(Search *search, const Region *region)
{
    if (region->is_machine)
        return "it holds a state machine";
    for_each_statement (node, region) {
        bool is_control =
            node->kind == NODE_TASKLET || node->kind == NODE_SCOPE || node->kind == NODE_BRANCH;
        const char *fault = NULL;
        if (!is_control || touches_fields(search, node) || node_own_jump(node)) {
            fault = add_sweep(search, node);
        } else if (node->body) {
            for_each (binding, node->bindings)
                if (!binding->value->has_value)
                    rewriter_set_symbol(&search->bindings, binding->symbol,
                                        rewrite_index(&search->bindings, binding->value));
            fault = find_sweeps(search, node->body);
            if (!fault && node->otherwise)
                fault = find_sweeps(search, node->otherwise);
        }
        if (fault)
            return fault;
    }
    return NULL;
}

/* More for a map with more long ranges along what it writes. */
static int breadth_of(Arena *arena, const Sweeps *sweeps, const Sweep *sweep)
{
    if (sweep->node->kind != NODE_MAP)
        return 0;
    int count = 0;
    for_each (range, sweep->node->ranges) {
        int64_t trips;
        bool is_along = false;
        for_each (access, sweep->accesses)
            for (int d = 0; d < access->array->rank && !access->is_exposed; d++)
                is_along |= access_writes(access) && !access->subscripts[d]->has_value &&
                            index_mentions(access->subscripts[d], range->iterator);
        if (is_along && range_is_fixed(sweeps, range))
            count +=
                index_is_constant(range_count(arena, range), &trips) && trips < SHORT_RANGE ? 1 : 4;
    }
    /* A list of receivers also looks like a line, but reads the grid where its data say. */
    for_each (access, sweep->accesses)
        for (int d = 0; d < access->array->rank && !access->is_exposed; d++)
            if (access->subscripts[d]->has_value)
                return count > 0;
    return count;
}

static Sweep *find_widest(Arena *arena, const Sweeps *sweeps)
{
    Sweep *widest = NULL;
    int most = 0;
    for_each (sweep, sweeps->sweeps) {
        int count = breadth_of(arena, sweeps, sweep);
        if (count > most) {
            most = count;
            widest = sweep;
        }
    }
    return widest;
}

/* ---- Offsets */

/* The subscript of an access to a field along an axis, or NULL if it has none. */
static const Index *subscript_along(const Sweeps *sweeps, const Access *access, int axis)
{
    const Field *field = table_get(&sweeps->fields, access->array);
    return field->is_on_grid && !access->is_exposed ? access->subscripts[field->dimensions[axis]]
                                                    : NULL;
}

/* A bound on the index over the ranges between an access and the loop, or NULL. */
static const Index *bound_inside(Arena *arena, const Sweeps *sweeps, const Access *access,
                                 const Index *index, BoundSide side)
{
    for (const Node *node = access->node; index && node && node != sweeps->loop;
         node = node_parent(node))
        for (int k = node->ranges.count - 1; index && k >= 0; k--) {
            const Range *range = &node->ranges.items[k];
            if (index_mentions(index, range->iterator))
                index = index_bound(arena, index, side, range->iterator, range_lowest(arena, range),
                                    range_highest(arena, range));
            if (index && index->has_value)
                return NULL;
        }
    return index;
}

static bool constant_bound(Arena *arena, const Sweeps *sweeps, const Access *access,
                           const Index *index, BoundSide side, int64_t *bound)
{
    if (index->has_value)
        return false;
    /* A clamped subscript is bounded through its operands, in which the position cancels. */
    for (int k = 0; k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        if ((atom->kind != ATOM_MIN && atom->kind != ATOM_MAX) || index->terms[k].coefficient != 1)
            continue;
        bool is_least = atom->kind == ATOM_MIN, needs_all = is_least == (side == BOUND_LOWER);
        int known = 0;
        for (int operand = 0; operand < atom->operand_count; operand++) {
            int64_t own;
            const Index *choice =
                index_replace_term(arena, index, &index->terms[k], atom->operands[operand]);
            if (constant_bound(arena, sweeps, access, choice, side, &own) &&
                (!known++ || (own < *bound) == is_least))
                *bound = own;
        }
        return needs_all ? known == atom->operand_count : known > 0;
    }
    index = bound_inside(arena, sweeps, access, index, side);
    return index && index_is_constant(index, bound);
}

bool sweeps_offsets(Arena *arena, const Sweeps *sweeps, const Access *access, int axis,
                    const Index *position, Offsets *offsets)
{
    const Index *subscript = subscript_along(sweeps, access, axis);
    if (!subscript)
        return false;
    const Index *offset = index_subtract(arena, subscript, position);
    return offset->size <= REACH_LIMIT &&
           constant_bound(arena, sweeps, access, offset, BOUND_LOWER, &offsets->least) &&
           constant_bound(arena, sweeps, access, offset, BOUND_UPPER, &offsets->most) &&
           offsets->least >= -REACH_LIMIT && offsets->least <= REACH_LIMIT &&
           offsets->most >= -REACH_LIMIT && offsets->most <= REACH_LIMIT;
}

Stretch sweeps_stretch(Arena *arena, const Sweep *sweep, int axis)
{
    const Placing *placing = &sweep->axes[axis];
    const Index *position = index_copy(arena, placing->position);
    if (placing->range < 0)
        return (Stretch){position, index_offset(arena, position, 1)};
    const Range *range = &sweep->node->ranges.items[placing->range];
    const Index *base = index_subtract(arena, position, index_symbol(arena, range->iterator));
    return (Stretch){index_add(arena, range->begin, base), index_add(arena, range->end, base)};
}

Stretch stretch_copy(Arena *arena, Stretch stretch)
{
    return (Stretch){index_copy(arena, stretch.begin), index_copy(arena, stretch.end)};
}

Stretch stretch_hull(Arena *arena, Stretch one, Stretch other)
{
    return one.begin ? (Stretch){index_min(arena, one.begin, other.begin),
                                 index_max(arena, one.end, other.end)}
                     : other;
}

/* ---- Placing */

static bool runs_along(const Index *subscript, const Range *range)
{
    int64_t coefficient;
    return index_is_linear_in(subscript, range->iterator, &coefficient) && coefficient == 1;
}

/* The lowest value of a subscript over short ranges, but for the range at `kept`, if any. */
static const Index *lowest_around(Arena *arena, const Sweeps *sweeps, const Sweep *sweep,
                                  const Access *access, const Index *subscript, int kept)
{
    const Index *own = kept < 0 ? index_constant(arena, 0)
                                : index_symbol(arena, sweep->node->ranges.items[kept].iterator);
    const Index *base =
        bound_inside(arena, sweeps, access, index_subtract(arena, subscript, own), BOUND_LOWER);
    return base && sweeps_index_is_steady(sweeps, base) ? index_add(arena, own, base) : NULL;
}

static Placing placing_by(Arena *arena, const Sweeps *sweeps, const Sweep *sweep,
                          const Access *access, int axis)
{
    const Node *node = sweep->node;
    const Index *subscript = subscript_along(sweeps, access, axis);
    Placing placing = {.range = -1};
    if (!subscript)
        return placing;
    for (int k = 0; node->kind == NODE_MAP && k < node->ranges.count && placing.range < 0; k++)
        if (runs_along(subscript, &node->ranges.items[k]) &&
            range_is_fixed(sweeps, &node->ranges.items[k]) &&
            (axis == 0 || k != sweep->axes[0].range))
            placing.range = k;
    placing.position = lowest_around(arena, sweeps, sweep, access, subscript, placing.range);
    if (!placing.position ||
        !sweeps_offsets(arena, sweeps, access, axis, placing.position, &placing.spread))
        return (Placing){.range = -1};
    return placing;
}

/* A sweep is where it writes or, if it only probes the grid, where it reads. */
static bool place_by_access(Arena *arena, const Sweeps *sweeps, Sweep *sweep)
{
    for (int pass = 0; pass < 2; pass++)
        for_each (access, sweep->accesses) {
            int axis = 0;
            while (access_writes(access) == (pass == 0) && axis < sweeps->axis_count &&
                   (sweep->axes[axis] = placing_by(arena, sweeps, sweep, access, axis)).position)
                axis++;
            if (axis == sweeps->axis_count)
                return true;
        }
    return false;
}

static bool place_by_ranges(Arena *arena, const Sweeps *sweeps, Sweep *sweep)
{
    const Node *node = sweep->node;
    if (node->kind != NODE_MAP || node->ranges.count != sweeps->widest->ranges.count)
        return false;
    for (int axis = 0; axis < sweeps->axis_count; axis++) {
        const Range *range = &node->ranges.items[axis];
        if (!range_is_fixed(sweeps, range))
            return false;
        sweep->axes[axis] = (Placing){axis, .position = index_symbol(arena, range->iterator)};
    }
    return true;
}

/* A field is on the grid if a sweep that runs along every axis does so in it. */
static bool learn_fields(const Sweeps *sweeps, const Sweep *sweep)
{
    bool has_learnt = false;
    for_each (access, sweep->accesses) {
        Field *field = table_get(&sweeps->fields, access->array);
        if (field->is_on_grid || access->is_exposed)
            continue;
        int found = 0;
        for (int axis = 0; axis == found && axis < sweeps->axis_count; axis++)
            for (int d = 0; sweep->axes[axis].range >= 0 && d < access->array->rank; d++)
                if (axis == found &&
                    runs_along(access->subscripts[d],
                               &sweep->node->ranges.items[sweep->axes[axis].range]))
                    field->dimensions[found++] = d;
        field->is_on_grid = found == sweeps->axis_count;
        has_learnt |= field->is_on_grid;
    }
    return has_learnt;
}

static bool can_scatter(const Sweeps *sweeps, const Sweep *sweep)
{
    for_each (access, sweep->accesses)
        if (access->kind == ACCESS_READ || access->node->kind != NODE_TASKLET ||
            !subscript_along(sweeps, access, 0) || access_is_in_call(access))
            return false;
    return sweep->accesses.count > 0;
}

/* A scatter keeps a range only if all its writes lie near it, which lets a tile skip the rest.
   Returns whether it is more than an ordinary sweep with one place for its updates. */
static bool place_scatter(Arena *arena, const Sweeps *sweeps, Sweep *sweep)
{
    bool is_spread = false, has_updates = false;
    for (int axis = 0; axis < sweeps->axis_count; axis++) {
        Placing *placing = &sweep->axes[axis];
        *placing = placing_by(arena, sweeps, sweep, sweep->accesses.items, axis);
        for_each (access, sweep->accesses) {
            Offsets own;
            has_updates |= access->kind == ACCESS_UPDATE;
            if (!placing->position ||
                !sweeps_offsets(arena, sweeps, access, axis, placing->position, &own)) {
                *placing = (Placing){.range = -1};
                break;
            }
            placing->spread = offsets_hull(placing->spread, own);
        }
        is_spread |= placing->spread.least != placing->spread.most;
    }
    for (int axis = 0; axis < sweeps->axis_count; axis++)
        if (!sweep->axes[axis].position)
            return true;
    return is_spread && has_updates;
}

static bool place(Arena *arena, const Sweeps *sweeps, Sweep *sweep)
{
    sweep->is_scatter = can_scatter(sweeps, sweep) && place_scatter(arena, sweeps, sweep);
    return sweep->is_scatter || place_by_access(arena, sweeps, sweep);
}

/* What has nothing to do with the grid, such as a log of the time, runs at its first corner. */
static bool place_aside(Arena *arena, const Sweeps *sweeps, Sweep *sweep)
{
    for_each (access, sweep->accesses)
        if (((const Field *)table_get(&sweeps->fields, access->array))->is_on_grid)
            return false;
    for (int axis = 0; axis < sweeps->axis_count; axis++)
        sweep->axes[axis] =
            (Placing){-1, .position = index_copy(arena, sweeps->widest->ranges.items[axis].begin)};
    return true;
}

static const char *place_all(Arena *arena, const Sweeps *sweeps, Sweep *widest)
{
    if (!place_by_ranges(arena, sweeps, widest))
        return arena_format(arena, "the ranges of '%s' change from step to step",
                            widest->node->label);
    for (bool has_learnt = learn_fields(sweeps, widest); has_learnt;) {
        has_learnt = false;
        for_each (sweep, sweeps->sweeps)
            has_learnt |= place_by_access(arena, sweeps, sweep) && learn_fields(sweeps, sweep);
    }
    for_each (sweep, sweeps->sweeps) {
        if (place(arena, sweeps, sweep))
            continue;
        if (!place_aside(arena, sweeps, sweep))
            return arena_format(
                arena, "%s has no fixed place on the grid of '%s'%s",
                node_describe(arena, sweep->node), sweeps->widest->label,
                sweep->node->kind == NODE_MAP ? "; if it runs over points, `bin` it first" : "");
        if (place_by_ranges(arena, sweeps, sweep) && !learn_fields(sweeps, sweep))
            place_aside(arena, sweeps, sweep);
    }
    for (int axis = 0; axis < sweeps->axis_count; axis++)
        if (!widest->axes[axis].position)
            return arena_format(arena, "the writes of '%s' keep no fixed distance from each other",
                                widest->node->label);
    return NULL;
}

static Stretch find_margin(Arena *arena, const Sweeps *sweeps, int axis)
{
    Stretch all = {0};
    Offsets reach = {0};
    for_each (sweep, sweeps->sweeps) {
        const Index *position = sweep->axes[axis].position;
        if (!position)
            continue;
        all = stretch_hull(arena, all, sweeps_stretch(arena, sweep, axis));
        for_each (access, sweep->accesses) {
            Offsets own;
            if (sweeps_offsets(arena, sweeps, access, axis, position, &own))
                reach = offsets_hull(reach, own);
        }
    }
    const Index *begin = index_offset(arena, all.begin, reach.least - 1);
    return (Stretch){begin, index_max(arena, index_offset(arena, all.end, reach.most + 1),
                                      index_offset(arena, begin, 1))};
}

const char *sweeps_describe(Arena *arena, Node *loop, int axis_count, Sweeps *sweeps)
{
    *sweeps = (Sweeps){.loop = loop};
    if (loop->ranges.count == 0 ||
        !(index_is(loop->ranges.items[0].step, 1) || index_is(loop->ranges.items[0].step, -1)))
        return "it does not count in steps of 1 or -1";
    Search search = {arena, sweeps, region_effects(arena, loop->body), {.arena = arena}};
    if (search.effects.callback)
        return arena_format(arena, "%s makes a callback, which must see whole steps",
                            node_describe(arena, search.effects.callback));
    const char *fault = find_sweeps(&search, loop->body);
    if (fault)
        return fault;
    Sweep *widest = find_widest(arena, sweeps);
    if (!widest)
        return "it holds no map that writes a grid";
    sweeps->widest = widest->node;
    int rank = widest->node->ranges.count;
    sweeps->axis_count = axis_count < rank ? axis_count : rank;
    fault = place_all(arena, sweeps, widest);
    if (fault)
        return fault;
    for (int axis = 0; axis < sweeps->axis_count; axis++)
        sweeps->margins[axis] = find_margin(arena, sweeps, axis);
    lags_find(arena, sweeps);
    return NULL;
}
