/* share_shifts: compute a value that a map needs at several shifts once, into a small buffer. */
#include "transforms/band.h"
#include "transforms/redundancy/store.h"

enum { SIZES, GAIN, BYTES, LANES };
enum { DEFAULT_SIZE = 32, DEFAULT_LINE = 1024 };

static const Parameter params[] = {
    [SIZES] = {"sizes", PARAMETER_INTEGERS,
               "of a block, along the first ranges; by default 32 along all but the last",
               .least = 1, .most = 1 << 20, .tuning = TUNING_SIZE},
    [GAIN] =
        {"gain", PARAMETER_INTEGER,
         "the operations that a buffer must save at each point; a division counts 8, and `sin` 40",
         .fallback = "24", .least = 0, .most = 1 << 20, .samples = "24 0", .tuning = TUNING_POWER},
    [BYTES] = {"bytes", PARAMETER_INTEGER, "the most that the buffers may take for each point",
               .fallback = "64", .least = 0, .most = 1024},
    [LANES] = {"lanes", PARAMETER_INTEGER,
               "align the rows of a buffer to so many elements, and fill them in whole vectors",
               .fallback = "1", .least = 1, .most = 64},
    {0},
};

typedef struct {
    Grid *grid;
    GroupList groups;
} Plan;

static bool check(Step *step)
{
    Node *map = step->nodes[0];
    const char *objection = grid_objection(step->scratch, map);
    if (objection)
        return refuse(step, "%s", objection);
    if (step->settings[SIZES].integers.count > map->ranges.count)
        return refuse(step, "there are more sizes than its %d ranges", map->ranges.count);
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    int64_t gain = step->settings[GAIN].integer, bytes = step->settings[BYTES].integer;
    plan->grid = grid_number(step, NULL, (NodeList){&map, 1, 1});
    plan->groups = store_groups(step->scratch, choice_make(plan->grid, STORE_SHIFTS, gain, bytes));
    return plan->groups.count > 0 ||
           refuse(
               step,
               "no value with shifted copies, whose inputs the map leaves alone, would save more "
               "than %d operations a point, within %d bytes",
               (int)gain, (int)bytes);
}

/* 0 if the range is not cut. */
static int64_t block_size(const Step *step, int axis, int rank)
{
    const Setting *sizes = &step->settings[SIZES];
    if (sizes->is_set)
        return axis < sizes->integers.count ? sizes->integers.items[axis] : 0;
    return rank == 1 ? DEFAULT_LINE : axis < rank - 1 ? DEFAULT_SIZE : 0;
}

/* Puts a map over blocks around the map, and narrows its ranges to one block. */
static Node *cut_blocks(Step *step, Node *map, Extent *extent)
{
    Arena *arena = step->graph->arena;
    Range blocks[AXIS_LIMIT];
    int count = 0;
    const Expr *has_points = NULL;
    for (int k = 0; k < map->ranges.count; k++) {
        Range *range = &map->ranges.items[k];
        int64_t size = block_size(step, k, map->ranges.count);
        if (size) {
            const char *name = arena_format(arena, "%s_block", range->iterator->name);
            blocks[count] = range_create(arena, name, range->begin, range->end);
            blocks[count].step = index_constant(arena, size);
            range->begin = index_symbol(arena, blocks[count++].iterator);
            range->end = index_min(arena, index_offset(arena, range->begin, size), range->end);
        } else {
            has_points = expr_and(arena, has_points,
                                  expr_relation(arena, range->begin, OP_LESS, range->end));
        }
        extent->begin[k] = range->begin;
        extent->end[k] = range->end;
    }
    Node *outer =
        map_create(step->graph, derived_label(step, map, "block"), map->location, blocks, count);
    outer->is_disjoint = map->is_disjoint;
    outer->schedule = schedule_threads(map->schedule, count);
    map->schedule = schedule_lanes(map->schedule);
    if (has_points)
        node_wrap(step->graph, map,
                  branch_create(step->graph, derived_label(step, map, "runs"), map->location,
                                has_points));
    node_wrap(step->graph, map, outer);
    return outer;
}

