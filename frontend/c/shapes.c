/* The shapes of a C function's arrays, recovered from how it uses them. */
#include "frontend/c/shapes.h"

#include "analysis/clamps.h"
#include "frontend/c/reach.h"

/* ---- Edges */

static const Index *note_divisors(const Index *index, void *graph)
{
    for (int k = 0; k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        bool divides = atom->kind == ATOM_MODULO || atom->kind == ATOM_QUOTIENT;
        Variable *divisor = divides ? index_as_symbol(atom->operands[1]) : NULL;
        if (divisor && divisor->type == TYPE_I32 &&
            variable_list_has(((Graph *)graph)->parameters, divisor))
            divisor->is_size = true;
    }
    return index;
}

/* A subscript that is clamped or wrapped has bounds once it is an index, and once the guard turns
   away a negative period. */
static void expose_edges(Survey *survey)
{
    Graph *graph = survey->graph;
    const Clamps *clamps = clamps_find(survey->analysis, survey->scratch, graph, graph->body);
    if (clamps)
        clamps_write(clamps);
    rewrite_region(&(Rewriter){.arena = survey->arena,
                               .scratch = survey->scratch,
                               .on_index = note_divisors,
                               .context = graph},
                   graph->body);
}

/* ---- Flat arrays */

static VariableList flat_arrays(Survey *survey)
{
    VariableList arrays = {0};
    for_each (entry, survey->accesses.entries) {
        Variable *array = (Variable *)entry->key;
        const Node *owner = array->region ? array->region->owner : NULL;
        bool is_own =
            array->kind == VARIABLE_ARGUMENT ||
            (array->kind == VARIABLE_TRANSIENT &&
             (!owner || graph_find(survey->graph, owner->label ? owner->label : "") == owner));
        if (is_own && array->rank == 1 && !array->strides)
            vector_push(survey->scratch, &arrays, array);
    }
    return arrays;
}

/* Splitting one array's loops or dissolving its calls may help another. */
static void recover_flat_arrays(Survey *survey)
{
    for (bool is_changed = true; is_changed;) {
        is_changed = false;
        VariableList arrays = flat_arrays(survey);
        for_each (array, arrays)
            is_changed |= flat_recover(survey, *array);
    }
}

/* ---- Extents */

/* Subscripts lie in begin:end. Both are NULL if no bound is known. */
typedef struct {
    const Index *begin, *end;
    bool is_tight; /* the function really goes that far */
} Hull;

static bool is_within(Survey *survey, const Access *access, int dimension, const Index *begin,
                      const Index *end)
{
    const Index *subscript = access->subscripts[dimension];
    return reach_proves(survey, access, begin, subscript) &&
           reach_proves(survey, access, index_offset(survey->arena, subscript, 1), end);
}

static bool widen(Survey *survey, Hull *hull, const Access *access, int dimension, bool may_scan)
{
    Arena *arena = survey->arena;
    const Index *subscript = access->subscripts[dimension], *zero = index_constant(arena, 0);
    const Index *begin = reach_bound(survey, access, subscript, BOUND_LOWER, may_scan);
    const Index *end =
        reach_bound(survey, access, index_offset(arena, subscript, 1), BOUND_UPPER, may_scan);
    if (!index_is_nonnegative(begin ? begin : subscript) &&
        reach_proves(survey, access, zero, subscript))
        begin = zero;
    if (!begin || !end)
        return false;
    hull->begin = index_is_nonnegative(begin) ? hull->begin : index_min(arena, hull->begin, begin);
    hull->end = hull->end ? index_max(arena, hull->end, end) : end;
    return !hull->begin->overflowed && !hull->end->overflowed;
}

/* The sources and receivers of a grid with no declared extent must lie in the rows that it has
   anyway. */
static bool confine_point(Survey *survey, const Hull *hull, const Access *access, int dimension)
{
    const Variable *array = access->array;
    return dimension == 0 && array->rank > 1 && index_is(array->shape[0], 0) && hull->end &&
           index_is(hull->begin, 0) && !index_is_constant(hull->end, NULL) &&
           reach_require_point(survey, access, access->subscripts[0], hull->end);
}

/* Accesses that surely reach their bounds go first, since the others often stay within those. Those
   that data steer go last. */
static int turn_of(Survey *survey, const Access *access, int dimension)
{
    const Index *subscript = access->subscripts[dimension];
    if (reach_is_tight(survey, access, subscript))
        return 0;
    return reach_bound(survey, access, subscript, BOUND_UPPER, false) ? 1 : 2;
}

