/* bin: sort points by the cell of the grid that they lie in, and visit them cell by cell.

   The cells cover every position from which some access stays inside its array. A point that lies
   elsewhere makes no such access in a valid program, so any cell will do for it.

   A rounded value that a position comes from, such as `x[p] / h`, is kept in an array and read
   from there. Otherwise a later step, or the compiler, could round it in two ways, and the weights
   or the guards of a point would belong to another cell than its own. */
#include "analysis/bounds.h"
#include "graph/linkage.h"
#include "graph/print.h"
#include "transforms/control/decided.h"
#include "transforms/control/pieces.h"
#include "transforms/data/prologue.h"
#include "transforms/data/trace.h"

enum { DIMENSIONS };
enum { AXIS_LIMIT = 3 };

static const Parameter params[] = {
    [DIMENSIONS] = {"dimensions", PARAMETER_INTEGER,
                    "how many of the leading indirect dimensions; by default all but the array's "
                    "last, and at least one",
                    .least = 1, .most = AXIS_LIMIT},
    {0},
};

typedef struct {
    int from_end;          /* the dimension of each array, with 1 for its last */
    const Index *position; /* resolved */
    const Index *early;    /* the same, for the sort */
    Range cells;
} Axis;

typedef struct {
    Trace trace;
    Arena *arena; /* of all that the plan holds */
    Range points; /* 0:1 for a single one */
    VECTOR(Axis) axes;
    int grid_rank;
    ExprList parts, kept, early; /* rounded values; the elements that keep them; their first form */
} Plan;

/* ---- Positions */

static bool has_indirect_subscript(const Expr *expr)
{
    for (int k = 0; expr->kind == EXPR_ELEMENT && k < expr->variable->rank; k++)
        if (expr->subscripts[k]->has_value)
            return true;
    return false;
}

/* Where an array is only read, or is the root's own, the order of accesses is of no concern. */
static bool is_field(const Plan *plan, const Variable *array)
{
    return effects_write(&plan->trace.effects, array) &&
           !variable_is_inside(array, plan->trace.root);
}

typedef struct {
    const Plan *plan;
    const Evaluation *evaluation;
    VECTOR(Evaluation) found;
} Search;

static bool collect_indirect(const Expr *expr, void *context)
{
    Search *search = context;
    if (has_indirect_subscript(expr) && is_field(search->plan, expr->variable))
        vector_push(search->plan->arena, &search->found,
                    (Evaluation){.expr = expr, .node = search->evaluation->node});
    return false;
}

/* The terms of a subscript that belong to the point, and not to a loop over its neighbours. */
static const Index *position_in(const Plan *plan, const Index *subscript)
{
    Arena *arena = plan->arena;
    const Index *position = index_constant(arena, 0);
    for (int k = 0; k < subscript->term_count; k++) {
        const Index *atom = index_of_atom(arena, subscript->terms[k].atom);
        if (atom->has_value || !trace_unsteady(&plan->trace, expr_from_index(arena, atom)))
            position = index_add(arena, position,
                                 index_scale(arena, atom, subscript->terms[k].coefficient));
    }
    return position;
}

static bool is_steady_index(const Plan *plan, const Index *index)
{
    return index && index_never_faults(index) && !index_mentions(index, plan->points.iterator) &&
           !trace_unsteady(&plan->trace, expr_from_index(plan->arena, index));
}

/* A bound on an offset over the ranges between the root and `node`, or NULL. */
static const Index *bound_offset(const Plan *plan, const Node *node, const Index *offset,
                                 BoundSide side)
{
    Arena *arena = plan->arena;
    for (; offset && node != node_parent(plan->trace.root); node = node_parent(node))
        for (int k = node->ranges.count - 1; offset && k >= 0; k--) {
            const Range *range = &node->ranges.items[k];
            if (range->iterator != plan->points.iterator && index_mentions(offset, range->iterator))
                offset = index_bound(arena, offset, side, range->iterator,
                                     range_lowest(arena, range), range_highest(arena, range));
        }
    return is_steady_index(plan, offset) ? offset : NULL;
}

