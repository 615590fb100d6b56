/* batch_pivots: take each row through several pivot steps at once, from saved pivot rows.

   Step k changes row i by what rows i and k hold. So the pivot rows of a batch need only each
   other, and go first. Any other row then needs each of them as it was at its step: before that
   step changed it if the row comes earlier, and afterwards if it comes later. Where the same holds
   of the columns within a row, all that is left reads only copies, and is a product. */
#include "analysis/faults.h"
#include "transforms/band.h"
#include "transforms/data/box.h"

enum { SIZE };
enum { BEFORE, AFTER };

static const Parameter params[] = {
    [SIZE] = {"size", PARAMETER_INTEGER, "pivots in a batch", .fallback = "32", .least = 1,
              .most = 4096, .samples = "2 3", .tuning = TUNING_SIZE},
    {0},
};

/* The rows or the columns. */
typedef struct {
    Node *loop; /* over them */
    int axis;
} Lines;

typedef struct {
    Box box; /* of the pivots' lines */
    int axis;
    Variable *copy;
} Saved;

typedef struct {
    Node *pivots;
    Lines rows, columns; /* the second has no loop unless columns are batched too */
    VECTOR(Saved) saved;
    const Index *first, *end; /* of the batch */
} Plan;

static bool lies_in(const Access *access, int axis, const Node *loop)
{
    return !access->is_exposed && access->array->rank > axis &&
           index_as_symbol(access->subscripts[axis]) == loop->ranges.items[0].iterator;
}

/* Whether the range at that place of the band can be cut around a batch. */
static bool require_cuttable(Step *step, Band band, int position)
{
    const Range *range = band.items[position].range;
    const Node *node = band.items[position].node;
    const char *name = range->iterator->name;
    if (node->ranges.count != 1 || !index_is(range->step, 1))
        return refuse(step, "'%s' must count up by 1, in a loop of its own", name);
    for (int outer = 0; outer < position; outer++)
        if (range_mentions(range, band.items[outer].range->iterator))
            return refuse(step, "the range of '%s' depends on '%s'; try block", name,
                          band.items[outer].range->iterator->name);
    if (node_own_effects(step->scratch, node).accesses.count || index_may_fault(range->begin) ||
        index_may_fault(range->end))
        return refuse(step, "the range of '%s' reads data or divides", name);
    return (!node_own_jump(node) && !node_escaping_jump(node)) ||
           refuse(step, "a jump cuts the iterations of '%s' short", name);
}

static bool plan_saving(Step *step, Plan *plan, Lines lines, const Effects *effects,
                        const Variable *array)
{
    AccessList reads = {0};
    for_each (access, effects->accesses) {
        if (access->array != array || lies_in(access, lines.axis, lines.loop))
            continue;
        if (access_writes(access) || !lies_in(access, lines.axis, plan->pivots))
            return refuse(step, "it %s '%s' outside row '%s'%s",
                          access_writes(access) ? "writes" : "reads", array->name,
                          lines.loop->ranges.items[0].iterator->name,
                          access_writes(access) ? "" : " and the pivot's row");
        if (lines.axis == 0 || lies_in(access, 0, plan->rows.loop))
            vector_push(step->scratch, &reads, *access);
    }
    if (reads.count == 0)
        return true;
    if (!box_require_extent(step, array))
        return false;
    Box box = box_around(step, reads);
    const Node *probe = box_probe(step, &box, false);
    vector_push(step->scratch, &plan->saved, (Saved){.box = box, .axis = lines.axis});
    return box_require_written(step, &box, probe) && box_require_no_race(step, &box, probe);
}