/* Puts `node` under a test that the row is at most `span` before its block, if it can be more. */
static void wait_for_row(Step *step, Node *node, const Range *rows, int count, const Extent *extent,
                         Shift span)
{
    Arena *arena = step->graph->arena;
    const Expr *test = NULL;
    for (int k = 0; k < count; k++) {
        const Index *first = index_offset(arena, extent->begin[k], -span.along[k]);
        if (!index_equal(first, rows[k].begin))
            test = expr_and(arena, test,
                            expr_relation(arena, index_symbol(arena, rows[k].iterator),
                                          OP_GREATER_EQUAL, first));
    }
    if (test)
        node_wrap(
            step->graph, node,
            branch_create(step->graph, derived_label(step, node, "due"), node->location, test));
}

/* All ranges but the last become loops. They start early, and each buffer is filled a few rows
   ahead of the map, so that the inputs of both stream from memory together. */
static void sweep_rows(Step *step, const Plan *plan, Node *map, const Extent *extent)
{
    Graph *graph = step->graph;
    int count = map->ranges.count - 1;
    Range rows[AXIS_LIMIT];
    for (int k = 0; k < count; k++) {
        int lead = 0;
        for_each (group, plan->groups)
            lead = group->span.along[k] > lead ? group->span.along[k] : lead;
        rows[k] = map->ranges.items[0];
        vector_remove(&map->ranges, 0);
        rows[k].begin = index_offset(graph->arena, rows[k].begin, -lead);
        rows[k].iterator->type = TYPE_I64;
        const char *label = derived_label(step, map, rows[k].iterator->name);
        node_wrap(graph, map, loop_create(graph, label, map->location, rows[k]));
    }
    for_each (group, plan->groups) {
        const Index *ahead[AXIS_LIMIT];
        for (int k = 0; k < count; k++)
            ahead[k] = index_offset(graph->arena, index_symbol(graph->arena, rows[k].iterator),
                                    group->span.along[k]);
        Node *fill =
            store_fill(step, plan->grid, group, extent, ahead, derived_label(step, map, "shifts"));
        node_insert_before(graph, map, fill);
        wait_for_row(step, fill, rows, count, extent, group->span);
    }
    wait_for_row(step, map, rows, count, extent, (Shift){0});
}

static void apply(Step *step)
{
    const Plan *plan = step->plan;
    Node *map = step->nodes[0];
    Grid *grid = plan->grid;
    Extent extent = {.is_ring = grid->rank > 1, .lanes = (int)step->settings[LANES].integer};
    Node *blocks = cut_blocks(step, map, &extent);
    for_each (group, plan->groups)
        store_declare(step, grid, group, &extent, blocks->body, "shared");
    store_rewrite(step, grid, grid->bodies.items);
    sweep_rows(step, plan, map, &extent);
}

const Transform shift_sharing = {
    .name = "share_shifts",
    .summary = "compute a value that a map needs at several shifts once, into a rotating buffer",
    .description =
        "The inner derivative of a nested one is such a value. The map is cut into blocks, `x.block`, "
        "each with buffers of its own. The ranges before the last become loops `x.<iterator>`, "
        "in which `x.shifts.row` fills a row of a buffer just before it is first needed. A buffer "
        "keeps only the planes in use. A value is computed only where the map would compute it, from arrays or levels of a "
        "ring that the map does not write, and not under a condition. Copies must be exact, so the "
        "bits stay; after `reassociate`, sums and products match in any order, and with any scalar "
        "factor. To share between maps, `fuse` them first.",
    .pattern = {{"stencil", KIND(NODE_MAP), LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .may_not_pay = true,
    .example_kernel = "kernel bend(n: size, m: size, a: f32[n + 2, m + 2], b: f32[n, m]) {\n"
                      "  def flux(i, j) = exp(a[i + 1, j + 1] - a[i, j])\n"
                      "  b[i, j] = flux(i + 1, j) - flux(i, j + 1)\n"
                      "}\n",
    .example_script = "share_shifts b sizes=8",
};