/* The offset of an element from the point along an axis, or NULL if it does not lie along it. */
static const Index *offset_along(const Plan *plan, const Axis *axis, const Expr *element)
{
    int dimension = element->variable->rank - axis->from_end;
    if (dimension < 0 || !element->subscripts[dimension]->has_value)
        return NULL;
    return index_subtract(plan->arena, element->subscripts[dimension], axis->position);
}

/* Behind a C pointer, an extent that is declared in sizes counts where the guard relies on it too.
 */
static bool has_binding_extent(const Step *step, const Variable *array, int dimension)
{
    const Graph *graph = step->graph;
    if (!variable_is_open_in(array, dimension))
        return true;
    for (int k = 0; graph->linkage && !dimension && k < graph->parameters.count; k++) {
        const Link *link = &graph->linkage->links.items[k];
        if (graph->parameters.items[k] == array)
            return link->form == FORM_POINTER && link->end && !link->origin &&
                   index_is(link->begin, 0) && !index_is_constant(array->shape[0], NULL) &&
                   index_equal(link->end, index_multiply(step->scratch, array->shape[0],
                                                         variable_stride(step->scratch, array, 0)));
    }
    return false;
}

/* Widens the cells of an axis to all positions from which the access stays inside its array. */
static bool cover(Step *step, Plan *plan, Axis *axis, const Evaluation *access)
{
    Arena *arena = plan->arena;
    const Variable *array = access->expr->variable;
    const Index *offset = offset_along(plan, axis, access->expr);
    int dimension = array->rank - axis->from_end;
    if (!offset || (offset->has_value && array->rank < plan->grid_rank))
        return true;
    const Index *least = bound_offset(plan, access->node, offset, BOUND_LOWER),
                *most = bound_offset(plan, access->node, offset, BOUND_UPPER);
    if (offset->has_value || !least || !most)
        return refuse(step, "'%s' uses %s, which keeps no bounded distance from %s",
                      access->node->label, expr_text(arena, NULL, access->expr),
                      index_text(arena, NULL, axis->position));
    if (!has_binding_extent(step, array, dimension) ||
        !is_steady_index(plan, array->shape[dimension]))
        return refuse(step, "the extent of dimension %d of %s is not known before '%s'", dimension,
                      array->name, plan->trace.loop->label);
    const Index *begin = index_scale(arena, most, -1),
                *end =
                    index_offset(arena, index_subtract(arena, array->shape[dimension], least), 1);
    Range *cells = &axis->cells;
    cells->begin = cells->begin ? index_min(arena, cells->begin, begin) : begin;
    cells->end = cells->end ? index_max(arena, cells->end, end) : end;
    return true;
}

/* The one iterator of the root that the positions use, if any. */
static bool find_points(Step *step, Plan *plan, const Expr *element)
{
    Arena *arena = plan->arena;
    const Node *root = plan->trace.root;
    plan->points = range_create(arena, "point", index_constant(arena, 0), index_constant(arena, 1));
    for_each (range, root->ranges) {
        bool is_used = false;
        for (int k = 0; k < element->variable->rank; k++)
            for (int i = 0; i < element->subscripts[k]->term_count; i++) {
                const Index *atom = index_of_atom(arena, element->subscripts[k]->terms[i].atom);
                is_used |= atom->has_value && index_mentions(atom, range->iterator);
            }
        if (is_used && plan->trace.point)
            return refuse(step, "the place of %s depends on both %s and %s",
                          expr_text(arena, NULL, element), plan->trace.point->name,
                          range->iterator->name);
        if (is_used) {
            plan->points = *range;
            plan->trace.point = range->iterator;
        }
    }
    return (index_is(plan->points.step, 1) && is_steady_index(plan, plan->points.begin) &&
            is_steady_index(plan, plan->points.end)) ||
           refuse(step, "the range of %s must count by 1, between ends that are known before '%s'",
                  plan->points.iterator->name, plan->trace.loop->label);
}

