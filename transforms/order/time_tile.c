/* time_tile: take a piece of a grid through several time steps while it is in cache.

   The first axis is cut into one part for each thread. In a block of steps, every part first does
   the trapezoid that needs nothing from its neighbours. The triangles left over the cuts follow.

       time ^   seam \  core  / seam \  core  / seam
            |       /          \    /          \          Both are crossed by a slanted front of
            +------|------------|--|------------|-->      a few rows, which fits in the cache.    */
#include "transforms/band.h"
#include "transforms/control/pieces.h"
#include "transforms/disjoint.h"
#include "transforms/order/sweeps.h"

enum { STEPS, SIZES, PATCH, SLAB, PARTS };

static const Parameter params[] = {
    [STEPS] = {"steps", PARAMETER_INTEGER, "time steps in a block", .fallback = "8", .least = 1,
               .most = 4096, .tuning = TUNING_SIZE},
    [SIZES] = {"sizes", PARAMETER_INTEGERS,
               "rows that advance together, then the width of a strip of the second axis",
               .fallback = "4", .least = 1, .most = 1 << 24, .tuning = TUNING_SIZE},
    [PATCH] = {"patch", PARAMETER_INTEGER,
               "a smaller width, into which a front cuts its strip for the level 1 cache",
               .least = 1, .most = 1 << 24, .tuning = TUNING_SIZE},
    [SLAB] = {"slab", PARAMETER_INTEGER,
              "rows that all strips finish before any goes on, for the level 3 cache", .least = 1,
              .most = 1 << 24, .tuning = TUNING_SIZE},
    [PARTS] = {"parts", PARAMETER_INTEGER, "pieces of the first axis that run in parallel",
               .fallback = "2", .least = 1, .most = 4096, .tuning = TUNING_POWER},
    {0},
};

/* Parts run at once, so the points of a sweep that they share must not meet even in updates. */
static bool require_disjoint(Step *step, const Sweeps *sweeps, const Sweep *sweep)
{
    bool is_cut = false;
    for (int axis = 0; axis < sweeps->axis_count; axis++)
        is_cut |= sweep->axes[axis].range >= 0;
    if (sweep->is_scatter || !is_cut || disjoint_map(step, sweep->node))
        return true;
    for (int k = 0; k < sweep->node->ranges.count; k++)
        if (!require(step, analysis_parallel(step->analysis, sweep->node, k, UPDATES_CONFLICT,
                                             (VariableList){0})))
            return false;
    return true;
}

/* A field that the loop declares will be declared around the tiles. */
static bool require_lasting_fields(Step *step, const Sweeps *sweeps)
{
    for_each (entry, sweeps->fields.entries) {
        const Variable *array = entry->key;
        bool can_leave = !array->strides;
        for (int d = 0; d < array->rank; d++)
            can_leave &= sweeps_index_is_steady(sweeps, array->shape[d]);
        if (variable_is_inside(array, sweeps->loop) && !can_leave)
            return refuse(step, "'%s' must outlive a step, but its shape does not", array->name);
    }
    return true;
}

static bool check(Step *step)
{
    Node *loop = step->nodes[0];
    Sweeps *sweeps = step->plan = arena_new(step->scratch, Sweeps);
    int axis_count = step->settings[SIZES].integers.count;
    if (!require_counted(step, loop) || !require_steady(step, band_from(step->scratch, loop), 1))
        return false;
    const char *fault = sweeps_describe(step->scratch, loop,
                                        axis_count < AXIS_LIMIT ? axis_count : AXIS_LIMIT, sweeps);
    if (fault)
        return refuse(step, "%s", fault);
    if (axis_count > sweeps->axis_count)
        return refuse(step, "there are %d sizes, but only %d of its axes can be cut", axis_count,
                      sweeps->axis_count);
    const Setting *patch = &step->settings[PATCH];
    if (patch->is_set &&
        (axis_count < 2 || step->settings[SIZES].integers.items[1] % patch->integer))
        return refuse(step, "the patch must divide a second size");
    const Setting *slab = &step->settings[SLAB];
    if (slab->is_set && (axis_count < 2 || slab->integer % step->settings[SIZES].integers.items[0]))
        return refuse(step, "a slab needs two sizes, and must be a multiple of the first");
    for_each (sweep, sweeps->sweeps) {
        Effects effects = node_effects(step->scratch, sweep->node);
        for_each (range, sweep->node->ranges)
            if (effects_change_range(&effects, range))
                return refuse(step, "a range of '%s' reads data that it writes",
                              sweep->node->label);
        if (!require_disjoint(step, sweeps, sweep))
            return false;
    }
    return require_lasting_fields(step, sweeps) && require_room(step, loop, 2, 9) &&
           require_lags_kept(step, sweeps);
}

/* What the two phases share. Positions along an axis are slanted: a point's own plus its `ahead`.
 */
typedef struct {
    Step *step;
    const Sweeps *sweeps;
    Stretch hull[AXIS_LIMIT]; /* of all sweeps, at the start of a block */
    int64_t seam_width;       /* at its end */
    const Index *block, *part_width;
} Tiling;

