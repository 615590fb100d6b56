/* batch_pivots: take each row through several pivot steps at once, from saved pivot rows.

   Step k changes row i by what rows i and k hold. So the pivot rows of a batch need only each
   other, and go first. Any other row then needs each of them as it was at its step: before that
   step changed it if the row comes earlier, and afterwards if it comes later. */
#include "analysis/bounds.h"
#include "transforms/band.h"
#include "transforms/data/box.h"

enum { SIZE };
enum { BEFORE, AFTER };

static const Parameter params[] = {
    [SIZE] = {"size", PARAMETER_INTEGER, "pivots in a batch", .fallback = "32", .least = 1,
              .most = 4096, .samples = "2 3"},
    {0},
};

typedef struct {
    Box box; /* of all pivot rows */
    Variable *copy;
} Saved;

typedef struct {
    Node *pivots, *rows;
    VECTOR(Saved) saved;
    const Index *first, *end; /* of the batch */
} Plan;

static bool is_in_row(const Access *access, const Node *loop)
{
    return !access->is_exposed && access->array->rank > 0 &&
           index_as_symbol(access->subscripts[0]) == loop->ranges.items[0].iterator;
}

static bool require_shape(Step *step, Plan *plan)
{
    Band band = band_from(step->scratch, plan->pivots);
    if (band.count < 2 || band_node_end(band, 2) != 2)
        return refuse(step, "its body is not just one loop over rows");
    plan->rows = band.items[1].node;
    if (!require_steady(step, band, 2))
        return false;
    if (!index_is(band.items[0].range->step, 1) || !index_is(band.items[1].range->step, 1))
        return refuse(step, "pivots and rows must count up by 1");
    if (range_mentions(band.items[1].range, band.items[0].range->iterator))
        return refuse(step, "its rows depend on the pivot; try block");
    if (node_own_effects(step->scratch, plan->pivots).accesses.count ||
        node_own_effects(step->scratch, plan->rows).accesses.count ||
        bounds_may_fault(band.items[1].range->begin) || bounds_may_fault(band.items[1].range->end))
        return refuse(step, "its ranges read data or divide");
    if (node_own_jump(plan->pivots) || node_own_jump(plan->rows))
        return refuse(step, "a jump cuts its iterations short");
    for_each_node (node, plan->rows->body)
        if (node->kind == NODE_NESTED)
            return refuse(step, "it holds %s; inline that", node_describe(step->scratch, node));
    return true;
}

static bool plan_saving(Step *step, Plan *plan, const Effects *effects, const Variable *array)
{
    AccessList reads = {0};
    for_each (access, effects->accesses) {
        if (access->array != array || is_in_row(access, plan->rows))
            continue;
        if (access_writes(access) || !is_in_row(access, plan->pivots))
            return refuse(step, "it %s '%s' outside row '%s'%s",
                          access_writes(access) ? "writes" : "reads", array->name,
                          plan->rows->ranges.items[0].iterator->name,
                          access_writes(access) ? "" : " and the pivot's row");
        vector_push(step->scratch, &reads, *access);
    }
    if (reads.count == 0)
        return true;
    Box box = box_around(step, reads);
    const Node *probe = box_probe(step, &box, false);
    vector_push(step->scratch, &plan->saved, (Saved){.box = box});
    return box_require_written(step, &box, probe) && box_require_no_race(step, &box, probe);
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    plan->pivots = step->nodes[0];
    if (!require_counted(step, plan->pivots) || !require_shape(step, plan))
        return false;
    Effects effects = node_effects(step->scratch, plan->pivots);
    if (effects.callback)
        return refuse(step, "it makes a callback, whose calls must keep their order");
    VariableList written = {0};
    for_each (access, effects.accesses) {
        if (!access_writes(access) || variable_is_inside(access->array, plan->rows) ||
            variable_list_has(written, access->array))
            continue;
        vector_push(step->scratch, &written, access->array);
        if (!plan_saving(step, plan, &effects, access->array))
            return false;
    }
    return plan->saved.count > 0 || refuse(step, "no row reads a pivot's row that it writes");
}

/* ---- Building */

static const Expr *saved_element(Arena *arena, const Plan *plan, const Saved *saved, int moment,
                                 const Index *const *subscripts)
{
    const Index *moved[RANK_LIMIT];
    moved[0] = index_offset(
        arena, index_scale(arena, index_subtract(arena, subscripts[0], plan->first), 2), moment);
    for (int d = 1; d < saved->copy->rank; d++)
        moved[d] = index_subtract(arena, subscripts[d], saved->box.begin[d]);
    return expr_element(arena, saved->copy, moved);
}

