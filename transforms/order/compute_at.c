/* compute_at: compute, in each tile of a consumer, the part of an array that the tile reads. */
#include "analysis/bounds.h"
#include "transforms/band.h"
#include "transforms/data/box.h"
#include "transforms/private.h"

/* An axis of the array that one of the producer's ranges runs along, or else is taken whole. */
typedef struct {
    int position;             /* in the band; -1 for a whole axis */
    const Index *begin, *end; /* of the range, for one tile */
} Axis;

typedef struct {
    Node *producer, *tile;
    Variable *array;
    AccessList produced, consumed; /* the accesses to the array */
    Band band;
    Box box;
    Axis axes[RANK_LIMIT];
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

static bool find_array(Step *step, Plan *plan)
{
    const char *producer = plan->producer->label, *tile = plan->tile->label;
    Effects effects = node_effects(step->scratch, plan->producer);
    if (effects.callback)
        return refuse(step, "'%s' makes a callback, which must not be repeated", producer);
    for_each (access, effects.accesses) {
        if (!access_writes(access) || variable_is_inside(access->array, plan->producer))
            continue;
        if (plan->array && plan->array != access->array)
            return refuse(step, "'%s' writes both '%s' and '%s'; `fission` may part them", producer,
                          plan->array->name, access->array->name);
        plan->array = access->array;
    }
    plan->produced = accesses_to(step->scratch, plan->producer, plan->array);
    plan->consumed = accesses_to(step->scratch, plan->tile, plan->array);
    if (plan->consumed.count == 0)
        return refuse(step, "'%s' reads nothing that '%s' writes", tile, producer);
    for_each (access, plan->consumed)
        if (access->node == plan->tile)
            return refuse(step, "the ranges of '%s' read '%s'", tile, plan->array->name);
    return require_redirectable(step, plan->producer, plan->produced) &&
           require_redirectable(step, plan->tile, plan->consumed);
}

/* Refuses unless running the producer again, anywhere up to the end of `last`, gives all that the
   tiles read. */
static bool require_repeatable(Step *step, const Plan *plan, const Node *last)
{
    for (const Node *node = plan->producer; node != last;) {
        node = statement_next(node);
        Effects effects = node_effects(step->scratch, node);
        if (effects_write(&effects, plan->array))
            return refuse(step, "%s writes '%s' too", node_describe(step->scratch, node),
                          plan->array->name);
        Conflicts question = {plan->producer, node, .kinds = READ_WRITE};
        if (!require(step, analysis_no_conflict(step->analysis, &question)))
            return false;
    }
    return require(step, analysis_node_defines(step->analysis, plan->producer, plan->array)) &&
           require(step,
                   analysis_covers_reads(step->analysis, plan->producer, plan->tile, plan->array));
}

/* The smallest box around what the statements of one tile read. */
static void find_box(Step *step, Plan *plan)
{
    Arena *arena = step->graph->arena;
    for_each_statement (statement, plan->tile->body) {
        AccessList reads = accesses_to(step->scratch, statement, plan->array);
        if (reads.count == 0)
            continue;
        Step there = step_at(step, statement);
        Box box = box_around(&there, reads);
        for (int k = 0; plan->box.array && k < plan->array->rank; k++) {
            box.begin[k] = index_min(arena, box.begin[k], plan->box.begin[k]);
            box.end[k] = index_max(arena, box.end[k], plan->box.end[k]);
        }
        plan->box = box;
    }
}

/* If every access of the producer to an axis is the range's iterator plus one offset: that. */
static const Index *offset_along(Step *step, const Plan *plan, int axis, const Range *range)
{
    Arena *arena = step->graph->arena;
    const Index *subscript = plan->produced.items[0].subscripts[axis];
    for_each (access, plan->produced)
        if (!index_equal(access->subscripts[axis], subscript))
            return NULL;
    const Index *offset = index_subtract(arena, subscript, index_symbol(arena, range->iterator));
    bool is_plain = index_is(range->step, 1) && !offset->overflowed && !bounds_may_fault(offset) &&
                    !index_varies_inside(step, offset, plan->producer, 0);
    return is_plain ? offset : NULL;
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

static bool is_taken(const Plan *plan, int axis, int position)
{
    for (int k = 0; k < axis; k++)
        if (plan->axes[k].position == position)
            return true;
    return false;
}

static void fit_axis(Step *step, Plan *plan, int axis)
{
    Arena *arena = step->graph->arena;
    const Index **begin = &plan->box.begin[axis], **end = &plan->box.end[axis];
    for (int k = 0; k < plan->band.count && !bounds_may_fault(*begin) && !bounds_may_fault(*end);
         k++) {
        const Range *range = plan->band.items[k].range;
        const Index *offset =
            is_taken(plan, axis, k) ? NULL : offset_along(step, plan, axis, range);
        if (!offset)
            continue;
        plan->axes[axis] = (Axis){
            k, clip(step, plan, ATOM_MAX, index_subtract(arena, *begin, offset), range->begin),
            clip(step, plan, ATOM_MIN, index_subtract(arena, *end, offset), range->end)};
        return;
    }
    plan->axes[axis].position = -1;
    *begin = index_constant(arena, 0);
    *end = plan->array->shape[axis];
}

static bool require_smaller(Step *step, Plan *plan)
{
    bool wanted_witnesses = analysis_want_witnesses(step->analysis, false);
    bool moves = false;
    for (int k = 0; k < plan->array->rank; k++) {
        fit_axis(step, plan, k);
        for_each (range, plan->tile->ranges)
            moves |= index_mentions(plan->box.begin[k], range->iterator) ||
                     index_mentions(plan->box.end[k], range->iterator);
    }
    analysis_want_witnesses(step->analysis, wanted_witnesses);
    return moves ||
           refuse(step, "every iteration of '%s' would compute the same part of '%s' again",
                  plan->tile->label, plan->array->name);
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
        !find_array(step, plan) || !require_repeatable(step, plan, last))
        return false;
    plan->keeps_original = plan->array->kind != VARIABLE_TRANSIENT ||
                           uses_read_outside(step->uses, plan->array, producer, tile);
    if (step->is_sweep && plan->keeps_original)
        return refuse(step, "'%s' is needed elsewhere too", plan->array->name);
    find_box(step, plan);
    return require_smaller(step, plan);
}

/* Makes the private buffer, and sends all of the tile's accesses there. */
static void redirect_to_buffer(Step *step, const Plan *plan)
{
    Arena *arena = step->graph->arena;
    Variable *array = plan->array;
    Window window = window_whole(step->scratch, array);
    const Index *shape[RANK_LIMIT], *subscripts[RANK_LIMIT];
    for (int k = 0; k < array->rank; k++) {
        shape[k] = index_subtract(arena, plan->box.end[k], plan->box.begin[k]);
        subscripts[k] = index_subtract(arena, window.element->subscripts[k], plan->box.begin[k]);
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
    for (const Axis *axis = plan->axes; axis < plan->axes + plan->array->rank; axis++)
        if (axis->position >= 0) {
            Range *range = band.items[axis->position].range;
            range->begin = rewrite_index(&renaming, axis->begin);
            range->end = rewrite_index(&renaming, axis->end);
            range->iterator->type = TYPE_I64;
        }
    for_each (dimension, band)
        dimension->node->schedule = schedule_lanes(dimension->node->schedule);
    region_prepend(step->graph, plan->tile->body, producer);
    redirect_to_buffer(step, plan);
    uses_note(step->uses, plan->tile);
    drop_if_unused(step, plan->array);
}

const Transform computing_at = {
    .name = "compute_at",
    .summary = "compute, in each tile of a consumer, the part of an array that the tile reads",
    .description =
        "`compute_at p c.tile` runs `p` at the start of every iteration of `c.tile`, over just the box "
        "that the iteration reads, into a private buffer of that size. Where boxes overlap, the work "
        "is repeated. If nothing else reads the array, `p` moves; otherwise the copy is `c.tile.p`. "
        "For a chain, take the last producer first. It is refused if `p` writes several arrays, if "
        "its inputs change before the last tile, or if a tile reads what `p` may not write.",
    .pattern = {{"producer", KIND_ITERATION, LINK_NONE}, {"consumer", KIND_ITERATION, LINK_FLOW}},
    .check = check,
    .apply = apply,
    .example_kernel = "kernel smooth(n: size, x: f32[n + 2], y: f32[n]) {\n"
                      "  var roots[i] = sqrt(abs(x[i]))\n"
                      "  y[i] = roots[i] + roots[i + 1] + roots[i + 2]\n"
                      "}\n",
    .example_script = "tile y sizes=256\ncompute_at roots y.tile",
};
