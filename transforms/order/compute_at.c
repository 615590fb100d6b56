/* compute_at: compute, in each tile of a consumer, the part of an array that the tile reads. */
#include "analysis/faults.h"
#include "transforms/band.h"
#include "transforms/data/box.h"
#include "transforms/private.h"

/* An array that the producer writes. */
typedef struct {
    Variable *array;
    AccessList produced, consumed;
    Box box;
    /* For each axis: the position in the band of the range that runs along it, and how far the
       subscript is from the iterator. An axis with no offset is taken whole. */
    int positions[RANK_LIMIT];
    const Index *offsets[RANK_LIMIT];
} Output;

typedef struct {
    Node *producer, *tile;
    Band band;
    VECTOR(Output) outputs;
    Range *wanted; /* by one tile, of each range in the band; `begin` is NULL for all of it */
    bool keeps_original;
} Plan;

/* The box functions are about a step's first node. */
static Step step_at(const Step *step, Node *node)
{
    Step other = *step;
    other.nodes[0] = node;
    return other;
}

static AccessList accesses_to(Arena *arena, const Node *node, const Variable *array)
{
    AccessList accesses = {0};
    Effects effects = node_effects(arena, node);
    for_each (access, effects.accesses)
        if (access->array == array)
            vector_push(arena, &accesses, *access);
    return accesses;
}

static bool require_redirectable(Step *step, Node *node, AccessList accesses)
{
    Step there = step_at(step, node);
    return box_choose_array(&there, accesses, accesses.items[0].array->name, false) ||
           refuse(step, "in '%s': %s", node->label, there.refusal);
}

static bool find_outputs(Step *step, Plan *plan)
{
    const char *producer = plan->producer->label, *tile = plan->tile->label;
    Effects effects = node_effects(step->scratch, plan->producer);
    if (effects.callback)
        return refuse(step, "'%s' makes a callback, which must not be repeated", producer);
    VariableList arrays = {0};
    for_each (access, effects.accesses)
        if (access_writes(access) && !variable_is_inside(access->array, plan->producer) &&
            !variable_list_has(arrays, access->array))
            vector_push(step->scratch, &arrays, access->array);
    int read_count = 0;
    for_each (array, arrays) {
        Output output = {*array, accesses_to(step->scratch, plan->producer, *array),
                         .consumed = accesses_to(step->scratch, plan->tile, *array)};
        read_count += output.consumed.count > 0;
        vector_push(step->scratch, &plan->outputs, output);
    }
    if (read_count == 0)
        return refuse(step, "'%s' reads nothing that '%s' writes", tile, producer);
    for_each (output, plan->outputs) {
        if (output->consumed.count == 0)
            return refuse(
                step, "'%s' also writes '%s', which '%s' does not read; `fission` may part them",
                producer, output->array->name, tile);
        for_each (access, output->consumed)
            if (access->node == plan->tile)
                return refuse(step, "the ranges of '%s' read '%s'", tile, output->array->name);
        if (!require_redirectable(step, plan->producer, output->produced) ||
            !require_redirectable(step, plan->tile, output->consumed))
            return false;
    }
    return true;
}

/* Refuses unless running the producer again, anywhere up to the end of `last`, gives all that the
   tiles read. */
static bool require_repeatable(Step *step, const Plan *plan, const Node *last)
{
    for (const Node *node = plan->producer; node != last;) {
        node = statement_next(node);
        Effects effects = node_effects(step->scratch, node);
        for_each (output, plan->outputs)
            if (effects_write(&effects, output->array))
                return refuse(step, "%s writes '%s' too", node_describe(step->scratch, node),
                              output->array->name);
        Conflicts question = {plan->producer, node, .kinds = READ_WRITE};
        if (!require(step, analysis_no_conflict(step->analysis, &question)))
            return false;
    }
    for_each (output, plan->outputs)
        if (!require(step, analysis_node_defines(step->analysis, plan->producer, output->array)) ||
            !require(step, analysis_covers_reads(step->analysis, plan->producer, plan->tile,
                                                 output->array)))
            return false;
    return true;
}