static bool plan_lines(Step *step, Plan *plan, Lines lines)
{
    Effects effects = node_effects(step->scratch, plan->pivots);
    if (effects.callback)
        return refuse(step, "it makes a callback, whose calls must keep their order");
    VariableList written = {0};
    for_each (access, effects.accesses) {
        if (!access_writes(access) || variable_is_inside(access->array, lines.loop) ||
            variable_list_has(written, access->array))
            continue;
        vector_push(step->scratch, &written, access->array);
        if (!plan_saving(step, plan, lines, &effects, access->array))
            return false;
    }
    return true;
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    plan->pivots = step->nodes[0];
    if (!require_counted(step, plan->pivots))
        return false;
    Band band = band_from(step->scratch, plan->pivots);
    if (band.count < 2)
        return refuse(step, "its body is not just one loop over rows");
    for_each_node (node, plan->pivots->body)
        if (node->kind == NODE_NESTED)
            return refuse(step, "it holds %s; inline that", node_describe(step->scratch, node));
    plan->rows = (Lines){band.items[1].node, 0};
    if (!require_cuttable(step, band, 0) || !require_cuttable(step, band, 1) ||
        !plan_lines(step, plan, plan->rows))
        return false;
    int row_count = plan->saved.count;
    if (row_count == 0)
        return refuse(step, "no row reads a pivot's row that it writes");
    plan->columns = (Lines){band.count > 2 ? band.items[2].node : NULL, 1};
    if (plan->columns.loop &&
        (!require_cuttable(step, band, 2) || !plan_lines(step, plan, plan->columns))) {
        plan->columns.loop = NULL;
        plan->saved.count = row_count;
        step->refusal = NULL;
    }
    return true;
}

/* ---- Copies */

/* Where the building has got to. A side is 0 for the lines before the batch, and 1 for the rest. */
typedef struct {
    Step *step;
    const Plan *plan;
    Variable *pivot, *row;
    const Index *sides[2]; /* NULL while that axis's pivots are read in place */
} Site;

static const Expr *saved_element(const Site *site, const Saved *saved, const Index *side,
                                 const Index *const *subscripts)
{
    Arena *arena = site->step->graph->arena;
    const Index *moved[RANK_LIMIT];
    for (int d = 0; d < saved->copy->rank; d++)
        moved[d] = index_subtract(arena, subscripts[d],
                                  d == saved->axis ? site->plan->first : saved->box.begin[d]);
    moved[saved->axis] = index_add(arena, moved[saved->axis],
                                   index_scale(arena, side, site->step->settings[SIZE].integer));
    return expr_element(arena, saved->copy, moved);
}

static void declare_copy(Step *step, Region *region, Saved *saved)
{
    Arena *arena = step->graph->arena;
    Box *box = &saved->box;
    const Index *shape[RANK_LIMIT];
    for (int d = 0; d < box->array->rank; d++) {
        box->begin[d] = index_copy(arena, box->begin[d]);
        box->end[d] = index_copy(arena, box->end[d]);
        shape[d] = index_subtract(arena, box->end[d], box->begin[d]);
    }
    shape[saved->axis] = index_constant(arena, 2 * step->settings[SIZE].integer);
    const char *name =
        arena_format(step->scratch, "%s_%s", box->array->name, saved->axis ? "columns" : "rows");
    saved->copy =
        transient_create(step->graph, region, name, box->array->type, box->array->rank, shape);
}

/* Copies the pivot's row, or its column in the present row, as far as that lies in the box. */
static Node *save_line(const Site *site, const Saved *saved, int moment)
{
    Graph *graph = site->step->graph;
    Arena *arena = graph->arena;
    const Box *box = &saved->box;
    Range ranges[RANK_LIMIT];
    const Index *subscripts[RANK_LIMIT];
    for (int d = 0; d < box->array->rank; d++) {
        ranges[d] = range_create(arena, box_axis_name(box, d), box->begin[d], box->end[d]);
        subscripts[d] = index_symbol(arena, ranges[d].iterator);
        if (d > saved->axis)
            continue;
        const Index *only = index_symbol(arena, d == saved->axis ? site->pivot : site->row);
        ranges[d].begin = index_max(arena, ranges[d].begin, only);
        ranges[d].end = index_min(arena, ranges[d].end, index_offset(arena, only, 1));
    }
    const Node *pivots = site->plan->pivots;
    const char *label = derived_label(site->step, pivots, moment == BEFORE ? "old" : "new");
    Node *map = map_create(graph, label, pivots->location, ranges, box->array->rank);
    Assignment copy = {.target =
                           saved_element(site, saved, index_constant(arena, moment), subscripts),
                       .value = expr_element(arena, box->array, subscripts),
                       .location = map->location};
    region_append(graph, map->body,
                  tasklet_create(graph, derived_label(site->step, map, "copy"), copy));
    return map;
}