static Hull find_hull(Survey *survey, const Variable *array, int dimension, bool may_scan)
{
    Arena *arena = survey->arena;
    AccessList accesses = reach_accesses(survey, array);
    Hull hull = {index_constant(arena, 0), NULL, true};
    int *turns = arena_array(survey->scratch, int, accesses.count);
    for_each (access, accesses) {
        if (access->is_exposed)
            return (Hull){0};
        turns[access - accesses.items] = turn_of(survey, access, dimension);
    }
    for (int pass = 0; pass < 3; pass++)
        for_each (access, accesses) {
            if (turns[access - accesses.items] != pass ||
                (pass > 0 && hull.end && reach_is_fixed(survey, hull.end) &&
                 is_within(survey, access, dimension, hull.begin, hull.end)) ||
                (pass == 2 && confine_point(survey, &hull, access, dimension)))
                continue;
            if (!widen(survey, &hull, access, dimension, may_scan))
                return (Hull){0};
            hull.is_tight &= pass == 0;
        }
    hull.end = hull.end ? hull.end : hull.begin;
    return hull;
}

static bool all_within(Survey *survey, const Variable *array, int dimension, const Index *end)
{
    AccessList accesses = reach_accesses(survey, array);
    for_each (access, accesses)
        if (access->is_exposed ||
            !is_within(survey, access, dimension, index_constant(survey->arena, 0), end))
            return false;
    return true;
}

/* Steps take it that a subscript stays inside a declared row. Where sizes decide that, a run or a
   call that breaks it is turned away. */
static void require_rows_fit(Survey *survey, const Variable *array)
{
    Arena *arena = survey->arena;
    AccessList accesses = reach_accesses(survey, array);
    for (int d = 1; d < array->rank; d++)
        for_each (access, accesses) {
            if (access->is_exposed || !reach_is_tight(survey, access, access->subscripts[d]))
                continue;
            const Index *next = index_offset(arena, access->subscripts[d], 1);
            const Index *end = reach_bound(survey, access, next, BOUND_UPPER, false);
            if (!end || index_is_constant(end, NULL) ||
                index_is_constant(index_subtract(arena, end, array->shape[d]), NULL) ||
                reach_proves(survey, access, next, array->shape[d]))
                continue;
            linkage_require(survey->graph,
                            expr_relation(arena, end, OP_LESS_EQUAL, array->shape[d]));
        }
}

/* Moves a halo before the pointer into the array, whose subscripts start at 0. */
static void shift_origin(Survey *survey, Variable *array, Link *link, int64_t rows)
{
    Arena *arena = survey->arena;
    Window window = window_whole(arena, array);
    const Index *subscripts[RANK_LIMIT];
    for (int d = 0; d < array->rank; d++)
        subscripts[d] = index_offset(arena, window.element->subscripts[d], d == 0 ? -rows : 0);
    window.element = expr_element(arena, array, subscripts);
    Rewriter rewriter = {.arena = arena, .scratch = survey->scratch};
    rewriter_redirect(&rewriter, array, window);
    rewrite_region(&rewriter, survey->graph->body);
    link->origin = index_scale(arena, variable_stride(arena, array, 0), rows);
    array->shape[0] = index_offset(arena, array->shape[0], -rows);
}

static void set_reach(Survey *survey, const Variable *array, Link *link, Hull rows)
{
    Arena *arena = survey->arena;
    const Index *stride = variable_stride(arena, array, 0);
    link->begin = index_multiply(arena, rows.begin, stride);
    link->end = index_multiply(arena, rows.end, stride);
    /* The last row of a recovered array may stop short of its stride. */
    bool is_recovered = array->rank == 2 && link->row_extents.count == 0;
    const Index *width = is_recovered ? find_hull(survey, array, 1, false).end : NULL;
    if (width)
        link->end = index_add(arena, index_subtract(arena, link->end, stride),
                              index_min(arena, width, stride));
}

/* The rows of an array with a declared extent, where some subscript has no bound. C does not hold a
   caller to that extent, so the guard checks a list of points against it. Other data is trusted. */
static Hull declared_rows(Survey *survey, const Variable *array, Link *link)
{
    const Hull declared = {index_constant(survey->arena, 0), array->shape[0], false};
    Hull rows = declared;
    AccessList accesses = reach_accesses(survey, array);
    for_each (access, accesses) {
        const Index *subscript = access->is_exposed ? NULL : access->subscripts[0];
        if (subscript && is_within(survey, access, 0, declared.begin, declared.end))
            continue;
        Hull wider = rows;
        if (subscript && reach_is_tight(survey, access, subscript) &&
            widen(survey, &wider, access, 0, false))
            rows = wider;
        else if (!subscript || !reach_require_point(survey, access, subscript, declared.end))
            link->is_trusted = true;
    }
    return rows;
}