static Tiling measure(Step *step, const Sweeps *sweeps)
{
    Arena *arena = step->graph->arena;
    Tiling tiling = {.step = step, .sweeps = sweeps};
    int64_t last_step = step->settings[STEPS].integer - 1;
    for_each (sweep, sweeps->sweeps) {
        for (int axis = 0; axis < sweeps->axis_count; axis++) {
            Stretch own = sweep->is_scatter ? stretch_copy(arena, sweeps->margins[axis])
                                            : sweeps_stretch(arena, sweep, axis);
            const Placing *placing = &sweep->axes[axis];
            own.begin = index_offset(arena, own.begin, placing->ahead);
            own.end = index_offset(arena, own.end,
                                   axis ? placing->ahead + last_step * sweeps->ahead[axis]
                                        : -placing->behind);
            tiling.hull[axis] = stretch_hull(arena, tiling.hull[axis], own);
        }
        int64_t width = sweep->axes[0].ahead + sweep->axes[0].behind +
                        last_step * (sweeps->ahead[0] + sweeps->behind[0]);
        tiling.seam_width = width > tiling.seam_width ? width : tiling.seam_width;
    }
    return tiling;
}

/* Cuts the loop, or a copy of it, down to one block of steps and the rows at one front. `nodes` are
   its sweeps. */
static void clip_loop(const Tiling *tiling, Node *loop, NodeList nodes, bool is_core, Stretch part,
                      const Range *fronts)
{
    Step *step = tiling->step;
    Arena *arena = step->graph->arena;
    const Sweeps *sweeps = tiling->sweeps;
    Range *time = &loop->ranges.items[0];
    const Index *elapsed = index_multiply(
        arena, index_subtract(arena, index_symbol(arena, time->iterator), tiling->block),
        time->step);
    const Index *block_end = index_add(
        arena, tiling->block, index_scale(arena, time->step, step->settings[STEPS].integer));
    time->begin = tiling->block;
    time->end =
        index_combine(arena, index_is(time->step, 1) ? ATOM_MIN : ATOM_MAX, time->end, block_end);

    for (int k = 0; k < nodes.count; k++) {
        const Sweep *sweep = &sweeps->sweeps.items[k];
        Stretch window[AXIS_LIMIT] = {0};
        for (int axis = 0; axis < sweeps->axis_count; axis++) {
            const Index *ahead = lags_ahead(arena, sweeps, sweep, axis, elapsed);
            const Index *front =
                index_subtract(arena, index_symbol(arena, fronts[axis].iterator), ahead);
            Stretch *rows = &window[axis];
            *rows = (Stretch){front, index_add(arena, front, fronts[axis].step)};
            const Index *seam_end =
                index_add(arena, part.begin, lags_behind(arena, sweeps, sweep, 0, elapsed));
            if (axis == 0 && is_core)
                *rows =
                    (Stretch){index_max(arena, rows->begin, seam_end),
                              index_min(arena, rows->end, index_subtract(arena, part.end, ahead))};
            else if (axis == 0)
                rows->end = index_min(arena, rows->end, seam_end);
        }
        sweeps_clip(step, sweeps, sweep, nodes.items[k], window);
    }
}

static Node *wrap(Step *step, Node *inner, NodeKind kind, const Node *loop, const char *suffix)
{
    Node *outer = node_create(step->graph, kind, derived_label(step, loop, suffix), loop->location);
    node_wrap(step->graph, inner, outer);
    return outer;
}

static Node *wrap_in_loop(Step *step, Node *inner, const Node *loop, const char *suffix,
                          Range range)
{
    Node *outer = wrap(step, inner, NODE_LOOP, loop, suffix);
    vector_push(step->graph->arena, &outer->ranges, range);
    return outer;
}

/* The values of `whole` in one step of a loop over it, which is named `name`, in smaller steps. */
static Range subdivide(Arena *arena, Range whole, const char *name, int64_t size)
{
    const Index *begin = index_symbol(arena, whole.iterator);
    Range range = range_create(arena, name, begin,
                               index_min(arena, index_add(arena, begin, whole.step), whole.end));
    range.step = index_constant(arena, size);
    return range;
}

/* From the outside in: slab, strip, front, patch. Returns the outermost. */
static Node *build_fronts(const Tiling *tiling, Node *loop, Stretch part, Range *fronts)
{
    Step *step = tiling->step;
    Arena *arena = step->graph->arena;
    const Setting *sizes = &step->settings[SIZES], *slab = &step->settings[SLAB];
    Range rows = range_create(arena, slab->is_set ? "slab" : "front", part.begin, part.end);
    rows.step = index_constant(arena, slab->is_set ? slab->integer : sizes->integers.items[0]);
    fronts[0] = slab->is_set ? subdivide(arena, rows, "front", sizes->integers.items[0]) : rows;
    Node *outer = wrap_in_loop(step, loop, loop, "front", fronts[0]);
    if (sizes->integers.count > 1) {
        fronts[1] = range_create(arena, "strip", tiling->hull[1].begin, tiling->hull[1].end);
        fronts[1].step = index_constant(arena, sizes->integers.items[1]);
        outer = wrap_in_loop(step, outer, loop, "strip", fronts[1]);
    }
    if (step->settings[PATCH].is_set) {
        fronts[1] = subdivide(arena, fronts[1], "patch", step->settings[PATCH].integer);
        wrap_in_loop(step, loop, loop, "patch", fronts[1]);
    }
    return slab->is_set ? wrap_in_loop(step, outer, loop, "slab", rows) : outer;
}

