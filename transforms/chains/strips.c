/* Which elements of a passage may go through strips. */
#include "transforms/chains/strips.h"

#include "analysis/faults.h"
#include "transforms/data/box.h"

enum { LANE_REACH = 4, COLUMN_REACH = 8, STRIP_LIMIT = 12 };

Span span_of(Arena *arena, const Range *range)
{
    if (range->step->constant > 0)
        return (Span){range->begin, range->end};
    return (Span){index_offset(arena, range->end, 1), index_offset(arena, range->begin, 1)};
}

static Variable *column_of(const Passage *passage)
{
    return passage->loop->ranges.items[0].iterator;
}

/* How far the subscript of the row moves from one lane to the next: 1 or -1. */
static int64_t row_stride(const Passage *passage, const Strip *strip)
{
    int64_t coefficient = 0;
    index_is_linear_in(strip->anchor[strip->row_axis], passage->chains->iterator, &coefficient);
    return coefficient * passage->chains->step->constant;
}

static bool locate(Arena *arena, const Passage *passage, const Strip *strip,
                   const Index *const *subscripts, Offset *offset)
{
    *offset = (Offset){0};
    for (int axis = 0; axis < strip->array->rank; axis++) {
        int64_t distance = 0;
        if (!index_is_constant(index_subtract(arena, subscripts[axis], strip->anchor[axis]),
                               &distance) ||
            distance < -COLUMN_REACH || distance > COLUMN_REACH)
            return false;
        if (axis == strip->row_axis)
            offset->lanes = distance * row_stride(passage, strip);
        else if (axis == strip->array->rank - 1)
            offset->columns = distance;
        else if (distance)
            return false;
    }
    return offset->lanes >= -LANE_REACH && offset->lanes <= LANE_REACH;
}

bool strip_locate(Arena *arena, const Passage *passage, const Strip *strip, const Expr *element,
                  Offset *offset)
{
    return element->variable == strip->array &&
           locate(arena, passage, strip, element->subscripts, offset);
}

static void widen(Reach *reach, int64_t value, bool is_first)
{
    reach->least = is_first || value < reach->least ? value : reach->least;
    reach->most = is_first || value > reach->most ? value : reach->most;
}

Hull strip_hull(const Passage *passage, const Strip *strip, int side)
{
    Hull hull = {.is_empty = true};
    for_each (offset, strip->offsets) {
        if (side && offset->lanes * side <= 0)
            continue;
        widen(&hull.lanes, offset->lanes, hull.is_empty);
        widen(&hull.columns, offset->columns, hull.is_empty);
        widen(&hull.fronts, offset->columns + passage->slant * offset->lanes, hull.is_empty);
        hull.is_empty = false;
    }
    return hull;
}

/* ---- The form of an access */

/* Whether the subscript reads no data, and uses no symbol that is bound inside the loop. */
static bool is_plain(const Passage *passage, const Access *access, const Index *subscript)
{
    for (const Node *node = access->node; node != passage->loop; node = node_parent(node)) {
        for_each (range, node->ranges)
            if (index_mentions(subscript, range->iterator))
                return false;
        for_each (binding, node->bindings)
            if (index_mentions(subscript, binding->symbol))
                return false;
    }
    return !subscript->has_value;
}

/* The loop must walk along the last axis, and the chains along at most one other. */
static bool anchor_at(const Passage *passage, const Access *access, Strip *strip)
{
    *strip = (Strip){access->array, access->subscripts, .row_axis = -1,
                     .is_stored = access_writes(access)};
    int last = access->array->rank - 1;
    for (int axis = 0; axis <= last; axis++) {
        const Index *subscript = access->subscripts[axis];
        int64_t along = 0, across = 0;
        if (!is_plain(passage, access, subscript) ||
            !index_is_linear_in(subscript, column_of(passage), &along) ||
            !index_is_linear_in(subscript, passage->chains->iterator, &across) ||
            along != (axis == last))
            return false;
        if (!across)
            continue;
        if (axis == last || strip->row_axis >= 0 || (across != 1 && across != -1))
            return false;
        strip->row_axis = axis;
    }
    /* With less slant, a row that all chains share is a broadcast or a vector as it is. */
    return strip->row_axis >= 0 ||
           (!strip->is_stored && (passage->slant > 1 || passage->slant < -1));
}

