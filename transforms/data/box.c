/* The box of an array that a node touches, and a local copy of it. */
#include "transforms/data/box.h"

#include "analysis/faults.h"
#include "transforms/band.h"
#include "transforms/uses.h"

static bool is_written(AccessList accesses, const Variable *array)
{
    return effects_write(&(Effects){.accesses = accesses}, array);
}

/* A constant that the graph does not list is a nested graph's. */
static bool is_declared_inside(const Step *step, const Variable *array)
{
    return array->kind == VARIABLE_CONSTANT ? !variable_list_has(step->graph->constants, array)
                                            : variable_is_inside(array, step->nodes[0]);
}

static bool require_plain_accesses(Step *step, AccessList accesses, const Variable *array)
{
    if (array->rank == 0)
        return refuse(step, "'%s' is a scalar", array->name);
    if (is_declared_inside(step, array))
        return refuse(step, "'%s' is declared inside it", array->name);
    for_each (access, accesses)
        if (access->array == array && access->is_exposed)
            return refuse(step, "it gives the address of '%s' to a function", array->name);
    const Node *call = uses_call_naming(step->scratch, step->nodes[0], array);
    return !call || refuse(step, "it passes '%s' to %s; inline that first", array->name,
                           node_describe(step->scratch, call));
}

bool box_require_extent(Step *step, const Variable *array)
{
    return !array->is_open ||
           refuse(step,
                  "how far the memory behind '%s' goes is not known, and a copy might overrun it",
                  array->name);
}

Variable *box_choose_array(Step *step, AccessList accesses, const char *name, bool is_output)
{
    Variable *chosen = NULL;
    for_each (access, accesses) {
        Variable *array = access->array;
        bool is_shared = array->rank > 0 && !is_declared_inside(step, array);
        if (name ? strcmp(array->name, name) != 0
                 : !is_shared || is_written(accesses, array) != is_output)
            continue;
        chosen = array;
        if (is_shared)
            break;
    }
    if (!chosen && name)
        refuse(step, "it touches no array called '%s'", name);
    else if (!chosen)
        refuse(step, "there is no array that it %s", is_output ? "writes" : "only reads");
    return chosen && box_require_extent(step, chosen) &&
                   require_plain_accesses(step, accesses, chosen)
               ? chosen
               : NULL;
}

RangeList box_ranges_around(const Step *step, const Access *access)
{
    Arena *arena = step->graph->arena;
    RangeList ranges = {0};
    for (const Node *node = access->node;; node = node_parent(node)) {
        for (int k = node->ranges.count - 1; k >= 0; k--)
            vector_push(step->scratch, &ranges, node->ranges.items[k]);
        for (int k = node->bindings.count - 1; k >= 0; k--) {
            Binding binding = node->bindings.items[k];
            vector_push(step->scratch, &ranges,
                        (Range){binding.symbol, binding.value,
                                index_offset(arena, binding.value, 1), index_constant(arena, 1)});
        }
        if (node == step->nodes[0])
            return ranges;
    }
}

/* Data may change between a range and an access, so nothing that reads any gives a bound. Nor
   does what may divide by zero, since the box is made even if the access is not. */
static const Index *bound_over(Arena *arena, const Index *index, BoundSide side, RangeList ranges)
{
    for_each (range, ranges)
        if (index && !index->has_value)
            index = index_bound(arena, index, side, range->iterator, range_lowest(arena, range),
                                range_highest(arena, range));
    return index && index_is_pure(index) ? index : NULL;
}

static bool is_ordered(Step *step, const Index *low, const Index *high)
{
    return index_is_nonnegative(index_subtract(step->scratch, high, low)) ||
           proved(analysis_holds(step->analysis, step->nodes[0],
                                 expr_relation(step->scratch, low, OP_LESS_EQUAL, high)));
}

static const Variable *iterator_along(const Index *subscript, RangeList ranges)
{
    for_each (range, ranges)
        if (index_mentions(subscript, range->iterator))
            return range->iterator;
    return NULL;
}

static void bound_axis(Step *step, Box *box, AccessList accesses, int axis)
{
    Arena *arena = step->graph->arena;
    const Index *zero = index_constant(arena, 0), *extent = box->array->shape[axis];
    const Index *begin = NULL, *end = NULL;
    for_each (access, accesses) {
        RangeList ranges = box_ranges_around(step, access);
        const Index *low = bound_over(arena, access->subscripts[axis], BOUND_LOWER, ranges);
        const Index *high = bound_over(arena, access->subscripts[axis], BOUND_UPPER, ranges);
        low = low ? low : zero;
        high = high ? index_offset(arena, high, 1) : extent;
        begin = begin ? index_min(arena, begin, low) : low;
        end = end ? index_max(arena, end, high) : high;
        box->iterators[axis] = iterator_along(access->subscripts[axis], ranges);
    }
    begin = is_ordered(step, zero, begin) ? begin : index_max(arena, begin, zero);
    end = is_ordered(step, end, extent) ? end : index_min(arena, end, extent);
    bool overflows = index_subtract(arena, end, begin)->overflowed;
    box->begin[axis] = overflows ? zero : begin;
    box->end[axis] = overflows ? extent : end;
}