static bool choose_axes(Step *step, Plan *plan, const Expr *element)
{
    static const char *const names[AXIS_LIMIT] = {"cell_x", "cell_y", "cell_z"};
    const Setting *given = &step->settings[DIMENSIONS];
    plan->grid_rank = element->variable->rank;
    for (int k = 0; k < plan->grid_rank; k++) {
        int count = plan->axes.count;
        bool is_wanted = given->is_set ? count < given->integer
                                       : count < AXIS_LIMIT && (!count || k < plan->grid_rank - 1);
        if (!is_wanted || !element->subscripts[k]->has_value)
            continue;
        Axis axis = {plan->grid_rank - k, position_in(plan, element->subscripts[k]),
                     .cells = range_create(plan->arena, names[count], NULL, NULL)};
        const Variable *unsteady =
            trace_unsteady(&plan->trace, expr_from_index(plan->arena, axis.position));
        if (unsteady)
            return refuse(step, "the place of %s depends on %s, which may change in '%s'",
                          expr_text(plan->arena, NULL, element), unsteady->name,
                          plan->trace.loop->label);
        vector_push(plan->arena, &plan->axes, axis);
    }
    return !given->is_set || plan->axes.count == given->integer ||
           refuse(step, "%s has only %d indirect dimension%s",
                  expr_text(plan->arena, NULL, element), plan->axes.count,
                  plan->axes.count == 1 ? "" : "s");
}

static bool find_axes(Step *step, Plan *plan)
{
    Arena *arena = plan->arena;
    Search search = {.plan = plan};
    trace_run(&plan->trace);
    for_each (evaluation, plan->trace.evaluations) {
        search.evaluation = evaluation;
        expr_find(evaluation->expr, collect_indirect, &search);
    }
    const Expr *grid = NULL;
    for_each (access, search.found)
        if (!grid || access->expr->variable->rank > grid->variable->rank)
            grid = access->expr;
    if (!grid)
        return refuse(step, "no array that '%s' writes has a subscript here that depends on data",
                      plan->trace.loop->label);
    if (!find_points(step, plan, grid) || !choose_axes(step, plan, grid))
        return false;
    for_each (axis, plan->axes) {
        for_each (access, search.found)
            if (!cover(step, plan, axis, access))
                return false;
        /* Points outside an empty grid need a cell too. */
        Range *cells = &axis->cells;
        if (!proved(analysis_holds(step->analysis, plan->trace.loop,
                                   expr_relation(arena, cells->begin, OP_LESS, cells->end))))
            cells->end = index_max(arena, cells->end, index_offset(arena, cells->begin, 1));
    }
    /* Now that the range of the points is known, it no longer counts as a test. */
    trace_run(&plan->trace);
    return true;
}

/* ---- What the sort evaluates */

static bool rounds(const Expr *expr)
{
    if (expr->kind != EXPR_OPERATION || !type_is(expr->type, CLASS_FLOATING))
        return false;
    Operator op = expr->op;
    return !(op >= OP_FLOOR && op <= OP_RINT) && op != OP_SELECT && op != OP_MIN && op != OP_MAX &&
           op != OP_FMIN && op != OP_FMAX && op != OP_ABS && op != OP_NEGATE;
}

static int part_number(const Plan *plan, const Expr *expr)
{
    for (int k = 0; k < plan->parts.count; k++)
        if (expr_equal(plan->parts.items[k], expr))
            return k;
    return -1;
}

static void collect_parts(Plan *plan, const Expr *expr)
{
    if (!rounds(expr))
        for (int k = 0; k < expr->operand_count; k++)
            collect_parts(plan, expr->operands[k]);
    else if (part_number(plan, expr) < 0)
        vector_push(plan->arena, &plan->parts, expr);
}