/* Whether the access lies in another plane of the array. */
static bool is_apart(Arena *arena, const Strip *strip, const Access *access)
{
    for (int axis = 0; axis < strip->array->rank - 1; axis++) {
        int64_t distance = 0;
        if (axis != strip->row_axis &&
            index_is_constant(index_subtract(arena, access->subscripts[axis], strip->anchor[axis]),
                              &distance) &&
            distance)
            return true;
    }
    return false;
}

/* Fails if the copy and the array could come to differ where the loop sees it. */
static bool gather_offsets(Arena *arena, const Passage *passage, AccessList accesses, Strip *strip)
{
    for_each (access, accesses) {
        if (access->array != strip->array || is_apart(arena, strip, access))
            continue;
        Offset offset;
        if (!locate(arena, passage, strip, access->subscripts, &offset)) {
            if (strip->is_stored || access_writes(access))
                return false;
            continue;
        }
        if (access_writes(access) && (!strip->is_stored || offset.lanes || offset.columns))
            return false;
        if (strip->is_stored && offset.lanes && !passage->slant)
            return false;
        vector_push(arena, &strip->offsets, offset);
    }
    return true;
}

/* ---- What every iteration does */

typedef struct {
    Arena *arena;
    const Passage *passage;
    const Strip *strip;
    bool wants_store;
    const int64_t *lanes, *columns; /* of the offset; NULL for any */
} Touch;

static bool always_touches(const Touch *touch, const Region *region);

static bool statement_touches(const Touch *touch, const Node *statement)
{
    if (statement->kind != NODE_TASKLET && statement->kind != NODE_BRANCH)
        return false;
    Effects effects = node_own_effects(touch->arena, statement);
    for_each (access, effects.accesses) {
        Offset offset;
        if (access->array == touch->strip->array && !access->condition && !access->is_conditional &&
            (!touch->wants_store || access->kind == ACCESS_WRITE) &&
            locate(touch->arena, touch->passage, touch->strip, access->subscripts, &offset) &&
            (!touch->lanes || offset.lanes == *touch->lanes) &&
            (!touch->columns || offset.columns == *touch->columns))
            return true;
    }
    return statement->kind == NODE_BRANCH && always_touches(touch, statement->body) &&
           always_touches(touch, statement->otherwise);
}

static bool always_touches(const Touch *touch, const Region *region)
{
    for_each_statement (statement, region)
        if (!region->is_machine && statement_touches(touch, statement))
            return true;
    return false;
}

/* Whether an iteration may see the value that its own element, or a later one's, had before. */
static bool needs_old_values(Arena *arena, const Passage *passage, const Strip *strip)
{
    int64_t direction = passage->loop->ranges.items[0].step->constant;
    for_each (offset, strip->offsets)
        if (offset->lanes > 0 || (offset->lanes == 0 && offset->columns * direction > 0))
            return true;
    if (!strip->is_stored || passage->loop->body->is_machine)
        return true;
    for_each_statement (statement, passage->loop->body) {
        Effects effects = node_effects(arena, statement);
        for_each (access, effects.accesses)
            if (access->array == strip->array && access_reads(access) &&
                indices_equal(access->subscripts, strip->anchor, strip->array->rank))
                return true;
        if (statement_touches(&(Touch){arena, passage, strip, .wants_store = true}, statement))
            return false;
    }
    return true;
}

/* ---- Safety of the copies */

/* Whether the elements at one end of the hull lie inside the array on that axis, in every
   iteration: because the loop touches one of them, or by the array's shape. */
static bool end_is_inside(Step *step, const Passage *passage, const Strip *strip, int axis,
                          bool is_upper)
{
    Arena *arena = step->scratch;
    Hull hull = strip_hull(passage, strip, 0);
    Touch touch = {arena, passage, strip, .wants_store = false};
    int64_t distance = 0;
    if (axis == strip->row_axis) {
        int64_t stride = row_stride(passage, strip);
        touch.lanes = is_upper == (stride > 0) ? &hull.lanes.most : &hull.lanes.least;
        distance = *touch.lanes * stride;
    } else if (axis == strip->array->rank - 1) {
        touch.columns = is_upper ? &hull.columns.most : &hull.columns.least;
        distance = *touch.columns;
    }
    if (always_touches(&touch, passage->loop->body))
        return true;
    const Index *end = index_offset(arena, strip->anchor[axis], distance);
    const Expr *claim = is_upper
                            ? expr_relation(arena, end, OP_LESS, strip->array->shape[axis])
                            : expr_relation(arena, end, OP_GREATER_EQUAL, index_constant(arena, 0));
    return !(is_upper && variable_is_open_in(strip->array, axis)) && !index_may_fault(end) &&
           proved(analysis_holds_inside(step->analysis, passage->loop->body, claim));
}

