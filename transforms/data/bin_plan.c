/* Finding the cells of the points that `bin` sorts. */
#include "transforms/data/bin_plan.h"

#include "analysis/faults.h"
#include "graph/linkage.h"
#include "graph/print.h"
#include "transforms/control/pieces.h"

/* ---- Positions */

static bool has_indirect_subscript(const Expr *expr)
{
    for (int k = 0; expr->kind == EXPR_ELEMENT && k < expr->variable->rank; k++)
        if (expr->subscripts[k]->has_value)
            return true;
    return false;
}

bool bin_is_field(const Binning *plan, const Variable *array)
{
    return effects_write(&plan->trace.effects, array) &&
           !variable_is_inside(array, plan->trace.root);
}

typedef struct {
    const Binning *plan;
    const Evaluation *evaluation;
    VECTOR(Evaluation) found;
} Search;

static bool collect_indirect(const Expr *expr, void *context)
{
    Search *search = context;
    if (has_indirect_subscript(expr) && bin_is_field(search->plan, expr->variable))
        vector_push(search->plan->arena, &search->found,
                    (Evaluation){expr, search->evaluation->path, search->evaluation->node});
    return false;
}

/* The terms of a subscript that belong to the point, and not to a loop over its neighbours. */
static const Index *position_in(const Binning *plan, const Index *subscript)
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

static bool is_steady_index(const Binning *plan, const Index *index)
{
    return index && index_is_pure(index) && !index_mentions(index, plan->points.iterator) &&
           !trace_unsteady(&plan->trace, expr_from_index(plan->arena, index));
}