static void save_around(const Site *site, Node *node, int axis)
{
    for_each (saved, site->plan->saved)
        if (saved->axis == axis) {
            node_insert_before(site->step->graph, node, save_line(site, saved, BEFORE));
            node_insert_after(site->step->graph, node, save_line(site, saved, AFTER));
        }
}

/* Rows come first in the list, so their copy serves the pivot itself. */
static const Expr *read_saved(const Expr *expr, void *context)
{
    const Site *site = context;
    if (expr->kind != EXPR_ELEMENT)
        return expr;
    for_each (saved, site->plan->saved)
        if (saved->box.array == expr->variable && site->sides[saved->axis] &&
            index_as_symbol(expr->subscripts[saved->axis]) == site->pivot)
            return saved_element(site, saved, site->sides[saved->axis], expr->subscripts);
    return expr;
}

/* ---- Loops */

static Node *append_loop(const Site *site, Region *region, NodeKind kind, const char *suffix,
                         Range range)
{
    Graph *graph = site->step->graph;
    const Node *pivots = site->plan->pivots;
    Node *node =
        node_create(graph, kind, derived_label(site->step, pivots, suffix), pivots->location);
    node->is_disjoint = kind == NODE_MAP;
    vector_push(graph->arena, &node->ranges, range);
    region_append(graph, region, node);
    return node;
}

static Node *append_pivots(Site *site, Region *region, const char *suffix)
{
    const Plan *plan = site->plan;
    Range range =
        range_create(site->step->graph->arena, plan->pivots->ranges.items[0].iterator->name,
                     plan->first, plan->end);
    site->pivot = range.iterator;
    return append_loop(site, region, NODE_LOOP, suffix, range);
}

/* A loop over both sides of the batch. `range` becomes that of the lines on one side. */
static Region *append_sides(Site *site, Region *region, Lines lines, Range *range)
{
    Arena *arena = site->step->graph->arena;
    const Range *all = lines.loop->ranges.items;
    Range sides = range_create(arena, lines.axis ? "right" : "below", index_constant(arena, 0),
                               index_constant(arena, 2));
    Node *loop = append_loop(site, region, NODE_LOOP, lines.axis ? "across" : "down", sides);
    const Index *side = site->sides[lines.axis] = index_symbol(arena, sides.iterator);
    const Index *skipped =
        index_subtract(arena, index_max(arena, all->begin, site->plan->end), all->begin);
    const Index *stop = index_min(arena, all->end, site->plan->first);
    *range = range_create(
        arena, all->iterator->name,
        index_add(arena, all->begin, index_multiply(arena, side, skipped)),
        index_add(arena, stop, index_multiply(arena, side, index_subtract(arena, all->end, stop))));
    return loop->body;
}

static void append_body(const Site *site, Lines lines, Variable *column, Node *into)
{
    Graph *graph = site->step->graph;
    const Plan *plan = site->plan;
    Rewriter renaming = {.arena = graph->arena, .scratch = site->step->scratch};
    rewriter_rename(&renaming, plan->pivots->ranges.items[0].iterator, site->pivot);
    rewriter_rename(&renaming, plan->rows.loop->ranges.items[0].iterator, site->row);
    if (column)
        rewriter_rename(&renaming, lines.loop->ranges.items[0].iterator, column);
    region_clone(graph, &renaming, lines.loop->body, into->body, NULL);
    rewrite_region(&(Rewriter){.arena = graph->arena,
                               .scratch = site->step->scratch,
                               .on_value = read_saved,
                               .context = (void *)site},
                   into->body);
}

