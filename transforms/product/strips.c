/* strips: cut a map into strips that are small enough for its private arrays to be expanded. */
#include "analysis/faults.h"
#include "transforms/band.h"
#include "transforms/control/pieces.h"

enum { SIZE, BYTES };

static const Parameter params[] = {
    [SIZE] = {"size", PARAMETER_INTEGER, "iterations in a strip", "128", .least = 2,
              .most = 1 << 20, .tuning = TUNING_SIZE},
    [BYTES] = {"bytes", PARAMETER_INTEGER, "the most that the private arrays of a strip may take",
               "4194304", .least = 1, .most = 1 << 30},
    {0},
};

static bool check(Step *step)
{
    Node *map = step->nodes[0];
    if (!index_is(map->ranges.items[map->ranges.count - 1].step, 1))
        return refuse(step, "its last range needs a step of 1");
    bool has_array = false;
    for_each (transient, map->body->transients)
        for (int axis = 0; axis < (*transient)->rank; axis++) {
            has_array = true;
            if (index_may_fault((*transient)->shape[axis]))
                return refuse(step, "the size of '%s' may divide by zero if the map is empty",
                              (*transient)->name);
            for_each (range, map->ranges)
                if (index_mentions((*transient)->shape[axis], range->iterator))
                    return refuse(step, "the size of '%s' changes with '%s'", (*transient)->name,
                                  range->iterator->name);
        }
    if (!has_array)
        return refuse(step, "it has no private array; 'tile' cuts it without a test");
    return require_steady(step, band_from(step->scratch, map), map->ranges.count) &&
           require_room(step, map, 1, 1);
}

/* Counted in floating point, where sizes cannot overflow. */
static const Expr *fits(const Step *step, const Node *map)
{
    Arena *arena = step->graph->arena;
    const Expr *total = NULL;
    for_each (transient, map->body->transients) {
        const Variable *array = *transient;
        const Expr *bytes = expr_integer(arena, TYPE_F64, type_size(array->type));
        for (int axis = 0; axis < array->rank; axis++)
            bytes =
                expr_binary(arena, OP_MULTIPLY, bytes,
                            expr_cast(arena, TYPE_F64, expr_from_index(arena, array->shape[axis])));
        if (array->rank > 0)
            total = total ? expr_binary(arena, OP_ADD, total, bytes) : bytes;
    }
    int64_t room = step->settings[BYTES].integer / step->settings[SIZE].integer;
    return expr_binary(arena, OP_LESS_EQUAL, total, expr_integer(arena, TYPE_F64, room));
}

static void apply(Step *step)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    Node *map = step->nodes[0];
    Node *branch =
        branch_create(graph, derived_label(step, map, "fits"), map->location, fits(step, map));
    Rewriter rewriter = {.arena = arena, .scratch = step->scratch};
    region_append(graph, branch->otherwise, node_clone(graph, &rewriter, map, "whole."));
    node_wrap(graph, map, branch);

    int count = map->ranges.count;
    Range last = map->ranges.items[count - 1];
    Node *strips = map_create(graph, derived_label(step, map, "strips"), map->location,
                              map->ranges.items, count);
    Range *starts = &strips->ranges.items[count - 1];
    starts->iterator = symbol_create(arena, arena_format(arena, "%s_strip", last.iterator->name));
    starts->step = index_constant(arena, step->settings[SIZE].integer);
    strips->is_disjoint = map->is_disjoint;
    strips->schedule = schedule_threads(map->schedule, count);
    node_wrap(graph, map, strips);

    last.begin = index_symbol(arena, starts->iterator);
    last.end = index_min(arena, index_add(arena, last.begin, starts->step), last.end);
    map->ranges.items[0] = last;
    map->ranges.count = 1;
    map->schedule = schedule_lanes(map->schedule);
}

const Transform stripping = {
    .name = "strips",
    .summary = "cut a map into strips, where its private arrays are small enough to expand",
    .description =
        "`fission` gives each iteration of a map its own copy of a private array, which for the "
        "whole map may be far more than the arguments. After `strips x`, `x` runs over one strip of "
        "the last range and `x.strips` over the strips, so that `fission x` stays within `bytes` for "
        "each thread. That turns the matrix-vector products in `x` into matrix products. Where the "
        "arrays are too large, the branch `x.fits` runs the old map, `whole.x`.",
    .pattern = {{"map", KIND(NODE_MAP), LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel best(n: size, m: size, A: f64[n, m], B: f64[m, m], y: f64[n]) {\n"
                      "  row: map i in 0:n {\n"
                      "    var score: f64[m]\n"
                      "    score[j] = sum(k, A[i, k] * B[k, j])\n"
                      "    y[i] = sum(j, score[j] * score[j])\n"
                      "  }\n"
                      "}\n",
    .example_script = "strips row",
};
