/* Recovering `A[i * n + j]` as `A[i][j]`. Dividing a subscript by a stride is always an identity;
   what must be shown, or required of the parameters, is that the remainder stays inside a row. */
#include "frontend/c/strides.h"

#include "graph/edit.h"
#include "graph/instance.h"

/* A subscript that belongs to a row beside the one that division gives, as `i * n + n - 1` does. */
typedef struct {
    const Index *subscript;
    int rows;
} Carry;

typedef struct {
    Survey *survey;
    Variable *array, *split;
    const Index *stride;
    VECTOR(Carry) carries;
    NodeList sweeps;  /* loops over whole rows, as one flat range */
    Table time_loops; /* the outermost loops around accesses that move along both dimensions */
} Division;

/* ---- Showing that columns stay in their row */

static Cell carried(const Division *division, Cell cell, int rows)
{
    Arena *arena = division->survey->arena;
    return (Cell){index_offset(arena, cell.row, rows),
                  index_subtract(arena, cell.column, index_scale(arena, division->stride, rows))};
}

static Cell cell_of(const Division *division, const Index *subscript)
{
    Cell cell = strides_divide(division->survey->arena, subscript, division->stride);
    for_each (carry, division->carries)
        if (index_equal(carry->subscript, subscript))
            return carried(division, cell, carry->rows);
    return cell;
}

static bool is_in_row(const Division *division, const Access *access, Cell cell)
{
    Survey *survey = division->survey;
    return !cell.row->overflowed && !cell.column->overflowed &&
           reach_proves(survey, access, index_constant(survey->arena, 0), cell.column) &&
           reach_proves(survey, access, index_offset(survey->arena, cell.column, 1),
                        division->stride);
}

static void require_ordered(Survey *survey, const Index *low, const Index *high)
{
    if (!index_is_nonnegative(index_subtract(survey->arena, high, low)))
        linkage_require(survey->graph, expr_relation(survey->arena, low, OP_LESS_EQUAL, high));
}

/* Such as `radius - 1`: it is not negative unless a parameter that is meant to be positive is not.
 */
static bool is_margin(const Survey *survey, const Index *index)
{
    for (int k = 0; index && k < index->term_count; k++)
        if (index->terms[k].coefficient < 0)
            return false;
    return index && index->term_count > 0 && index->constant >= -1 && reach_is_fixed(survey, index);
}

/* For columns that keep a margin to both ends of the row, as those under a window do. */
static bool require_margins(const Division *division, const Access *access, Cell cell,
                            const Index *width)
{
    Survey *survey = division->survey;
    const Index *zero = index_constant(survey->arena, 0);
    const Index *margins[] = {reach_bound(survey, access, cell.column, BOUND_LOWER, false),
                              index_subtract(survey->arena, division->stride, width)};
    for (int k = 0; k < COUNT_OF(margins); k++)
        if (!margins[k] || !(index_is_nonnegative(margins[k]) || is_margin(survey, margins[k])))
            return false;
    for (int k = 0; k < COUNT_OF(margins); k++)
        require_ordered(survey, zero, margins[k]);
    return true;
}

/* Requires only what callers can be expected to meet: that a width does not exceed a stride which
   is independent of it, as in `m <= lda`, or that a row is not empty. */
static bool require_in_row(const Division *division, const Access *access, Cell cell)
{
    Survey *survey = division->survey;
    Arena *arena = survey->arena;
    const Index *width =
        reach_bound(survey, access, index_offset(arena, cell.column, 1), BOUND_UPPER, false);
    if (!width || reach_is_fixed(survey, cell.row))
        return false;
    if (index_equal(width, division->stride) && reach_is_fixed(survey, cell.column)) {
        require_ordered(survey, index_constant(arena, 1), division->stride);
        return true;
    }
    if (!index_is_constant(division->stride, NULL) && !reach_is_fixed(survey, cell.column) &&
        require_margins(division, access, cell, width))
        return true;
    if (!reach_proves(survey, access, index_constant(arena, 0), cell.column) ||
        index_is_constant(index_subtract(arena, width, division->stride), NULL))
        return false;
    VariableList used = {0};
    index_collect_variables(survey->scratch, width, &used);
    for_each (symbol, used)
        if (index_mentions(division->stride, *symbol))
            return false;
    /* A short constant stride under a long loop is a sliding window. */
    enum { SHORTEST_ROW = 16 };
    if (index_is_constant(division->stride, NULL) && division->stride->constant < SHORTEST_ROW)
        return false;
    require_ordered(survey, width, division->stride);
    return true;
}

