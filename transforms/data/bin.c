/* bin: sort points by the cell of the grid that they lie in, and visit them cell by cell. */
#include "transforms/control/pieces.h"
#include "transforms/data/bin_plan.h"
#include "transforms/data/prologue.h"
#include "transforms/disjoint.h"

static const Parameter params[] = {
    [DIMENSIONS] = {"dimensions", PARAMETER_INTEGER,
                    "how many of the leading indirect dimensions; by default all but the array's "
                    "last, and at least one",
                    .least = 1, .most = AXIS_LIMIT},
    {0},
};

static bool check(Step *step)
{
    const Node *root = step->nodes[0];
    if (!bin_plan(step, step->scratch) || !require_room(step, root, 0, 3))
        return false;
    const Binning *plan = step->plan;
    if (step->is_sweep && node_parent(root) != plan->trace.loop)
        return refuse(step, "it is not a statement of '%s' itself", plan->trace.loop->label);
    return root->kind != NODE_LOOP || !plan->trace.point ||
           require(step, analysis_parallel(step->analysis, root, 0, step_update_rule(step),
                                           (VariableList){0}));
}

/* ---- The sort */

typedef struct {
    Step *step;
    const Binning *plan;
    const Node *root;
    Variable *start; /* the points of cell c are order[start[c]:start[c + 1]] */
    Variable *order;
} Bins;

static const Expr *at(Arena *arena, Variable *array, const Index *subscript)
{
    return expr_element(arena, array, &subscript);
}

static const Index *value_at(Arena *arena, Variable *array, const Index *subscript)
{
    return index_from_expr(arena, at(arena, array, subscript));
}

/* Cells are numbered row by row. With `of_point`, the point's; else the one being visited. */
static const Index *cell_number(const Binning *plan, bool of_point)
{
    Arena *arena = plan->arena;
    const Index *number = index_constant(arena, 0);
    for_each (axis, plan->axes) {
        const Range *cells = &axis->cells;
        const Index *place = of_point
                                 ? index_min(arena, index_max(arena, axis->early, cells->begin),
                                             index_offset(arena, cells->end, -1))
                                 : index_symbol(arena, cells->iterator);
        number = index_add(arena, index_multiply(arena, number, range_count(arena, cells)),
                           index_subtract(arena, place, cells->begin));
    }
    return number;
}

/* Appends a loop over a copy of the range, around those assignments. */
static void add_pass(const Bins *bins, Node *sort, const char *suffix, Range range,
                     AssignmentList assignments)
{
    Graph *graph = bins->step->graph;
    Rewriter rewriter = {.arena = graph->arena, .scratch = bins->step->scratch};
    Variable *iterator = variable_copy(graph->arena, range.iterator);
    rewriter_rename(&rewriter, range.iterator, iterator);
    range.iterator = iterator;
    Node *loop = loop_create(graph, derived_label(bins->step, sort, suffix), sort->location, range);
    Node *body = prologue_tasklet(bins->step, loop, "body", assignments);
    rewrite_node(&rewriter, body);
    region_append(graph, loop->body, body);
    region_append(graph, sort->body, loop);
}

static void add_assignment(const Bins *bins, AssignmentList *list, const Expr *target,
                           Operator update, const Expr *value)
{
    Arena *arena = bins->plan->arena;
    if (value->type != target->type)
        value = expr_cast(arena, target->type, value);
    vector_push(
        arena, list,
        (Assignment){
            .target = target, .update = update, .value = value, .location = bins->root->location});
}

/* A counting sort. The count of cell c is kept at c + 2, so that placing its points moves the sum
   at c + 1 from their start to their end. */