static const Index *point_number(const Plan *plan)
{
    return index_subtract(plan->arena, index_symbol(plan->arena, plan->points.iterator),
                          plan->points.begin);
}

/* An array with an element for each point, declared nowhere. */
static Variable *array_over_points(const Plan *plan, const char *name, Type type)
{
    const Index *count = range_count(plan->arena, &plan->points);
    return variable_create(plan->arena, VARIABLE_TRANSIENT, name, type, 1, &count);
}

static const Expr *early_form(Step *step, const Plan *plan, const Expr *expr, ExprList parts)
{
    const Expr *early = trace_early(&plan->trace, expr, parts, plan->kept);
    if (!early)
        refuse(step, "%s may fault if it is evaluated for every point before '%s'",
               expr_text(plan->arena, NULL, expr), plan->trace.loop->label);
    return early;
}

/* The index on early forms of its values. */
static const Index *early_index(Step *step, const Plan *plan, const Index *index)
{
    Arena *arena = plan->arena;
    const Index *sum = index_constant(arena, index->constant);
    for (int k = 0; k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        const Index *term = atom->kind == ATOM_SYMBOL ? index_of_atom(arena, atom) : NULL;
        if (atom->kind == ATOM_VALUE) {
            const Expr *value = early_form(step, plan, atom->value, plan->parts);
            term = value ? index_from_expr(arena, value) : NULL;
        }
        for (int i = 0; i < atom->operand_count && (term || !i); i++) {
            const Index *operand = early_index(step, plan, atom->operands[i]);
            term = i && operand ? index_combine(arena, atom->kind, term, operand) : operand;
        }
        if (!term)
            return NULL;
        sum = index_add(arena, sum, index_scale(arena, term, index->terms[k].coefficient));
    }
    return sum;
}

static bool prepare_sort(Step *step, Plan *plan)
{
    Arena *arena = plan->arena;
    for_each (axis, plan->axes)
        collect_parts(plan, expr_from_index(arena, axis->position));
    const Index *number = point_number(plan);
    for_each (part, plan->parts) {
        const Expr *early = early_form(step, plan, *part, (ExprList){0});
        if (!early)
            return false;
        vector_push(arena, &plan->early, early);
        vector_push(arena, &plan->kept,
                    expr_element(arena, array_over_points(plan, "place", early->type), &number));
    }
    for_each (axis, plan->axes) {
        if (bounds_may_divide_by_zero(axis->position))
            return refuse(step, "%s may divide by zero", index_text(arena, NULL, axis->position));
        if (!(axis->early = early_index(step, plan, axis->position)))
            return false;
    }
    return true;
}

static bool require_unordered(Step *step, const Node *root)
{
    if (node_escaping_jump(root))
        return refuse(step, "a jump leaves it");
    Effects effects = node_effects(step->scratch, root);
    if (effects.callback)
        return refuse(step, "'%s' makes a callback", effects.callback->label);
    NodeList inside = node_subtree(step->scratch, root);
    for_each (node, inside)
        if ((*node)->callee)
            return refuse(step, "it holds the nested graph '%s'; inline that first",
                          (*node)->label);
    return root->kind != NODE_LOOP || require_unbroken(step, root);
}

/* `check` plans in the scratch arena; `apply` plans again, in the graph's. */
static bool make_plan(Step *step, Arena *arena)
{
    Node *root = step->nodes[0], *loop = node_parent(root);
    if (loop && loop->kind == NODE_LIBRARY)
        return refuse(step, "it is the body of a library node");
    while (loop && loop->kind != NODE_LOOP)
        loop = node_parent(loop);
    if (!loop || !loop->ranges.count)
        return refuse(step, "the nearest loop around it must be one over a range");
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    plan->arena = arena;
    plan->trace = trace_create(step, root, loop);
    plan->trace.resolver.arena = arena;
    return require_unordered(step, root) && find_axes(step, plan) && prepare_sort(step, plan);
}