/* The loop `for k in 0:rows * stride` of an access at `[k]`, or NULL. */
static Node *sweep_of(const Division *division, const Access *access)
{
    Survey *survey = division->survey;
    const Variable *iterator = index_as_symbol(strides_subscript(survey, access));
    for (Node *loop = node_parent(access->node); iterator && loop; loop = node_parent(loop)) {
        if (loop->kind != NODE_LOOP || loop->ranges.count != 1 ||
            loop->ranges.items[0].iterator != iterator)
            continue;
        Range range = rewrite_range(&survey->bindings, loop->ranges.items[0]);
        bool is_whole =
            index_is(range.begin, 0) && index_is(range.step, 1) && !range.end->has_value &&
            index_is(strides_divide(survey->arena, range.end, division->stride).column, 0);
        return is_whole && !node_own_jump(loop) ? loop : NULL;
    }
    return NULL;
}

static bool place(Division *division, const Access *access, bool may_require)
{
    const Index *subscript = strides_subscript(division->survey, access);
    Cell cell = cell_of(division, subscript);
    if (is_in_row(division, access, cell))
        return true;
    static const int carries[] = {-1, 1, 0, -1};
    for (int k = 0; k < (may_require ? 4 : 2); k++) {
        Cell moved = carried(division, cell, carries[k]);
        if (k < 2 ? !is_in_row(division, access, moved) : !require_in_row(division, access, moved))
            continue;
        if (carries[k])
            vector_push(division->survey->scratch, &division->carries,
                        (Carry){subscript, carries[k]});
        return true;
    }
    return false;
}

/* ---- Sources and receivers */

static const Node *outermost_loop(const Node *node)
{
    const Node *loop = NULL;
    while ((node = node_parent(node)))
        loop = node->kind == NODE_LOOP ? node : loop;
    return loop;
}

/* Whether the subscript says which row it means, as `x * n + y` does and `level * m * n + k` does
   not; or the column is a share of the stride, as in the middle of the grid. */
static bool names_its_row(const Division *division, Cell cell)
{
    for (int k = 0; k < cell.row->term_count; k++)
        if (cell.row->terms[k].atom->kind != ATOM_PRODUCT)
            return true;
    VariableList used = {0};
    index_collect_variables(division->survey->scratch, cell.column, &used);
    for_each (variable, used)
        if (!index_mentions(division->stride, *variable))
            return false;
    return true;
}

/* A quick test that spares the proofs for the other accesses. */
static bool may_be_point(const Division *division, const Access *access, Cell cell)
{
    return reach_is_fixed(division->survey, cell.column) ||
           !reach_bound(division->survey, access, cell.column, BOUND_UPPER, false);
}

/* For a column that parameters or an index array choose, in a loop that also sweeps the grid. */
static bool require_point(Division *division, const Access *access)
{
    Survey *survey = division->survey;
    Arena *arena = survey->arena;
    const Index *subscript = strides_subscript(survey, access);
    Cell cell = cell_of(division, subscript);
    if (!table_get(&division->time_loops, outermost_loop(access->node)) ||
        !names_its_row(division, cell) || cell.row->overflowed || cell.column->overflowed)
        return false;
    if (!reach_is_fixed(survey, cell.column))
        return reach_require_point(survey, access, cell.column, division->stride);
    if (index_is_constant(cell.column, NULL) && cell.column->constant < 0 &&
        !index_is_constant(division->stride, NULL)) {
        cell = carried(division, cell, -1);
        vector_push(survey->scratch, &division->carries, (Carry){subscript, -1});
    }
    require_ordered(survey, index_constant(arena, 0), cell.column);
    require_ordered(survey, index_offset(arena, cell.column, 1), division->stride);
    return true;
}

