/* tile: cut the ranges of a nest into blocks, and run block by block. */
#include "analysis/faults.h"
#include "graph/print.h"
#include "transforms/band.h"
#include "transforms/disjoint.h"

enum { SIZES, ALONG };

static const Parameter params[] = {
    [SIZES] = {"sizes", PARAMETER_INTEGERS, "iterations in a tile, for each range",
               .is_required = true, .least = 1, .most = 1 << 30, .samples = "32,32 256",
               .tuning = TUNING_SIZE},
    [ALONG] = {"along", PARAMETER_NAMES,
               "the iterator that each size is for; by default the first ones", .fallback = NULL},
    {0},
};

/* What becomes of one dimension. */
typedef struct {
    int64_t size; /* 0 leaves it whole */
    Range tiles, points;
    bool is_parallel, is_disjoint;
} Cut;

typedef struct {
    Band band;
    int count; /* of dimensions, up to the last that is cut */
    Cut *cuts;
    Rewriter renumbering; /* of iterators whose step is not known */
} Plan;

static bool assign_sizes(Step *step, Plan *plan)
{
    const Setting *sizes = &step->settings[SIZES], *along = &step->settings[ALONG];
    if (along->is_set && along->names.count != sizes->integers.count)
        return refuse(step, "there are %d sizes for %d iterators", sizes->integers.count,
                      along->names.count);
    if (sizes->integers.count > plan->band.count)
        return refuse(step, "there are %d sizes, but its perfect nest has %d range%s",
                      sizes->integers.count, plan->band.count, plan->band.count == 1 ? "" : "s");
    for (int k = 0; k < sizes->integers.count; k++) {
        int position = along->is_set ? band_find(step, plan->band, along->names.items[k]) : k;
        if (position < 0)
            return false;
        if (plan->cuts[position].size)
            return refuse(step, "'%s' is named twice", along->names.items[k]);
        plan->cuts[position].size = sizes->integers.items[k];
        if (position >= plan->count)
            plan->count = position + 1;
    }
    return true;
}

/* The position of the first loop before `limit`, or `limit`. */
static int first_loop(Band band, int limit)
{
    int position = 0;
    while (position < limit && band.items[position].node->kind != NODE_LOOP)
        position++;
    return position;
}

/* A bound on an index over the points of one tile of the dimensions before `position`. */
static const Index *bound_over_tile(Arena *arena, const Plan *plan, int position,
                                    const Index *index, BoundSide side)
{
    for (int k = position - 1; k >= 0 && index; k--) {
        const Range *points = &plan->cuts[k].points;
        index = index_bound(arena, index, side, points->iterator, range_lowest(arena, points),
                            range_highest(arena, points));
    }
    return index;
}

/* Makes the iterator count from 0, so that tiles need not know the step's sign. */
static Range renumber(Arena *arena, Plan *plan, Range range)
{
    const Index *offset = index_multiply(arena, index_symbol(arena, range.iterator), range.step);
    rewriter_set_symbol(&plan->renumbering, range.iterator, index_add(arena, range.begin, offset));
    return (Range){range.iterator, index_constant(arena, 0), range_count(arena, &range),
                   index_constant(arena, 1)};
}

/* The range of the tiles is evaluated for each tile of the ranges before it. Such a tile may hold
   no point, if one of them is left whole or is not a side of a box. */
static bool require_evaluable(Step *step, const Plan *plan, int position)
{
    const Range *range = plan->band.items[position].range;
    if (!range_may_fault(range))
        return true;
    for (int outer = 0; outer < position; outer++) {
        const Range *around = plan->band.items[outer].range;
        bool may_be_empty = !plan->cuts[outer].size;
        for (int k = 0; k < outer; k++)
            may_be_empty |= range_mentions(around, plan->band.items[k].range->iterator);
        if (may_be_empty)
            return refuse(
                step,
                "the range %s reads data or divides, which is not safe where '%s' has no values",
                range_text(step->scratch, NULL, range), around->iterator->name);
    }
    return true;
}