static Node *build_sort(const Bins *bins)
{
    const Binning *plan = bins->plan;
    Graph *graph = bins->step->graph;
    Arena *arena = graph->arena;
    const char *label = derived_label(bins->step, bins->root, "sort");
    const Expr *runs = prologue_guard(bins->step, plan->trace.loop, 0);
    Node *sort = runs ? branch_create(graph, label, bins->root->location, runs)
                      : node_create(graph, NODE_SCOPE, label, bins->root->location);
    Variable *start = bins->start, *cell = bin_array_over_points(plan, "cell", TYPE_I64);
    transient_move(graph, cell, sort->body);
    const Index *number = bin_point_number(plan), *own = value_at(arena, cell, number);
    const Expr *one = expr_integer(arena, start->type, 1);

    AssignmentList clear = {0}, count = {0}, sum = {0}, fill = {0};
    Range cells = range_create(arena, "c", index_constant(arena, 0), start->shape[0]);
    const Index *c = index_symbol(arena, cells.iterator);
    add_assignment(bins, &clear, at(arena, start, c), OP_NONE, expr_integer(arena, start->type, 0));
    add_pass(bins, sort, "clear", cells, clear);

    for (int k = 0; k < plan->parts.count; k++)
        add_assignment(bins, &count, plan->kept.items[k], OP_NONE, plan->early.items[k]);
    add_assignment(bins, &count, at(arena, cell, number), OP_NONE,
                   expr_from_index(arena, cell_number(plan, true)));
    add_assignment(bins, &count, at(arena, start, index_offset(arena, own, 2)), OP_ADD, one);
    add_pass(bins, sort, "count", plan->points, count);

    cells.begin = index_constant(arena, 1);
    add_assignment(bins, &sum, at(arena, start, c), OP_ADD,
                   at(arena, start, index_offset(arena, c, -1)));
    add_pass(bins, sort, "sum", cells, sum);

    const Index *next = index_offset(arena, own, 1);
    add_assignment(bins, &fill, at(arena, bins->order, value_at(arena, start, next)), OP_NONE,
                   expr_variable(arena, plan->points.iterator));
    add_assignment(bins, &fill, at(arena, start, next), OP_ADD, one);
    add_pass(bins, sort, "fill", plan->points, fill);
    return sort;
}

/* ---- The visit */

static const Expr *kept_for(const Expr *resolved, void *context)
{
    const Binning *plan = context;
    int number = bin_part_number(plan, resolved);
    return number < 0 ? NULL : plan->kept.items[number];
}

static const Expr *keep_part(const Expr *resolved, void *context)
{
    const Expr *kept = kept_for(resolved, context);
    return kept ? kept : resolved;
}

static const Expr *read_kept(const Expr *expr, void *context)
{
    Binning *plan = context;
    /* A scalar from before the root is computed again, if it depends on a kept value. */
    if (expr->kind == EXPR_ELEMENT && !expr->variable->rank &&
        expr->variable->kind != VARIABLE_LOCAL &&
        !variable_is_inside(expr->variable, plan->trace.root)) {
        Rewriter keeper = {.arena = plan->arena, .on_value = keep_part, .context = plan};
        const Expr *resolved = trace_resolve(&plan->trace, expr),
                   *again = rewrite_expr(&keeper, resolved);
        return again == resolved ? expr : again;
    }
    const Expr *kept = bin_rounds(expr) ? kept_for(trace_resolve(&plan->trace, expr), plan) : NULL;
    return kept ? kept : expr;
}

static const Expr *undo_kept(const Expr *expr, void *context)
{
    const Binning *plan = context;
    for (int k = 0; expr->kind == EXPR_ELEMENT && k < plan->kept.count; k++)
        if (expr->variable == plan->kept.items[k]->variable)
            return plan->parts.items[k];
    return expr;
}

static const Expr *place_in_cell(const Expr *element, void *context)
{
    Binning *plan = context;
    Variable *array = element->variable;
    if (!array->rank || !bin_is_field(plan, array))
        return element;
    const Expr *resolved = trace_resolve(&plan->trace, element);
    const Index *subscripts[RANK_LIMIT];
    memcpy(subscripts, element->subscripts, (size_t)array->rank * sizeof *subscripts);
    for_each (axis, plan->axes) {
        const Index *offset = bin_offset_along(plan, axis, resolved);
        if (offset && !offset->has_value)
            subscripts[array->rank - axis->from_end] =
                index_add(plan->arena, index_symbol(plan->arena, axis->cells.iterator), offset);
    }
    return expr_element(plan->arena, array, subscripts);
}

/* Puts the root, without its range of points, in `body`. */
static void move_root(Step *step, const Binning *plan, Region *body)
{
    Graph *graph = step->graph;
    Node *root = plan->trace.root;
    if (plan->trace.point && root->ranges.count == 1) {
        pieces_enclose_continues(graph, root);
        region_move_to_end(graph, root->body, body);
        node_delete(graph, root);
        return;
    }
    for (int k = 0; k < root->ranges.count; k++)
        if (root->ranges.items[k].iterator == plan->trace.point)
            vector_remove(&root->ranges, k);
    root->schedule = (Schedule){0};
    node_set_label(graph, root, derived_label(step, root, "near"));
    region_append(graph, body, root);
}