/* ---- All accesses */

static bool is_swept(const Division *division, const Access *access)
{
    Cell cell = cell_of(division, strides_subscript(division->survey, access));
    return sweep_of(division, access) && !is_in_row(division, access, cell);
}

static bool all_agree(Division *division, AccessList accesses)
{
    Survey *survey = division->survey;
    bool is_useful = !index_is_constant(division->stride, NULL);
    AccessList points = {0};
    /* Accesses that walk down the rows go first: they make the requirements. */
    for (int pass = 0; pass < 2; pass++)
        for_each (access, accesses) {
            Cell cell = cell_of(division, strides_subscript(survey, access));
            if (reach_is_fixed(survey, cell.row) != (pass == 1))
                continue;
            bool walks = pass == 0 && !reach_is_fixed(survey, cell.column);
            const Node *loop = outermost_loop(access->node);
            if (is_swept(division, access)) {
                vector_push(survey->scratch, &division->sweeps, sweep_of(division, access));
            } else if (!place(division, access, pass == 0)) {
                if (!may_be_point(division, access, cell))
                    return false;
                vector_push(survey->scratch, &points, *access);
                continue;
            }
            is_useful |= walks;
            if (walks && loop)
                table_put(survey->scratch, &division->time_loops, loop, loop);
        }
    for_each (access, points)
        if (!require_point(division, access))
            return false;
    /* A carry holds for its subscript wherever that stands. */
    for_each (access, accesses)
        if (division->carries.count > 0 && !is_swept(division, access) &&
            !is_in_row(division, access, cell_of(division, strides_subscript(survey, access))) &&
            !require_point(division, access))
            return false;
    return is_useful;
}

/* ---- Changing the graph */

static void split_sweep(const Division *division, Node *loop)
{
    Survey *survey = division->survey;
    Arena *arena = survey->arena;
    Range *flat = &loop->ranges.items[0];
    const Index *zero = index_constant(arena, 0);
    const Index *rows =
        strides_divide(arena, rewrite_index(&survey->bindings, flat->end), division->stride).row;
    Range outer =
        range_create(arena, arena_format(arena, "%s_row", flat->iterator->name), zero, rows);
    const Index *start =
        index_multiply(arena, index_symbol(arena, outer.iterator), division->stride);
    Rewriter rewriter = {.arena = arena, .scratch = survey->scratch};
    rewriter_set_symbol(&rewriter, flat->iterator,
                        index_add(arena, start, index_symbol(arena, flat->iterator)));
    rewrite_region(&rewriter, loop->body);
    flat->end = division->stride;
    const char *label = arena_format(arena, "%s.row", loop->label);
    node_wrap(survey->graph, loop, loop_create(survey->graph, label, loop->location, outer));
    require_ordered(survey, zero, division->stride);
}

static void split_sweeps(const Division *division)
{
    Table done = {0};
    for_each (loop, division->sweeps) {
        if (!table_get(&done, *loop))
            split_sweep(division, *loop);
        table_put(division->survey->scratch, &done, *loop, *loop);
    }
}

void flat_dissolve_call(Graph *graph, Arena *scratch, Node *nested)
{
    for_each (constant, nested->callee->constants)
        if (!variable_list_has(graph->constants, *constant))
            vector_push(graph->arena, &graph->constants, *constant);
    for_each (function, nested->callee->functions) {
        bool is_known = false;
        for_each (known, graph->functions)
            is_known |= *known == *function;
        if (!is_known)
            vector_push(graph->arena, &graph->functions, *function);
    }
    const char *label = nested->label;
    Rewriter rewriter = {.arena = graph->arena, .scratch = scratch};
    Node *scope = nested_instantiate(graph, &rewriter, nested, arena_format(scratch, "%s.", label));
    node_replace(graph, nested, scope);
    node_set_label(graph, scope, label);
}