/* Tiles are boxes around the points, so those of a triangle are clipped on both sides. */
static bool cut_range(Step *step, Plan *plan, int position)
{
    Arena *arena = step->graph->arena;
    Cut *cut = &plan->cuts[position];
    Range range = rewrite_range(&plan->renumbering, *plan->band.items[position].range);
    cut->points = range;
    if (!cut->size)
        return true;
    int64_t stride;
    if (!index_is_constant(range.step, &stride) || stride == 0) {
        if (first_loop(plan->band, position) < position)
            return refuse(step, "the step of '%s' is not a constant", range.iterator->name);
        cut->points = range = renumber(arena, plan, range);
        stride = 1;
    }
    bool is_upward = stride > 0;
    const Index *begin =
        bound_over_tile(arena, plan, position, range.begin, is_upward ? BOUND_LOWER : BOUND_UPPER);
    const Index *end =
        bound_over_tile(arena, plan, position, range.end, is_upward ? BOUND_UPPER : BOUND_LOWER);
    if (!begin || !end)
        return refuse(step,
                      "no bound is known for the range %s over a tile of the ranges before it",
                      range_text(step->scratch, NULL, &range));
    cut->tiles = range_create(arena, arena_format(step->scratch, "%s_tile", range.iterator->name),
                              begin, end);
    cut->tiles.step = index_scale(arena, range.step, cut->size);

    const Index *corner = index_symbol(arena, cut->tiles.iterator);
    cut->points.end = index_combine(arena, is_upward ? ATOM_MIN : ATOM_MAX,
                                    index_add(arena, corner, cut->tiles.step), range.end);
    cut->points.begin = corner;
    if (!index_equal(begin, range.begin)) {
        const Index *skipped = range_count(arena, &(Range){NULL, range.begin, corner, range.step});
        const Index *aligned = index_add(arena, range.begin, index_scale(arena, skipped, stride));
        cut->points.begin =
            index_combine(arena, is_upward ? ATOM_MAX : ATOM_MIN, aligned, range.begin);
    }
    return !(cut->points.begin->overflowed || cut->points.end->overflowed) ||
           refuse(step, "the tiles are too large for 64-bit indices");
}

/* Tiles of a map's range stay parallel unless a loop around that map links them. */
static void judge_tiles(Step *step, const Plan *plan, int position)
{
    Band band = plan->band;
    Cut *cut = &plan->cuts[position];
    if (!cut->size || band.items[position].node->kind != NODE_MAP)
        return;
    cut->is_parallel = true;
    cut->is_disjoint = disjoint_band(step, band, position + 1);
    int loop = first_loop(band, position);
    if (loop == position)
        return;
    const Expr *when = expr_and(step->scratch, band_same_prefix(step, band, loop),
                                dimension_differs(step, band.items[position]));
    Node *nest = band.items[0].node;
    Conflicts question = {nest, nest, nest, when, .updates = step_update_rule(step)};
    cut->is_parallel = proved(analysis_no_conflict(step->analysis, &question));
    cut->is_disjoint = cut->is_disjoint && cut->is_parallel && disjoint_also_holds(step, question);
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    if (!require_counted(step, step->nodes[0]))
        return false;
    plan->band = band_from(step->scratch, step->nodes[0]);
    plan->cuts = arena_array(step->scratch, Cut, plan->band.count);
    plan->renumbering = (Rewriter){.arena = step->graph->arena, .scratch = step->scratch};
    if (!assign_sizes(step, plan))
        return false;
    /* The later ranges of the last map are evaluated once for each tile, so they count too. */
    int steady = band_node_end(plan->band, plan->count);
    if (!require_steady(step, plan->band, steady) ||
        !require_permutable(step, plan->band, plan->count))
        return false;
    for (int k = 0; k < plan->count; k++) {
        if (!cut_range(step, plan, k) || (plan->cuts[k].size && !require_evaluable(step, plan, k)))
            return false;
        judge_tiles(step, plan, k);
    }
    return true;
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Node *nest = step->nodes[0], *outer = NULL, *source = NULL;
    if (plan->renumbering.symbols.entries.count)
        rewrite_node(&plan->renumbering, nest);
    for (int k = 0; k < plan->count; k++) {
        const Cut *cut = &plan->cuts[k];
        Node *node = plan->band.items[k].node;
        *plan->band.items[k].range = cut->points;
        if (table_get(&plan->renumbering.symbols, cut->points.iterator))
            cut->points.iterator->type = TYPE_I64;
        if (!cut->size)
            continue;
        if (node != source || !cut->is_parallel || outer->kind != NODE_MAP) {
            const char *label = derived_label(step, outer ? node : nest, "tile");
            outer = node_create(step->graph, cut->is_parallel ? NODE_MAP : NODE_LOOP, label,
                                node->location);
            node_wrap(step->graph, nest, outer);
            if (cut->is_parallel && node != source) {
                outer->schedule = schedule_threads(node->schedule, 0);
                node->schedule = schedule_lanes(node->schedule);
            }
            outer->is_disjoint = true;
            source = node;
        }
        outer->is_disjoint &= cut->is_disjoint;
        vector_push(step->graph->arena, &outer->ranges, cut->tiles);
    }
}

const Transform tiling = {
    .name = "tile",
    .summary = "cut the ranges of a nest into blocks, and run block by block",
    .description =
        "After `tile x`, `x` runs over the points of one tile and `x.tile` over the tiles. Sizes need "
        "not divide the ranges, and a range may depend on earlier ones. More sizes than `x` has "
        "ranges reach into the loops and maps that are perfectly nested in it. Tile `x` or `x.tile` "
        "again for another level. It is refused if a loop carries a dependence that runs backward "
        "in a later range.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .may_not_pay = true,
    .example_kernel = "kernel transpose(n: size, m: size, A: f64[n, m], B: f64[m, n]) {\n"
                      "  flip: B[j, i] = A[i, j]\n"
                      "}\n",
    .example_script = "tile flip sizes=32,32",
};