static bool check(Step *step)
{
    const Node *root = step->nodes[0];
    if (!make_plan(step, step->scratch) || !require_room(step, root, 0, 3))
        return false;
    const Plan *plan = step->plan;
    if (step->is_sweep && node_parent(root) != plan->trace.loop)
        return refuse(step, "it is not a statement of '%s' itself", plan->trace.loop->label);
    return root->kind != NODE_LOOP || !plan->trace.point ||
           require(step, analysis_parallel(step->analysis, root, 0, step_update_rule(step),
                                           (VariableList){0}));
}

/* ---- The sort */

typedef struct {
    Step *step;
    const Plan *plan;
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
static const Index *cell_number(const Plan *plan, bool of_point)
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
    const Plan *plan = bins->plan;
    Graph *graph = bins->step->graph;
    Arena *arena = graph->arena;
    const char *label = derived_label(bins->step, bins->root, "sort");
    const Expr *runs = prologue_guard(bins->step, plan->trace.loop, 0);
    Node *sort = runs ? branch_create(graph, label, bins->root->location, runs)
                      : node_create(graph, NODE_SCOPE, label, bins->root->location);
    Variable *start = bins->start, *cell = array_over_points(plan, "cell", TYPE_I64);
    transient_move(graph, cell, sort->body);
    const Index *number = point_number(plan), *own = value_at(arena, cell, number);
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
    const Plan *plan = context;
    int number = part_number(plan, resolved);
    return number < 0 ? NULL : plan->kept.items[number];
}

static const Expr *keep_part(const Expr *resolved, void *context)
{
    const Expr *kept = kept_for(resolved, context);
    return kept ? kept : resolved;
}

static const Expr *read_kept(const Expr *expr, void *context)
{
    Plan *plan = context;
    /* A scalar from before the root is computed again, if it depends on a kept value. */
    if (expr->kind == EXPR_ELEMENT && !expr->variable->rank &&
        expr->variable->kind != VARIABLE_LOCAL &&
        !variable_is_inside(expr->variable, plan->trace.root)) {
        Rewriter keeper = {.arena = plan->arena, .on_value = keep_part, .context = plan};
        const Expr *resolved = trace_resolve(&plan->trace, expr),
                   *again = rewrite_expr(&keeper, resolved);
        return again == resolved ? expr : again;
    }
    const Expr *kept = rounds(expr) ? kept_for(trace_resolve(&plan->trace, expr), plan) : NULL;
    return kept ? kept : expr;
}

static const Expr *undo_kept(const Expr *expr, void *context)
{
    const Plan *plan = context;
    for (int k = 0; expr->kind == EXPR_ELEMENT && k < plan->kept.count; k++)
        if (expr->variable == plan->kept.items[k]->variable)
            return plan->parts.items[k];
    return expr;
}

static const Expr *place_in_cell(const Expr *element, void *context)
{
    Plan *plan = context;
    Variable *array = element->variable;
    if (!array->rank || !is_field(plan, array))
        return element;
    const Expr *resolved = trace_resolve(&plan->trace, element);
    const Index *subscripts[RANK_LIMIT];
    memcpy(subscripts, element->subscripts, (size_t)array->rank * sizeof *subscripts);
    for_each (axis, plan->axes) {
        const Index *offset = offset_along(plan, axis, resolved);
        if (offset && !offset->has_value)
            subscripts[array->rank - axis->from_end] =
                index_add(plan->arena, index_symbol(plan->arena, axis->cells.iterator), offset);
    }
    return expr_element(plan->arena, array, subscripts);
}

/* Puts the root, without its range of points, in `body`. */
static void move_root(Step *step, const Plan *plan, Region *body)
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

static void build_visit(const Bins *bins)
{
    Step *step = bins->step;
    const Plan *plan = bins->plan;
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
    map->is_disjoint = root->is_disjoint;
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
    make_plan(step, arena);
    Plan *plan = step->plan;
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
                 array_over_points(plan, "order", type)};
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
