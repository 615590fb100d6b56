/* Cheap proofs from the bounds of iterators, and the boxes that plain nests write. */
#include "analysis/interval.h"

#include "analysis/service.h"
#include "graph/rewrite.h"

/* How many nested minima and maxima are taken apart. */
enum { CHOICE_DEPTH = 4 };

const Index *interval_choose(Arena *arena, const Index *index, const Term *term, int operand)
{
    const Index *change =
        index_subtract(arena, term->atom->operands[operand], index_of_atom(arena, term->atom));
    return index_add(arena, index, index_scale(arena, change, term->coefficient));
}

bool interval_needs_all(const Term *term)
{
    return term->atom->kind == (term->coefficient > 0 ? ATOM_MIN : ATOM_MAX);
}

static bool evidently_nonnegative(Arena *arena, const Index *index, int depth)
{
    if (index->overflowed)
        return false;
    if (index_is_nonnegative(index))
        return true;
    for (int t = 0; depth > 0 && t < index->term_count; t++) {
        const Term *term = &index->terms[t];
        if (term->atom->kind != ATOM_MIN && term->atom->kind != ATOM_MAX)
            continue;
        bool needs_all = interval_needs_all(term);
        for (int k = 0; k < term->atom->operand_count; k++) {
            const Index *choice = interval_choose(arena, index, term, k);
            if (evidently_nonnegative(arena, choice, depth - 1) != needs_all)
                return !needs_all;
        }
        return needs_all;
    }
    return false;
}

/* Data may change between two reads of it, so no proof here rests on any. */
static bool is_usable(const Index *index)
{
    return index && !index->has_value && !index->overflowed;
}

bool interval_ordered(Arena *arena, const Node *node, int bound_ranges, const Index *low,
                      const Index *high)
{
    if (!is_usable(low) || !is_usable(high))
        return false;
    const Index *gap = index_subtract(arena, high, low);
    while (!evidently_nonnegative(arena, gap, CHOICE_DEPTH)) {
        if (!node || gap->term_count == 0)
            return false;
        if (bound_ranges > 0) {
            const Range *range = &node->ranges.items[--bound_ranges];
            if (index_mentions(gap, range->iterator))
                gap = index_bound(arena, gap, BOUND_LOWER, range->iterator,
                                  range_lowest(arena, range), range_highest(arena, range));
        } else {
            for (int b = node->bindings.count - 1; b >= 0; b--) {
                const Binding *binding = &node->bindings.items[b];
                if (!binding->value->has_value && index_mentions(gap, binding->symbol))
                    gap = index_substitute(arena, gap, binding->symbol, binding->value);
            }
            node = node_parent(node);
            bound_ranges = node ? node->ranges.count : 0;
        }
        if (!is_usable(gap))
            return false;
    }
    return true;
}

Intervals intervals_of_array(Arena *arena, const Variable *array)
{
    Intervals box = {0};
    for (int d = 0; d < array->rank; d++) {
        box.low[d] = index_constant(arena, 0);
        box.high[d] = index_offset(arena, array->shape[d], -1);
    }
    return box;
}

static bool box_stored(const Node *tasklet, const Variable *array, Intervals *box)
{
    for_each (assignment, tasklet->assignments) {
        const Expr *target = assignment->target;
        if (!target || target->variable != array || assignment->guard ||
            assignment->update != OP_NONE)
            continue;
        for (int d = 0; d < array->rank; d++) {
            if (!is_usable(target->subscripts[d]))
                return false;
            box->low[d] = box->high[d] = target->subscripts[d];
        }
        return true;
    }
    return false;
}

/* Moves the box through a range. The iterator must steer exactly one dimension that is still a
   point: then the box is empty whenever the range is. */
static bool box_sweep(Arena *arena, Intervals *box, int rank, const Range *range)
{
    if (!index_is(range->step, 1) || !is_usable(range->begin) || !is_usable(range->end))
        return false;
    const Variable *iterator = range->iterator;
    int steered = 0;
    for (int d = 0; d < rank; d++) {
        const Index *point = box->low[d];
        if (!index_mentions(point, iterator) && !index_mentions(box->high[d], iterator))
            continue;
        int64_t coefficient = 0;
        if (!index_equal(point, box->high[d]) ||
            !index_is_linear_in(point, iterator, &coefficient) || coefficient != 1)
            return false;
        box->low[d] = index_substitute(arena, point, iterator, range->begin);
        box->high[d] =
            index_substitute(arena, point, iterator, index_offset(arena, range->end, -1));
        steered++;
    }
    return steered == 1;
}

bool intervals_written(Arena *arena, const Node *statement, const Variable *array, Intervals *box)
{
    if (statement->kind == NODE_TASKLET)
        return box_stored(statement, array, box);
    if (statement->ranges.count == 0 || statement->body->is_machine)
        return false;
    for_each_statement (inner, statement->body) {
        bool found = intervals_written(arena, inner, array, box);
        for (int r = statement->ranges.count - 1; found && r >= 0; r--)
            found = box_sweep(arena, box, array->rank, &statement->ranges.items[r]);
        if (found)
            return !node_own_jump(statement) && !node_escaping_jump(statement);
    }
    return false;
}

bool intervals_are_whole(Arena *arena, const Intervals *box, const Variable *array)
{
    if (array->is_open)
        return false;
    Intervals whole = intervals_of_array(arena, array);
    for (int d = 0; d < array->rank; d++)
        if (!interval_ordered(arena, NULL, 0, box->low[d], whole.low[d]) ||
            !interval_ordered(arena, NULL, 0, whole.high[d], box->high[d]))
            return false;
    return true;
}

bool intervals_hold_subscript(Arena *arena, const Intervals *box, const Access *access,
                              int dimension)
{
    const Index *subscript = access->subscripts[dimension];
    int bound = access_bound_ranges(access);
    return interval_ordered(arena, access->node, bound, box->low[dimension], subscript) &&
           interval_ordered(arena, access->node, bound, subscript, box->high[dimension]);
}

bool intervals_hold(Arena *arena, const Intervals *box, const Access *access)
{
    for (int d = 0; d < access->array->rank; d++)
        if (access->is_exposed || !intervals_hold_subscript(arena, box, access, d))
            return false;
    return true;
}