/* Cells meet only where their points do. Those of a loop were proved apart by `check`. */
static bool cells_are_disjoint(const Step *step, const Binning *plan)
{
    const Node *root = plan->trace.root;
    if (root->is_disjoint || !node_shares_updates(step->scratch, root))
        return root->is_disjoint;
    return !plan->trace.point || (root->kind == NODE_LOOP && disjoint_rule_is_strict(step, root));
}

static void build_visit(const Bins *bins)
{
    Step *step = bins->step;
    const Binning *plan = bins->plan;
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    Node *root = plan->trace.root;
    const char *label = root->label;
    Range cells[AXIS_LIMIT];
    for (int k = 0; k < plan->axes.count; k++)
        cells[k] = plan->axes.items[k].cells;
    const Index *cell = cell_number(plan, false);
    Range slots = range_create(arena, "slot", value_at(arena, bins->start, cell),
                               value_at(arena, bins->start, index_offset(arena, cell, 1)));
    Node *map = map_create(graph, derived_label(step, root, "cells"), root->location, cells,
                           plan->axes.count);
    map->schedule.collapse = 1; /* most cells are empty, and too little to hand out alone */
    map->is_disjoint = cells_are_disjoint(step, plan);
    Node *loop = loop_create(graph, derived_label(step, root, "points"), root->location, slots);
    Node *scope =
        node_create(graph, NODE_SCOPE, derived_label(step, root, "point"), root->location);
    vector_push(arena, &scope->bindings,
                (Binding){plan->points.iterator,
                          value_at(arena, bins->order, index_symbol(arena, slots.iterator))});
    region_append(graph, loop->body, scope);
    region_append(graph, map->body, loop);
    node_insert_before(graph, root, map);
    move_root(step, plan, scope->body);
    node_set_label(graph, map, label);
}

static void apply(Step *step)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    bin_plan(step, arena);
    Binning *plan = step->plan;
    Node *loop = (Node *)plan->trace.loop;
    Region *region = node_region(loop);

    /* Narrow counts halve what a scan of empty cells reads. */
    bool is_narrow = !plan->trace.point || (type_holds(TYPE_I32, plan->trace.point->type) &&
                                            index_is_nonnegative(plan->points.begin));
    Type type = is_narrow ? TYPE_I32 : TYPE_I64;
    const Index *cells = index_constant(arena, 1);
    for_each (axis, plan->axes)
        cells = index_multiply(arena, cells, range_count(arena, &axis->cells));
    cells = index_offset(arena, cells, 2);
    Bins bins = {step, plan, plan->trace.root,
                 transient_create(graph, region, "start", type, 1, &cells),
                 bin_array_over_points(plan, "order", type)};
    transient_move(graph, bins.order, region);
    for_each (kept, plan->kept)
        transient_move(graph, (*kept)->variable, region);
    Node *sort = build_sort(&bins);

    Rewriter editor = {.arena = arena,
                       .scratch = step->scratch,
                       .on_value = read_kept,
                       .on_element = place_in_cell,
                       .context = plan};
    plan->trace.editor = &editor;
    plan->trace.stored = kept_for;
    plan->trace.resolver.on_value = undo_kept;
    plan->trace.resolver.context = plan;
    trace_run(&plan->trace);
    build_visit(&bins);
    node_insert_before(graph, loop, sort);
}

const Transform binning = {
    .name = "bin",
    .summary = "visit sources or receivers cell by cell of their grid",
    .description =
        "Takes points in a time loop, whose subscripts into the arrays that the loop writes come "
        "from data that it leaves alone. Before the loop, `x.sort` sorts them by cell. `x` becomes "
        "a map over the cells, around the loop `x.points` over the points of one; along the cells, "
        "its subscripts are affine, so `time_tile` can take it as a sweep. A point outside the grid "
        "runs in a border cell, under the guards that it had. Other ranges of `x`, or a single "
        "source with no range of points, become `x.near`. It is refused if a point may move, if "
        "its accesses keep no bounded distance from each other, or if the order of a loop matters.",
    .pattern = {{"points", KIND_ITERATION | KIND(NODE_TASKLET) | KIND(NODE_BRANCH), LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .sweeps_once = true,
    .keeps_disjoint = true,
    .example_kernel =
        "kernel listen(n: size, m: size, steps: size, u: f64[n, n], at: i32[m, 2], trace: f64[steps, m]) {\n"
        "  for t in 0:steps {\n"
        "    u *= 0.5\n"
        "    probe: map p in 0:m {\n"
        "      if at[p, 0] >= 0 and at[p, 0] < n { trace[t, p] = u[at[p, 0], p % n] }\n"
        "    }\n"
        "  }\n"
        "}\n",
    .example_script = "bin probe",
};
