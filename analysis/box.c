/* Rectangular parts of arrays, and cheap proofs about them. */
#include "analysis/box.h"

#include "analysis/interval.h"
#include "analysis/service.h"
#include "graph/rewrite.h"

Box box_whole(Arena *arena, const Variable *array)
{
    Box box = {.array = (Variable *)array};
    for (int d = 0; d < array->rank; d++) {
        box.begin[d] = index_constant(arena, 0);
        box.end[d] = array->shape[d];
    }
    return box;
}

const char *box_axis_name(const Box *box, int dimension)
{
    return box->iterators[dimension] ? box->iterators[dimension]->name : "at";
}

static bool box_stored(Arena *arena, const Node *tasklet, const Variable *array, Box *box)
{
    for_each (assignment, tasklet->assignments) {
        const Expr *target = assignment->target;
        if (!target || target->variable != array || assignment->guard ||
            assignment->update != OP_NONE)
            continue;
        *box = (Box){.array = target->variable};
        for (int d = 0; d < array->rank; d++) {
            if (!interval_can_use(target->subscripts[d]))
                return false;
            box->begin[d] = target->subscripts[d];
            box->end[d] = index_offset(arena, box->begin[d], 1);
        }
        return true;
    }
    return false;
}

/* Moves the box through a range. The iterator must steer exactly one dimension that is still a
   point: then the box is empty whenever the range is. */
static bool box_sweep(Arena *arena, Box *box, const Range *range)
{
    if (!index_is(range->step, 1) || !interval_can_use(range->begin) ||
        !interval_can_use(range->end))
        return false;
    const Variable *iterator = range->iterator;
    int steered = 0;
    for (int d = 0; d < box->array->rank; d++) {
        const Index *point = box->begin[d];
        if (!index_mentions(point, iterator) && !index_mentions(box->end[d], iterator))
            continue;
        int64_t coefficient = 0;
        if (!index_is(index_subtract(arena, box->end[d], point), 1) ||
            !index_is_linear_in(point, iterator, &coefficient) || coefficient != 1)
            return false;
        box->begin[d] = index_substitute(arena, point, iterator, range->begin);
        box->end[d] = index_substitute(arena, point, iterator, range->end);
        box->iterators[d] = iterator;
        steered++;
    }
    return steered == 1;
}

bool box_written(Arena *arena, const Node *statement, const Variable *array, Box *box)
{
    if (statement->kind == NODE_TASKLET)
        return box_stored(arena, statement, array, box);
    if (statement->ranges.count == 0 || statement->body->is_machine)
        return false;
    for_each_statement (inner, statement->body) {
        bool found = box_written(arena, inner, array, box);
        for (int r = statement->ranges.count - 1; found && r >= 0; r--)
            found = box_sweep(arena, box, &statement->ranges.items[r]);
        if (found)
            return !node_own_jump(statement) && !node_escaping_jump(statement);
    }
    return false;
}

static bool at_most(Arena *arena, const Index *low, const Index *high)
{
    return interval_ordered(arena, NULL, 0, low, high);
}

bool box_contains(Arena *arena, const Box *outer, const Box *inner)
{
    for (int d = 0; d < outer->array->rank; d++)
        if (!at_most(arena, outer->begin[d], inner->begin[d]) ||
            !at_most(arena, inner->end[d], outer->end[d]))
            return false;
    return true;
}

bool box_is_whole(Arena *arena, const Box *box)
{
    Box whole = box_whole(arena, box->array);
    return !box->array->is_open && box_contains(arena, box, &whole);
}

bool box_sticks_out(Arena *arena, const Box *box, const Box *of)
{
    for (int d = 0; d < box->array->rank; d++)
        if (at_most(arena, index_offset(arena, box->begin[d], 1), of->begin[d]) ||
            at_most(arena, index_offset(arena, of->end[d], 1), box->end[d]))
            return true;
    return false;
}

bool box_holds_subscript(Arena *arena, const Box *box, const Access *access, int dimension)
{
    const Index *subscript = access->subscripts[dimension];
    int bound = access_bound_ranges(access);
    return interval_ordered(arena, access->node, bound, box->begin[dimension], subscript) &&
           interval_ordered(arena, access->node, bound, index_offset(arena, subscript, 1),
                            box->end[dimension]);
}

bool box_holds(Arena *arena, const Box *box, const Access *access)
{
    for (int d = 0; d < access->array->rank; d++)
        if (access->is_exposed || !box_holds_subscript(arena, box, access, d))
            return false;
    return true;
}