/* A bound on an offset over the ranges between the root and `node`, or NULL. */
static const Index *bound_offset(const Binning *plan, const Node *node, const Index *offset,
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

const Index *bin_offset_along(const Binning *plan, const Axis *axis, const Expr *element)
{
    int dimension = element->variable->rank - axis->from_end;
    if (dimension < 0 || !element->subscripts[dimension]->has_value)
        return NULL;
    return index_subtract(plan->arena, element->subscripts[dimension], axis->position);
}

/* C's `n - 2` is an index narrowed to an int, which is no greater unless C overflowed. */
static const Index *upper_side(Arena *arena, const Expr *side)
{
    const Expr *wide = side->kind == EXPR_CAST ? side->operands[0] : side;
    return index_from_expr(arena, wide->kind == EXPR_INDEX ? wide : side);
}

/* Whether the test, where it comes out as `truth`, keeps `slack` from being negative. */
static bool test_implies(Arena *arena, const Expr *test, bool truth, const Index *slack)
{
    if (test->kind != EXPR_OPERATION)
        return false;
    Operator op = test->op;
    if (op == OP_NOT)
        return test_implies(arena, test->operands[0], !truth, slack);
    if (op == (truth ? OP_AND : OP_OR))
        return test_implies(arena, test->operands[0], truth, slack) ||
               test_implies(arena, test->operands[1], truth, slack);
    if (op < OP_LESS || op > OP_GREATER_EQUAL || !type_is(expr_operand_type(test), CLASS_SIGNED))
        return false;
    bool is_rising = (op == OP_LESS || op == OP_LESS_EQUAL) == truth;
    bool is_strict = (op == OP_LESS || op == OP_GREATER) == truth;
    const Index *known = index_subtract(arena, upper_side(arena, test->operands[is_rising]),
                                        index_from_expr(arena, test->operands[!is_rising]));
    return index_is_nonnegative(
        index_offset(arena, index_subtract(arena, slack, known), is_strict));
}

static bool path_implies(Arena *arena, const Path *path, const Index *slack)
{
    for (; path; path = path->parent)
        if (path->test && test_implies(arena, path->test, true, slack))
            return true;
    return false;
}

/* Memory behind a C pointer may go on past its extent. That binds only if a test keeps the access
   within it, or if the guard does. */
static bool has_binding_extent(const Step *step, const Evaluation *access, int dimension)
{
    Arena *arena = step->scratch;
    const Variable *array = access->expr->variable;
    const Index *subscript = access->expr->subscripts[dimension], *extent = array->shape[dimension];
    if (!variable_is_open_in(array, dimension) ||
        (path_implies(arena, access->path, subscript) &&
         path_implies(arena, access->path,
                      index_offset(arena, index_subtract(arena, extent, subscript), -1))))
        return true;
    const Link *link = linkage_find(step->graph, array);
    return link && link->form == FORM_POINTER && link->end && !link->is_trusted && !link->origin &&
           index_is(link->begin, 0) &&
           index_equal(link->end, index_multiply(arena, extent, variable_stride(arena, array, 0)));
}

/* Widens the cells of an axis to all positions from which the access stays inside its array. */
static bool cover(Step *step, Binning *plan, Axis *axis, const Evaluation *access)
{
    Arena *arena = plan->arena;
    const Variable *array = access->expr->variable;
    const Index *offset = bin_offset_along(plan, axis, access->expr);
    int dimension = array->rank - axis->from_end;
    if (!offset || (offset->has_value && array->rank < plan->grid_rank))
        return true;
    const Index *least = bound_offset(plan, access->node, offset, BOUND_LOWER),
                *most = bound_offset(plan, access->node, offset, BOUND_UPPER);
    if (offset->has_value || !least || !most)
        return refuse(step, "'%s' uses %s, which keeps no bounded distance from %s",
                      access->node->label, expr_text(arena, NULL, access->expr),
                      index_text(arena, NULL, axis->position));
    if (!has_binding_extent(step, access, dimension))
        return refuse(
            step,
            "the memory behind '%s' may go on past its extent, and so may %s; a test of its subscript would show that it does not",
            array->name, expr_text(arena, NULL, access->expr));
    if (!is_steady_index(plan, array->shape[dimension]))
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
static bool find_points(Step *step, Binning *plan, const Expr *element)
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

static bool choose_axes(Step *step, Binning *plan, const Expr *element)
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

static bool find_axes(Step *step, Binning *plan)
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

bool bin_rounds(const Expr *expr)
{
    if (expr->kind != EXPR_OPERATION || !type_is(expr->type, CLASS_FLOATING))
        return false;
    Operator op = expr->op;
    return !(op >= OP_FLOOR && op <= OP_RINT) && op != OP_SELECT && op != OP_MIN && op != OP_MAX &&
           op != OP_FMIN && op != OP_FMAX && op != OP_ABS && op != OP_NEGATE;
}

int bin_part_number(const Binning *plan, const Expr *expr)
{
    for (int k = 0; k < plan->parts.count; k++)
        if (expr_equal(plan->parts.items[k], expr))
            return k;
    return -1;
}

static void collect_parts(Binning *plan, const Expr *expr)
{
    if (!bin_rounds(expr))
        for (int k = 0; k < expr->operand_count; k++)
            collect_parts(plan, expr->operands[k]);
    else if (bin_part_number(plan, expr) < 0)
        vector_push(plan->arena, &plan->parts, expr);
}

const Index *bin_point_number(const Binning *plan)
{
    return index_subtract(plan->arena, index_symbol(plan->arena, plan->points.iterator),
                          plan->points.begin);
}

Variable *bin_array_over_points(const Binning *plan, const char *name, Type type)
{
    const Index *count = range_count(plan->arena, &plan->points);
    return variable_create(plan->arena, VARIABLE_TRANSIENT, name, type, 1, &count);
}

static const Expr *early_form(Step *step, const Binning *plan, const Expr *expr, ExprList parts)
{
    const Expr *early = trace_early(&plan->trace, expr, parts, plan->kept);
    if (!early)
        refuse(step, "%s may fault if it is evaluated for every point before '%s'",
               expr_text(plan->arena, NULL, expr), plan->trace.loop->label);
    return early;
}

/* The index on early forms of its values. */
static const Index *early_index(Step *step, const Binning *plan, const Index *index)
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

static bool prepare_sort(Step *step, Binning *plan)
{
    Arena *arena = plan->arena;
    for_each (axis, plan->axes)
        collect_parts(plan, expr_from_index(arena, axis->position));
    const Index *number = bin_point_number(plan);
    for_each (part, plan->parts) {
        const Expr *early = early_form(step, plan, *part, (ExprList){0});
        if (!early)
            return false;
        vector_push(arena, &plan->early, early);
        vector_push(
            arena, &plan->kept,
            expr_element(arena, bin_array_over_points(plan, "place", early->type), &number));
    }
    for_each (axis, plan->axes) {
        if (index_may_divide_by_zero(axis->position))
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

bool bin_plan(Step *step, Arena *arena)
{
    Node *root = step->nodes[0], *loop = node_parent(root);
    if (loop && loop->kind == NODE_LIBRARY)
        return refuse(step, "it is the body of a library node");
    while (loop && loop->kind != NODE_LOOP)
        loop = node_parent(loop);
    if (!loop || !loop->ranges.count)
        return refuse(step, "the nearest loop around it must be one over a range");
    Binning *plan = step->plan = arena_new(step->scratch, Binning);
    plan->arena = arena;
    plan->trace = trace_create(step, root, loop);
    plan->trace.resolver.arena = arena;
    return require_unordered(step, root) && find_axes(step, plan) && prepare_sort(step, plan);
}