static void build_phase(const Tiling *tiling, Node *loop, NodeList nodes, bool is_core)
{
    Step *step = tiling->step;
    Arena *arena = step->graph->arena;
    int64_t parts = step->settings[PARTS].integer;
    Range part = range_create(arena, "part", index_constant(arena, 0),
                              index_constant(arena, parts + !is_core));
    Binding cut = {
        symbol_create(arena, "cut"),
        index_add(arena, tiling->hull[0].begin,
                  index_multiply(arena, index_symbol(arena, part.iterator), tiling->part_width))};
    const Index *left = index_symbol(arena, cut.symbol);
    Stretch rows = {left, is_core ? index_add(arena, left, tiling->part_width)
                                  : index_offset(arena, left, tiling->seam_width)};
    Range fronts[AXIS_LIMIT];
    Node *outer = build_fronts(tiling, loop, rows, fronts);
    clip_loop(tiling, loop, nodes, is_core, rows, fronts);
    outer = wrap(step, outer, NODE_SCOPE, loop, "cut");
    vector_push(arena, &outer->bindings, cut);
    outer = wrap(step, outer, NODE_MAP, loop, "parts");
    vector_push(arena, &outer->ranges, part);
    outer->is_disjoint = true;
    /* The first and last seams are half as large as the others. */
    outer->schedule = (Schedule){.threading = THREADS_PARALLEL,
                                 .sharing = is_core ? SHARING_STATIC : SHARING_DYNAMIC,
                                 .chunk = !is_core};
}

static void apply(Step *step)
{
    const Sweeps *sweeps = step->plan;
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    Node *loop = sweeps->loop;
    Tiling tiling = measure(step, sweeps);
    const Index *rows = index_subtract(arena, tiling.hull[0].end, tiling.hull[0].begin);
    Binding width = {
        symbol_create(arena, "part_width"),
        index_max(
            arena,
            index_ceiling_divide(arena, rows, index_constant(arena, step->settings[PARTS].integer)),
            index_constant(arena, tiling.seam_width + 1))};
    const Range *time = &loop->ranges.items[0];
    Range blocks =
        range_create(arena, arena_format(step->scratch, "%s_block", time->iterator->name),
                     time->begin, time->end);
    blocks.step = index_scale(arena, time->step, step->settings[STEPS].integer);
    tiling.block = index_symbol(arena, blocks.iterator);
    tiling.part_width = index_symbol(arena, width.symbol);

    Node *outer = wrap_in_loop(step, loop, loop, "block", blocks);
    for_each (entry, sweeps->fields.entries)
        if (variable_is_inside(entry->key, loop))
            transient_move(graph, (Variable *)entry->key, outer->body);
    outer = wrap(step, outer, NODE_SCOPE, loop, "grid");
    vector_push(arena, &outer->bindings, width);

    Node *seam = pieces_copy(graph, loop, "seam");
    node_insert_after(graph, loop, seam);
    NodeList in_seam = sweeps_in_copy(step->scratch, sweeps, seam),
             in_core = sweeps_in_copy(step->scratch, sweeps, loop);
    build_phase(&tiling, seam, in_seam, false);
    build_phase(&tiling, loop, in_core, true);
}

const Transform time_tiling = {
    .name = "time_tile",
    .summary = "take a piece of a grid through several time steps while it is in cache",
    .description =
        "The loop's body must be maps over one grid, and statements at fixed places on it, such as its "
        "boundaries. Sources may write anywhere, and receivers may read anywhere once [`bin`](#bin) has sorted them. "
        "Scalars and branches that read nothing which the loop writes may stand around all these. The first axis is "
        "cut into parts. In each block of steps, `x.block`, the map `x.parts` does "
        "what each part can do alone, and `x.seam.parts` the rest. The loop `x.front` moves a few rows at a time "
        "through those steps, in strips of the second axis if there are two sizes. To leave small grids alone, "
        "use [`keep_plain`](#keep_plain) first. It is refused if a dependence travels further than the subscripts say, as over a periodic boundary.",
    .pattern = {{"time", KIND(NODE_LOOP), LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .may_not_pay = true,
    .example_kernel = "kernel smooth(n: size, steps: size, u: f64[n + 2], v: f64[n + 2]) {\n"
                      "  time: for t in 0:steps {\n"
                      "    v[i + 1] = 0.5 * (u[i] + u[i + 2])\n"
                      "    u[i + 1] = 0.5 * (v[i] + v[i + 2])\n"
                      "  }\n"
                      "}\n",
    .example_script = "time_tile time steps=16 sizes=1024",
};