/* A callee has one shape for all its callers, so the calls that touch the array are dissolved. */
static bool dissolve_calls(Survey *survey, const Variable *array)
{
    Graph *graph = survey->graph;
    bool is_changed = false;
    NodeList nodes = region_nodes(survey->scratch, graph->body);
    for_each (item, nodes) {
        Node *nested = *item;
        bool is_passed = false;
        for (int k = 0; nested->callee && k < nested->callee->parameters.count; k++) {
            const Expr *element = nested->arguments[k].window.element;
            is_passed |= element && element->variable == array;
        }
        if (!is_passed)
            continue;
        flat_dissolve_call(graph, survey->scratch, nested);
        is_changed = true;
    }
    return is_changed;
}

static const Expr *split_element(const Expr *element, void *context)
{
    const Division *division = context;
    Arena *arena = division->survey->arena;
    if (element->variable != division->array)
        return element;
    Cell cell =
        cell_of(division, rewrite_index(&division->survey->bindings, element->subscripts[0]));
    const Index *subscripts[RANK_LIMIT] = {cell.row, cell.column};
    for (int d = 1; d < division->array->rank; d++)
        subscripts[d + 1] = element->subscripts[d];
    return expr_element(arena, division->split, subscripts);
}

static const Index *row_count(const Division *division)
{
    Arena *arena = division->survey->arena;
    const Index *size = rewrite_index(&division->survey->bindings, division->array->shape[0]);
    Cell cell = strides_divide(arena, size, division->stride);
    if (index_is(cell.column, 0))
        return cell.row;
    return index_ceiling_divide(arena, size,
                                index_max(arena, division->stride, index_constant(arena, 1)));
}

static Variable *split_array(Division *division)
{
    Graph *graph = division->survey->graph;
    Variable *array = division->array;
    const Index *shape[RANK_LIMIT] = {row_count(division), division->stride};
    for (int d = 1; d < array->rank; d++)
        shape[d + 1] = array->shape[d];
    Variable *split = division->split = variable_copy(graph->arena, array);
    split->rank = array->rank + 1;
    split->shape = arena_copy(graph->arena, shape, (size_t)split->rank, sizeof *shape);
    Rewriter rewriter = {.arena = graph->arena,
                         .scratch = division->survey->scratch,
                         .on_element = split_element,
                         .context = division};
    rewrite_region(&rewriter, graph->body);
    if (array->kind == VARIABLE_TRANSIENT) {
        transient_move(graph, split, array->region);
        transient_move(graph, array, NULL);
    }
    for_each (parameter, graph->parameters)
        if (*parameter == array)
            *parameter = split;
    return split;
}

/* The array with one more dimension, or NULL. */
static Variable *split_once(Survey *survey, Variable *array)
{
    AccessList accesses = reach_accesses(survey, array);
    for_each (access, accesses)
        if (access->is_exposed || index_mentions(access->subscripts[0], array))
            return NULL;
    IndexList strides = strides_find(survey, accesses);
    ExprList *requirements = &survey->graph->linkage->requirements;
    int required = requirements->count;
    for_each (stride, strides) {
        Linkage *linkage = survey->graph->linkage, before = *linkage;
        before.scans.items =
            arena_copy(survey->arena, before.scans.items, (size_t)before.scans.count, sizeof(Scan));
        before.scans.capacity = before.scans.count;
        Division division = {.survey = survey, .array = array, .stride = *stride};
        if (!all_agree(&division, accesses)) {
            requirements->count = required;
            linkage->scans = before.scans;
            continue;
        }
        bool is_dissolved = dissolve_calls(survey, array);
        if (!is_dissolved && division.sweeps.count == 0) {
            Variable *split = split_array(&division);
            reach_survey(survey);
            return split;
        }
        if (!is_dissolved)
            split_sweeps(&division);
        reach_survey(survey);
        return split_once(survey, array);
    }
    return NULL;
}

bool flat_recover(Survey *survey, Variable *array)
{
    enum { DEEPEST = 6 };
    bool is_changed = false;
    for (int rank = 1; rank < DEEPEST && (array = split_once(survey, array)); rank++)
        is_changed = true;
    return is_changed;
}
