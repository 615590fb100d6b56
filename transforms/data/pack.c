/* pack: read a local copy, in a layout of choice, of the part of an array that a nest reads. */
#include "transforms/data/box.h"

enum { ARRAY, ORDER, PANEL, READ };

static const Parameter params[] = {
    [ARRAY] = {"array", PARAMETER_NAME, "the input; by default the first array that it only reads",
               .fallback = NULL},
    [ORDER] = {"order", PARAMETER_INTEGERS,
               "the array's dimensions, counted from 0, in the order of the copy", .least = 0,
               .most = RANK_LIMIT - 1},
    [PANEL] = {"panel", PARAMETER_INTEGER,
               "cut the copy's last dimension into panels of this width, stored one after another",
               .least = 1, .most = 1024},
    [READ] = {"read", PARAMETER_INTEGER,
              "serve only the first, second, ... distinct read of the array; by default all",
              .least = 1, .most = 1024},
    {0},
};

typedef struct {
    Step *step;
    AccessList reads; /* that go to the copy */
    Box box;
    int order[RANK_LIMIT];
    int64_t panel; /* 0 for none */
    Variable *packed;
} Plan;

static const Access *find_read(AccessList reads, const Index *const *subscripts)
{
    for_each (read, reads)
        if (indices_equal(read->subscripts, subscripts, read->array->rank))
            return read;
    return NULL;
}

static bool choose_reads(Step *step, Plan *plan, AccessList accesses, const Variable *array)
{
    for_each (access, accesses)
        if (access->array == array && access->kind == ACCESS_READ &&
            !find_read(plan->reads, access->subscripts))
            vector_push(step->scratch, &plan->reads, *access);
    int count = plan->reads.count, chosen = (int)step->settings[READ].integer;
    if (count == 0)
        return refuse(step, "it only writes '%s'; `accumulate` copies an output", array->name);
    if (chosen > count)
        return refuse(step, "it has %d distinct read%s of '%s'", count, count == 1 ? "" : "s",
                      array->name);
    if (chosen)
        plan->reads = (AccessList){.items = &plan->reads.items[chosen - 1], .count = 1};
    return true;
}

static bool choose_layout(Step *step, Plan *plan, const Variable *array)
{
    const Setting *order = &step->settings[ORDER];
    unsigned seen = 0;
    for (int k = 0; k < array->rank; k++) {
        plan->order[k] = k < order->integers.count ? (int)order->integers.items[k] : k;
        seen |= 1U << plan->order[k];
    }
    if (order->is_set && (order->integers.count != array->rank || seen != (1U << array->rank) - 1))
        return refuse(step, "the order must name each dimension of '%s', 0 to %d, once",
                      array->name, array->rank - 1);
    plan->panel = step->settings[PANEL].integer;
    return !plan->panel || array->rank < RANK_LIMIT ||
           refuse(step, "panels would need more than %d dimensions", RANK_LIMIT);
}

static bool check(Step *step)
{
    Plan *plan = step->plan = arena_new(step->scratch, Plan);
    const Node *nest = step->nodes[0];
    const Setting *name = &step->settings[ARRAY];
    Effects effects = node_effects(step->scratch, nest);
    Variable *array =
        box_choose_array(step, effects.accesses, name->is_set ? name->text : NULL, false);
    if (!array || !choose_reads(step, plan, effects.accesses, array) ||
        !choose_layout(step, plan, array))
        return false;
    if (step->is_sweep && !box_is_reused(step, plan->reads))
        return refuse(step, "it reads no element of '%s' repeatedly", array->name);
    plan->step = step;
    plan->box = box_around(step, plan->reads);
    const Node *probe = box_probe(step, &plan->box, false);
    if (effects_write(&effects, array)) {
        Answer answer =
            analysis_no_conflict(step->analysis, &(Conflicts){probe, nest, .only = array});
        if (!proved(answer))
            return refuse(step,
                          "it may write the part of '%s' to be copied\n%s\n"
                          "read=N copies for one read only, and `accumulate` copies an output",
                          array->name, answer.reason);
    }
    return box_require_written(step, &plan->box, probe) &&
           box_require_no_race(step, &plan->box, probe);
}