/* The smallest box around what the statements of one tile read. */
static void find_box(Step *step, const Plan *plan, Output *output)
{
    Arena *arena = step->graph->arena;
    for_each_statement (statement, plan->tile->body) {
        AccessList reads = accesses_to(step->scratch, statement, output->array);
        if (reads.count == 0)
            continue;
        Step there = step_at(step, statement);
        Box box = box_around(&there, reads);
        for (int k = 0; output->box.array && k < output->array->rank; k++) {
            box.begin[k] = index_min(arena, box.begin[k], output->box.begin[k]);
            box.end[k] = index_max(arena, box.end[k], output->box.end[k]);
        }
        output->box = box;
    }
}

/* If every access of the producer to an axis is the range's iterator plus one offset: that. */
static const Index *offset_along(Step *step, const Plan *plan, const Output *output, int axis,
                                 const Range *range)
{
    Arena *arena = step->graph->arena;
    const Index *subscript = output->produced.items[0].subscripts[axis];
    for_each (access, output->produced)
        if (!index_equal(access->subscripts[axis], subscript))
            return NULL;
    const Index *offset = index_subtract(arena, subscript, index_symbol(arena, range->iterator));
    bool is_plain = index_is(range->step, 1) && !offset->overflowed && !index_may_fault(offset) &&
                    !index_varies_inside(step, offset, plan->producer, 0);
    return is_plain ? offset : NULL;
}

/* The axis that the range at a position of the band runs along, or -1. */
static int axis_of(const Output *output, int position)
{
    for (int axis = 0; axis < output->array->rank; axis++)
        if (output->offsets[axis] && output->positions[axis] == position)
            return axis;
    return -1;
}

static void match_axes(Step *step, const Plan *plan, Output *output)
{
    for (int axis = 0; axis < output->array->rank; axis++) {
        if (index_may_fault(output->box.begin[axis]) || index_may_fault(output->box.end[axis]))
            continue;
        for (int k = 0; k < plan->band.count && !output->offsets[axis]; k++)
            if (axis_of(output, k) < 0) {
                output->positions[axis] = k;
                output->offsets[axis] =
                    offset_along(step, plan, output, axis, plan->band.items[k].range);
            }
    }
}

/* Of the choices that its mins and maxes offer and that move with the tile, keeps in `furthest` the
   one with the least or greatest constant. Returns how many choices there are. */
static int find_furthest(Arena *arena, const Plan *plan, const Index *index, BoundSide side,
                         const Index **furthest)
{
    const Atom *atom = index_as_atom(index_offset(arena, index, -index->constant));
    if (atom && (atom->kind == ATOM_MIN || atom->kind == ATOM_MAX)) {
        int count = 0;
        for (int k = 0; k < atom->operand_count; k++)
            count +=
                find_furthest(arena, plan, index_offset(arena, atom->operands[k], index->constant),
                              side, furthest);
        return count;
    }
    for_each (range, plan->tile->ranges)
        if (index_mentions(index, range->iterator) &&
            (!*furthest || (index->constant < (*furthest)->constant) == (side == BOUND_LOWER)))
            *furthest = index;
    return 1;
}

/* Clamped reads give a tangle of mins and maxes. The edge that the tile would have far from the
   border bounds it as well, and makes every buffer the same size. */
static const Index *plain_edge(Step *step, const Plan *plan, const Index *edge, BoundSide side)
{
    const Index *furthest = NULL;
    if (find_furthest(step->scratch, plan, edge, side, &furthest) <= 2 || !furthest)
        return edge;
    const Expr *bounds = expr_relation(
        step->scratch, furthest, side == BOUND_LOWER ? OP_LESS_EQUAL : OP_GREATER_EQUAL, edge);
    return proved(analysis_holds_inside(step->analysis, plan->tile->body, bounds))
               ? index_copy(step->graph->arena, furthest)
               : edge;
}

/* The values of one range that give every output's box. It can be cut only if each has an axis
   along it. */