/* The first range keeps the pivot inside the box, where the source may not have read it. */
static Node *save_row(Step *step, const Plan *plan, const Saved *saved, int moment)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    const Box *box = &saved->box;
    const Index *pivot = index_symbol(arena, plan->pivots->ranges.items[0].iterator);
    Range ranges[RANK_LIMIT];
    const Index *subscripts[RANK_LIMIT];
    for (int d = 0; d < box->array->rank; d++) {
        ranges[d] = range_create(arena, d ? box->names[d] : "row", index_copy(arena, box->begin[d]),
                                 index_copy(arena, box->end[d]));
        subscripts[d] = index_symbol(arena, ranges[d].iterator);
    }
    ranges[0].begin = index_max(arena, ranges[0].begin, pivot);
    ranges[0].end = index_min(arena, ranges[0].end, index_offset(arena, pivot, 1));
    const char *label = derived_label(step, plan->pivots, moment == BEFORE ? "old" : "new");
    Node *map = map_create(graph, label, plan->pivots->location, ranges, box->array->rank);
    Assignment copy = {.target = saved_element(arena, plan, saved, moment, subscripts),
                       .value = expr_element(arena, box->array, subscripts),
                       .location = map->location};
    region_append(graph, map->body, tasklet_create(graph, derived_label(step, map, "copy"), copy));
    return map;
}

typedef struct {
    Arena *arena;
    const Plan *plan;
    const Variable *pivot;
    int moment;
} Redirection;

static const Expr *read_saved(const Expr *expr, void *context)
{
    const Redirection *redirection = context;
    if (expr->kind != EXPR_ELEMENT)
        return expr;
    for_each (saved, redirection->plan->saved)
        if (saved->box.array == expr->variable &&
            index_as_symbol(expr->subscripts[0]) == redirection->pivot)
            return saved_element(redirection->arena, redirection->plan, saved, redirection->moment,
                                 expr->subscripts);
    return expr;
}

/* The rows before the batch, or those after it. */
static Node *other_rows(Step *step, const Plan *plan, int moment)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    const Range *old_rows = plan->rows->ranges.items, *old_pivots = plan->pivots->ranges.items;
    Range rows = range_create(arena, old_rows->iterator->name, old_rows->begin, old_rows->end);
    if (moment == BEFORE)
        rows.end = index_min(arena, rows.end, plan->first);
    else
        rows.begin = index_max(arena, rows.begin, plan->end);
    Range pivots = range_create(arena, old_pivots->iterator->name, plan->first, plan->end);
    const char *label = derived_label(step, plan->pivots, moment == BEFORE ? "above" : "below");
    Node *map = map_create(graph, label, plan->rows->location, &rows, 1);
    Node *loop = loop_create(graph, derived_label(step, map, "pivots"), map->location, pivots);
    region_append(graph, map->body, loop);
    Rewriter renaming = {.arena = arena, .scratch = step->scratch};
    rewriter_rename(&renaming, old_rows->iterator, rows.iterator);
    rewriter_rename(&renaming, old_pivots->iterator, pivots.iterator);
    region_clone(graph, &renaming, plan->rows->body, loop->body, derived_label(step, map, ""));
    Redirection redirection = {arena, plan, pivots.iterator, moment};
    rewrite_region(&(Rewriter){.arena = arena,
                               .scratch = step->scratch,
                               .on_value = read_saved,
                               .context = &redirection},
                   loop->body);
    return map;
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    int64_t size = step->settings[SIZE].integer;
    Range *pivots = plan->pivots->ranges.items, *rows = plan->rows->ranges.items;
    Range batches =
        range_create(arena, arena_format(step->scratch, "%s_batch", pivots->iterator->name),
                     pivots->begin, pivots->end);
    batches.step = index_constant(arena, size);
    plan->first = index_symbol(arena, batches.iterator);
    plan->end = index_min(arena, index_offset(arena, plan->first, size), pivots->end);
    Node *outer = loop_create(graph, derived_label(step, plan->pivots, "batch"),
                              plan->pivots->location, batches);
    node_wrap(graph, plan->pivots, outer);
    for_each (saved, plan->saved) {
        Box *box = &saved->box;
        const Index *shape[RANK_LIMIT] = {index_constant(arena, 2 * size)};
        for (int d = 1; d < box->array->rank; d++) {
            box->begin[d] = index_copy(arena, box->begin[d]);
            shape[d] = index_subtract(arena, index_copy(arena, box->end[d]), box->begin[d]);
        }
        saved->copy = transient_create(graph, outer->body,
                                       arena_format(step->scratch, "%s_pivots", box->array->name),
                                       box->array->type, box->array->rank, shape);
        node_insert_before(graph, plan->rows, save_row(step, plan, saved, BEFORE));
        node_insert_after(graph, plan->rows, save_row(step, plan, saved, AFTER));
    }
    region_append(graph, outer->body, other_rows(step, plan, BEFORE));
    region_append(graph, outer->body, other_rows(step, plan, AFTER));
    rows->begin = index_max(arena, rows->begin, plan->first);
    rows->end = index_min(arena, rows->end, plan->end);
    pivots->begin = plan->first;
    pivots->end = plan->end;
}

const Transform pivot_batching = {
    .name = "batch_pivots",
    .summary = "take each row through several pivot steps at once",
    .description =
        "For a loop over pivots around a loop over rows, in which a row is changed by what it and the "
        "pivot's row hold, as in all-pairs shortest paths. In each iteration of `x.batch`, `x` runs on "
        "the pivot rows alone, and saves each as it is before and after its own step. The maps "
        "`x.above` and `x.below` then take every other row through the whole batch, from those copies, "
        "while it stays in the cache. Every operation sees the values that it saw before, whatever the "
        "data. It is refused if anything else is written, or another written row is read.",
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
