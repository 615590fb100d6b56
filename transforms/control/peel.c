/* peel: take the first or last iterations out of a loop or map. */
#include "transforms/control/pieces.h"

enum { COUNT, FROM, ALONG };
enum { FROM_FIRST, FROM_LAST };

static const char *const ends[] = {[FROM_FIRST] = "first", [FROM_LAST] = "last", NULL};

static const Parameter params[] = {
    [COUNT] = {"count", PARAMETER_INTEGER, "iterations to take out", .fallback = "1", .least = 1,
               .most = 64},
    [FROM] = {"from", PARAMETER_CHOICE, "which end of the range", .fallback = "first",
              .choices = ends},
    [ALONG] = {"along", PARAMETER_NAME, "the iterator; by default the first", .fallback = NULL},
    {0},
};

static bool check(Step *step)
{
    const Node *node = step->nodes[0];
    int *dimension = step->plan = arena_new(step->scratch, int);
    if (!require_unbroken(step, node))
        return false;
    *dimension = pieces_find_range(step, node, &step->settings[ALONG], 0);
    int64_t count = step->settings[COUNT].integer;
    return *dimension >= 0 && require_modest(step, &node->ranges.items[*dimension], count) &&
           require_room(step, node, count, 3);
}

static void apply(Step *step)
{
    Graph *graph = step->graph;
    Arena *arena = graph->arena;
    Node *node = pieces_isolate(graph, step->nodes[0], *(int *)step->plan);
    Range *range = &node->ranges.items[0];
    const Range whole = *range;
    int64_t count = step->settings[COUNT].integer, from = step->settings[FROM].integer;
    const Index *start = from == FROM_FIRST
                             ? index_constant(arena, 0)
                             : index_offset(arena, range_count(arena, &whole), -count);
    Node **pieces = arena_array(step->scratch, Node *, count);
    for (int64_t k = 0; k < count; k++) {
        const Index *value = pieces_value_at(arena, &whole, index_offset(arena, start, k));
        pieces[k] = pieces_iteration(graph, node, value, ends[from]);
        if (from == FROM_FIRST)
            node_insert_before(graph, node, pieces[k]);
        else
            node_insert_after(graph, k ? pieces[k - 1] : node, pieces[k]);
    }
    for (int64_t k = 0; k < count; k++)
        pieces_guard(step, pieces[k],
                     pieces_has_more_than(arena, &whole, from == FROM_FIRST ? k : count - 1 - k));
    if (from == FROM_FIRST)
        range->begin = pieces_value_at(arena, &whole, index_constant(arena, count));
    else
        range->end = pieces_value_at(arena, &whole, start);
}

const Transform peeling = {
    .name = "peel",
    .summary = "take the first or last iterations out of a loop or map",
    .description =
        "Each becomes a copy of the body, `x.first`, `x.first_2`, ... or `x.last`, ..., under a "
        "branch unless the range is known to be long enough. The ranges of a map before `along` "
        "stay around it all as `x.outer`. A loop with a break is refused.",
    .pattern = {{"nest", KIND_ITERATION, LINK_NONE}},
    .params = params,
    .check = check,
    .apply = apply,
    .keeps_disjoint = true,
    .sweeps_once = true,
    .example_kernel = "kernel lag(n: size, x: f64[n], y: f64[n]) {\n"
                      "  shift: map i in 0:n { y[i] = x[max(i - 1, 0)] }\n"
                      "}\n",
    .example_script = "peel shift",
};
