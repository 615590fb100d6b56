/* Statements that plainly visit a rectangular patch of an array. */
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
static bool match_dimension(Arena *arena, const Nest *nest, const Index *subscript, Patch *patch,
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
    patch->ranges[d] = moving;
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

bool patch_match(Arena *arena, const Nest *nest, const Expr *element, Patch *patch)
{
    bool is_taken[RANK_LIMIT] = {0};
    int taken_count = 0;
    patch->array = element->variable;
    for (int d = 0; d < patch->array->rank; d++) {
        if (!match_dimension(arena, nest, element->subscripts[d], patch, d))
            return false;
        if (!patch->ranges[d])
            continue;
        if (is_taken[patch->ranges[d] - nest->ranges])
            return false;
        is_taken[patch->ranges[d] - nest->ranges] = true;
        taken_count++;
    }
    return taken_count == nest->range_count;
}

bool patch_stored(Arena *arena, Node *statement, const Variable *array, Nest *nest, Patch *patch)
{
    if (!nest_match(statement, nest))
        return false;
    const Assignment *store = NULL;
    for_each (assignment, nest->tasklet->assignments) {
        if (!assignment->target || assignment->target->variable != array)
            continue;
        if (store)
            return false;
        store = assignment;
    }
    return store && !store->guard && store->update == OP_NONE &&
           patch_match(arena, nest, store->target, patch);
}

static bool at_most(Arena *arena, const Index *left, const Index *right)
{
    const Index *difference = index_subtract(arena, right, left);
    return !difference->overflowed && index_is_nonnegative(difference);
}

bool patch_contains(Arena *arena, const Patch *outer, const Patch *inner)
{
    for (int d = 0; d < outer->array->rank; d++)
        if (!at_most(arena, outer->begin[d], inner->begin[d]) ||
            !at_most(arena, inner->end[d], outer->end[d]))
            return false;
    return true;
}

bool patch_sticks_out(Arena *arena, const Patch *patch, const Patch *of)
{
    for (int d = 0; d < patch->array->rank; d++)
        if (at_most(arena, index_offset(arena, patch->begin[d], 1), of->begin[d]) ||
            at_most(arena, index_offset(arena, of->end[d], 1), patch->end[d]))
            return true;
    return false;
}

bool patch_is_whole(Arena *arena, const Patch *patch)
{
    Patch whole = {.array = patch->array};
    for (int d = 0; d < patch->array->rank; d++) {
        whole.begin[d] = index_constant(arena, 0);
        whole.end[d] = patch->array->shape[d];
    }
    return !patch->array->is_open && patch_contains(arena, patch, &whole);
}