static void infer_pointer(Survey *survey, Variable *array, Link *link)
{
    Arena *arena = survey->arena;
    const Index *declared = index_is(array->shape[0], 0) ? NULL : array->shape[0];
    Linkage *linkage = survey->graph->linkage;
    int scans = linkage->scans.count;
    Hull rows = find_hull(survey, array, 0, !declared && !link->is_restrict);
    if (!rows.end)
        linkage->scans.count = scans;
    bool is_fixed =
        rows.end && reach_is_fixed(survey, rows.begin) && reach_is_fixed(survey, rows.end);
    bool is_declared =
        declared && !index_is_constant(declared, NULL) && all_within(survey, array, 0, declared);
    if (is_declared && !rows.is_tight)
        rows = (Hull){index_constant(arena, 0), declared, false};
    else if (declared && !rows.end)
        rows = declared_rows(survey, array, link);
    if (rows.end)
        set_reach(survey, array, link, rows);
    if (!is_declared && is_fixed)
        array->shape[0] = rows.end;
    else if (!declared)
        array->shape[0] = index_constant(arena, NOMINAL_EXTENT);
    array->is_open =
        !is_declared && !(is_fixed && rows.is_tight && index_is_constant(rows.begin, NULL));
    /* A triangle in `A[4000][4000]` may skip some of its `n` rows, but they are there if they fit.
     */
    if (array->is_open && is_fixed && declared && index_is_constant(declared, NULL) &&
        index_is(rows.begin, 0) && index_as_symbol(rows.end)) {
        linkage_require(survey->graph, expr_relation(arena, rows.end, OP_LESS_EQUAL, declared));
        array->is_open = false;
    }
    if (is_fixed && index_is_constant(rows.begin, NULL) && rows.begin->constant < 0)
        shift_origin(survey, array, link, rows.begin->constant);
}

/* The guard reads the pointer of every row, so the number of rows must be exact. */
static void infer_row_table(Survey *survey, Variable *array, Link *link)
{
    Hull rows = find_hull(survey, array, 0, false), columns = find_hull(survey, array, 1, false);
    if (rows.end && columns.end && rows.is_tight && index_is(rows.begin, 0)) {
        link->begin = columns.begin;
        link->end = columns.end;
        array->is_open = !columns.is_tight || !index_is(columns.begin, 0);
    }
    array->shape[0] = rows.end ? rows.end : index_constant(survey->arena, NOMINAL_EXTENT);
    if (!array->is_open)
        array->shape[1] = columns.end;
}

static void infer_extent(Survey *survey, Variable *array, Link *link)
{
    if (link->form == FORM_ROW_TABLE) {
        infer_row_table(survey, array, link);
        return;
    }
    require_rows_fit(survey, array);
    if (array->is_open) {
        infer_pointer(survey, array, link);
        return;
    }
    link->begin = index_constant(survey->arena, 0);
    link->end =
        index_multiply(survey->arena, array->shape[0], variable_stride(survey->arena, array, 0));
}

/* Of `n - 1 <= 20` and `n <= 20`, only the second is worth checking. */
static void drop_weaker_requirements(Survey *survey)
{
    Arena *scratch = survey->scratch;
    ExprList all = survey->graph->linkage->requirements, kept = {0};
    for_each (requirement, all) {
        const Index *slack = linkage_slack(scratch, *requirement);
        bool is_weaker = false;
        for_each (other, all) {
            const Index *tighter = linkage_slack(scratch, *other);
            int64_t gap;
            is_weaker |= slack && tighter &&
                         index_is_constant(index_subtract(scratch, slack, tighter), &gap) &&
                         gap > 0;
        }
        if (!is_weaker)
            vector_push(survey->arena, &kept, *requirement);
    }
    survey->graph->linkage->requirements = kept;
}

void shapes_recover(Graph *graph)
{
    Linkage *linkage = graph->linkage;
    linkage->general = graph_clone(graph->arena, graph);
    Survey survey = {.graph = graph, .arena = graph->arena, .scratch = arena_create(graph->arena)};
    survey.analysis = analysis_create(survey.scratch);
    analysis_want_witnesses(survey.analysis, false);
    expose_edges(&survey);
    reach_survey(&survey);
    recover_flat_arrays(&survey);
    for (int k = 0; k < graph->parameters.count; k++)
        if (graph->parameters.items[k]->rank > 0)
            infer_extent(&survey, graph->parameters.items[k], &linkage->links.items[k]);
    drop_weaker_requirements(&survey);
    arena_destroy(survey.scratch);
}