Box box_around(Step *step, AccessList accesses)
{
    Box box = {.array = accesses.items[0].array};
    bool wanted = analysis_want_witnesses(step->analysis, false);
    for (int axis = 0; axis < box.array->rank; axis++)
        bound_axis(step, &box, accesses, axis);
    analysis_want_witnesses(step->analysis, wanted);
    return box;
}

bool box_is_reused(const Step *step, AccessList accesses)
{
    for_each (access, accesses) {
        RangeList ranges = box_ranges_around(step, access);
        for_each (range, ranges) {
            bool moves = false;
            for (int axis = 0; axis < access->array->rank; axis++)
                moves |= index_mentions(access->subscripts[axis], range->iterator);
            for_each (inner, ranges)
                moves |= range_mentions(inner, range->iterator);
            if (!moves)
                return true;
        }
    }
    return false;
}

Node *box_copy(Graph *graph, const char *label, Location location, const Box *box, Variable *local,
               bool is_store)
{
    Arena *arena = graph->arena;
    Range ranges[RANK_LIMIT];
    const Index *outer[RANK_LIMIT], *inner[RANK_LIMIT];
    for (int axis = 0; axis < box->array->rank; axis++) {
        ranges[axis] =
            range_create(arena, box_axis_name(box, axis), box->begin[axis], box->end[axis]);
        outer[axis] = index_symbol(arena, ranges[axis].iterator);
        inner[axis] = index_subtract(arena, outer[axis], box->begin[axis]);
    }
    const Expr *element = expr_element(arena, box->array, outer);
    const Expr *copy = expr_element(arena, local, inner);
    Assignment assignment = {.target = is_store ? element : copy,
                             .value = is_store ? copy : element,
                             .location = location};
    Node *map = map_create(graph, label, location, ranges, box->array->rank);
    region_append(graph, map->body,
                  tasklet_create(graph, arena_format(arena, "%s.copy", map->label), assignment));
    return map;
}

Node *box_probe(Step *step, const Box *box, bool is_store)
{
    const Node *node = step->nodes[0];
    Graph *aside = graph_create(step->scratch, "probe");
    Variable *local = variable_create(step->scratch, VARIABLE_TRANSIENT, "copy", box->array->type,
                                      box->array->rank, box->array->shape);
    Node *probe = box_copy(aside, "copy", node->location, box, local, is_store);
    region_append(aside, aside->body, probe);
    probe->state->region = node_region(node);
    return probe->state;
}

bool box_require_written(Step *step, const Box *box, const Node *probe)
{
    const Variable *array = box->array;
    if (array->kind != VARIABLE_TRANSIENT)
        return true;
    NodeList users = uses_of(step->uses, step->scratch, array);
    for (const Node *node = step->nodes[0]; node && !variable_is_inside(array, node);
         node = node_parent(node)) {
        const Region *region = node_region(node);
        const Node *tried = NULL;
        for_each (user, users) {
            const Node *writer = region_statement_around(region, *user);
            if (region->is_machine || !writer || writer == tried || writer == node ||
                !statement_precedes(writer, node))
                continue;
            if (proved(analysis_covers_reads(step->analysis, writer, probe, array)))
                return true;
            tried = writer;
        }
    }
    return refuse(step, "no one statement before it must write all the part of '%s' to be copied",
                  array->name);
}

static bool require_apart(Step *step, const Box *box, const Node *probe, const Node *other,
                          const Node *map)
{
    const char *name = box->array->name, *around = node_describe(step->scratch, map);
    if (other != probe && node_contains(other, probe))
        return refuse(step, "%s around it uses '%s', so a copy could race in %s",
                      node_describe(step->scratch, other), name, around);
    Conflicts question = {probe, other, map, ranges_differ(step, map, map->ranges.count),
                          .only = box->array};
    Answer answer = analysis_no_conflict(step->analysis, &question);
    return proved(answer) ||
           refuse(step, "other iterations of %s may share the part of '%s' to be copied\n%s",
                  around, name, answer.reason);
}

bool box_require_no_race(Step *step, const Box *box, const Node *probe)
{
    NodeList users = uses_of(step->uses, step->scratch, box->array);
    for (const Node *map = node_parent(probe); map && !variable_is_inside(box->array, map);
         map = node_parent(map)) {
        if (map->kind != NODE_MAP)
            continue;
        Effects effects = node_effects(step->scratch, map);
        if (!effects_write(&effects, box->array))
            continue;
        for_each (user, users)
            if (node_contains(map, *user) && !require_apart(step, box, probe, *user, map))
                return false;
        if (!require_apart(step, box, probe, probe, map))
            return false;
    }
    return true;
}