static Range wanted_values(Step *step, const Plan *plan, int position)
{
    Arena *arena = step->graph->arena;
    Range wanted = {0};
    for_each (output, plan->outputs) {
        int axis = axis_of(output, position);
        if (axis < 0)
            return (Range){0};
        const Index *begin = index_subtract(arena, output->box.begin[axis], output->offsets[axis]);
        const Index *end = index_subtract(arena, output->box.end[axis], output->offsets[axis]);
        wanted.begin = wanted.begin ? index_min(arena, wanted.begin, begin) : begin;
        wanted.end = wanted.end ? index_max(arena, wanted.end, end) : end;
    }
    return (Range){.begin = plain_edge(step, plan, wanted.begin, BOUND_LOWER),
                   .end = plain_edge(step, plan, wanted.end, BOUND_UPPER)};
}

/* Widens the box to all that the producer then writes. Returns whether tiles differ in it. */
static bool fit_box(Arena *arena, const Plan *plan, Output *output)
{
    bool moves = false;
    for (int axis = 0; axis < output->array->rank; axis++) {
        const Index *offset = output->offsets[axis];
        const Range *wanted = offset ? &plan->wanted[output->positions[axis]] : NULL;
        bool is_cut = wanted && wanted->begin;
        const Index *begin = output->box.begin[axis] =
            is_cut ? index_add(arena, wanted->begin, offset) : index_constant(arena, 0);
        const Index *end = output->box.end[axis] =
            is_cut ? index_add(arena, wanted->end, offset) : output->array->shape[axis];
        for_each (range, plan->tile->ranges)
            moves |= index_mentions(begin, range->iterator) || index_mentions(end, range->iterator);
    }
    return moves;
}

/* The greater or lesser of a bound from the box and the range's own. */
static const Index *clip(Step *step, const Plan *plan, AtomKind kind, const Index *wanted,
                         const Index *own)
{
    const Expr *is_within = expr_relation(step->scratch, wanted,
                                          kind == ATOM_MAX ? OP_GREATER_EQUAL : OP_LESS_EQUAL, own);
    return !own->has_value &&
                   proved(analysis_holds_inside(step->analysis, plan->tile->body, is_within))
               ? wanted
               : index_combine(step->graph->arena, kind, wanted, own);
}

static bool require_smaller(Step *step, Plan *plan)
{
    Arena *arena = step->graph->arena;
    for_each (output, plan->outputs) {
        find_box(step, plan, output);
        match_axes(step, plan, output);
    }
    plan->wanted = arena_array(step->scratch, Range, plan->band.count);
    for (int k = 0; k < plan->band.count; k++)
        plan->wanted[k] = wanted_values(step, plan, k);
    for_each (output, plan->outputs)
        if (!fit_box(arena, plan, output))
            return refuse(step, "every iteration of '%s' would compute the same part of '%s' again",
                          plan->tile->label, output->array->name);
    for (int k = 0; k < plan->band.count; k++) {
        Range *wanted = &plan->wanted[k];
        const Range *own = plan->band.items[k].range;
        if (wanted->begin) {
            wanted->begin = clip(step, plan, ATOM_MAX, wanted->begin, own->begin);
            wanted->end = clip(step, plan, ATOM_MIN, wanted->end, own->end);
        }
    }
    return true;
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    Node *producer = plan->producer = step->nodes[0], *tile = plan->tile = step->nodes[1];
    const Region *region = node_region(producer);
    const Node *last = region_statement_around(region, tile);
    if (region->is_machine || tile->body->is_machine)
        return refuse(step, "the statements of a state machine have no fixed order");
    if (!last || last == producer || !statement_precedes(producer, last))
        return refuse(step, "'%s' does not come after '%s' in its region", tile->label,
                      producer->label);
    plan->band = band_past_transients(step->scratch, producer);
    if (!require_counted(step, producer) || !require_steady(step, plan->band, plan->band.count) ||
        !find_outputs(step, plan) || !require_repeatable(step, plan, last))
        return false;
    for_each (output, plan->outputs) {
        plan->keeps_original |= output->array->kind != VARIABLE_TRANSIENT ||
                                uses_read_outside(step->uses, output->array, producer, tile);
        if (step->is_sweep && plan->keeps_original)
            return refuse(step, "'%s' is needed elsewhere too", output->array->name);
    }
    /* A range may be narrowed only if no value passes along it. */
    if (!require_sinkable(step, plan->band, plan->band.count, &(VariableList){0})) {
        step->refusal = NULL;
        plan->band = band_from(step->scratch, producer);
    }
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    bool is_smaller = require_smaller(step, plan);
    analysis_want_witnesses(step->analysis, wanted_witnesses);
    return is_smaller;
}