/* ---- Subscripts of the copy */

/* Whether the index is a constant up to `limit`, or a minimum with such an operand. */
static bool is_at_most(Arena *arena, const Index *index, int64_t limit)
{
    for (int k = 0; k < index->term_count; k++) {
        const Atom *atom = index->terms[k].atom;
        if (atom->kind != ATOM_MIN || index->terms[k].coefficient != 1)
            continue;
        const Index *rest = index_subtract(arena, index, index_of_atom(arena, atom));
        for (int each = 0; each < atom->operand_count; each++)
            if (is_at_most(arena, index_add(arena, rest, atom->operands[each]), limit))
                return true;
        return false;
    }
    return index_is_constant(index, NULL) && index->constant <= limit;
}

/* Where the panel that holds `offset` starts, if the tiles of the nest follow the panels. With
   that, the innermost loops need no division. Otherwise NULL. */
static const Index *panel_start(Arena *arena, const Index *offset, RangeList ranges, int64_t panel)
{
    const Index *start = NULL, *first = offset;
    for_each (range, ranges) {
        int64_t coefficient = 0;
        if (first->has_value || !index_is_linear_in(first, range->iterator, &coefficient))
            return NULL;
        if (coefficient == 0)
            continue;
        if (coefficient != 1 || !index_is_constant(range->step, NULL) || range->step->constant < 1)
            return NULL;
        if (start ? range->step->constant % panel != 0
                  : !is_at_most(arena, index_subtract(arena, range->end, range->begin), panel))
            return NULL;
        first = index_substitute(arena, first, range->iterator, range->begin);
        start = start ? start : first;
    }
    bool is_aligned = index_is(index_modulo(arena, first, index_constant(arena, panel)), 0);
    return is_aligned && !first->has_value ? start : NULL;
}

static const Expr *read_copy(const Expr *expr, void *context)
{
    const Plan *plan = context;
    if (expr->kind != EXPR_ELEMENT || expr->variable != plan->box.array)
        return expr;
    const Access *read = find_read(plan->reads, expr->subscripts);
    if (!read && plan->step->settings[READ].is_set)
        return expr;
    Arena *arena = plan->step->graph->arena;
    int rank = expr->variable->rank;
    const Index *all[RANK_LIMIT + 1], **subscripts = all + 1;
    for (int k = 0; k < rank; k++)
        subscripts[k] = index_subtract(arena, expr->subscripts[plan->order[k]],
                                       plan->box.begin[plan->order[k]]);
    if (!plan->panel)
        return expr_element(arena, plan->packed, subscripts);
    const Index *offset = all[rank], *width = index_constant(arena, plan->panel);
    const Index *start =
        read ? panel_start(arena, offset, box_ranges_around(plan->step, read), plan->panel) : NULL;
    all[0] = index_floor_divide(arena, start ? start : offset, width);
    all[rank] = start ? index_subtract(arena, offset, start) : index_modulo(arena, offset, width);
    return expr_element(arena, plan->packed, all);
}

/* ---- The maps that fill the copy */

static Variable *create_copy(Arena *arena, const Plan *plan)
{
    const Box *box = &plan->box;
    int rank = box->array->rank;
    const Index *all[RANK_LIMIT + 1];
    for (int k = 0; k < rank; k++)
        all[k + 1] = index_subtract(arena, box->end[plan->order[k]], box->begin[plan->order[k]]);
    if (plan->panel) {
        const Index *width = index_constant(arena, plan->panel);
        all[0] = index_ceiling_divide(arena, all[rank], width);
        all[rank] = width;
    }
    return variable_create(arena, VARIABLE_TRANSIENT,
                           arena_format(arena, "%s_packed", box->array->name), box->array->type,
                           plan->panel ? rank + 1 : rank, plan->panel ? all : all + 1);
}