/* What one chain adds to the copies: its own row (side 0), or those beyond it on one side. */
static Box box_of(Arena *arena, const Passage *passage, const Strip *strip, Hull hull, int side)
{
    Box box = {.array = strip->array};
    int last = strip->array->rank - 1;
    for (int axis = 0; axis <= last; axis++) {
        box.begin[axis] = strip->anchor[axis];
        box.end[axis] = index_offset(arena, strip->anchor[axis], 1);
    }
    if (side) {
        int64_t stride = row_stride(passage, strip);
        int64_t far = stride * (side > 0 ? hull.lanes.most : hull.lanes.least),
                near = stride * side;
        const Index *row = strip->anchor[strip->row_axis];
        box.begin[strip->row_axis] = index_offset(arena, row, far < near ? far : near);
        box.end[strip->row_axis] = index_offset(arena, row, (far < near ? near : far) + 1);
    }
    const Index *begin = index_offset(arena, passage->columns.begin, hull.columns.least);
    const Index *end = index_offset(arena, passage->columns.end, hull.columns.most);
    box.begin[last] = index_substitute(arena, strip->anchor[last], column_of(passage), begin);
    box.end[last] = index_substitute(arena, strip->anchor[last], column_of(passage), end);
    return box;
}

/* The probe stands for copies that run only if the loop does. */
static bool is_unshared(Step *beside, const Passage *passage, const Box *box, bool is_store)
{
    Arena *arena = beside->scratch;
    Node *probe = box_probe(beside, box, is_store);
    Range *row = &probe->first->ranges.items[box->array->rank - 1];
    const Index *length = index_subtract(arena, passage->columns.end, passage->columns.begin);
    row->end =
        index_min(arena, row->end,
                  index_add(arena, row->begin, index_scale(arena, length, 2 * COLUMN_REACH + 1)));
    return box_require_no_race(beside, box, probe);
}

static bool is_safe(Step *step, const Passage *passage, const Strip *strip)
{
    for (int axis = 0; axis < strip->array->rank; axis++)
        if (!end_is_inside(step, passage, strip, axis, false) ||
            !end_is_inside(step, passage, strip, axis, true))
            return false;
    Step beside = *step;
    beside.nodes[0] = passage->loop;
    for (int side = -1; side <= 1; side++) {
        Hull hull = strip_hull(passage, strip, side);
        if (hull.is_empty)
            continue;
        Box box = box_of(step->scratch, passage, strip, hull, side);
        if (!is_unshared(&beside, passage, &box, false))
            return false;
    }
    if (!strip->is_stored)
        return true;
    Box stored = box_of(step->scratch, passage, strip, (Hull){0}, 0);
    return is_unshared(&beside, passage, &stored, true);
}

static void try_anchor(Step *step, Passage *passage, AccessList accesses, const Access *access)
{
    Arena *arena = step->scratch;
    if (!access->array->rank || variable_is_inside(access->array, step->nodes[0]) ||
        passage->strips.count == STRIP_LIMIT)
        return;
    Offset offset;
    for_each (known, passage->strips)
        if (known->array == access->array &&
            locate(arena, passage, known, access->subscripts, &offset))
            return;
    Strip strip;
    if (!anchor_at(passage, access, &strip) || !gather_offsets(arena, passage, accesses, &strip) ||
        !is_safe(step, passage, &strip))
        return;
    strip.is_loaded = needs_old_values(arena, passage, &strip);
    vector_push(arena, &passage->strips, strip);
}

void strips_find(Step *step, Passage *passage)
{
    Effects effects = region_effects(step->scratch, passage->loop->body);
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    for_each (access, effects.accesses)
        if (access_writes(access))
            try_anchor(step, passage, effects.accesses, access);
    for_each (access, effects.accesses)
        if (!access_writes(access))
            try_anchor(step, passage, effects.accesses, access);
    analysis_want_witnesses(step->analysis, wanted_witnesses);
}