/* Makes the private buffer, and sends all of the tile's accesses there. */
static void redirect_to_buffer(Step *step, const Plan *plan, const Output *output)
{
    Arena *arena = step->graph->arena;
    Variable *array = output->array;
    Window window = window_whole(step->scratch, array);
    const Index *shape[RANK_LIMIT], *subscripts[RANK_LIMIT];
    for (int k = 0; k < array->rank; k++) {
        shape[k] = index_subtract(arena, output->box.end[k], output->box.begin[k]);
        subscripts[k] = index_subtract(arena, window.element->subscripts[k], output->box.begin[k]);
    }
    const char *name =
        plan->keeps_original ? arena_format(step->scratch, "%s_tile", array->name) : array->name;
    Variable *buffer =
        transient_create(step->graph, plan->tile->body, name, array->type, array->rank, shape);
    buffer->location = array->location;
    window.element = expr_element(arena, buffer, subscripts);
    Rewriter rewriter = {.arena = arena, .scratch = step->scratch};
    rewriter_redirect(&rewriter, array, window);
    rewrite_region(&rewriter, plan->tile->body);
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Node *producer = plan->producer;
    Rewriter renaming = {.arena = step->graph->arena, .scratch = step->scratch};
    if (plan->keeps_original)
        producer =
            node_clone(step->graph, &renaming, producer, derived_label(step, plan->tile, ""));
    Band band = band_past_transients(step->scratch, producer);
    for (int k = 0; k < plan->band.count; k++)
        if (plan->wanted[k].begin) {
            Range *range = band.items[k].range;
            range->begin = rewrite_index(&renaming, plan->wanted[k].begin);
            range->end = rewrite_index(&renaming, plan->wanted[k].end);
            range->iterator->type = TYPE_I64;
        }
    for_each (dimension, band)
        dimension->node->schedule = schedule_lanes(dimension->node->schedule);
    region_prepend(step->graph, plan->tile->body, producer);
    for_each (output, plan->outputs)
        redirect_to_buffer(step, plan, output);
    uses_note(step->uses, plan->tile);
    for_each (output, plan->outputs)
        drop_if_unused(step, output->array);
}

const Transform computing_at = {
    .name = "compute_at",
    .summary = "compute, in each tile of a consumer, the part of an array that the tile reads",
    .description =
        "`compute_at p c.tile` runs `p` at the start of every iteration of `c.tile`, over just the box "
        "that the iteration reads, into a private buffer of that size. Where boxes overlap, the work "
        "is repeated. If nothing else reads the array, `p` moves; otherwise the copy is `c.tile.p`. "
        "For a chain, take the last producer first. It is refused if `p` also writes an array that no tile reads, if "
        "its inputs change before the last tile, or if a tile reads what `p` may not write.",
    .pattern = {{"producer", KIND_ITERATION, LINK_NONE}, {"consumer", KIND_ITERATION, LINK_FLOW}},
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .may_not_pay = true,
    .example_kernel = "kernel smooth(n: size, x: f32[n + 2], y: f32[n]) {\n"
                      "  var roots[i] = sqrt(abs(x[i]))\n"
                      "  y[i] = roots[i] + roots[i + 1] + roots[i + 2]\n"
                      "}\n",
    .example_script = "tile y sizes=256\ncompute_at roots y.tile",
};