/* Copies the box in the order of the copy; or zeroes what the last panel has beyond the box. */
static void insert_fill(Step *step, const Plan *plan, bool is_padding)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    Node *nest = step->nodes[0];
    const Box *box = &plan->box;
    int rank = box->array->rank, first = plan->panel ? 0 : 1, last = plan->order[rank - 1];
    Range ranges[RANK_LIMIT + 1];
    const Index *source[RANK_LIMIT], *target[RANK_LIMIT + 1];
    for (int k = 0; k < rank; k++) {
        int axis = plan->order[k];
        ranges[k + 1] =
            range_create(arena, box_axis_name(box, axis), box->begin[axis], box->end[axis]);
        source[axis] = index_symbol(arena, ranges[k + 1].iterator);
        target[k + 1] = index_subtract(arena, source[axis], box->begin[axis]);
    }
    if (plan->panel) {
        const Index *zero = index_constant(arena, 0), *panels = plan->packed->shape[0];
        const Index *final = index_max(arena, index_offset(arena, panels, -1), zero);
        ranges[0] = range_create(arena, "panel", is_padding ? final : zero, panels);
        target[0] = index_symbol(arena, ranges[0].iterator);
        const Index *begin =
            index_add(arena, box->begin[last], index_scale(arena, target[0], plan->panel));
        const Index *full = index_offset(arena, begin, plan->panel);
        ranges[rank].begin = is_padding ? box->end[last] : begin;
        ranges[rank].end = is_padding ? full : index_min(arena, full, box->end[last]);
        target[rank] = index_subtract(arena, source[last], begin);
    }
    Assignment assignment = {.target = expr_element(arena, plan->packed, target + first),
                             .value = is_padding ? expr_integer(arena, box->array->type, 0)
                                                 : expr_element(arena, box->array, source),
                             .location = nest->location};
    const char *role = arena_format(arena, "%s_%s", is_padding ? "pad" : "pack", box->array->name);
    Node *map = map_create(graph, derived_label(step, nest, role), nest->location, ranges + first,
                           rank + 1 - first);
    if (is_padding)
        map->schedule.threading = THREADS_SERIAL;
    region_append(graph, map->body,
                  tasklet_create(graph, derived_label(step, map, "copy"), assignment));
    node_insert_before(graph, nest, map);
}

static void apply(Step *step)
{
    Plan *plan = step->plan;
    Arena *arena = step->graph->arena;
    plan->packed = create_copy(arena, plan);
    rewrite_node(&(Rewriter){arena, step->scratch, .on_value = read_copy, .context = plan},
                 step->nodes[0]);
    insert_fill(step, plan, false);
    if (plan->panel > 1)
        insert_fill(step, plan, true);
    transient_move(step->graph, plan->packed, node_region(step->nodes[0]));
}

const Transform packing = {
    .name = "pack",
    .summary = "read a local copy of the part of an array that a nest reads",
    .description =
        "After `pack x array=B`, the map `x.pack_B` copies the box of `B` that `x` reads into "
        "`B_packed`, and `x` reads that. With `panel=8` a matrix is stored as [panel, row, 8], and "
        "`x.pad_B` fills the rest of the last panel with zeros. Tile first, by the panel's width, so "
        "that the inner loops need no division. A subscript that reads data takes its whole "
        "dimension. It is refused if `x`, or another iteration of a map around it, may write the "
        "box. `all` takes the nests that read an element repeatedly.",
    .pattern = {{"nest", KIND_ITERATION | KIND(NODE_LIBRARY), LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .may_not_pay = true,
    .example_kernel = "kernel pairs(n: size, A: f64[n, n], B: f64[n, n]) {\n"
                      "  add: map i in 0:n, j in 0:n { B[i, j] += A[j, i] }\n"
                      "}\n",
    .example_script = "tile add sizes=32,32\npack add array=A order=1,0",
};