static Range within_batch(Arena *arena, const Plan *plan, Range range)
{
    range.begin = index_max(arena, range.begin, plan->first);
    range.end = index_min(arena, range.end, plan->end);
    return range;
}

static void append_other_rows(Site site, Region *region)
{
    const Plan *plan = site.plan;
    Arena *arena = site.step->graph->arena;
    Range rows, columns;
    region = append_sides(&site, region, plan->rows, &rows);
    site.row = rows.iterator;
    Node *map = append_loop(&site, region, NODE_MAP, "others", rows);
    Node *pivots = append_pivots(&site, map->body, "others.pivots");
    if (!plan->columns.loop) {
        append_body(&site, plan->rows, NULL, pivots);
        return;
    }
    columns = within_batch(arena, plan, plan->columns.loop->ranges.items[0]);
    columns.iterator = symbol_create(arena, columns.iterator->name);
    Node *own = append_loop(&site, pivots->body, NODE_LOOP, "others.columns", columns);
    append_body(&site, plan->columns, columns.iterator, own);
    save_around(&site, own, 1);

    region = append_sides(&site, region, plan->columns, &columns);
    site.row = rows.iterator = symbol_create(arena, rows.iterator->name);
    map = append_loop(&site, region, NODE_MAP, "product", rows);
    map = append_loop(&site, map->body, NODE_MAP, "product.columns", columns);
    pivots = append_pivots(&site, map->body, "product.pivots");
    append_body(&site, plan->columns, columns.iterator, pivots);
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    Range *pivots = plan->pivots->ranges.items, *rows = plan->rows.loop->ranges.items;
    Range batches =
        range_create(arena, arena_format(step->scratch, "%s_batch", pivots->iterator->name),
                     pivots->begin, pivots->end);
    batches.step = index_constant(arena, step->settings[SIZE].integer);
    plan->first = index_symbol(arena, batches.iterator);
    plan->end = index_min(arena, index_add(arena, plan->first, batches.step), pivots->end);
    Node *outer = loop_create(graph, derived_label(step, plan->pivots, "batch"),
                              plan->pivots->location, batches);
    node_wrap(graph, plan->pivots, outer);
    for_each (saved, plan->saved)
        declare_copy(step, outer->body, saved);
    Site site = {.step = step, .plan = plan, .pivot = pivots->iterator};
    save_around(&site, plan->rows.loop, 0);
    append_other_rows(site, outer->body);
    *rows = within_batch(arena, plan, *rows);
    pivots->begin = plan->first;
    pivots->end = plan->end;
}

const Transform pivot_batching = {
    .name = "batch_pivots",
    .summary = "take each row through several pivot steps at once",
    .description =
        "For a loop over pivots around a loop over rows, in which a row is changed by what it and the "
        "pivot's row hold, as in all-pairs shortest paths. In each iteration of `x.batch`, `x` runs on "
        "the pivot rows alone, and saves each as it is before and after its own step. The map "
        "`x.others` then takes every other row through the whole batch, from those copies. If the same "
        "holds of a loop over columns, `x.others` takes only the pivots' columns, and `x.product` the "
        "rest. Every operation sees the values that it saw before, whatever the data. It is refused if "
        "anything else is written, or another written row is read.",
    .pattern = {{"pivots", KIND(NODE_LOOP), LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .sweeps_once = true,
    .example_kernel = "kernel paths(n: size, D: i32[n, n]) {\n"
                      "  via: for k in 0:n, i in 0:n, j in 0:n { D[i, j] min= D[i, k] + D[k, j] }\n"
                      "}\n",
    .example_script = "batch_pivots via size=16",
};
