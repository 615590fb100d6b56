/* Statements that plainly visit exactly one box of an array. */
#include "transforms/simplify/patch.h"

static bool add_range(Nest *nest, const Range *range)
{
    if (nest->range_count == RANK_LIMIT || !index_is(range->step, 1) || range->begin->has_value ||
        range->end->has_value)
        return false;
    for (int r = 0; r < nest->range_count; r++)
        if (range_mentions(range, nest->ranges[r].iterator))
            return false;
    nest->ranges[nest->range_count++] = *range;
    return true;
}

bool nest_match(Node *statement, Nest *nest)
{
    nest->range_count = 0;
    while (statement && statement->ranges.count) {
        for_each (range, statement->ranges)
            if (!add_range(nest, range))
                return false;
        statement = region_only_statement(statement->body);
    }
    nest->tasklet = statement;
    return statement && statement->kind == NODE_TASKLET;
}

/* The subscript must be fixed, or one iterator plus something fixed. */
static bool match_dimension(Arena *arena, const Nest *nest, const Index *subscript, Box *patch,
                            int d)
{
    const Range *moving = NULL;
    for (const Range *range = nest->ranges; range < nest->ranges + nest->range_count; range++) {
        int64_t coefficient;
        if (!index_mentions(subscript, range->iterator))
            continue;
        if (moving || !index_is_linear_in(subscript, range->iterator, &coefficient) ||
            coefficient != 1)
            return false;
        moving = range;
    }
    patch->iterators[d] = moving ? moving->iterator : NULL;
    if (moving) {
        const Index *offset =
            index_subtract(arena, subscript, index_symbol(arena, moving->iterator));
        patch->begin[d] = index_add(arena, moving->begin, offset);
        patch->end[d] = index_add(arena, moving->end, offset);
    } else {
        patch->begin[d] = subscript;
        patch->end[d] = index_offset(arena, subscript, 1);
    }
    return !subscript->has_value && !patch->begin[d]->overflowed && !patch->end[d]->overflowed;
}

bool patch_match(Arena *arena, const Nest *nest, const Expr *element, Box *patch)
{
    int taken_count = 0;
    patch->array = element->variable;
    for (int d = 0; d < patch->array->rank; d++) {
        if (!match_dimension(arena, nest, element->subscripts[d], patch, d))
            return false;
        for (int earlier = 0; patch->iterators[d] && earlier < d; earlier++)
            if (patch->iterators[earlier] == patch->iterators[d])
                return false;
        taken_count += patch->iterators[d] != NULL;
    }
    return taken_count == nest->range_count;
}

bool patch_stored(Arena *arena, Node *statement, const Variable *array, Box *patch)
{
    Nest nest;
    if (!nest_match(statement, &nest))
        return false;
    const Assignment *store = NULL;
    for_each (assignment, nest.tasklet->assignments) {
        if (!assignment->target || assignment->target->variable != array)
            continue;
        if (store)
            return false;
        store = assignment;
    }
    return store && !store->guard && store->update == OP_NONE &&
           patch_match(arena, &nest, store->target, patch);
}
